"""What backgrounds, framing, trimming and taking the driver's place add to the time of a frame, and to memory.

    python -m benchmarks.scenes PHOTO VIDEO [--frames N] [--memory N]

A frame's time is from file to file, with the photo prepared: finding its pose, which is timed once, and then making it.
The photo is cut to the video's size, and the video plays there and back. `--memory` runs the command itself instead,
on drivers of both lengths (Linux only).
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.avatar_speed import FPS, write_driver
from benchmarks.speed.timing import command
from mmqscraft.apis.animate import Animator
from mmqscraft.media.photo import read_photo
from mmqscraft.media.video import open_video

SKIPPED = 300  # Frames before a trim's start.


def clocks(work: Callable[[], object]) -> np.ndarray:
    """Milliseconds on the wall, and of CPU."""
    start = time.perf_counter(), time.process_time()
    work()
    return 1000 * np.subtract((time.perf_counter(), time.process_time()), start)


def report_times(photo: Path, video: Path, longer: Path) -> None:
    animator = Animator()
    prepared = animator.prepare_photo(photo)
    driver = animator.prepare_driver(video)
    frames = len(driver.motion)

    def making(suffix: str = '.mp4', **choices: object) -> np.ndarray:
        unsurveyed = replace(driver, _surveys=[])
        return clocks(partial(animator.animate, prepared, unsurveyed, photo.with_suffix(suffix), **choices)) / frames

    making()
    finding = clocks(partial(animator.prepare_driver, video)) / frames
    plain = making()
    added = {
        'nothing (the noise)': making() - plain,
        'a trim': clocks(partial(animator.prepare_driver, longer, start=SKIPPED / FPS)) / frames - finding,
        'a colour': making(background='green') - plain,
        'a picture': making(background=photo) - plain,
        'a video': making(background=longer) - plain,
        'blur': making(background='blur') - plain,
        'transparent, over an opaque .webm': making('.webm', background='transparent') - making('.webm'),
        'a 16:9 frame': making(frame='16:9') - plain,
        "the driver's place": making(background='driver') - plain,
    }
    print(f'Milliseconds a frame, on the wall and of CPU: finding {finding.round(1)}, making {plain.round(1)}')
    for name, extra in added.items():
        wall, cpu = extra / (finding + plain)
        print(f'  {name}: {extra.round(1)} more; {wall:+.0%} on the wall, {cpu:+.0%} of CPU')


def report_memory(photo: Path, *videos: Path) -> None:
    for background in (videos[0], 'driver'):
        out = photo.with_suffix('.mp4')
        peaks = [command('animate', photo, each, '--background', background, '--out', out)[1] for each in videos]
        print(f'--background {Path(background).name}: {np.round(peaks, 2)} GB')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('photo')
    parser.add_argument('video')
    parser.add_argument('--frames', type=int, default=150)
    parser.add_argument('--memory', type=int, metavar='N', help="the longer driver's frames")
    args = parser.parse_args()
    video = open_video(args.video)
    frames = [image for _, image in video.frames(only=range(SKIPPED // 2))]
    with tempfile.TemporaryDirectory() as scratch:
        photo = Path(scratch, 'photo.png')
        ImageOps.fit(Image.fromarray(read_photo(args.photo)), video.size).save(photo)
        lengths = args.frames, args.memory or SKIPPED + args.frames
        videos = [write_driver(Path(scratch, f'{length}.mp4'), frames, video.size, length) for length in lengths]
        (report_memory if args.memory else report_times)(photo, *videos)


if __name__ == '__main__':
    main()
