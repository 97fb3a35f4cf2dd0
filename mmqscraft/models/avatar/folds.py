"""Folds and bulges that belong to the photo's pose. They smooth out as the joints beside them bend another way."""

import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS, LEGS, Body, Part, template
from mmqscraft.models.avatar.kinematics import PARENTS
from mmqscraft.models.avatar.skeleton import SKELETON
from mmqscraft.poses.mocap.armature import unit

KEPT, GONE = np.radians([15, 60])  # How far a joint has turned since the photo.
_BENDING = [joint for name in ('shoulder', 'elbow', 'hip', 'knee') for joint in SKELETON.both(name)]


class Folds:
    """`skinning` is the joints' in the photo."""

    def __init__(self, body: Body, skinning: np.ndarray) -> None:
        plain = template().body
        own = body.vertices[: len(plain.vertices)]
        # Without its folds, the cloth lies evenly round the plain body, and as loosely on both sides.
        outwards = unit(mesh.blurred(mesh.normals(plain.vertices, plain.faces), plain.average, 6))
        girth = ((own - plain.vertices) * outwards).sum(1)
        girth = mesh.blurred(np.maximum(girth, girth[template().twins]), plain.average, 12)
        clothed = mesh.blurred(plain.among(Part.TRUNK, *ARMS, *LEGS) * 1.0, plain.average, 6) ** 4
        self.folds = (clothed[:, None] * (own - plain.vertices - girth[:, None] * outwards)).astype(np.float32)
        # A joint's bend matters to the bone before it and the bone after it, but the trunk only at the joint itself.
        before = plain.weights[:, PARENTS[_BENDING]] * plain.among(*ARMS, *LEGS)[:, None]
        self.nearness = mesh.blurred(plain.weights[:, _BENDING] + before, plain.average, 8).astype(np.float32)
        self.bends = _bends(skinning)

    def smooth_out(self, vertices: np.ndarray, skinning: np.ndarray) -> None:
        """In place, for vertices at rest that are to be posed by `skinning`."""
        cosines = ((_bends(skinning) * self.bends).sum((1, 2)) - 1) / 2
        gone = mesh.ramp(np.arccos(cosines.clip(-1, 1)), KEPT, GONE)
        if gone.any():
            vertices[: len(self.folds)] -= (self.nearness * gone.astype(np.float32)).max(1, keepdims=True) * self.folds


def _bends(skinning: np.ndarray) -> np.ndarray:
    """Each bending joint's rotation against its parent."""
    left, _, right = np.linalg.svd(skinning[..., :3])
    turns = left @ right
    return turns[PARENTS[_BENDING]].mT @ turns[_BENDING]
