"""HumanML3D's features of a motion, to and from joints.

A frame holds half the turn to the next (negated), the step to it, and the pelvis's height; then the other joints,
seen from the ground under the pelvis, facing where the body does; and last, four foot contacts. The published sets
have rotations and velocities before the contacts. No joint is recovered from those, so our own clips leave them out.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mmqscraft.poses.mocap.armature import Armature

ROOT = 4
CONTACTS = 4
HEADING_SECONDS = 0.4
PLANTED_SPEED = 0.25  # In metres a second.
PLANTED_HEIGHT = 0.15  # In metres.


def position_block(armature: Armature) -> slice:
    return slice(ROOT, ROOT + 3 * (len(armature) - 1))


def turned(points: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    """(..., 3) points turned about y, from the front towards the left."""
    x, y, z = np.moveaxis(points, -1, 0)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack([x * cos + z * sin, y, z * cos - x * sin], axis=-1)


def headings(joints: np.ndarray, armature: Armature) -> np.ndarray:
    """(T,) angles by which the body has `turned` from facing +z, without its sway."""
    left, right = joints[:, [armature.both('hip'), armature.both('shoulder')]].sum(1).swapaxes(0, 1)
    across = left - right
    angles = np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))
    return gaussian_filter1d(angles, HEADING_SECONDS * armature.fps, mode='nearest')


def local_poses(features: np.ndarray, armature: Armature) -> np.ndarray:
    """(..., J, 3) joints, facing +z with the pelvis over the origin."""
    others = features[..., position_block(armature)].reshape(*features.shape[:-1], len(armature) - 1, 3)
    pelvis = features[..., None, 3:4] * np.array([0, 1, 0], features.dtype)
    return np.concatenate([pelvis, others], axis=-2)


def to_joints(features: np.ndarray, armature: Armature) -> np.ndarray:
    """(T, features) to (T, J, 3). The motion starts over the origin, facing +z."""
    earlier = np.vstack([np.zeros(3), features[:-1, :3]])
    angles = -2 * earlier[:, 0].cumsum()
    path = turned(earlier[:, [1, 0, 2]] * (1, 0, 1), angles).cumsum(0)
    return turned(local_poses(features, armature), angles[:, None]) + path[:, None]


def to_features(joints: np.ndarray, armature: Armature) -> np.ndarray:
    """The inverse of `to_joints`, for two frames or more over a floor at y = 0."""
    angles = headings(joints, armature)
    path = joints[:, 0] * (1, 0, 1)
    steps = turned(np.diff(path, axis=0), -angles[1:])
    moves = np.column_stack([-np.diff(angles) / 2, steps[:, ::2]])
    local = turned(joints - path[:, None], -angles[:, None])
    feet = joints[:, armature.index(*armature.feet)] * armature.metres
    slow = np.linalg.norm(np.diff(feet, axis=0), axis=-1) * armature.fps < PLANTED_SPEED
    planted = np.vstack([slow, slow[-1:]]) & (feet[..., 1] < PLANTED_HEIGHT)
    columns = np.vstack([moves, moves[-1:]]), local[:, 0, 1], local[:, 1:].reshape(len(joints), -1), planted
    return np.column_stack(columns).astype(np.float32)


def statistics(clips: list[np.ndarray], armature: Armature) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean, and the mean standard deviation of its block."""
    frames = sum(map(len, clips))
    mean = np.sum([clip.sum(0, np.float64) for clip in clips], axis=0) / frames
    spread = np.sqrt(sum(np.square(clip - mean).sum(0) for clip in clips) / frames)
    positions = position_block(armature).stop
    contacts = len(spread) - CONTACTS
    rotations = min(positions + 6 * (len(armature) - 1), contacts)
    for start, stop in pairwise(sorted({0, 1, 3, ROOT, positions, rotations, contacts, len(spread)})):
        spread[start:stop] = max(spread[start:stop].mean(), 1e-4)
    return mean, spread
