"""What an eye and a mouth have in common: two edges, which part to show something that the photo may not.

A mesh's triangles are too coarse for lashes and teeth, so each opening is painted again over the drawn head, on a
strip that follows its edges. Lengths are in metres, on the head at rest, and colours from 0 to 255.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from mmqscraft.compositing.spread import carried_on
from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.expression import Expression
from mmqscraft.models.avatar.raster import interpolate, rasterise
from mmqscraft.poses.smoothing import resampled

COLUMNS = 21
RIM = 0.003  # So much beyond each edge goes with it, unstretched.
RIM_TEXELS = 16
SURE = 0.0005  # How far inside its edges the photo surely shows an opening, and not lashes or lips.
SINKING = 0.012  # How far behind the head's surface the strip still shows.
UNCHANGED, CHANGED = 0.0003, 0.0009  # Between these the stretched photo gives way to the painting.
_FACES = mesh.grid_faces(4, COLUMNS)
_ALONG = np.linspace(0, 1, COLUMNS)


class Picture(NamedTuple):
    """The photo, and the (2, 4) map from the head at rest to its pixels."""

    pixels: np.ndarray
    projection: np.ndarray

    @property
    def pixel(self) -> float:
        """The side of one."""
        return 1 / float(np.linalg.norm(self.projection[1, :3]))

    def at(self, points: np.ndarray) -> np.ndarray:
        """For (h, w, 3) points."""
        places = points @ self.projection[:, :3].T + self.projection[:, 3]
        return looked_up(self.pixels, places[..., 0], places[..., 1], cv2.INTER_CUBIC).astype(np.float32)


class Places(NamedTuple):
    """Of a block of pixels or texels."""

    x: np.ndarray
    y: np.ndarray
    along: np.ndarray  # From 0 at the left corner to 1 at the right.
    below_upper: np.ndarray
    above_lower: np.ndarray

    @property
    def gap(self) -> np.ndarray:
        return self.below_upper + self.above_lower

    @property
    def inside(self) -> np.ndarray:
        """How far from the nearer edge."""
        return np.minimum(self.below_upper, self.above_lower)


class Opening(ABC):
    """`lines` are the points of the `face`'s mesh along its two edges. Its textures are `reach` about its middle."""

    def __init__(self, lines: np.ndarray, face: np.ndarray, picture: Picture, reach: tuple[float, float]) -> None:
        self.lines = lines
        self.face = face
        count = lines.shape[1]
        self.smoothly = CubicSpline(range(count), np.eye(count), bc_type='natural')(
            np.linspace(0, count - 1, 4 * count)
        )
        self.softness = max(picture.pixel, 0.0007)
        self.own = self.edges(face)
        self.texel = max(picture.pixel / 2, 0.0002)
        self.corner = self.own[..., :2].mean((0, 1)) - reach
        x, y = np.meshgrid(*(np.arange(self.texel / 2, 2 * side, self.texel) for side in reach))
        x, y = x + self.corner[0], y + self.corner[1]
        upper, lower, along, z = (
            np.asarray(np.interp(x, self.own[0, :, 0], values))
            for values in (*self.own[..., 1], _ALONG, self.own[..., 2].mean(0))
        )
        self.texels = Places(x, y, along, y - upper, lower - y)
        self.seen = picture.at(np.dstack([x, y, z]))
        self.shown = self.texels.inside > SURE + picture.pixel / 2
        # From beyond each edge to as far inside it.
        fine = cv2.resize(self.own, (8 * COLUMNS, 2))[:, None] * np.ones((RIM_TEXELS, 1, 1))
        fine[..., 1] += np.multiply.outer([1, -1], np.linspace(-RIM, RIM, RIM_TEXELS))[..., None]
        self.rims = [picture.at(points) for points in fine]

    @abstractmethod
    def within(self, places: Places, expression: Expression) -> np.ndarray:
        """(h, w, 3): what is seen between the edges."""

    def change(self, edges: np.ndarray, expression: Expression) -> float:
        """How far from the photo's it is."""
        return float(np.abs(np.diff(edges - self.own, axis=0)[..., 1]).max())

    def cover(self, edges: np.ndarray) -> np.ndarray:
        """(COLUMNS,): how far above the upper rim it paints."""
        return np.zeros(COLUMNS)

    def above(self, places: Places, rim: np.ndarray, cover: np.ndarray) -> np.ndarray:
        """The upper rim's colours, with what lies above them."""
        return rim

    def edges(self, face: np.ndarray) -> np.ndarray:
        """(2, COLUMNS, 3) points, each of the upper edge straight above one of the lower."""
        lines = self.smoothly @ face[self.lines]
        x = np.maximum.accumulate(lines[..., 0], axis=1)
        columns = np.linspace(x[:, 0].max(), x[:, -1].min(), COLUMNS)
        edges = np.stack([resampled(columns, *line) for line in zip(x, lines, strict=True)])
        edges[1, :, 1] = edges[..., 1].max(0)
        return edges

    def paint(self, expression: Expression, head: np.ndarray, light: float, depth: np.ndarray, out: np.ndarray) -> None:
        """Over RGBA pixels that have this depth. `head` is the (3, 4) map from rest to them."""
        edges = self.edges(self.face + expression.moves)
        strength = mesh.ramp(np.array(self.change(edges, expression)), UNCHANGED, CHANGED)
        if strength and (strip := self._strip(edges, head, depth)):
            window, covered, places, cover = strip
            fading = mesh.ramp(np.minimum(places.below_upper + cover, places.above_lower), -RIM, -RIM / 2)
            ends = mesh.ramp(np.abs(places.along - 0.5), 0.5, 0.45)
            share = strength * covered * fading * ends
            colours = out[window][..., :3]
            colours[:] = blend(colours, light * self._colours(places, cover, expression), share).clip(0, 255) + 0.5

    def texture(self, texels: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return looked_up(texels, (x - self.corner[0]) / self.texel, (y - self.corner[1]) / self.texel)

    def filled(self, colours: np.ndarray, known: np.ndarray, otherwise: np.ndarray, reach: float) -> np.ndarray:
        """A texture of what is known, which fades within `reach` to the other."""
        if not known.any():
            return np.broadcast_to(otherwise, colours.shape).astype(np.float32)
        away = cv2.distanceTransform((~known).view(np.uint8), cv2.DIST_L2, 3) * self.texel
        return blend(carried_on(colours.astype(np.float32), known), otherwise, mesh.ramp(away, 0, reach))

    def _strip(
        self, edges: np.ndarray, head: np.ndarray, depth: np.ndarray
    ) -> tuple[tuple[slice, slice], np.ndarray, Places, np.ndarray] | None:
        """The window that the strip lies in, where it shows in that, and each pixel's places and cover."""
        cover = self.cover(edges)
        rest = edges[[0, 0, 1, 1]]
        rest[0, :, 1] -= RIM + cover
        rest[3, :, 1] += RIM
        x, y = rest[..., 0], rest[..., 1]
        values = np.stack(np.broadcast_arrays(x, y, _ALONG, y - y[1], y[2] - y, cover), -1).reshape(4 * COLUMNS, -1)
        points = rest.reshape(-1, 3) @ head[:, :3].T + head[:, 3]
        left, top = points.min(0)[:2].clip(0).astype(int)
        right, bottom = (points.max(0)[:2] + 1).clip(0).astype(int)
        window = slice(top, bottom), slice(left, right)
        points -= (left, top, SINKING * np.linalg.norm(head[:, 0]))
        raster = rasterise(points, _FACES, depth[window].shape, depth[window])
        if not raster.covered.any():
            return None
        *places, cover = cv2.split(interpolate(raster, points, _FACES, values))
        return window, raster.covered, Places(*places), cover

    def _colours(self, places: Places, cover: np.ndarray, expression: Expression) -> np.ndarray:
        # Edges that meet must show nothing of what lay between them in the photo.
        parted = mesh.ramp(places.gap, 0.5 * self.softness, 2.5 * self.softness)
        furthest = parted * SURE - self.softness * (1 - parted) * self.shown.any()
        upper, lower = (
            looked_up(
                rim, places.along * rim.shape[1], (np.minimum(inside, furthest) / RIM + 1) * (RIM_TEXELS - 1) / 2 + 0.5
            )
            for rim, inside in zip(self.rims, (places.below_upper, places.above_lower), strict=True)
        )
        rims = blend(self.above(places, upper, cover), lower, places.above_lower < places.below_upper)
        crease = (1 - parted) * self.shown.any() * np.exp(-np.square(places.inside / self.softness))
        rims *= 1 - 0.5 * crease[..., None]
        opening = parted * mesh.ramp(places.inside, -0.5 * self.softness, self.softness)
        return blend(rims, self.within(places, expression), opening)


def looked_up(picture: np.ndarray, x: np.ndarray, y: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """The centres of its pixels are at halves."""
    columns, rows = (np.subtract(each, 0.5, dtype=np.float32) for each in (x, y))
    return cv2.remap(picture, columns, rows, method, None, cv2.BORDER_REPLICATE)


def blend(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Of colours, by an (h, w) share."""
    return (start + share[..., None] * (end - start)).astype(np.float32, copy=False)
