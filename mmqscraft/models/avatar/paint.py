"""Colouring a rasterised body from its photo and its atlas."""

from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar.pixels import ONE, OPAQUE, alpha, apart, fixed, joined, lit, mixed, sample, tinted
from mmqscraft.models.avatar.raster import bare, compiled, slopes, span, twice_area

# What each vertex carries: its place in the photo, the trust in the photo there, its light, and the atlas's tint.
PHOTO_X, PHOTO_Y, TRUST, LIGHT, RED, GREEN, BLUE = range(CARRIED := 7)
ATLAS_X, ATLAS_Y = CARRIED, CARRIED + 1
VALUES = CARRIED + 2
CLEAR = np.uint64(0)
ALPHA = np.uint64(0xFF << 48)


class Surface(NamedTuple):
    points: np.ndarray  # (V, 3), in pixels.
    faces: np.ndarray  # (F, 3)
    carried: np.ndarray  # (V, CARRIED)
    corners: np.ndarray  # (F, 3, 2), in the atlas.
    whole: np.ndarray  # (F,): whether the photo shows all of each triangle.
    photo: np.ndarray
    atlas: np.ndarray  # Its alpha is how surely the photo shows that texel.


def paint_faces(surface: Surface, nearest: np.ndarray, out: np.ndarray) -> None:
    _paint_runs(surface, _planes(surface), nearest, out)


