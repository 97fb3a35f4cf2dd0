"""Times `animate` from file to file with the avatar, beside the layered model. Linux only; leave the machine alone.

    python -m benchmarks.avatar_speed PHOTO VIDEO

Both are cut to each size, and the video plays there and back. A rate is the extra frames of a long driver over a short
one, divided by the extra time, so it leaves out the start.
"""

import argparse
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.speed.timing import command
from mmqscraft.media.photo import read_photo
from mmqscraft.media.video import open_video
from mmqscraft.media.writers import Output, Timeline

FPS = 30
SHORT, LONG = 30, 330


def write_driver(path: Path, frames: list[np.ndarray], size: tuple[int, int], count: int) -> Path:
    with Output(path, '.mp4').writer(path, Timeline(np.arange(count) / FPS, count / FPS)) as write:
        for frame in islice(cycle(frames + frames[::-1]), count):
            write(np.array(ImageOps.fit(Image.fromarray(frame), size)))
    return path


def report(photo: Path, drivers: list[Path], model: str) -> None:
    out = photo.with_name('out.mp4')
    (short, _), (long, peak) = (command('animate', photo, each, '--model', model, '--out', out) for each in drivers)
    rate = (LONG - SHORT) / (long - short)
    times = f'{SHORT} frames in {short:.1f} s, {LONG} in {long:.1f} s'
    print(f'  {model}, from {drivers[0].suffix}: {rate:.1f} frames/s; {times}; {peak:.2f} GB', flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('photo', type=Path)
    parser.add_argument('video', type=Path)
    parser.add_argument('--models', nargs='+', default=['avatar', 'layered'])
    parser.add_argument('--sizes', nargs='+', default=['512x768', '1080x1920'])
    arguments = parser.parse_args()
    frames = [image for _, image in open_video(arguments.video).frames(only=range(LONG // 2))]
    for width, height in (map(int, size.split('x')) for size in arguments.sizes):
        size = width, height
        with tempfile.TemporaryDirectory() as scratch:
            photo = Path(scratch, 'photo.png')
            ImageOps.fit(Image.fromarray(read_photo(arguments.photo)), size).save(photo)
            videos = [write_driver(Path(scratch, f'{count}.mp4'), frames, size, count) for count in (SHORT, LONG)]
            poses = [video.with_suffix('.json') for video in videos]
            for video, out in zip(videos, poses, strict=True):
                command('pose', video, '--out', out)
            first = min(command('animate', photo, photo, '--out', Path(scratch, 'out.png'))[0] for _ in range(2))
            print(f'{width}x{height}: one frame in {first:.1f} s', flush=True)
            for model in arguments.models:
                report(photo, videos, model)
                report(photo, poses, model)


if __name__ == '__main__':
    main()
