"""Wisps and locks of hair, in the photo's own pixels, on a sheet that is clear elsewhere.

It passes through the middle of the head, where only its fringe shows, and lies on the shoulders.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import Part
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.lofts import hair_weights
from mmqscraft.models.avatar.matte import carried_on
from mmqscraft.models.avatar.raster import rasterise

# In metres.
CELL = 0.012
WISPS = 0.025  # Beyond the hair's mask.
LIFT = 0.025  # Above the shoulders.


class Veil(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    weights: np.ndarray
    looseness: np.ndarray
    places: np.ndarray  # (V, 2), in `pixels`.
    pixels: np.ndarray  # (h, w, 4), premultiplied.


def veil_of(figure: Figure, photo: np.ndarray) -> Veil:
    """`photo` is the person's colours over the canvas's box, at any size."""
    canvas, body, cutout = figure.canvas, figure.body, figure.cutout
    chosen = body.faces[np.isin(body.face_parts, (Part.HEAD, Part.TRUNK))]
    solid = rasterise(canvas.pixels(figure.points), chosen, canvas.shape)
    is_head = solid.covered & (body.share('head')[chosen[solid.faces, 0]] > 0.5)
    around = canvas.grown(cutout.hair, WISPS) & ~canvas.grown(cutout.person & ~cutout.head, 0.008) & ~solid.covered
    share = cv2.GaussianBlur((cutout.hair | around) * np.float32(1), (0, 0), 0.002 * canvas.scale + 0.3)
    opacity = np.multiply(*(cv2.resize(each, photo.shape[1::-1]) for each in (share, figure.matte.opacity)))[..., None]
    pixels = np.dstack([photo * opacity, 255 * opacity]).round().astype(np.uint8)

    ears = canvas.pixels(figure.places[marks.both('ear')]).mean(0)
    lies = solid.covered & ~canvas.grown(is_head, 0.02) & (share > 0.5)
    depth = np.where(lies, solid.depth - LIFT * canvas.scale, ears[2]).astype(np.float32)
    depth = cv2.GaussianBlur(carried_on(depth[..., None], lies | is_head), (0, 0), CELL * canvas.scale)
    grid, faces = _grid(canvas.grown(share > 0.01, CELL), CELL * canvas.scale)
    points = canvas.points(np.column_stack([grid, canvas.at(depth, grid)]))
    # Locks beside the face go with the head.
    hanging = np.minimum((grid[:, 1] - ears[1]) / canvas.scale, 2 * canvas.at(canvas.distance(is_head), grid)).clip(0)
    weights = hair_weights(hanging)
    vertices = mesh.unmoved(np.tensordot(weights, figure.skinning, 1), points)
    places = grid * (len(photo) / canvas.shape[0])
    return Veil(vertices, faces, weights, hanging.astype(np.float32), places.astype(np.float32), pixels)


def _grid(mask: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """The (V, 2) points and the triangles of a grid over the mask."""
    rows, columns = (np.arange(0, side + cell, cell) for side in mask.shape)
    points = np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2)
    x, y = np.minimum(points.astype(int), np.array(mask.shape[::-1]) - 1).T
    faces = mesh.grid_faces(len(rows), len(columns))
    used, faces = np.unique(faces[mask[y, x][faces].any(1)], return_inverse=True)
    return points[used], faces.astype(np.int32)
