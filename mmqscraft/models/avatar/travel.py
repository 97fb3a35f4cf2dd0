"""Where a body goes over the floor. A picture does not show depth and its camera may pan, so the feet have to tell."""

import numpy as np
from scipy.ndimage import grey_opening, median_filter

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.humanoid import UPRIGHT, Humanoid, soles_in
from mmqscraft.models.avatar.skeleton import JOINT, SIZE

# In seconds.
LONGEST_JUMP = 0.9  # Feet that stay higher for longer have gone further from the camera.
STEADY_PAN = 1.0
# In metres.
NO_JUMP, JUMP = 0.01, 0.04
LIFTED = 0.02
FLESH = 0.03  # Around any joint.
STILL = 0.3  # A second.
_HIPS = [JOINT['pelvis']]


def path_of(humanoid: Humanoid, postures: np.ndarray, gaps: np.ndarray, may_jump: bool) -> np.ndarray:
    """The (T, 3) places of the hips, from above the origin. `gaps` are the seconds between frames."""
    rigid = humanoid.pose(postures)
    hips = rigid.places[:, _HIPS] * UPRIGHT
    soles = soles_in(rigid) - hips
    path = np.zeros((len(postures), 3))
    path[:, 1] = -np.minimum(soles[..., 1].min(1), (rigid.places * UPRIGHT - hips)[..., 1].min(1) - FLESH)
    joined = np.isfinite(gaps)
    if not joined.any():
        return path
    period = np.median(gaps[joined])
    seen = humanoid.rig.pose(postures)
    zoom = np.exp(humanoid.rest_posture[0, SIZE] - np.median(postures[:, 0, SIZE]))
    seen_soles = zoom * soles_in(seen)

    height = seen_soles[..., 1].min(1)
    jump = may_jump * (height - grey_opening(height, round(LONGEST_JUMP / period) | 1, mode='nearest'))
    flying = mesh.ramp(jump, NO_JUMP, JUMP)
    path[:, 1] += flying * jump

    down = np.flatnonzero(joined & (np.maximum(flying[1:], flying[:-1]) < 0.5))
    if not len(down):
        return path
    velocities = _velocities(soles, seen_soles, gaps)
    # In the air, the body keeps its speed.
    across, forwards = (np.interp(range(len(gaps)), down, velocities[down, axis]) for axis in (0, 2))
    # Sideways, the picture is surer than the feet, which have only to tell how the camera pans.
    in_picture = zoom * np.diff(seen.places[:, JOINT['pelvis'], 0]) / gaps
    across = in_picture + median_filter(across - in_picture, round(STEADY_PAN / period) | 1, mode='reflect')
    path[1:, [0, 2]] = np.cumsum(np.column_stack([across, forwards]) * np.where(joined, gaps, 0)[:, None], 0)
    return path


def _velocities(soles: np.ndarray, seen_soles: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """(T - 1, 3): how the hips must move if the lowest and stillest of the soles, given from them, is to stay put."""
    lift = soles[..., 1] - soles[..., 1].min(1, keepdims=True)
    speeds = np.linalg.norm(np.diff(seen_soles[..., :2], axis=0), axis=-1) / gaps[:, None]
    weights = np.exp(-(lift[1:] + lift[:-1]) / 2 / LIFTED) / (speeds**2 + STILL**2) ** 2
    weights /= weights.sum(1, keepdims=True)
    return -np.einsum('tp,tpc->tc', weights, np.diff(soles, axis=0)) / gaps[:, None]
