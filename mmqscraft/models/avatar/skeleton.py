"""The avatar's joints, and how far and how readily a person moves each.

Space is the picture's: x runs right, y down and z away. At rest the body faces the camera, so its left is at +x.
"""

from typing import NamedTuple

import numpy as np

from mmqscraft.poses.mocap.armature import SIDES, Armature

FINGERS = ('thumb', 'index', 'middle', 'ring', 'pinky')
_CHAINS = (
    ('root', 'pelvis', 'spine1', 'spine2', 'spine3', 'neck', 'head'),
    *(('pelvis', *(f'{side}_{part}' for part in ('hip', 'knee', 'ankle'))) for side in SIDES),
    *(
        ('spine3', *(f'{side}_{part}' for part in ('collar', 'shoulder', 'elbow', 'forearm', 'wrist')))
        for side in SIDES
    ),
    *((f'{side}_wrist', *(f'{side}_{finger}{n}' for n in (1, 2, 3))) for side in SIDES for finger in FINGERS),
)
_PARENT = {'root': 'root'} | {child: chain[at] for chain in _CHAINS for at, child in enumerate(chain[1:])}
_NAMES = tuple(_PARENT)
SKELETON = Armature(
    joints=_NAMES,
    parents=tuple(_NAMES.index(parent) for parent in _PARENT.values()),
    spine=('neck', 'spine2', 'pelvis'),
    neck=('neck', 'head'),
    feet=('left_ankle', 'right_ankle'),
    fps=30,
    metres=1,
)
JOINT = {name: index for index, name in enumerate(SKELETON.joints)}

# A posture is (joints, CHANNELS): a rotation vector and a slide, both in the joint's own axes, and a log scale.
BEND, TWIST, SWAY, ACROSS, ALONG, THROUGH, SIZE = range(CHANNELS := 7)
TURN, SLIDE = slice(BEND, SWAY + 1), slice(ACROSS, THROUGH + 1)
PLACE = slice(ACROSS, ALONG + 1)  # For the root: where it is in the picture.


class Freedom(NamedTuple):
    """One way in which a joint moves. Angles are in radians, and slides in metres."""

    joint: int
    channel: int
    low: float
    high: float
    usual: float
    spread: float  # How far from `usual` it commonly is.
    pace: float  # How much it commonly changes in a thirtieth of a second.


def _joints(name: str) -> list[int]:
    return [JOINT[name]] if name in JOINT else SKELETON.both(name)


def _turns(
    name: str, channel: int, low: float, high: float, spread: float, pace: float, usual: float = 0
) -> list[Freedom]:
    """Given in degrees."""
    return [Freedom(joint, channel, *np.radians([low, high, usual, spread, pace])) for joint in _joints(name)]


def _gives(name: str, channel: int, spread: float, pace: float) -> list[Freedom]:
    """Slides and scales. They take up what a camera without perspective, and a detector's idea of a joint, leave."""
    return [Freedom(joint, channel, -6 * spread, 6 * spread, 0, spread, pace) for joint in _joints(name)]


