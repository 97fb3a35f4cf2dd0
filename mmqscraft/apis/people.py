"""Who is in a photo, whether they can be animated, and what would make the photo better."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mmqscraft.compositing.framing import body_boxes
from mmqscraft.compositing.layer import Box
from mmqscraft.media.photo import size_of
from mmqscraft.poses.proportions import NECK, PELVIS, standing_height, with_spine
from mmqscraft.poses.skeleton import JOINT, found
from mmqscraft.tracking.photo import Gathering
from mmqscraft.tracking.portrait import Portrait

# What a 3D body needs of a photo.
MIN_HEIGHT = 64  # Pixels, if the person stood.
MAX_TILT = 65  # Degrees from upright, from the feet to the neck.
CHIN = 0.045  # Standing heights below the nose.
# What a good photo has.
SHARP_HEIGHT = 400
LEAST_HIGHLIGHTS = 70  # Levels, of the brightest twentieth of the person's box.
MOST_OVERLAP = 0.25  # Of their box, with another's.
# In standing heights.
FACING = 0.1  # From the right shoulder to the left, across the picture.
LEAST_THIGH = 0.13  # From the hip down to the knee.


class Person(NamedTuple):
    box: Box  # In the upright photo's pixels.
    is_default: bool  # Whether they are the one who is animated when none is chosen.
    fault: str | None  # Why they cannot be animated.
    advice: list[str]


def describe(people: Gathering, for_body: bool) -> list[Person]:
    """From left to right. `for_body` is whether the model makes a 3D body."""
    portraits = people.portraits()
    boxes = [_box(portrait) for portrait in portraits]
    return [
        Person(
            box,
            number == people.largest,
            fault_of(portrait, for_body),
            [*_of_picture(portrait, box, boxes[:number] + boxes[number + 1 :]), *_of_pose(portrait)],
        )
        for number, (portrait, box) in enumerate(zip(portraits, boxes, strict=True))
    ]


def fault_of(portrait: Portrait, for_body: bool) -> str | None:
    pose = with_spine(portrait.keypoints)
    height = standing_height(portrait.keypoints)
    if for_body and pose[JOINT['nose'], 1] + CHIN * height > len(portrait.image):
        return "the person's whole face must be in the picture"
    if not found(pose[NECK]):
        return "the person's shoulders must be in the picture"
    if for_body and height < MIN_HEIGHT:
        return f'the person is only {height:.0f} pixels tall; {MIN_HEIGHT} or more are needed'
    if for_body and _tilt(pose) > MAX_TILT:
        return 'the person is lying or upside down; turn the picture, or use an upright one'
    return None


def is_from_behind(portrait: Portrait) -> bool:
    return _facing(portrait) < -FACING


def _tilt(pose: np.ndarray) -> float:
    """In degrees. Someone who bows is upright from the feet, and someone who sits on the floor from the hips."""
    bases = pose[[PELVIS, JOINT['left_ankle'], JOINT['right_ankle']]]
    across, down = (bases[found(bases), :2] - pose[NECK, :2]).T
    return min(np.degrees(np.arctan2(np.abs(across), down)), default=0)


def _both(portrait: Portrait, name: str) -> np.ndarray:
    return portrait.keypoints[[JOINT[f'left_{name}'], JOINT[f'right_{name}']]]


def _facing(portrait: Portrait) -> float:
    left, right = shoulders = _both(portrait, 'shoulder')
    return found(shoulders).all() * (left[0] - right[0]) / standing_height(portrait.keypoints)


def _box(portrait: Portrait) -> Box:
    box = body_boxes(portrait.pose[None, :, :2], np.inf)[0]
    return tuple(box.clip(0, size_of(portrait.image) * 2).astype(int).tolist())


def _of_picture(portrait: Portrait, box: Box, others: Sequence[Box]) -> Iterator[str]:
    left, top, right, bottom = box
    if standing_height(portrait.keypoints) < SHARP_HEIGHT:
        yield 'The person is small. A closer or larger photo will be sharper.'
    pixels = portrait.image[top:bottom:4, left:right:4]
    if pixels.size and np.percentile(pixels, 95) < LEAST_HIGHLIGHTS:
        yield 'The person is dark. More light gives a cleaner outline.'
    for other in others:
        shared = (np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])).clip(0).prod()
        if shared > MOST_OVERLAP * (right - left) * (bottom - top):
            yield 'Someone is close beside the person. People who stand apart are cut out better.'
            return


def _of_pose(portrait: Portrait) -> Iterator[str]:
    shoulders, wrists, hips, knees = (_both(portrait, name) for name in ('shoulder', 'wrist', 'hip', 'knee'))
    if is_from_behind(portrait):
        yield 'The person is seen from behind, so they will have no face. Add a photo of their front.'
    elif _facing(portrait) < FACING:
        yield 'The person is seen from the side. A photo from the front shows more of them.'
    if not portrait.shows_feet:
        yield 'The feet are not in the picture. For a dance, use a full-length photo.'
    thighs = (knees - hips)[:, 1] / standing_height(portrait.keypoints)
    if found(knees).all() and found(hips).all() and thighs.max() < LEAST_THIGH:
        yield 'The person is sitting. A standing photo gives better legs.'
    across_trunk = (shoulders[:, 0].min() < wrists[:, 0]) & (wrists[:, 0] < shoulders[:, 0].max())
    if (found(wrists) & across_trunk & (wrists[:, 1] < portrait.pose[JOINT['left_hip'], 1])).any():
        yield 'An arm hides the body. With the arms a little way out from the sides, less is guessed.'
    elif portrait.shows_feet and not found(wrists).all():
        yield 'A hand is hidden, so it will be guessed.'
