"""All that is needed to draw a person as one photo shows them, in any pose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import Body, Part, Region, template
from mmqscraft.models.avatar.charts import charts_of
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.lofts import hair_weights
from mmqscraft.models.avatar.matte import carried_on
from mmqscraft.models.avatar.posing import Build
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.texture import Atlas, Sampler, atlas_of

TEXELS_PER_METRE = 150, 480  # The least and the most.
SMALL_PHOTO = 700  # Pixels a metre. A smaller one is kept at twice its size, so that sampling it blurs less.
VEIL_CELL = 0.012


class Veil(NamedTuple):
    """Wisps and locks of hair, in the photo's own pixels, on a sheet over the body that is clear elsewhere."""

    vertices: np.ndarray
    faces: np.ndarray
    weights: np.ndarray
    looseness: np.ndarray
    places: np.ndarray  # (V, 2), in `pixels`.
    pixels: np.ndarray  # (h, w, 4), premultiplied.


@dataclass(frozen=True)
class Look:
    build: Build
    posture: np.ndarray  # The photo's.
    body: Body
    face: np.ndarray | None
    photo: np.ndarray  # (h, w, 3): the person's own colours.
    places: np.ndarray  # (V, 2): each vertex in `photo`.
    trust: np.ndarray  # (V,)
    atlas: Atlas
    veil: Veil
    softness: float  # Of its outlines, in metres.


class Wardrobe:
    """The looks of one person's figures. Each has its own photo where that shows them, and the others' elsewhere."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        self.density = float(np.clip(figures[0].canvas.scale, *TEXELS_PER_METRE))
        self.samplers = [Sampler(figure) for figure in figures]
        self.charts = [charts_of(figure.body, template().rig, self.density) for figure in figures]
        self.samples = [
            {part: sampler.sample(part, chart) for part, chart in charts.items()}
            for sampler, charts in zip(self.samplers, self.charts, strict=True)
        ]

    def look(self, view: int) -> Look:
        sampler = self.samplers[view]
        figure = sampler.figure
        samples = [self.samples[view], *self.samples[:view], *self.samples[view + 1 :]]
        zoom = 2 if figure.canvas.photo_scale < SMALL_PHOTO else 1
        photo = cv2.resize(figure.matte.colours, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LANCZOS4)
        return Look(
            build=figure.build,
            posture=figure.pose.postures[0],
            body=figure.body,
            face=figure.face,
            photo=photo,
            places=_in_box(figure, figure.points) * zoom,
            trust=sampler.trust(),
            atlas=atlas_of(sampler, self.charts[view], samples, self.density),
            veil=_veil(figure, sampler, photo),
            softness=figure.matte.softness / figure.canvas.photo_scale,
        )


def _in_box(figure: Figure, points: np.ndarray) -> np.ndarray:
    return (points[:, :2] * figure.canvas.photo_scale - figure.canvas.box[:2]).astype(np.float32)


def _veil(figure: Figure, sampler: Sampler, photo: np.ndarray) -> Veil:
    canvas, body, cutout = figure.canvas, figure.body, figure.cutout
    solid = rasterise(sampler.pixels, body.faces[body.face_regions <= Region.HEAD], canvas.shape)
    is_head = (
        solid.covered
        & (body.share('head')[body.faces[solid.faces, 0]] > 0.5)
        & (body.face_parts[solid.faces] != Part.HAIR)
    )
    reach = (
        cutout.hair
        | canvas.grown(cutout.head, 0.025) & ~canvas.grown(cutout.person & ~cutout.head, 0.008) & ~solid.covered
    )
    share = cv2.GaussianBlur(
        (reach & ~canvas.grown(is_head, -0.004)) * np.float32(1), (0, 0), 0.002 * canvas.scale + 0.3
    )
    alpha = np.multiply(*(cv2.resize(each, photo.shape[1::-1]) for each in (share, figure.matte.opacity)))[..., None]
    pixels = np.dstack([photo * alpha, 255 * alpha]).round().astype(np.uint8)

    cell = VEIL_CELL * canvas.scale
    rows, columns = (np.arange(0, side + cell, cell) for side in canvas.shape)
    grid = np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2)
    faces = mesh.grid_faces(len(rows), len(columns))
    faces = faces[canvas.at(canvas.grown(share > 0.01, VEIL_CELL), grid)[faces].any(1)]
    used, faces = np.unique(faces, return_inverse=True)
    depth = carried_on(np.where(solid.covered, solid.depth, 0)[..., None], solid.covered)[..., 0]
    depth = cv2.GaussianBlur(
        cv2.erode(
            np.where(is_head, cv2.dilate(depth, np.ones((int(cell) + 1,) * 2)), depth), np.ones((int(cell) + 1,) * 2)
        ),
        (0, 0),
        cell / 2,
    )
    points = canvas.points(np.column_stack([grid[used], canvas.at(depth, grid[used]) - 2 * cell]))
    below = points[:, 1] - figure.build.rig.marks_in(figure.pose)[0, marks.both('ear'), 1].mean()
    # A beard, and locks beside the face, go with the head.
    below = np.minimum(below, 2 * canvas.at(canvas.distance(is_head), grid[used]))
    weights = hair_weights(below)
    vertices = mesh.unmoved(np.tensordot(weights, figure.skinning, 1), points)
    places = _in_box(figure, points) * (len(photo) / len(figure.matte.opacity))
    return Veil(vertices, faces.astype(np.int32), weights, below.clip(0).astype(np.float32), places, pixels)
