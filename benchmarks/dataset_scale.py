"""Opening time and memory of prepared training data at Tai-Chi-HD's size. Linux only.

The clips are hard links to one file, so the data set takes no room on the disk.
"""

import multiprocessing
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
from torch.utils.data import DataLoader

from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.datasets.clip_file import SUFFIX, encode_clip
from mmqscraft.datasets.clips import FramePairs

CLIPS, VIDEOS, FRAMES = 3049, 252, 328
BATCH, BATCHES = 12, 800


def write_data(folder: Path) -> None:
    folder.mkdir()
    person = Person(0)
    shots = [person.shoot(Dance(0).posture(index / 25)) for index in range(FRAMES)]
    random = np.random.default_rng(0)
    # Grain makes the JPEGs as large as those of real footage.
    frames = (shot.image // 2 + random.integers(24, size=(256, 256, 1), dtype=np.uint8) for shot in shots)
    keypoints = np.stack([shot.pose for shot in shots]) / (256, 256, 1)
    first, *others = (folder / f'video{clip % VIDEOS}#{clip:06d}{SUFFIX}' for clip in range(CLIPS))
    first.write_bytes(encode_clip(frames, keypoints, 'labels'))
    for other in others:
        other.hardlink_to(first)
    print(f'{CLIPS} clips, {CLIPS * FRAMES} frames, {CLIPS * first.stat().st_size / 1e9:.0f} GB')


def resident_megabytes(pid: int | None) -> float:
    """The peak. A forked worker counts its parent's heap, but only the library code that it has run."""
    status = dict(line.split(':', 1) for line in Path(f'/proc/{pid}/status').read_text().splitlines())
    return int(status['VmHWM'].split()[0]) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        write_data(Path(root, 'train'))
        start = time.perf_counter()
        pairs = FramePairs(root)
        print(f'opened in {time.perf_counter() - start:.2f} s')
        batches, start = iter(DataLoader(pairs, BATCH, sampler=count(), num_workers=1)), time.perf_counter()
        for _ in range(BATCHES):
            next(batches)
        (worker,) = multiprocessing.active_children()
        rate = BATCH * BATCHES / (time.perf_counter() - start)
        print(f'a worker reads {rate:.0f} pairs/s, with {resident_megabytes(worker.pid):.0f} MB at the peak')


if __name__ == '__main__':
    main()