_ANY = 1e6
BODY_FREEDOMS = (
    *_gives('root', ACROSS, _ANY, 0.03),
    *_gives('root', ALONG, _ANY, 0.02),
    *_gives('root', SIZE, 0.5, 0.003),
    *_turns('root', TWIST, -_ANY, _ANY, _ANY, 3),
    *_turns('pelvis', BEND, -200, 200, 9, 1),
    *_turns('pelvis', SWAY, -200, 200, 15, 2),
    *(freedom for n in (1, 2, 3) for freedom in _turns(f'spine{n}', BEND, -15, 35, 4, 0.8)),
    *(freedom for n in (1, 2, 3) for freedom in _turns(f'spine{n}', TWIST, -22, 22, 5, 1)),
    *(freedom for n in (1, 2, 3) for freedom in _turns(f'spine{n}', SWAY, -20, 20, 5, 1.2)),
    *_gives('spine1', ALONG, 0.012, 0.004),
    *_gives('spine2', ALONG, 0.012, 0.004),
    *_turns('neck', BEND, -35, 40, 10, 2),
    *_turns('neck', TWIST, -40, 40, 14, 2.5),
    *_turns('neck', SWAY, -35, 35, 12, 2.5),
    *_turns('head', BEND, -45, 40, 16, 3),
    *_turns('head', TWIST, -55, 55, 22, 4),
    *_turns('head', SWAY, -35, 35, 14, 3),
    *_gives('head', ALONG, 0.008, 0.003),
    *_gives('head', SIZE, 0.04, 0.008),
    *_turns('collar', TWIST, -25, 30, 5, 1.5),
    *_turns('collar', SWAY, -40, 14, 8, 2),
    *_gives('shoulder', ALONG, 0.012, 0.004),
    *_turns('shoulder', BEND, -70, 170, 45, 7),
    *_turns('shoulder', TWIST, -100, 100, 35, 7),
    *_turns('shoulder', SWAY, -100, 150, 60, 9, usual=-25),
    *_turns('elbow', BEND, -48, 110, 50, 11, usual=-15),
    *_gives('elbow', ALONG, 0.022, 0.009),
    *_turns('forearm', TWIST, -60, 60, 25, 7),
    *_gives('wrist', ALONG, 0.022, 0.009),
    *_turns('wrist', BEND, -85, 85, 22, 9),
    *_turns('wrist', TWIST, -60, 60, 25, 7),
    *_turns('wrist', SWAY, -45, 45, 14, 6),
    *_gives('wrist', SIZE, 0.11, 0.03),
    *_gives('hip', ACROSS, 0.005, 0.002),
    *_turns('hip', BEND, -135, 45, 22, 3.5),
    *_turns('hip', TWIST, -55, 45, 14, 2),
    *_turns('hip', SWAY, -80, 40, 22, 3.5, usual=3),
    *_turns('knee', BEND, -8, 150, 25, 5),
    *_turns('knee', SWAY, -10, 10, 2.5, 1),
    *_gives('knee', ALONG, 0.022, 0.007),
    *_gives('ankle', ALONG, 0.022, 0.007),
    *_turns('ankle', BEND, -40, 65, 16, 3),
    *_turns('ankle', TWIST, -40, 40, 12, 2),
    *_turns('ankle', SWAY, -25, 25, 6, 1.5),
)
_FINGER_FREEDOMS = (
    *_turns('thumb1', BEND, -35, 55, 20, 7),
    *_turns('thumb1', SWAY, -50, 50, 20, 7),
    *_turns('thumb2', BEND, -35, 60, 20, 8),
    *_turns('thumb2', SWAY, -25, 25, 10, 5),
    *_turns('thumb3', BEND, -35, 80, 25, 10),
    *(
        freedom
        for finger in FINGERS[1:]
        for freedom in (
            *_turns(f'{finger}1', BEND, -40, 85, 30, 12, usual=12),
            *_turns(f'{finger}1', SWAY, -28, 28, 10, 6),
            *_turns(f'{finger}2', BEND, -20, 100, 35, 14, usual=22),
            *_turns(f'{finger}3', BEND, -15, 75, 22, 12, usual=10),
            *_gives(f'{finger}1', ALONG, 0.003, 0.001),
            *_gives(f'{finger}2', ALONG, 0.003, 0.001),
            *_gives(f'{finger}3', ALONG, 0.002, 0.001),
        )
    ),
    *_gives('wrist', ACROSS, 0.004, 0.003),
    *_gives('wrist', THROUGH, 0.004, 0.003),
)


def below(name: str) -> np.ndarray:
    """(joints,) bool: the joint and all that hang from it."""
    return SKELETON.ancestry[:, JOINT[name]] > 0


# Each hand is solved after the body, from the wrist on.
HAND_FREEDOMS = tuple(
    tuple(freedom for freedom in (*BODY_FREEDOMS, *_FINGER_FREEDOMS) if below(f'{side}_forearm')[freedom.joint])
    for side in SIDES
)


def usual_posture() -> np.ndarray:
    """Standing at ease."""
    posture = np.zeros((len(SKELETON), CHANNELS))
    for freedom in (*BODY_FREEDOMS, *_FINGER_FREEDOMS):
        posture[freedom.joint, freedom.channel] = freedom.usual
    return posture
