"""From postures to where the joints, the marks and the skin are, and how those move with each freedom."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar.skeleton import (
    ACROSS,
    FINGERS,
    JOINT,
    SIZE,
    SKELETON,
    SLIDE,
    SWAY,
    TURN,
    Freedom,
)
from mmqscraft.poses.mocap.armature import unit

MIRROR = np.diag([-1.0, 1, 1])
PARENTS = np.array(SKELETON.parents)
_DEPTHS = SKELETON.ancestry.sum(1)
_GENERATIONS = [np.flatnonzero(depth == _DEPTHS) for depth in np.unique(_DEPTHS)[1:]]
_CROSSING = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)
_ONLY_CHILDREN = np.array([joint for joint in range(1, len(SKELETON)) if len(SKELETON.children(PARENTS[joint])) == 1])[
    1:
]


class Pose(NamedTuple):
    """T postures in space."""

    postures: np.ndarray  # (T, J, CHANNELS)
    places: np.ndarray  # (T, J, 3)
    turns: np.ndarray  # (T, J, 3, 3), from rest.
    sizes: np.ndarray  # (T, J)


@dataclass(frozen=True)
class Rig:
    """A skeleton at rest, with the marks that a detector finds on it. Each mark rides on one joint."""

    joints: np.ndarray  # (J, 3)
    marks: np.ndarray  # (M, 3)
    carriers: np.ndarray  # (M,)

    def pose(self, postures: np.ndarray) -> Pose:
        turns = rotations(apply(self.turn_axes, postures[..., TURN]))
        for children in _GENERATIONS:
            turns[:, children] = turns[:, PARENTS[children]] @ turns[:, children]
        sizes = np.exp(postures[..., SIZE] @ SKELETON.ancestry.T)
        bones = SKELETON.bones(self.joints) + apply(self.slide_axes, postures[..., SLIDE])
        bones[:, 1:] = sizes[:, PARENTS[1:], None] * apply(turns[:, PARENTS[1:]], bones[:, 1:])
        return Pose(postures, SKELETON.ancestry @ bones, turns, sizes)

    def marks_in(self, pose: Pose, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(T, M, 3)"""
        carriers = self.carriers[chosen]
        levers = apply(pose.turns[:, carriers], self.marks[chosen] - self.joints[carriers])
        return pose.places[:, carriers] + pose.sizes[:, carriers, None] * levers

    def jacobian(self, pose: Pose, chosen: np.ndarray, freedoms: Sequence[Freedom]) -> np.ndarray:
        """(T, 3, M, F): how fast each chosen mark moves with each freedom."""
        joints, channels = np.array([freedom[:2] for freedom in freedoms]).T
        turning = channels <= SWAY
        sliding = ~turning & (channels != SIZE)
        is_root = (joints == 0)[:, None]
        above = np.where(is_root[..., None], np.eye(3), pose.turns[:, PARENTS[joints]])
        reach = np.where(is_root, 1, pose.sizes[:, PARENTS[joints], None])
        own = _left_jacobians(apply(self.turn_axes[joints], pose.postures[:, joints, TURN]))
        spin = apply(above, apply(own, self.turn_axes[joints, :, channels % 3])) * turning[:, None]
        slide = reach * apply(above, self.slide_axes[joints, :, (channels - ACROSS) % 3]) * sliding[:, None]
        # Each freedom moves a point p at the velocity `linear` @ p + `constant`.
        linear = _cross_matrices(spin) + np.eye(3) * (channels == SIZE)[:, None, None]
        constant = slide - apply(linear, pose.places[:, joints])
        fields = np.concatenate([linear, constant[..., None]], -1).transpose(0, 2, 3, 1).astype(np.float32, order='C')
        points = np.dstack([self.marks_in(pose, chosen), np.ones((len(fields), len(chosen)))])
        return (points[:, None].astype(np.float32) @ fields) * SKELETON.ancestry[self.carriers[chosen]][:, joints]

    def skinning(self, pose: Pose) -> np.ndarray:
        """(T, J, 3, 4) maps from rest. A bone stretches as far as its only child slides."""
        linear = pose.turns * pose.sizes[..., None, None]
        bones = SKELETON.bones(self.joints)[_ONLY_CHILDREN]
        slides = apply(self.slide_axes, pose.postures[..., SLIDE])[:, _ONLY_CHILDREN]
        stretch = slides[..., None] * (bones / np.square(bones).sum(-1, keepdims=True))[:, None]
        linear[:, PARENTS[_ONLY_CHILDREN]] @= np.eye(3) + stretch
        return np.concatenate([linear, (pose.places - apply(linear, self.joints))[..., None]], -1)

    @cached_property
    def turn_axes(self) -> np.ndarray:
        """(J, 3, 3), whose columns are the axes of bending, twisting and swaying. Equal angles mirror each other."""
        at = {name.removeprefix('left_'): self.joints[joint] for name, joint in JOINT.items()}
        hinge = np.cross(at['elbow'] - at['shoulder'], at['wrist'] - at['elbow'])
        palm = unit(np.cross(at['index1'] - at['wrist'], at['pinky1'] - at['wrist']))
        palm *= np.sign(palm[1])  # It faces down at rest.
        axes = {
            'shoulder': _frame(at['elbow'] - at['shoulder'], hinge),
            'elbow': _frame(at['wrist'] - at['elbow'], hinge),
            'forearm': _frame(at['wrist'] - at['elbow'], hinge),
            'wrist': _frame(at['middle1'] - at['wrist'], np.cross(at['middle1'] - at['wrist'], palm)),
        }
        for finger in FINGERS:
            bone = at[f'{finger}2'] - at[f'{finger}1']
            inwards = palm + 1.5 * unit(at['pinky1'] - at['index1']) * (finger == 'thumb')
            for number, (start, end) in enumerate(((1, 2), (2, 3), (2, 3)), 1):
                along = at[f'{finger}{end}'] - at[f'{finger}{start}']
                axes[f'{finger}{number}'] = _frame(along, np.cross(bone, inwards))
        return _both_sides(axes, -MIRROR)

    @cached_property
    def slide_axes(self) -> np.ndarray:
        """(J, 3, 3). A limb's joints slide along the bone that leads to them; the others, along the body's axes."""
        bones = SKELETON.bones(self.joints)
        axes = {
            name.removeprefix('left_'): _frame(bones[joint], np.cross(bones[joint], (0.1, 0.2, 1)))
            for name, joint in JOINT.items()
            if name.startswith('left_') and name != 'left_hip'
        }
        return _both_sides(axes, MIRROR)


def apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(..., 3, 3) times (..., 3)."""
    return np.einsum('...ij,...j->...i', matrices, vectors)


def rotations(vectors: np.ndarray) -> np.ndarray:
    """Rodrigues' formula: (..., 3) rotation vectors as (..., 3, 3) matrices."""
    cross, angle = _cross_matrices(vectors), _angles(vectors)
    return np.eye(3) + np.sin(angle) / angle * cross + (1 - np.cos(angle)) / angle**2 * (cross @ cross)


def _left_jacobians(vectors: np.ndarray) -> np.ndarray:
    """They take a rotation vector's rate of change to its angular velocity."""
    cross, angle = _cross_matrices(vectors), _angles(vectors)
    return np.eye(3) + (1 - np.cos(angle)) / angle**2 * cross + (angle - np.sin(angle)) / angle**3 * (cross @ cross)


def _angles(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(vectors).sum(-1) + 1e-8)[..., None, None]


def _cross_matrices(vectors: np.ndarray) -> np.ndarray:
    return (vectors @ _CROSSING).reshape(*vectors.shape, 3)


def _frame(along: np.ndarray, hinge: np.ndarray) -> np.ndarray:
    third = unit(np.cross(hinge, along))
    return np.column_stack([np.cross(unit(along), third), unit(along), third])


def _both_sides(left: dict[str, np.ndarray], mirror: np.ndarray) -> np.ndarray:
    axes = []
    for name in SKELETON.joints:
        side, _, part = name.rpartition('_')
        own = left.get(part, np.eye(3))
        axes.append(mirror @ own if side == 'right' else own)
    return np.stack(axes)
