"""Shaping the head after a face's mesh, and moving it with a driver's expressions."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from mmqscraft.models.avatar.body import Body, Part, template
from mmqscraft.models.avatar.marks import STEADY_FACE

ANCHORING = 25.0
FADING = 0.01  # How quickly a change dies away from the face.
# Pairs of points whose distances tell one expression from another: lips, mouth corners, eyelids and brows.
GAPS = np.array([(13, 14), (61, 291), (159, 145), (386, 374), (105, 133), (334, 362), (2, 152)])
JAW = np.array([132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361])  # Ear to ear.
POSE_MATTERS = 0.004  # Metres of those gaps that count as much as a radian's turn of the head.


class FaceField:
    """Spreads moves of the face's 468 points over the head. It follows the surface, so lips and lids part."""

    def __init__(self) -> None:
        plain = template()
        self.vertices = np.flatnonzero(plain.body.among(Part.HEAD, Part.EYES, Part.MOUTH))
        vertices, points = plain.face_anchors.T
        shape = len(plain.body.vertices), len(plain.face_points)
        self.anchors = sparse.csr_array((np.full(len(points), ANCHORING), (vertices, points)), shape)[self.vertices]
        stiffness = plain.body.stiffness[self.vertices][:, self.vertices]
        holds = self.anchors.sum(1) + FADING * plain.body.scalp[self.vertices]
        system = (stiffness + sparse.diags_array(holds + 1e-6)).tocsc()
        self.factors = splu(system, 'MMD_AT_PLUS_A', diag_pivot_thresh=0, options={'SymmetricMode': True})

    def __call__(self, moves: np.ndarray) -> np.ndarray:
        """(468, 3) to the moves of `self.vertices`."""
        return self.factors.solve(self.anchors @ moves).astype(np.float32)


face_field = cache(FaceField)


def shaped(body: Body, face: np.ndarray) -> Body:
    """The plain body, with a head that has this (468, 3) mesh."""
    vertices = body.vertices.copy()
    vertices[face_field().vertices] += face_field()(face - template().face_points)
    return replace(body, vertices=vertices)


def aligned(faces: np.ndarray, to: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(T, 468, 3) faces turned, scaled and moved onto another by their steady points, and the (T, 3, 3) turns."""
    centred = faces - faces[:, STEADY_FACE].mean(1, keepdims=True)
    centre = to[STEADY_FACE].mean(0)
    u, singular, v = np.linalg.svd(centred[:, STEADY_FACE].mT @ (to[STEADY_FACE] - centre))
    scales = singular.sum(1) / np.square(centred[:, STEADY_FACE]).sum((1, 2)).clip(1e-12)
    return scales[:, None, None] * (centred @ (u @ v)) + centre, u @ v


def gaps(faces: np.ndarray) -> np.ndarray:
    return np.linalg.norm(faces[..., GAPS[:, 0], :] - faces[..., GAPS[:, 1], :], axis=-1)


def most_alike(faces: np.ndarray, photo: np.ndarray, photo_turn: np.ndarray) -> np.ndarray:
    """Of (T, 468, 3) faces, the one nearest to the photo's in expression and in angle, aligned with it."""
    faces, turns = aligned(faces, photo)
    unlike = np.square(gaps(faces) - gaps(photo)).sum(-1) + POSE_MATTERS**2 * np.square(turns - photo_turn).sum((1, 2))
    return faces[unlike.argmin()]
