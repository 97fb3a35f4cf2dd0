"""Rendered people as prepared clips, with the joints and masks that MediaPipe finds in them."""

import multiprocessing
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.datasets.bodies.render import Person, Shot
from mmqscraft.datasets.clip_file import SUFFIX, encode_clip
from mmqscraft.files import write_bytes
from mmqscraft.poses.skeleton import pose_distance
from mmqscraft.progress import Progress, with_progress
from mmqscraft.tracking.masks import refined, segmenter

SIDE = 192
TIMES = (0.0, 0.3, 0.7, 1.2, 2.4, 3.6)  # Some postures near each other, some far apart.
LOST = 0.045  # In body sizes. Further from the truth than this, the detector has failed and is not just noisy.


def write_rendered_clips(folder: Path, looks: Sequence[int], workers: int = 1, progress: Progress = False) -> None:
    """One clip for each look, except those that are there already."""
    todo = [look for look in looks if not _path(folder, look).exists()]
    if todo:
        with multiprocessing.get_context('spawn').Pool(workers, torch.set_num_threads, (1,)) as pool:
            done = pool.imap_unordered(partial(_write, folder), todo, chunksize=4)
            list(with_progress(done, len(todo), 'Rendering people', progress))


def _path(folder: Path, look: int) -> Path:
    return folder / f'person{look}{SUFFIX}'


def _write(folder: Path, look: int) -> None:
    write_bytes(_path(folder, look), rendered_clip(look))


def rendered_clip(look: int) -> bytes:
    random = np.random.default_rng([3, look])
    person = Person(look)
    turning = float(random.choice([0.2, 0.6, 1.0]))
    facing = random.normal(0, random.choice([0.1, 0.9]))
    dance = Dance(look, turning, facing)
    shots = [person.shoot(dance.posture(time), SIDE, time) for time in TIMES]
    poses, masks = zip(*(_detected(shot, random) for shot in shots), strict=True)
    images = [shot.image for shot in shots]
    labels = [shot.labels for shot in shots]
    return encode_clip(images, np.stack(poses) / (SIDE, SIDE, 1), 'mediapipe', masks=masks, labels=labels)


def _detected(shot: Shot, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    seen = segmenter().look_at(shot.image, shot.pose)
    if seen is None or seen.mask is None or pose_distance(seen.pose, shot.pose) > LOST:
        jitter = random.normal(0, (0.006 * SIDE, 0.006 * SIDE, 0), shot.pose.shape)
        return shot.pose + jitter, 255 * (shot.labels[..., 0] > 0).astype(np.uint8)
    return seen.pose, refined(shot.image, seen.mask, seen.pose)
