"""Bending a motion so that it passes through the poses of stick figures, and measuring how near it comes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from mmqscraft.poses.mocap.armature import Armature, unit
from mmqscraft.poses.mocap.features import headings, turned
from mmqscraft.poses.mocap.rigid import Body, fitted
from mmqscraft.poses.sketches.figure import LIMBS, Figure
from mmqscraft.poses.sketches.lifting import UP, liftings, on_page
from mmqscraft.poses.sketches.resting import LIMB_JOINTS, clearances, resting

WINDOWS = {'start': (0, 1 / 4), 'middle': (3 / 8, 5 / 8), 'end': (3 / 4, 1)}
AZIMUTHS = np.radians(np.arange(-135, 181, 45))
LIKENESS = 0.4  # What the motion's own nearness to a pose counts for, against the strain of the pose.
SECONDS = (0.5, 1.6)  # To get into a pose: a near one, and a far one.
STRIDE = 0.25  # In metres. A pose whose knees and ankles are further than this from the motion's is no part of a walk.
AIRBORNE = 0.06  # In metres.
MOST_HURRY = 1.3  # How much faster the rest may be played to make up for a halt.
CROUCH = {'hip': -85, 'knee': 115}  # Degrees, on the way down to the floor.
# In degrees: a miss is more than the first on average, or than the second in one bone.
TOLERANCE = (12, 30)


class Key(NamedTuple):
    frame: int
    azimuth: float  # Radians round y from +z, to where the pose looks as it is drawn.
    drawn: np.ndarray  # (4, 3, 2) limbs, as LIMB_JOINTS.
    pose: np.ndarray  # (J, 3)
    remarks: tuple[str, ...]


class Strike(NamedTuple):
    """How a motion meets a drawing."""

    time: float  # In seconds.
    azimuth: float  # Of the `Camera` that sees it as it is drawn.
    error: float  # The mean angle in degrees between the limbs' eight bones and the drawing's, seen from there.
    miss: str | None  # What to tell the user, if that is too much.
    remarks: tuple[str, ...]  # What was guessed in reading the drawing.


def bend(body: Body, figures: Mapping[str, Figure]) -> tuple[Body, dict[str, Key]]:
    """For figures by the names of WINDOWS. The motion keeps its length; its feet may need planting again."""
    keys: dict[str, Key] = {}
    joints = body.joints
    for slot in (slot for slot in WINDOWS if slot in figures):
        keys[slot] = _key(body, joints, figures[slot], slot)
    if not keys:
        return body, keys
    frames = [key.frame for key in keys.values()]
    halts = [_halts(joints[key.frame], key.pose, body.armature) for key in keys.values()]
    shares = [
        _nearness(joints, key, frames, halt, body.armature) for key, halt in zip(keys.values(), halts, strict=True)
    ]
    if any(halts):
        body = _played(body, _halting(1 - np.max(np.compress(halts, shares, axis=0), axis=0), frames))
    for key, share in zip(keys.values(), shares, strict=True):
        body = _bent(body, key, share)
    return body, keys


def measure(body: Body, keys: Mapping[str, Key]) -> dict[str, Strike]:
    joints = body.joints
    start = headings(joints, body.armature)[0]
    strikes = {}
    for slot, key in keys.items():
        seen = _limb_bones(turned(joints[key.frame], -key.azimuth), body.armature) * (1, 1, 0)
        cosines = (unit(seen) * unit(on_page(np.diff(key.drawn, axis=1)))).sum(-1)
        errors = np.degrees(np.arccos(cosines.clip(-1, 1)))
        worst = LIMBS[errors.max(1).argmax()].replace('_', ' ')
        miss = f'the pose is missed by {errors.mean():.0f} degrees on average, and by {errors.max():.0f} in the {worst}'
        is_missed = errors.mean() > TOLERANCE[0] or errors.max() > TOLERANCE[1]
        azimuth = (np.degrees(key.azimuth - start) + 180) % 360 - 180
        strikes[slot] = Strike(
            key.frame / body.armature.fps,
            float(azimuth),
            float(errors.mean()),
            miss if is_missed else None,
            key.remarks,
        )
    return strikes


def _limb_bones(joints: np.ndarray, armature: Armature) -> np.ndarray:
    return np.diff(joints[..., [armature.index(*limb) for limb in LIMB_JOINTS], :], axis=-2)


def _key(body: Body, joints: np.ndarray, figure: Figure, slot: str) -> Key:
    """The frame, the reading of the figure and the side to see it from, at which the motion is nearest already."""
    armature = body.armature
    first, last = np.multiply(WINDOWS[slot], len(joints) - 1)
    frames = np.arange(int(np.ceil(first)), int(last) + 1)
    joints = joints[frames]
    left = unit(-np.diff(joints[:, armature.both('hip')], axis=1))
    up = unit(joints[:, armature.index('neck')] - joints[:, :1])
    own = np.hstack([left, up, unit(_limb_bones(joints, armature)).reshape(len(joints), -1, 3)])
    readings = liftings(figure)
    wanted = np.array([[one.left, unit(one.spine[:2].sum(0)), *one.limbs.reshape(-1, 3)] for one in readings])
    views = np.array([turned(wanted, azimuth) for azimuth in AZIMUTHS])
    weights = np.array([12, 3, *[1] * 8])
    distances = weights.sum() - np.einsum('arbx,fbx,b->arf', views, own, weights, optimize=True)
    # Where the motion is indifferent, the first and last poses are near its ends.
    usual = {'start': first + 0.2 * armature.fps, 'middle': (first + last) / 2, 'end': last - 0.2 * armature.fps}[slot]
    lateness = 0.4 * ((frames - usual) / (last - first)) ** 2
    costs = LIKENESS * distances + np.array([one.cost for one in readings])[:, None] + lateness
    view, reading, frame = np.unravel_index(costs.argmin(), costs.shape)
    pose = turned(resting(readings[reading], figure, body), AZIMUTHS[view])
    return Key(int(frames[frame]), float(AZIMUTHS[view]), readings[reading].drawn, pose, figure.remarks)


def _height(joints: np.ndarray, armature: Armature) -> np.ndarray:
    return clearances(joints, armature).min(-1)


def _moves(own: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """How far each joint has to go, against the pelvis."""
    return np.linalg.norm((pose - pose[0]) - (own - own[0]), axis=-1)


def _halts(own: np.ndarray, pose: np.ndarray, armature: Armature) -> bool:
    legs = armature.both('knee') + armature.both('ankle')
    return bool(_moves(own, pose)[legs].mean() > STRIDE and _height(own, armature) < AIRBORNE)


def _nearness(joints: np.ndarray, key: Key, frames: list[int], halts: bool, armature: Armature) -> np.ndarray:
    """(T,): 1 at the key's frame, falling smoothly to 0 by the other keys' `frames`."""
    reach = armature.fps * np.interp(_moves(joints[key.frame], key.pose).mean(), (0.05, 0.7), SECONDS)
    before = min([reach, *(key.frame - frame for frame in frames if frame < key.frame)])
    after = min([reach, *(frame - key.frame for frame in frames if frame > key.frame)])
    steps = np.arange(len(joints)) - key.frame
    # There is no time to get up again, or to have sat down, so the pose is held.
    if halts and key.frame == max(frames) and steps[-1] < reach / 2:
        after = np.inf
    if halts and key.frame == min(frames) and key.frame < reach / 2:
        before = np.inf
    return np.cos(np.pi / 2 * (steps / np.where(steps < 0, before, after)).clip(-1, 1)) ** 2


def _halting(pace: np.ndarray, frames: list[int]) -> np.ndarray:
    """(T,): the moments to play, at about the (T,) `pace`, so that the keys' `frames` stay where they are."""
    clock = np.append(0, (pace[1:] + pace[:-1] + 1e-6).cumsum() / 2)
    first = max(0, frames[0] - MOST_HURRY * clock[frames[0]])
    last = min(len(pace) - 1, frames[-1] + MOST_HURRY * (clock[-1] - clock[frames[-1]]))
    return np.interp(clock, clock[[0, *frames, -1]], [first, *frames, last])


