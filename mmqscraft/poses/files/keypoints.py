"""Any keypoint file, or folder of them, as one person's motion."""

import json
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
from mmqscraft.poses.files.foreign import Picture, parse_foreign
from mmqscraft.poses.files.penn_labels import read_penn_labels
from mmqscraft.poses.files.pose_file import FORMAT, parse_pose_file
from mmqscraft.poses.linking import follow
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, body_size, is_person
from mmqscraft.poses.smoothing import fill_gaps, smooth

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
    """The motion, with its gaps filled and, unless it is our own file, smoothed. `fps` is for files with no timing."""
    path = existing(source)
    if path.is_dir():
        pictures = [picture for file in listing(path, ['.json']) for picture in _parse(_load(file), file)]
    elif path.suffix.lower() == '.mat':
        labels = read_penn_labels(path)
        pictures = [Picture(str(index), [pose], labels.size) for index, pose in enumerate(labels.keypoints)]
    elif isinstance(content := _load(path), dict) and content.get('format') == FORMAT:
        if person:
            raise UserError(f'{path}: there is no person {person}; a pose file holds one')
        with _blaming(path):
            return fill_gaps(parse_pose_file(content, str(path)))
    else:
        pictures = _parse(content, path)
    if not _are_frames(pictures):
        return fill_gaps(_stills(pictures, str(path), fps, person or 0))
    crowds = ((index / fps, picture.people) for index, picture in enumerate(pictures))
    return smooth(fill_gaps(follow(crowds, str(path), len(pictures) / fps, pictures[0].size, person)))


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


def _parse(content: Any, path: Path) -> list[Picture]:
    with _blaming(path):
        return parse_foreign(content, path.name)


def _are_frames(pictures: list[Picture]) -> bool:
    """Frames of one video have one size, and their names count up in mostly equal steps."""
    numbers = [natural_key(picture.name)[1::2] for picture in pictures]
    steps = Counter(tuple(int(y) - int(x) for x, y in zip(a, b, strict=False)) for a, b in pairwise(numbers))
    even = len(pictures) < 3 or max(steps.values()) > max(1, len(pictures) // 4)
    return even and len({picture.size for picture in pictures}) == 1


def _stills(pictures: list[Picture], name: str, fps: float, person: int) -> Motion:
    """Unrelated pictures, one a frame: the `person`-th largest of each, as if in a frame of the first one's size."""
    keypoints = np.zeros((len(pictures), len(BODY), 3), np.float32)
    size = pictures[0].size if pictures and all(picture.size for picture in pictures) else None
    for index, picture in enumerate(pictures):
        people = sorted((pose for pose in picture.people if is_person(pose)), key=body_size, reverse=True)
        if person < len(people):
            keypoints[index] = people[person]
        if size and picture.size:
            scale = size[1] / picture.size[1]
            keypoints[index] = keypoints[index] * (scale, scale, 1) + ((size[0] - picture.size[0] * scale) / 2, 0, 0)
    if not is_person(keypoints).any():
        raise UserError(f'{name}: no person {f"{person} " if person else ""}found')
    return Motion(name, keypoints, np.arange(len(pictures)) / fps, len(pictures) / fps, size, continuous=False)
