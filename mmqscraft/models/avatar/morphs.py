"""Expressions as sums of ARKit's face shapes, which other 3D programs know."""

from functools import cache

import numpy as np

from mmqscraft.models.avatar.body import FACE_SHAPES, template
from mmqscraft.models.avatar.expression import Expression
from mmqscraft.models.avatar.face import face_field, glance
from mmqscraft.poses.face_mesh import POINTS

FULL_GAZE = 0.006  # Metres that an iris moves.
RESTRAINT = 2e-5  # Shapes overlap. Without it, large weights would cancel each other.
_GAZES = {
    'eyeLookOutRight': ((-1, 0), (0, 0)),
    'eyeLookDownRight': ((0, 1), (0, 0)),
    'eyeLookOutLeft': ((0, 0), (1, 0)),
    'eyeLookDownLeft': ((0, 0), (0, 1)),
}


def morph_targets() -> dict[str, np.ndarray]:
    """(V, 3) moves of the plain body's vertices. They count from the photo's expression, so weights may be negative."""
    still = np.zeros((POINTS, 3))
    shapes = [Expression(shape, np.zeros((2, 2))) for shape in template().face_shapes]
    shapes += [Expression(still, FULL_GAZE * np.array(gaze)) for gaze in _GAZES.values()]
    targets = np.zeros((len(shapes), len(template().body.vertices), 3), np.float32)
    for target, shape in zip(targets, shapes, strict=True):
        express(target, shape)
    return dict(zip((*FACE_SHAPES, *_GAZES), targets, strict=True))


def morph_weights(expression: Expression) -> np.ndarray:
    """In the order of `morph_targets`."""
    gazes = np.tensordot(list(_GAZES.values()), expression.gaze) / FULL_GAZE
    return np.concatenate([_unmixing() @ expression.moves.ravel(), gazes])


def express(vertices: np.ndarray, expression: Expression) -> None:
    """Moves a body's vertices at rest, in place."""
    vertices[face_field().vertices] += face_field()(expression.moves)
    glance(vertices, expression.gaze)


@cache
def _unmixing() -> np.ndarray:
    shapes = template().face_shapes.reshape(len(FACE_SHAPES), -1)
    return np.linalg.solve(shapes @ shapes.T + RESTRAINT * np.eye(len(shapes)), shapes)
