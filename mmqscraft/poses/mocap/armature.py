"""The skeletons of the motion data sets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmqscraft.poses.skeleton import Layout

SIDES = ('left', 'right')


@dataclass(frozen=True)
class Armature:
    """Parents come before their children, and the pelvis is first.

    Args:
        spine: The joints of a stickman's spine, downwards.
        neck: The bone that points at a stickman's head.
        feet: The joints whose contacts with the ground are the last four features.
        metres: The length of one unit.
    """

    joints: Layout
    parents: tuple[int, ...]
    spine: Layout
    neck: tuple[str, str]
    feet: Layout
    fps: float
    metres: float

    def __len__(self) -> int:
        return len(self.joints)

    def index(self, *names: str) -> list[int]:
        return [self.joints.index(name) for name in names]

    def both(self, part: str) -> list[int]:
        return self.index(*(f'{side}_{part}' for side in SIDES))

    def children(self, joint: int) -> list[int]:
        return [child for child in range(1, len(self)) if self.parents[child] == joint]

    def bones(self, joints: np.ndarray) -> np.ndarray:
        """(..., J, 3) joints less their parents. The pelvis is its own parent."""
        return joints - joints[..., self.parents, :]

    @cached_property
    def ancestry(self) -> np.ndarray:
        """(J, J): 1 where the column's joint is the row's or above it. Times the bones, it gives the joints."""
        matrix = np.eye(len(self), dtype=np.float32)
        for joint in range(1, len(self)):
            matrix[joint] += matrix[self.parents[joint]]
        return matrix


HUMANML3D = Armature(
    joints=(
        *('pelvis', 'left_hip', 'right_hip', 'spine1', 'left_knee', 'right_knee', 'spine2', 'left_ankle'),
        *('right_ankle', 'spine3', 'left_toe', 'right_toe', 'neck', 'left_collar', 'right_collar', 'head'),
        *('left_shoulder', 'right_shoulder', 'left_elbow', 'right_elbow', 'left_wrist', 'right_wrist'),
    ),
    parents=(0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19),
    spine=('neck', 'spine2', 'pelvis'),
    neck=('spine3', 'neck'),
    feet=('left_ankle', 'left_toe', 'right_ankle', 'right_toe'),
    fps=20,
    metres=1,
)
KIT = Armature(
    joints=(
        *('pelvis', 'spine1', 'spine2', 'neck', 'head'),
        *(f'{side}_{part}' for side in SIDES[::-1] for part in ('shoulder', 'elbow', 'wrist')),
        *(f'{side}_{part}' for side in SIDES[::-1] for part in ('hip', 'knee', 'ankle', 'ball', 'toe')),
    ),
    parents=(0, 0, 1, 2, 3, 3, 5, 6, 3, 8, 9, 0, 11, 12, 13, 14, 0, 16, 17, 18, 19),
    spine=('neck', 'spine2', 'spine1', 'pelvis'),
    neck=('neck', 'head'),
    feet=('left_ball', 'left_toe', 'right_ball', 'right_toe'),
    fps=12.5,
    metres=0.0018,  # Its bodies are all scaled to be 1,000 units tall.
)
ARMATURES = {'humanml3d': HUMANML3D, 'kit': KIT}


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def middle_joint(root: np.ndarray, end: np.ndarray, towards: np.ndarray, upper: float, lower: float) -> np.ndarray:
    """The knee or elbow of a limb between (T, 3) points, bent `towards` a side. Out of reach, the limb is straight."""
    along = unit(end - root)
    span = np.linalg.norm(end - root, axis=-1, keepdims=True).clip(abs(upper - lower) + 1e-6, upper + lower)
    advance = (span**2 + upper**2 - lower**2) / (2 * span)
    aside = unit(towards - along * (towards * along).sum(-1, keepdims=True))
    return root + advance * along + np.sqrt((upper**2 - advance**2).clip(0)) * aside
