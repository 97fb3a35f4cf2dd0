"""Soft shadows: of the feet on the floor, and of the arms on the body."""

from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh

FLOOR_DARKNESS = 0.2
FLOOR_REACH = np.array([0.13, 0.035])  # Metres across and down in which a foot's shadow fades.
FLOOR_MARGIN = 2.5 * FLOOR_REACH
LIFTED = 0.15  # Metres above the floor at which a foot casts none.
ARM_DARKNESS = 0.15
ARM_CELL = 0.02
ARM_DROP = 0.035  # The lamp is above.


class Shadow(NamedTuple):
    middle: np.ndarray
    darkness: float


def floor_shadows(soles: np.ndarray, in_photo: np.ndarray, floor: float) -> list[Shadow]:
    """The shadow under each of two (2, N, 3) feet, in metres. Where a foot is `in_photo`, the plate has its own."""
    shadows = []
    for sole, own in zip(soles, in_photo, strict=True):
        moved = float(mesh.ramp(np.hypot(*(sole - own).mean(0)[:2]), 0.01, 0.15))
        lowest = sole[:, 1].max()
        lift = float(mesh.ramp(floor - lowest, 0.04, LIFTED + 0.04))
        shadows.append(
            Shadow(
                np.array([sole[:, 0].mean(), lowest + 0.5 * lift * (floor - lowest) - 0.015]),
                FLOOR_DARKNESS * moved * (1 - lift),
            )
        )
    return shadows


def cast_on_floor(pixels: np.ndarray, middle: np.ndarray, darkness: float, scale: float) -> None:
    """Darkens what shows through premultiplied RGBA pixels, around a place in them."""
    (left, top), (right, bottom) = ((middle + sign * FLOOR_MARGIN * scale).clip(0).astype(int) for sign in (-1, 1))
    alpha = pixels[top:bottom, left:right, 3]
    across, down = (
        np.exp(-np.square((start + np.arange(count, dtype=np.float32) - centre) / (reach * scale)))
        for start, count, centre, reach in zip((left, top), alpha.shape[::-1], middle, FLOOR_REACH, strict=True)
    )
    alpha += (darkness * down[:, None] * across * (255 - alpha)).astype(np.uint8)


def arm_shade(points: np.ndarray, casters: np.ndarray) -> np.ndarray:
    """(V,) light that is left at each of the points, behind the `casters` among them."""
    corner = points.min(0)[:2] - 3 * ARM_CELL
    x, y = ((points[:, :2] - corner) / ARM_CELL).T
    shape = int(y.max()) + 6, int(x.max()) + 4
    cells = np.ravel_multi_index(((y[casters] + ARM_DROP / ARM_CELL).astype(int), x[casters].astype(int)), shape)
    cover = np.zeros((*shape, 2), np.float32)
    cover.reshape(-1, 2)[cells] = np.column_stack([np.ones(len(cells)), points[casters, 2]])
    cv2.GaussianBlur(cover, (0, 0), 1.6, cover)
    share, depth = cv2.remap(
        cover, x[None].astype(np.float32) - 0.5, y[None].astype(np.float32) - 0.5, cv2.INTER_LINEAR
    )[0].T
    return 1 - ARM_DARKNESS * (2 * share).clip(max=1) * mesh.ramp(points[:, 2] - depth / (share + 1e-6), 0.06, 0.16)
