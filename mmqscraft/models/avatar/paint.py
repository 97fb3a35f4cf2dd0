"""Colouring a rasterised body from its photo and its atlas. Pictures are RGBA, with a pixel packed in a uint32."""

from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar.raster import compiled, slopes, span, twice_area

# What each vertex carries: its place in the photo, the trust in the photo there, its light, and the atlas's tint.
PHOTO_X, PHOTO_Y, TRUST, LIGHT, RED, GREEN, BLUE = range(CARRIED := 7)
ATLAS_X, ATLAS_Y = CARRIED, CARRIED + 1
VALUES = CARRIED + 2
_EVEN_BYTES = np.uint64(0x00FF00FF00FF00FF)


class Surface(NamedTuple):
    points: np.ndarray  # (V, 3), in pixels.
    faces: np.ndarray  # (F, 3)
    carried: np.ndarray  # (V, CARRIED)
    corners: np.ndarray  # (F, 3, 2), in the atlas.
    photo: np.ndarray
    atlas: np.ndarray  # Its alpha is how surely the photo shows that texel.


def packed(rgba: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgba, np.uint8).view(np.uint32)[..., 0]


@compiled
def paint_faces(surface: Surface, nearest: np.ndarray, out: np.ndarray) -> None:
    points, faces, carried, corners, photo, atlas = surface
    planes = np.empty((len(faces), 3, VALUES), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if twice_area(points, a, b, c) > 1e-6:
            b_x, b_y, c_x, c_y = slopes(points, a, b, c)
            for k in range(VALUES):
                if k < CARRIED:
                    at_a, at_b, at_c = carried[a, k], carried[b, k], carried[c, k]
                else:
                    at_a, at_b, at_c = (
                        corners[face, 0, k - CARRIED],
                        corners[face, 1, k - CARRIED],
                        corners[face, 2, k - CARRIED],
                    )
                planes[face, 0, k] = at_a
                planes[face, 1, k] = b_x * (at_b - at_a) + c_x * (at_c - at_a)
                planes[face, 2, k] = b_y * (at_b - at_a) + c_y * (at_c - at_a)
    values = np.empty(VALUES, np.float32)
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            face = nearest[y, x]
            if face >= 0:
                across = np.float32(x + 0.5) - points[faces[face, 0], 0]
                down = np.float32(y + 0.5) - points[faces[face, 0], 1]
                for k in range(VALUES):
                    values[k] = planes[face, 0, k] + across * planes[face, 1, k] + down * planes[face, 2, k]
                out[y, x] = _colour(values, photo, atlas)


@compiled
def paint_edges(
    surface: Surface, edges: np.ndarray, depth: np.ndarray, softness: float, gap: float, out: np.ndarray
) -> None:
    """Smooths each outline by fading it over the `softness` pixels beyond it, where those are `gap` further away."""
    points, faces, carried, corners, photo, atlas = surface
    height, width = depth.shape
    covers = np.zeros((height, width), np.uint8)
    values = np.empty(VALUES, np.float32)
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
                    for k in range(CARRIED):
                        values[k] = carried[a, k] + along * (carried[b, k] - carried[a, k])
                    for k in range(2):
                        start = corners[face, corner_a, k]
                        values[ATLAS_X + k] = start + along * (corners[face, corner_b, k] - start)
                    share = (cover - covers[y, x]) / (255 - covers[y, x])
                    out[y, x] = joined(_mixed(apart(out[y, x]), apart(_colour(values, photo, atlas)), share))
                    covers[y, x] = cover


@compiled
def paint_veil(nearest: np.ndarray, places: np.ndarray, picture: np.ndarray, out: np.ndarray) -> None:
    """Lays a premultiplied picture over `out`. `places` has each pixel's x and y in it, and how much of it shows."""
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            if nearest[y, x] >= 0:
                texel = _mixed(np.uint64(0), _sample(picture, places[y, x, 0], places[y, x, 1]), places[y, x, 2])
                out[y, x] = joined(texel + _mixed(apart(out[y, x]), np.uint64(0), _channel(texel, 3) / 255 + 0.004))


@compiled
def _colour(values: np.ndarray, photo: np.ndarray, atlas: np.ndarray) -> np.uint32:
    guessed = _sample(atlas, values[ATLAS_X], values[ATLAS_Y])
    seen = _sample(photo, values[PHOTO_X], values[PHOTO_Y])
    trust = values[TRUST] * _channel(guessed, 3) * np.float32(1 / 255)
    colour = np.uint32(0xFF000000)
    for k in range(3):
        level = (trust * _channel(seen, k) + (np.float32(1) - trust) * values[RED + k] * _channel(guessed, k)) * values[
            LIGHT
        ]
        colour |= np.uint32(np.int32(min(max(level + np.float32(0.5), np.float32(0)), np.float32(255))) << (8 * k))
    return colour


@compiled
def _sample(picture: np.ndarray, x: float, y: float) -> np.uint64:
    """Bilinear, as `apart` gives it."""
    x = min(max(x - np.float32(0.5), np.float32(0)), np.float32(picture.shape[1] - 1.01))
    y = min(max(y - np.float32(0.5), np.float32(0)), np.float32(picture.shape[0] - 1.01))
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = left + np.uint32(1), top + np.uint32(1)
    above = _mixed(apart(picture[top, left]), apart(picture[top, right]), x - np.float32(left))
    below = _mixed(apart(picture[bottom, left]), apart(picture[bottom, right]), x - np.float32(left))
    return _mixed(above, below, y - np.float32(top))


@compiled
def apart(pixel: np.uint32) -> np.uint64:
    """With 16 bits for each of red, blue, green and alpha, so that one multiplication scales all four."""
    return (np.uint64(pixel) | np.uint64(pixel) << np.uint64(24)) & _EVEN_BYTES


@compiled
def joined(wide: np.uint64) -> np.uint32:
    return np.uint32(wide | wide >> np.uint64(24))


@compiled
def _channel(wide: np.uint64, channel: int) -> np.float32:
    return np.float32(np.uint8(wide >> np.uint64(32 * (channel % 2) + 16 * (channel // 2))))


@compiled
def _mixed(start: np.uint64, end: np.uint64, share: float) -> np.uint64:
    part = np.uint64(min(np.int32(share * np.float32(256)), 256))
    return (start * (np.uint64(256) - part) + end * part + np.uint64(0x0080008000800080)) >> np.uint64(8) & _EVEN_BYTES
