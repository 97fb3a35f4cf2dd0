"""Finding the person in the photos that a user gives."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.media.photo import Picture, capped_size, read_photo, scaled_size, size_of
from mmqscraft.media.video import DEFAULT_FPS, MAX_SIDE
from mmqscraft.poses.files.keypoints import read_keypoints
from mmqscraft.poses.proportions import NECK, standing_height, with_spine
from mmqscraft.poses.retarget import centred
from mmqscraft.poses.skeleton import found
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.photo import find_portrait
from mmqscraft.tracking.portrait import Portrait

MIN_SIDE = 32
MAX_PHOTOS = 8


def read_portraits(
    photos: Sequence[Picture],
    detector: Callable[[], PoseDetector],
    details: bool,
    size: int | None = None,
    max_size: int | None = None,
    photo_pose: PathLike | None = None,
) -> list[Portrait]:
    """The first photo gets the longer side `size`, or else keeps its own up to `max_size`; `photo_pose` is its pose.

    The others are shrunk, if need be, until the person is as tall as in the first. With `details`, hands and
    faces are looked for too.
    """
    if size is not None and not MIN_SIDE <= size <= MAX_SIDE:
        raise UserError(f'size {size}: must be between {MIN_SIDE} and {MAX_SIDE}')
    if len(photos) > MAX_PHOTOS:
        raise UserError(f'{len(photos)} photos: the limit is {MAX_PHOTOS}')

    def detected(photo: Picture, unnamed: str) -> Portrait:
        name = str(photo) if isinstance(photo, str | os.PathLike) else unnamed
        return _checked(find_portrait(read_photo(photo), detector(), name, details), name)

    first = detected(photos[0], 'the photo') if photo_pose is None else _posed(read_photo(photos[0]), photo_pose)
    shape = size_of(first.image)
    portraits = [first.resized(scaled_size(shape, size) if size else capped_size(shape, max_size))]
    for number, photo in enumerate(photos[1:], 2):
        other = detected(photo, f'photo {number}')
        scale = standing_height(portraits[0].keypoints) / standing_height(other.keypoints)
        longest = max(round(scale * max(size_of(other.image))), MIN_SIDE)
        portraits.append(other.resized(capped_size(size_of(other.image), longest)))
    return portraits


def _posed(image: np.ndarray, keypoints_file: PathLike) -> Portrait:
    landmarks = read_keypoints(keypoints_file, DEFAULT_FPS)[:1]
    if landmarks.size is not None:
        landmarks = centred(landmarks, size_of(image))
    return _checked(Portrait(image, landmarks.keypoints[0], landmarks), landmarks.name)


def _checked(portrait: Portrait, name: str) -> Portrait:
    if not found(with_spine(portrait.keypoints)[NECK]):
        raise UserError(f"{name}: the person's shoulders must be in the picture")
    return portrait
