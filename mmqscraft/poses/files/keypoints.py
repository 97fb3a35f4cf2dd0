"""Any keypoint file, or folder of them, as one person's motion."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing, listing, natural_key, read_bytes
from mmqscraft.poses.cleaning import clean_motion
from mmqscraft.poses.files.foreign import parse_foreign
from mmqscraft.poses.files.penn_labels import read_penn_labels
from mmqscraft.poses.files.pose_file import FORMAT, parse_pose_file
from mmqscraft.poses.files.values import Snapshot
from mmqscraft.poses.linking import follow
from mmqscraft.poses.motion import Landmarks, Motion, stacked, transform
from mmqscraft.poses.proportions import NECK, PELVIS, with_spine
from mmqscraft.poses.skeleton import JOINT, body_size, found, is_person

logger = logging.getLogger(__name__)

MAX_BYTES = 500_000_000


def is_keypoints_path(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    if not os.path.isdir(path):
        return path.suffix.lower() in ('.json', '.mat')
    # A folder of frames may have a note or two in JSON; OpenPose's may have a drawing of each frame.
    return 3 * len(listing(existing(path), ['.json'])) > len(listing(path, ['']))


def read_keypoints(source: PathLike, fps: float, person: int | None = None) -> Motion:
    """The motion, cleaned up. Our own file is not smoothed again. `fps` is for files with no timing."""
    path = existing(source)
    if path.is_dir():
        snapshots = [snapshot for file in listing(path, ['.json']) for snapshot in _parse(_load(file), file)]
    elif path.suffix.lower() == '.mat':
        labels = read_penn_labels(path)
        snapshots = [Snapshot(str(n), [{'keypoints': pose}], labels.size) for n, pose in enumerate(labels.keypoints)]
    elif isinstance(content := _load(path), dict) and content.get('format') == FORMAT:
        return clean_motion(_own_motion(content, path, person), detected=False)
    else:
        snapshots = _parse(content, path)
    if _are_frames(snapshots):
        crowds = ((index / fps, snapshot.people) for index, snapshot in enumerate(snapshots))
        motion = follow(crowds, str(path), len(snapshots) / fps, snapshots[0].size, person)
    else:
        motion = _stills(snapshots, str(path), fps, person or 0)
    _warn_if_upside_down(motion)
    return clean_motion(motion)


def _own_motion(content: dict[str, Any], path: Path, person: int | None) -> Motion:
    if person:
        raise UserError(f'{path}: there is no person {person}; a pose file holds one')
    with _blaming(path):
        motion, unknown = parse_pose_file(content, str(path))
    if unknown:
        logger.warning('%s: ignoring joints that we do not know: %s', path, ', '.join(map(repr, unknown)))
    _warn_if_upside_down(motion)
    return motion


def _warn_if_upside_down(motion: Motion) -> None:
    """Only a warning, as it may be a handstand."""
    poses = with_spine(motion.keypoints)
    upper, lower = (NECK, PELVIS) if found(poses[:, PELVIS]).any() else (JOINT['nose'], NECK)
    spines = (poses[:, lower] - poses[:, upper])[found(poses[:, upper]) & found(poses[:, lower])]
    if len(spines) and np.mean(-spines[:, 1] > np.abs(spines[:, 0])) > 0.9:
        logger.warning('%s: the person is upside down throughout; y must grow downwards, as in a picture', motion.name)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise UserError(f'{path}: cannot use these keypoints: the entry {error} is missing') from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise UserError(f'{path}: cannot use these keypoints: {reason(error)}') from error


def _load(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise UserError(f'{path}: not valid JSON, or truncated ({reason(error)})') from error


def _parse(content: Any, path: Path) -> list[Snapshot]:
    with _blaming(path):
        return parse_foreign(content, path.name)


def _are_frames(snapshots: list[Snapshot]) -> bool:
    """Frames of one video have one size, and their names count up in mostly equal steps."""
    numbers = [natural_key(snapshot.name)[1::2] for snapshot in snapshots]
    steps = Counter(tuple(int(y) - int(x) for x, y in zip(a, b, strict=False)) for a, b in pairwise(numbers))
    even = len(snapshots) < 3 or max(steps.values()) > max(1, len(snapshots) // 4)
    return even and len({snapshot.size for snapshot in snapshots}) == 1


def _stills(snapshots: list[Snapshot], name: str, fps: float, person: int) -> Motion:
    """Unrelated pictures, one a frame: the `person`-th largest of each, as if in a frame of the first one's size."""
    size = snapshots[0].size if snapshots and all(snapshot.size for snapshot in snapshots) else None
    chosen = [_nth_largest(snapshot.people, person) for snapshot in snapshots]
    for landmarks, snapshot in zip(chosen, snapshots, strict=True):
        if size and snapshot.size:
            scale = size[1] / snapshot.size[1]
            transform(landmarks, scale, ((size[0] - snapshot.size[0] * scale) / 2, 0))
    if not any(chosen):
        raise UserError(f'{name}: no person {f"{person} " if person else ""}found')
    arrays = stacked(chosen)
    times = np.arange(len(snapshots)) / fps
    return Motion(name, arrays['keypoints'], times, len(times) / fps, size, continuous=False).with_arrays(arrays)


def _nth_largest(people: list[Landmarks], rank: int) -> Landmarks:
    whole = [person for person in people if is_person(person['keypoints'])]
    whole.sort(key=lambda person: body_size(person['keypoints']), reverse=True)
    return whole[rank] if rank < len(whole) else {}
