"""A look as plain textured meshes, for programs that cannot paint each frame as we do."""

from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar.baking import baked
from mmqscraft.models.avatar.body import FACE_SHAPES, Body, Part, template
from mmqscraft.models.avatar.drawing import Drawing
from mmqscraft.models.avatar.expression import EYES, Expression, traits
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.shape_keys import key_moves

# In metres.
CHEEK = 0.004  # Between the skin and the mouth's inside.
DEEPEST_POKE = 0.02
LID_MOVE = 0.0008  # Skin that a blink moves further is a lid.
LID_SUNK, LID_RISE = 0.0003, 0.0012  # So a lid comes out at a quarter of a blink.
DENSITY = 3000  # Pixels a metre.
_BLINKS = [FACE_SHAPES.index(f'eyeBlink{side}') for side in ('Right', 'Left')]


class Surface(NamedTuple):
    """Its N vertices are copies of the body's, at rest."""

    name: str
    sources: np.ndarray  # (N,): each in the body.
    vertices: np.ndarray  # (N, 3)
    moves: np.ndarray  # (SHAPE_KEYS, N, 3)
    faces: np.ndarray
    texels: np.ndarray  # (N, 2), in `texture`.
    texture: np.ndarray


def surfaces_of(drawing: Drawing, skinning: np.ndarray, photo_scale: float, face: np.ndarray | None) -> list[Surface]:
    """`skinning` is that of the pose whose folds they keep, and `face` the figure's."""
    body = drawing.look.body
    vertices = _with_mouth_inside(body)
    drawing.folds.smooth_out(vertices, skinning)
    moves = key_moves(vertices)
    flat, texture = baked(drawing, photo_scale)
    sources = flat.sources
    faces = flat.faces[~_hair_in_mouth(body)]
    person = Surface('Person', sources, vertices[sources], moves[:, sources], faces, flat.points[:, :2], texture)
    return [person] if face is None else [person, _lids(drawing, face, vertices, moves)]


def _with_mouth_inside(body: Body) -> np.ndarray:
    """The vertices, as the mouth's inside may poke through a narrow face."""
    vertices = body.vertices.copy()
    mouth = np.flatnonzero(body.among(Part.MOUTH))
    pixels = DENSITY * (vertices - vertices[mouth].min(0) * (1, 1, 0))
    x, y, _ = pixels[mouth].astype(int).T
    skin = rasterise(pixels, body.faces[body.face_parts == Part.HEAD], (y.max() + 1, x.max() + 1)).depth
    poke = skin[y, x] / DENSITY + CHEEK - vertices[mouth, 2]
    vertices[mouth, 2] += np.where(poke < DEEPEST_POKE, poke.clip(0), 0)  # Any deeper skin is seen between the lips.
    return vertices


def _hair_in_mouth(body: Body) -> np.ndarray:
    """(F,) bool. Long hair is a closed shape, whose front runs through the head."""
    mouth = body.vertices[body.among(Part.MOUTH)]
    corners = body.vertices[body.faces]
    return (body.face_parts == Part.HAIR) & ((corners.max(1) > mouth.min(0)) & (corners.min(1) < mouth.max(0))).all(1)


def _lids(drawing: Drawing, face: np.ndarray, vertices: np.ndarray, moves: np.ndarray) -> Surface:
    """A blink would stretch the lashes over the eye. So the lids as we paint them shut rise through the skin."""
    body = drawing.look.body
    lids = (np.linalg.norm(moves[_BLINKS], axis=-1) > LID_MOVE) & body.among(Part.HEAD)
    sources, faces = np.unique(body.faces[lids.any(0)[body.faces].any(1)], return_inverse=True)
    rising = moves[:, sources]
    rising[_BLINKS, :, 2] -= LID_RISE * lids[:, sources]

    blinks = template().face_shapes[_BLINKS]
    weights = traits(face)[EYES].clip(0) / -traits(blinks.sum(0))[EYES]
    shape = drawing.shape(drawing.own_skinning, Expression(np.tensordot(weights, blinks, 1), np.zeros((2, 2))))
    pixels = DENSITY * shape.points[sources, :2]
    corner = np.floor(pixels.min(0)).astype(int)
    picture = drawing.draw(shape, DENSITY, (*corner, *np.ceil(pixels.max(0)).astype(int)))
    texture = cv2.cvtColor(picture, cv2.COLOR_mRGBA2RGBA)[..., :3]
    return Surface('Eyelids', sources, vertices[sources] + (0, 0, LID_SUNK), rising, faces, pixels - corner, texture)
