"""Expressions as sums of ARKit's face shapes, which other 3D programs know. With no weight, a face is its photo's."""

from functools import cache

import numpy as np
from scipy.optimize import nnls

from mmqscraft.models.avatar.body import FACE_SHAPES, template
from mmqscraft.models.avatar.expression import Expression
from mmqscraft.models.avatar.morphs import express
from mmqscraft.poses.face_mesh import EYELIDS, MOUTH, POINTS

FULL_GAZE = 0.006  # Metres that an iris moves.
RESTRAINT = 2e-4  # Shapes overlap. Without it, large weights would cancel each other.
STIFFNESS = 1e3  # What passing a weight of 1 costs.
# What a miss counts: along each axis, and in how far the lips or the lids are apart.
SURENESS = np.array([1, 1, 0.3])
SHUTTING = 30
# How each eye's iris moves, across and down.
_GAZES = {
    f'eyeLook{way}{side}': np.outer(eye, move)
    for side, eye, outwards in (('Left', (0, 1), 1), ('Right', (1, 0), -1))
    for way, move in {'Down': (0, 1), 'In': (-outwards, 0), 'Out': (outwards, 0), 'Up': (0, -1)}.items()
}
SHAPE_KEYS = (*FACE_SHAPES, *_GAZES)
_UPPER, _LOWER = np.transpose([lines[:, lines.shape[1] // 2] for lines in (MOUTH, *EYELIDS)])


def key_moves(vertices: np.ndarray) -> np.ndarray:
    """(SHAPE_KEYS, V, 3): how each moves a body's vertices at rest."""
    shapes = [Expression(shape, np.zeros((2, 2))) for shape in template().face_shapes]
    shapes += [Expression(np.zeros((POINTS, 3)), FULL_GAZE * gaze) for gaze in _GAZES.values()]
    moved = np.tile(vertices, (len(shapes), 1, 1))
    for each, shape in zip(moved, shapes, strict=True):
        express(each, shape)
    return moved - vertices


def key_weights(expression: Expression | None) -> np.ndarray:
    """(SHAPE_KEYS,), from 0 to 1, as Blender and game engines take no others."""
    if expression is None:
        return np.zeros(len(SHAPE_KEYS))
    basis, effects = _factors()
    of_face = _between_0_and_1(effects, _measures(expression.moves) @ basis)
    of_gaze = np.tensordot(list(_GAZES.values()), expression.gaze) / FULL_GAZE
    return np.concatenate([of_face, of_gaze]).clip(0, 1)


def _between_0_and_1(effects: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Least squares. Each weight and a slack of its own must add up to 1, and neither is negative.

    SciPy's solver for bounds is written in Python, and takes three times as long.
    """
    sums = STIFFNESS * np.eye(len(effects))
    equations = np.block([[effects, np.zeros_like(effects)], [sums, sums]])
    return nnls(equations, np.append(wanted, sums.diagonal()))[0][: len(effects)]


def _measures(moves: np.ndarray) -> np.ndarray:
    return np.append(moves * SURENESS, SHUTTING * (moves[_LOWER, 1] - moves[_UPPER, 1]))


@cache
def _factors() -> tuple[np.ndarray, np.ndarray]:
    """They make the fit to all the measures into one of as many equations as there are shapes."""
    measures = np.column_stack([_measures(shape) for shape in template().face_shapes])
    basis, effects = np.linalg.qr(np.vstack([measures, np.sqrt(RESTRAINT) * np.eye(len(FACE_SHAPES))]))
    return basis[: len(measures)], effects
