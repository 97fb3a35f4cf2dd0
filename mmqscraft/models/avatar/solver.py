"""Inverse kinematics over a stretch of time, by Gauss-Newton steps on one banded system."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from mmqscraft.models.avatar.kinematics import Rig
from mmqscraft.models.avatar.marks import DEPTH_GROUPS, MARKS, Sightings
from mmqscraft.models.avatar.skeleton import SWAY, Freedom

OUTLIER = 3.0  # In errors. A mark further off than this pulls no harder.
LONGEST_STEP = 0.5  # Radians.
DAMPING = 2.0
AT_LIMIT = 1e8
_DEPTH_MEMBERS = np.array([np.isin(np.arange(len(MARKS)), group) for group in DEPTH_GROUPS])
_lower_triangle = cache(np.tril_indices)


class Prior(NamedTuple):
    """What is expected of F freedoms in T frames, before any mark is seen."""

    freedoms: Sequence[Freedom]
    centres: np.ndarray  # (T, F), or anything that broadcasts to it, as is `spreads`.
    spreads: np.ndarray
    paces: np.ndarray  # (T - 1, F): the usual change to the next frame; infinite where there is a cut.

    @classmethod
    def around(cls, posture: np.ndarray, freedoms: Sequence[Freedom], gaps: np.ndarray) -> Prior:
        """`gaps` are the seconds between the frames."""
        joints, channels = indices(freedoms)
        spreads, paces = np.array([(freedom.spread, freedom.pace) for freedom in freedoms]).T
        return cls(freedoms, posture[..., joints, channels], spreads, 30 * gaps[:, None] * paces)


def indices(freedoms: Sequence[Freedom]) -> tuple[list[int], list[int]]:
    """Where the freedoms are in a posture."""
    return [freedom.joint for freedom in freedoms], [freedom.channel for freedom in freedoms]


def solve(rig: Rig, start: np.ndarray, sightings: Sightings, marks: np.ndarray, prior: Prior, steps: int) -> np.ndarray:
    """The (T, J, CHANNELS) postures near `start` that best explain the chosen marks. Only the prior's freedoms move."""
    postures = start.copy()
    joints, channels = indices(prior.freedoms)
    is_angle = np.array(channels) <= SWAY
    # A slide's or a scale's limits are about the build; an angle's are the same for everyone.
    limits = np.array([(freedom.low, freedom.high) for freedom in prior.freedoms]).T
    low, high = (limit + np.where(is_angle, 0, prior.centres) for limit in limits)
    stiffness = np.broadcast_to(prior.spreads**-2.0, (len(start), len(joints)))
    coupling = prior.paces**-2.0
    for _ in range(steps):
        values = postures[:, joints, channels]
        hessian, gradient = _normal_equations(rig, postures, sightings, marks, prior.freedoms)
        gradient += stiffness * (values - prior.centres)
        pulls = coupling * np.diff(values, axis=0)
        gradient[:-1] -= pulls
        gradient[1:] += pulls
        blocked = ((values <= low) & (gradient > 0)) | ((values >= high) & (gradient < 0))
        step = _banded_solution(hessian, stiffness + DAMPING + AT_LIMIT * blocked, coupling, -gradient)
        step /= (np.abs(step * is_angle).max(1, keepdims=True) / LONGEST_STEP).clip(1)
        postures[:, joints, channels] = (values + step).clip(low, high)
    return postures


def _normal_equations(
    rig: Rig, postures: np.ndarray, sightings: Sightings, marks: np.ndarray, freedoms: Sequence[Freedom]
) -> tuple[np.ndarray, np.ndarray]:
    pose = rig.pose(postures)
    misses = (rig.marks_in(pose, marks) - sightings.points[:, marks]).mT
    rows = np.concatenate([rig.jacobian(pose, marks, freedoms), misses[..., None]], -1, dtype=np.float32)
    weights = sightings.weights[:, marks].mT.astype(np.float32)
    for members in _DEPTH_MEMBERS[:, marks]:
        if members.any():
            shares = np.square(weights[:, 2:, members])
            rows[:, 2, members] -= shares @ rows[:, 2, members] / (shares.sum(-1, keepdims=True) + 1e-12)
    errors = np.square(rows[..., -1] * weights / OUTLIER)
    errors[:, :2] = errors[:, :2].sum(1, keepdims=True)
    rows *= (weights * (1 + errors) ** -0.25)[..., None]
    rows = rows.reshape(len(rows), -1, rows.shape[-1])
    products = rows.mT @ rows
    return products[:, :-1, :-1], products[:, :-1, -1].astype(float)


def _banded_solution(blocks: np.ndarray, diagonal: np.ndarray, coupling: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solves for (T, F), given each frame's (F, F) block and the springs that tie each value to its next."""
    frames, size = right.shape
    bands = np.zeros((frames, size, size + 1))
    rows, columns = _lower_triangle(size)
    bands[:, columns, rows - columns] = blocks[:, rows, columns]
    bands[..., 0] += diagonal
    bands[:-1, :, 0] += coupling
    bands[1:, :, 0] += coupling
    bands[:-1, :, size] = -coupling
    return solveh_banded(bands.reshape(-1, size + 1).T, right.ravel(), lower=True, check_finite=False).reshape(
        right.shape
    )
