"""Finding the person in the photos that a user gives."""

import logging
import os
from collections.abc import Callable, Sequence

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.media.photo import Picture, capped_size, read_photo, scaled_size, size_of
from mmqscraft.media.video import DEFAULT_FPS, MAX_SIDE
from mmqscraft.poses.files.keypoints import read_keypoints
from mmqscraft.poses.proportions import NECK, PELVIS, standing_height, with_spine
from mmqscraft.poses.retarget import centred
from mmqscraft.poses.skeleton import JOINT, found
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.photo import find_portrait
from mmqscraft.tracking.portrait import Portrait

logger = logging.getLogger(__name__)

MIN_SIDE = 32
MAX_PHOTOS = 8
# What a 3D body needs of a photo.
MIN_HEIGHT = 64  # Pixels, if the person stood.
MAX_TILT = 65  # Degrees from upright, from the feet to the neck.
CHIN = 0.045  # Standing heights below the nose.
TURNED_AWAY = 0.1  # Standing heights by which the shoulders have changed sides.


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
    faces are looked for too, and a photo that cannot give a 3D body is refused.
    """
    if size is not None and not MIN_SIDE <= size <= MAX_SIDE:
        raise UserError(f'size {size}: must be between {MIN_SIDE} and {MAX_SIDE}')
    if len(photos) > MAX_PHOTOS:
        raise UserError(f'{len(photos)} photos: the limit is {MAX_PHOTOS}')

    def detected(photo: Picture, unnamed: str) -> Portrait:
        name = _name(photo, unnamed)
        return _checked(find_portrait(read_photo(photo), detector(), name, details), name, details)

    if photo_pose is None:
        first = detected(photos[0], 'the photo')
    else:
        first = _checked(_posed(read_photo(photos[0]), photo_pose), str(photo_pose), details)
    shape = size_of(first.image)
    portraits = [first.resized(scaled_size(shape, size) if size else capped_size(shape, max_size))]
    for number, photo in enumerate(photos[1:], 2):
        other = detected(photo, f'photo {number}')
        scale = standing_height(portraits[0].keypoints) / standing_height(other.keypoints)
        longest = max(round(scale * max(size_of(other.image))), MIN_SIDE)
        portraits.append(other.resized(capped_size(size_of(other.image), longest)))
    return portraits


def warn_if_faceless(photo: Picture, portraits: Sequence[Portrait]) -> None:
    if all(map(_is_from_behind, portraits)):
        name = _name(photo, 'the photo')
        logger.warning('%s: seen from behind, so the person will have no face; add their front with --photo', name)


def _name(photo: Picture, unnamed: str) -> str:
    return str(photo) if isinstance(photo, str | os.PathLike) else unnamed


def _is_from_behind(portrait: Portrait) -> bool:
    left, right = shoulders = portrait.keypoints[[JOINT['left_shoulder'], JOINT['right_shoulder']]]
    return bool(found(shoulders).all() and right[0] - left[0] > TURNED_AWAY * standing_height(portrait.keypoints))


def _posed(image: np.ndarray, keypoints_file: PathLike) -> Portrait:
    landmarks = read_keypoints(keypoints_file, DEFAULT_FPS)[:1]
    if landmarks.size is not None:
        landmarks = centred(landmarks, size_of(image))
    return Portrait(image, landmarks.keypoints[0], landmarks)


def _checked(portrait: Portrait, name: str, for_body: bool) -> Portrait:
    pose = with_spine(portrait.keypoints)
    height = standing_height(portrait.keypoints)
    only_a_face = pose[JOINT['nose'], 1] + CHIN * height > len(portrait.image)
    if not found(pose[NECK]) or (for_body and only_a_face):
        raise UserError(f"{name}: the person's shoulders must be in the picture")
    if for_body and height < MIN_HEIGHT:
        raise UserError(f'{name}: the person is only {height:.0f} pixels tall; {MIN_HEIGHT} or more are needed')
    if for_body and _tilt(pose) > MAX_TILT:
        raise UserError(f'{name}: the person is lying or upside down; turn the picture, or use an upright one')
    return portrait


def _tilt(pose: np.ndarray) -> float:
    """In degrees. Someone who bows is upright from the feet, and someone who sits on the floor from the hips."""
    bases = pose[[PELVIS, JOINT['left_ankle'], JOINT['right_ankle']]]
    across, down = (bases[found(bases), :2] - pose[NECK, :2]).T
    return min(np.degrees(np.arctan2(np.abs(across), down)), default=0)
