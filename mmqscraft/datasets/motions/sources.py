"""Captioned motions from HumanML3D, KIT-ML, a folder of BVH files, or our own actions."""

import logging
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmqscraft.datasets.motions.actions import performance
from mmqscraft.datasets.motions.captions import mirrored
from mmqscraft.datasets.motions.library import library_pieces
from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing, listing, read_text
from mmqscraft.poses.mocap.armature import HUMANML3D, Armature
from mmqscraft.poses.mocap.build import mirror_image
from mmqscraft.poses.mocap.captures import read_take
from mmqscraft.poses.mocap.features import to_features

logger = logging.getLogger(__name__)

MIN_FRAMES = 12
MAX_TEXT_BYTES = 10_000_000
TEST_SEEDS = 10**6  # Where the seeds of our own test motions start.
_FEATURE_FOLDERS = ('new_joint_vecs', 'motions')  # As HumanML3D names it, and as StickMotion's authors do.


class Recording(NamedTuple):
    name: str
    features: np.ndarray
    captions: Sequence[str]


def read_recordings(root: PathLike | None, split: str, armature: Armature, count: int, mirror: bool) -> list[Recording]:
    """With no `root`, `count` of our own actions. `mirror` adds each BVH file's mirror image."""
    if root is None:
        return _performed(TEST_SEEDS * (split != 'train'), count)
    root = existing(root)
    folders = [root / name for name in _FEATURE_FOLDERS if (root / name).is_dir()]
    found = _published(root, folders[0], split, armature) if folders else _captured(root, split, mirror)
    recordings = [recording for recording in found if len(recording.features) >= MIN_FRAMES]
    if not recordings:
        raise UserError(f'{root}: has no {split} motions of {MIN_FRAMES} frames or more')
    return recordings


@cache  # Each stage of the recipe reads them.
def read_library(root: str, split: str) -> list[Recording]:
    """The default model's captures."""
    return [Recording(caption, features, [caption]) for caption, features in library_pieces(existing(root), split)]


@cache
def _performed(first: int, count: int) -> list[Recording]:
    performances = map(performance, range(first, first + count))
    return [Recording(name, to_features(joints, HUMANML3D), captions) for name, joints, captions in performances]


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path, MAX_TEXT_BYTES).splitlines() if line.strip()]


def _is_held_out(name: str) -> bool:
    """One name in ten. It depends on no other file, and the takes of one action (`walk_01`, `walk_02`) go together."""
    action = re.sub(r'(?<=.)[-_. (]*(take)?[-_. ]*(?<!\d)\d+\)?$', '', name.casefold())
    return zlib.crc32(os.fsencode(action)) % 10 == 0


def _captured(root: Path, split: str, mirror: bool) -> Iterator[Recording]:
    if not root.is_dir():
        raise UserError(f'{root}: not a folder of motions')
    if (root / 'train').is_dir():
        paths = listing(existing(root / split), ['.bvh'])
    else:
        paths = [path for path in listing(root, ['.bvh']) if _is_held_out(path.stem) == (split != 'train')]
    for path in paths:
        text = path.with_suffix('.txt')
        if not text.is_file() or not (captions := _lines(text)):
            raise UserError(f'{path}: has no captions; write them in {text.name}, one a line')
        if len(joints := read_take(path).at(HUMANML3D.fps)) < MIN_FRAMES:
            logger.warning('%s: left out, as it is shorter than %.1f s', path, MIN_FRAMES / HUMANML3D.fps)
            continue
        yield Recording(path.stem, to_features(joints, HUMANML3D), captions)
        if mirror:
            flipped = mirror_image(joints)
            yield Recording(f'{path.stem} mirrored', to_features(flipped, HUMANML3D), [*map(mirrored, captions)])


def _published(root: Path, folder: Path, split: str, armature: Armature) -> Iterator[Recording]:
    """A caption is `text#tokens#start#end`, in seconds. With times, it makes that stretch a motion of its own."""
    names = _lines(root / f'{split}.txt')
    unusable = []
    for name in names:
        path = folder / f'{name}.npy'
        text = root / 'texts' / f'{name}.txt'
        # Both sets list a few motions that they lack, or that are not numbers.
        if not (path.is_file() and text.is_file() and np.isfinite(features := _features(path, armature)).all()):
            unusable.append(name)
            continue
        stretches: dict[tuple[int, int], list[str]] = {}
        for line in _lines(text):
            caption, *fields = line.rsplit('#', 3) if line.count('#') >= 3 else (line, '', '0', '0')
            try:
                start, end = (int(np.nan_to_num(float(field)) * armature.fps) for field in fields[1:])
            except (ValueError, OverflowError) as error:
                raise UserError(f'{text}: a caption does not end in #start#end ({reason(error)})') from error
            stretches.setdefault((start, end or len(features)), []).append(caption)
        yield from (Recording(name, features[start:end], captions) for (start, end), captions in stretches.items())
    if unusable:
        logger.warning(
            '%s: %d of %d motions are missing or not finite, such as %s', root, len(unusable), len(names), unusable[0]
        )


def _features(path: Path, armature: Armature) -> np.ndarray:
    try:
        features = np.load(path).astype(np.float32)
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f'{path}: not a NumPy array, or a damaged one ({reason(error)})') from error
    if features.ndim != 2 or features.shape[1] != (width := 12 * len(armature) - 1):
        raise UserError(f'{path}: has the shape {features.shape}, but this config needs frames of {width} features')
    return features
