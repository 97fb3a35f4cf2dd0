"""A z-buffer. Points are in pixels, whose centres are at halves, with z growing away from the camera."""

from typing import Any, NamedTuple

import numba
import numpy as np

FAR = np.float32(1e9)
_SLACK: Any = np.float32(1e-4)
compiled = numba.njit(cache=True, fastmath=True, nogil=True, error_model='numpy')
# For code that makes no arrays. Counting the references to those that it is given would take most of its time.
bare = numba.njit(cache=True, fastmath=True, nogil=True, error_model='numpy', forceinline=True, _nrt=False)  # type: ignore[call-overload]


class Raster(NamedTuple):
    faces: np.ndarray  # (H, W): the nearest triangle, or -1.
    depth: np.ndarray  # (H, W)

    @property
    def covered(self) -> np.ndarray:
        return self.faces >= 0


def rasterise(points: np.ndarray, faces: np.ndarray, shape: tuple[int, ...], depth: np.ndarray | None = None) -> Raster:
    """Draws the triangles that face the camera, which run anticlockwise as it sees them, in front of `depth`."""
    raster = Raster(np.full(shape[:2], -1, np.int32), np.full(shape[:2], FAR) if depth is None else depth.copy())
    _fill(np.ascontiguousarray(points, np.float32), np.ascontiguousarray(faces, np.int32), *raster)
    return raster


def interpolate(raster: Raster, points: np.ndarray, faces: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(H, W, C) from (V, C) values at the vertices, and 0 where nothing is drawn."""
    out = np.zeros((*raster.faces.shape, values.shape[1]), np.float32)
    points, values = (np.ascontiguousarray(part, np.float32) for part in (points, values))
    _interpolate(raster.faces, points, np.ascontiguousarray(faces, np.int32), values, out)
    return out


@bare
def twice_area(points: np.ndarray, a: int, b: int, c: int) -> float:
    """Positive for a triangle that faces the camera."""
    bx, by = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    cx, cy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
    return cx * by - bx * cy


@bare
def slopes(points: np.ndarray, a: int, b: int, c: int) -> tuple[float, float, float, float]:
    """How the weights of corners b and c grow with x and with y, from corner a."""
    scale = np.float32(1) / twice_area(points, a, b, c)
    bx, by = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    cx, cy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
    return -cy * scale, cx * scale, by * scale, -bx * scale


@bare
def span(low: float, high: float, size: int) -> tuple[int, int]:
    """The first and the end of the pixels whose centres lie between two coordinates."""
    return int(np.ceil(min(max(low, 0), size) - 0.5)), int(np.floor(min(max(high, 0), size) - 0.5)) + 1


@bare
def _fill(points: np.ndarray, faces: np.ndarray, nearest: np.ndarray, depth: np.ndarray) -> None:
    height, width = depth.shape
    half = np.float32(0.5)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if not twice_area(points, a, b, c) > 1e-6:
            continue
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        left, right = span(min(ax, points[b, 0], points[c, 0]), max(ax, points[b, 0], points[c, 0]), width)
        top, bottom = span(min(ay, points[b, 1], points[c, 1]), max(ay, points[b, 1], points[c, 1]), height)
        b_x, b_y, c_x, c_y = slopes(points, a, b, c)
        bz, cz = points[b, 2] - az, points[c, 2] - az
        z_x, z_y = b_x * bz + c_x * cz, b_y * bz + c_y * cz
        for y in range(top, bottom):
            down = np.float32(y) + half - ay
            # Each corner's weight must not fall below 0, which bounds the row on one side.
            low, high = _bounded(np.float32(-1e9), np.float32(1e9), b_x, b_y * down)
            low, high = _bounded(low, high, c_x, c_y * down)
            low, high = _bounded(low, high, -b_x - c_x, np.float32(1) - (b_y + c_y) * down)
            first, end = span(ax + low, ax + high, width)
            for x in range(np.uint64(max(first, left)), np.uint64(max(min(end, right), 0))):
                z = az + z_y * down + z_x * (np.float32(x) + half - ax)
                if z < depth[y, x]:
                    depth[y, x] = z
                    nearest[y, x] = face


@bare
def _bounded(low: float, high: float, slope: float, start: float) -> tuple[float, float]:
    """The part of a range of x in which `start + slope * x` is not below 0, with some slack against cracks."""
    start += _SLACK
    if slope > 0:
        return max(low, -start / slope), high
    if slope < 0:
        return low, min(high, -start / slope)
    return (low, high) if start >= 0 else (high, low)


@bare
def _interpolate(
    nearest: np.ndarray, points: np.ndarray, faces: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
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
            b_x, b_y, c_x, c_y = slopes(points, a, b, c)
            across, down = start + 0.5 - points[a, 0], y + 0.5 - points[a, 1]
            for k in range(values.shape[1]):
                to_b, to_c = values[b, k] - values[a, k], values[c, k] - values[a, k]
                step = b_x * to_b + c_x * to_c
                value = values[a, k] + across * step + down * (b_y * to_b + c_y * to_c)
                for x in range(np.uint64(start), np.uint64(end)):
                    out[y, x, k] = value
                    value += step
