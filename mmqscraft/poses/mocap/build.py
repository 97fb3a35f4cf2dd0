"""The one body that the default motion model moves, and the means to put any motion on it."""

import numpy as np

from mmqscraft.poses.mocap.armature import HUMANML3D, unit
from mmqscraft.poses.mocap.rigid import fitted
from mmqscraft.poses.skeleton import mirror_order

# Each joint from its parent in a T-pose, in metres, for the left side.
_OFFSETS = {
    'pelvis': (0, 0, 0),
    'spine1': (0, 0.1, 0),
    'spine2': (0, 0.115, 0),
    'spine3': (0, 0.06, 0),
    'neck': (0, 0.17, 0),
    'head': (0, 0.11, 0),
    'collar': (0.07, 0.11, 0),
    'shoulder': (0.115, 0, 0),
    'elbow': (0.28, 0, 0),
    'wrist': (0.24, 0, 0),
    'hip': (0.085, -0.08, 0.01),
    'knee': (0, -0.38, 0),
    'ankle': (0, -0.41, 0),
    'toe': 0.13 * unit(np.array([0, -0.4, 0.9])),
}
OFFSETS = np.array(
    [np.multiply(_OFFSETS[name.split('_')[-1]], (-1 if 'right' in name else 1, 1, 1)) for name in HUMANML3D.joints]
)


def rebuilt(joints: np.ndarray) -> np.ndarray:
    """(T, HUMANML3D, 3) joints on this body. The hips keep their path, and the lowest joint its height."""
    moved = fitted(joints, HUMANML3D)._replace(offsets=OFFSETS).joints
    hips = HUMANML3D.both('hip')
    moved += (joints - moved)[:, hips].mean(1, keepdims=True)
    moved[..., 1] += (joints[..., 1].min(1) - moved[..., 1].min(1))[:, None]
    return moved


def mirror_image(joints: np.ndarray) -> np.ndarray:
    return joints[:, mirror_order(HUMANML3D.joints)] * (-1, 1, 1)
