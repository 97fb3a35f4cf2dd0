"""Which of a person's photos to draw them from, as they move."""

from collections.abc import Sequence

import numpy as np

from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.kinematics import apply
from mmqscraft.models.avatar.skeleton import JOINT, SKELETON
from mmqscraft.poses.mocap.armature import unit

TRUNK, HEAD, LIMBS = 0.8, 0.25, 0.6  # How much the angle of each counts.
# As such angles: what makes up for not being the first photo or the one in use, and for half the first's resolution.
FIRST_PHOTO = 0.08
IN_USE = 0.06
COARSER = 0.15
FROM_BEHIND = 0.9  # A photo from the opposite side has the right outline, but none of the right pixels.
FADE, FADE_TURN = 0.2, 0.3  # A fade lasts so many seconds, or radians of a turn.
_LIMB_ENDS = [joint for name in ('elbow', 'forearm', 'knee', 'ankle') for joint in SKELETON.both(name)]
_POINTERS = [JOINT['head'], JOINT['head'], *(SKELETON.parents[joint] for joint in _LIMB_ENDS)]


def heading(skinning: np.ndarray) -> np.ndarray:
    """The angle about the vertical at which the trunk stands, for (..., J, 3, 4) maps."""
    across = skinning[..., 0][..., [JOINT['pelvis'], JOINT['spine3']], :].sum(-2)
    return np.arctan2(-across[..., 2], across[..., 0])


def turn_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs((a - b + np.pi) % (2 * np.pi) - np.pi)


def distances(views: np.ndarray, skinning: np.ndarray) -> np.ndarray:
    """(N,) radians by which each of the (N, J, 3, 4) views' poses differs from one: in heading, head and limbs."""
    turns = turn_between(heading(views), heading(skinning))
    angles = np.arccos((_directions(views) * _directions(skinning)).sum(-1).clip(-1, 1))
    trunk = np.minimum(turns, np.pi - turns + FROM_BEHIND)
    return TRUNK * trunk + HEAD * angles[:, :2].sum(1) + LIMBS * angles[:, 2:].mean(1)


def _directions(skinning: np.ndarray) -> np.ndarray:
    """(..., 10, 3): the head's front and top, and the bones of the limbs."""
    bones = SKELETON.bones(template().rig.joints)[_LIMB_ENDS]
    return unit(apply(skinning[..., _POINTERS, :, :3], np.vstack([(0, 0, -1), (0, -1, 0), bones])))


class ViewChooser:
    """Gives the photo that is nearest in pose. It fades from one to the next, and never dwells between two."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        self.views = np.array([figure.skinning for figure in figures])
        scales = np.array([figure.canvas.photo_scale for figure in figures])
        self.handicaps = COARSER * np.log2(scales[0] / scales).clip(0)
        self.handicaps[0] -= FIRST_PHOTO
        self.shares = np.eye(len(figures))[0]
        self.heading = heading(self.views[0])

    def __call__(self, skinning: np.ndarray, gap: float) -> dict[int, float]:
        """Each photo's share of a frame that comes `gap` seconds after the last."""
        if len(self.views) == 1:
            return {0: 1.0}
        costs = distances(self.views, skinning) + self.handicaps
        costs[self.shares.argmax()] -= IN_USE * np.isfinite(gap)
        turn = turn_between(heading(skinning), self.heading)
        self.heading = heading(skinning)
        self.shares = (self.shares - gap / FADE - turn / FADE_TURN).clip(0)
        self.shares[costs.argmin()] += 1 - self.shares.sum()
        return {int(view): float(self.shares[view]) for view in np.flatnonzero(self.shares > 1e-6)}
