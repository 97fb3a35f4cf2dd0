"""Shaping the head after a face's mesh, and moving it with a driver's expressions."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from mmqscraft.models.avatar.body import Body, Part, template
from mmqscraft.models.avatar.marks import STEADY_FACE
from mmqscraft.poses.face_mesh import EYELIDS, POINTS

ANCHORING = 25.0
FADING = 0.01  # How quickly a change dies away from the face.
EYEBALL = 0.014  # Its radius, in metres.
JAW = np.array([132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361])  # Ear to ear.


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


def glance(vertices: np.ndarray, gaze: np.ndarray) -> None:
    """Turns a body's eyeballs, in place, so that their irises move by (2, 2) metres across and down."""
    for eyeball, (across, down) in zip(_eyeballs(), gaze / EYEBALL, strict=True):
        ball = vertices[eyeball]
        vertices[eyeball] += np.cross((down, -across, 0), ball - (ball.min(0) + ball.max(0)) / 2)


def aligned(faces: np.ndarray, to: np.ndarray) -> np.ndarray:
    """(T, N, 3) faces turned, scaled and moved onto another by their steady points."""
    centred = faces - faces[:, STEADY_FACE].mean(1, keepdims=True)
    centre = to[STEADY_FACE].mean(0)
    u, singular, v = np.linalg.svd(centred[:, STEADY_FACE].mT @ (to[STEADY_FACE] - centre))
    scales = singular.sum(1) / np.square(centred[:, STEADY_FACE]).sum((1, 2)).clip(1e-12)
    return scales[:, None, None] * (centred @ (u @ v)) + centre


def irises_in(faces: np.ndarray, irises: np.ndarray, to: np.ndarray) -> np.ndarray:
    """(T, 2, 3): how far each iris is across and down from between its eye's corners, and its radius.

    `faces` and `irises` are a motion's, and are measured as if they lay on the face `to`.
    """
    points = aligned(np.concatenate([faces, irises.reshape(len(faces), -1, 4)], 1)[..., :3], to)[..., :2]
    middles, *rims = np.moveaxis(points[:, POINTS:].reshape(-1, 2, 5, 2), 2, 0)
    between_corners = points[:, EYELIDS[:, 0, [0, -1]]].mean(2)
    return np.dstack([middles - between_corners, np.linalg.norm(rims - middles, axis=-1).mean(0)])


@cache
def _eyeballs() -> list[np.ndarray]:
    body = template().body
    return [np.flatnonzero(body.among(Part.EYES) & (sign * body.vertices[:, 0] > 0)) for sign in (-1, 1)]