def _played(body: Body, moments: np.ndarray) -> Body:
    frames = np.arange(len(body.path))
    path = np.column_stack([np.interp(moments, frames, axis) for axis in body.path.T])
    turns = [Slerp(frames, turn)(moments) for turn in body.turns]
    return body._replace(path=path - (path[0] - body.path[0]) * (1, 0, 1), turns=turns)


def _share_of(turns: Rotation, shares: np.ndarray) -> Rotation:
    return Rotation.from_rotvec(turns.as_rotvec() * shares[:, None])


def _bent(body: Body, key: Key, nearness: np.ndarray) -> Body:
    """The upper body eases into the pose. The hips and legs add the difference to their own turns, and so walk on."""
    armature = body.armature
    before = body.joints
    target = fitted(key.pose[None], armature).turns
    is_leg = armature.ancestry[:, armature.both('hip')].any(1)
    drop = abs(before[key.frame, 0, 1] - key.pose[0, 1])
    tilt = 1 - body.turns[0][key.frame].apply(UP) @ target[0][0].apply(UP)
    crouch = 4 * nearness * (1 - nearness) * np.interp(drop, (0.3, 0.6), (0, 1)) * min(tilt, 1)
    turns = []
    for joint, (own, wanted) in enumerate(zip(body.turns, target, strict=True)):
        start = own[key.frame] if joint == 0 or is_leg[joint] else own
        turn = own * _share_of(start.inv() * wanted, nearness)
        if degrees := CROUCH.get(armature.joints[joint].rpartition('_')[2]):
            turn = turn * _share_of(turn.inv() * Rotation.from_euler('x', degrees, degrees=True), crouch)
        turns.append(turn)
    bent = body._replace(turns=turns)
    after = bent.joints
    heights = _height(before, armature)
    landing = 0 if heights[key.frame] > AIRBORNE else nearness
    rise = heights * (1 - landing) - _height(after, armature)
    return bent._replace(path=body.path + rise[:, None] * UP + _shift(before, after, key, armature))


def _shift(before: np.ndarray, after: np.ndarray, key: Key, armature: Armature) -> np.ndarray:
    """(T, 3) moves over the floor that leave one foot where it was, if the pose stands on any."""
    toes = [toe for toe in armature.both('toe') if key.pose[toe, 1] < key.pose[:, 1].min() + 0.2]
    moves = (before - after) * (1, 0, 1)
    if not toes:
        return np.zeros(3)
    return moves[:, min(toes, key=lambda toe: np.linalg.norm(moves[key.frame, toe]) + 5 * before[key.frame, toe, 1])]