@compiled
def _planes(surface: Surface) -> np.ndarray:
    """(F, 3, VALUES): each value at a triangle's first corner, and its slopes in x and in y."""
    points, faces, carried, corners = surface.points, surface.faces, surface.carried, surface.corners
    planes = np.empty((len(faces), 3, VALUES), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if twice_area(points, a, b, c) > 1e-6:
            b_x, b_y, c_x, c_y = slopes(points, a, b, c)
            for k in range(VALUES):
                if k < CARRIED:
                    at_a, at_b, at_c = carried[a, k], carried[b, k], carried[c, k]
                else:
                    axis = k - CARRIED
                    at_a, at_b, at_c = corners[face, 0, axis], corners[face, 1, axis], corners[face, 2, axis]
                planes[face, 0, k] = at_a
                planes[face, 1, k] = b_x * (at_b - at_a) + c_x * (at_c - at_a)
                planes[face, 2, k] = b_y * (at_b - at_a) + c_y * (at_c - at_a)
    return planes


@bare
def _paint_runs(surface: Surface, planes: np.ndarray, nearest: np.ndarray, out: np.ndarray) -> None:
    points, faces, carried = surface.points, surface.faces, surface.carried
    height, width = nearest.shape
    for y in range(height):
        end = 0
        while end < width:
            start, face = end, nearest[y, end]
            while end < width and nearest[y, end] == face:
                end += 1
            if face < 0:
                continue
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            down = np.float32(y + 0.5) - points[a, 1]
            across = np.float32(start + 0.5) - points[a, 0]
            trusted = min(carried[a, TRUST], carried[b, TRUST], carried[c, TRUST]) > 0.99
            _paint_run(planes[face], across, down, surface, surface.whole[face] and trusted, out[y, start:end])


@compiled
def paint_edges(
    surface: Surface, edges: np.ndarray, depth: np.ndarray, softness: float, gap: float, out: np.ndarray
) -> None:
    """Smooths each outline by fading it over the `softness` pixels beyond it, where those are `gap` further away."""
    points, faces, carried, corners = surface.points, surface.faces, surface.carried, surface.corners
    colour = np.zeros(1, np.uint32)
    height, width = depth.shape
    covers = np.zeros((height, width), np.uint8)
    line = np.zeros((3, VALUES), np.float32)
    front = np.empty(len(faces), np.bool_)
    for face in range(len(faces)):
        front[face] = twice_area(points, faces[face, 0], faces[face, 1], faces[face, 2]) > 0
    for edge in range(len(edges)):
        a, b, own, other = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        if front[own] == (other >= 0 and front[other]):
            continue
        face = own if front[own] else other
        corner_a = (faces[face, 1] == a) + 2 * (faces[face, 2] == a)
        corner_b = (faces[face, 1] == b) + 2 * (faces[face, 2] == b)
        for k in range(VALUES):
            line[0, k] = carried[a, k] if k < CARRIED else corners[face, corner_a, k - CARRIED]
            line[1, k] = (carried[b, k] if k < CARRIED else corners[face, corner_b, k - CARRIED]) - line[0, k]
        ax, ay = points[a, 0], points[a, 1]
        dx, dy = points[b, 0] - ax, points[b, 1] - ay
        left, right = span(ax + min(dx, 0) - softness, ax + max(dx, 0) + softness, width)
        top, bottom = span(ay + min(dy, 0) - softness, ay + max(dy, 0) + softness, height)
        for y in range(top, bottom):
            for x in range(left, right):
                along = min(max(((x + 0.5 - ax) * dx + (y + 0.5 - ay) * dy) / (dx * dx + dy * dy + 1e-9), 0), 1)
                if depth[y, x] < points[a, 2] + along * (points[b, 2] - points[a, 2]) + gap:
                    continue
                distance = np.sqrt((x + 0.5 - ax - along * dx) ** 2 + (y + 0.5 - ay - along * dy) ** 2)
                cover = int(255 * (1 - distance / softness))
                if cover > covers[y, x]:
                    _paint_run(line, np.float32(along), np.float32(0), surface, False, colour)
                    share = (cover - covers[y, x]) / (255 - covers[y, x])
                    out[y, x] = joined(mixed(apart(out[y, x]), apart(colour[0]), fixed(share)))
                    covers[y, x] = cover


@bare
def paint_veil(nearest: np.ndarray, values: np.ndarray, picture: np.ndarray, out: np.ndarray) -> None:
    """Lays a premultiplied picture over `out`. `values` has each pixel's x and y in it, its opacity and its light."""
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            if nearest[y, x] >= 0:
                texel = sample(picture, fixed(values[y, x, 0]), fixed(values[y, x, 1]))
                if texel == CLEAR:
                    continue
                if texel & ALPHA == ALPHA and values[y, x, 2] > 0.999:  # Most pixels hide all that is beneath.
                    out[y, x] = joined(lit(texel, fixed(values[y, x, 3]))) | OPAQUE
                    continue
                texel = mixed(CLEAR, texel, fixed(values[y, x, 2]))
                texel = lit(texel, fixed(values[y, x, 3])) & ~ALPHA | texel & ALPHA
                out[y, x] = joined(lit(texel + mixed(apart(out[y, x]), CLEAR, alpha(texel)), ONE))


@bare
def _run(plane: np.ndarray, value: int, across: float, down: float) -> tuple[int, int]:
    """A value at the start of a run, and its step."""
    return fixed(plane[0, value] + across * plane[1, value] + down * plane[2, value]), fixed(plane[1, value])


@bare
def _paint_run(plane: np.ndarray, across: float, down: float, surface: Surface, whole: bool, out: np.ndarray) -> None:
    """Colours pixels side by side, the first of which is so far across and down from the plane's origin."""
    x, x_step = _run(plane, PHOTO_X, across, down)
    y, y_step = _run(plane, PHOTO_Y, across, down)
    light, light_step = _run(plane, LIGHT, across, down)
    if whole:  # Most triangles need the photo alone.
        for n in range(len(out)):
            seen = sample(surface.photo, x + n * x_step, y + n * y_step)
            out[n] = joined(lit(seen, light + n * light_step)) | OPAQUE
        return
    u, u_step = _run(plane, ATLAS_X, across, down)
    v, v_step = _run(plane, ATLAS_Y, across, down)
    trust, trust_step = _run(plane, TRUST, across, down)
    red, red_step = _run(plane, RED, across, down)
    green, green_step = _run(plane, GREEN, across, down)
    blue, blue_step = _run(plane, BLUE, across, down)
    for n in range(len(out)):
        colour = sample(surface.atlas, u + n * u_step, v + n * v_step)
        share = min(trust + n * trust_step, ONE) * alpha(colour) >> 16
        if red != ONE or green != ONE:
            colour = tinted(colour, red + n * red_step, green + n * green_step, blue + n * blue_step)
        if share > 255:
            colour = mixed(colour, sample(surface.photo, x + n * x_step, y + n * y_step), share)
        out[n] = joined(lit(colour, light + n * light_step)) | OPAQUE
