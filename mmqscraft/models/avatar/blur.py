"""The streaks that a camera's open shutter gives to quick hands and feet."""

import cv2
import numpy as np

from mmqscraft.models.avatar.pixels import LOW_BYTES, apart, joined, packed
from mmqscraft.models.avatar.raster import bare

SHUTTER = 1 / 70  # Seconds.
CELL = 0.03  # Metres.
SHORTEST = 0.005  # Metres. A shorter streak is left out.
TAPS = 8


def streaked(pixels: np.ndarray, places: np.ndarray, velocities: np.ndarray, scale: float) -> np.ndarray:
    """RGBA pixels blurred along the (N, 2) velocities, in metres a second, of the points at these places in them."""
    streaks = velocities * SHUTTER
    lengths = np.hypot(*streaks.T)
    if not pixels.size or lengths.max() < SHORTEST:
        return pixels
    cell = max(round(CELL * scale), 2)
    rows, columns = (side // cell + 2 for side in pixels.shape[:2])
    x, y = (places / cell + 0.5).astype(int).T
    cells = np.ravel_multi_index((y, x), (rows, columns), mode='clip')
    # The quicker points have most of the say, also in the cells around them.
    totals = [np.bincount(cells, lengths**2 * values, rows * columns) for values in (*streaks.T, 1)]
    sums = cv2.blur(np.stack(totals, -1).reshape(rows, columns, 3), (3, 3))
    field = sums[..., :2] / (sums[..., 2:] + 1e-7)
    field *= scale * (np.linalg.norm(field, axis=-1, keepdims=True) / SHORTEST - 0.5).clip(0, 1)
    out = pixels.copy()
    _streak(packed(pixels), field.astype(np.float32), cell, packed(out))
    return out


@bare
def _streak(pixels: np.ndarray, field: np.ndarray, cell: int, out: np.ndarray) -> None:
    height, width = pixels.shape
    for row in range(field.shape[0] - 1):
        for column in range(field.shape[1] - 1):
            corners = field[row : row + 2, column : column + 2]
            if not (_moves(corners[0, 0]) or _moves(corners[0, 1]) or _moves(corners[1, 0]) or _moves(corners[1, 1])):
                continue
            for y in range(row * cell, min((row + 1) * cell, height)):
                down = y / cell - row
                left_x, left_y = _between(corners[0, 0], corners[1, 0], down)
                right_x, right_y = _between(corners[0, 1], corners[1, 1], down)
                for x in range(column * cell, min((column + 1) * cell, width)):
                    across = x / cell - column
                    dx, dy = left_x + across * (right_x - left_x), left_y + across * (right_y - left_y)
                    total = np.uint64(0)
                    for tap in range(TAPS):
                        time = (tap + 0.5) / TAPS - 0.5
                        tap_y = min(max(int(y + 0.5 + time * dy), 0), height - 1)
                        tap_x = min(max(int(x + 0.5 + time * dx), 0), width - 1)
                        total += apart(pixels[tap_y, tap_x])
                    out[y, x] = joined(total // np.uint64(TAPS) & LOW_BYTES)


@bare
def _moves(streak: np.ndarray) -> bool:
    return abs(streak[0]) + abs(streak[1]) > 1.5


@bare
def _between(start: np.ndarray, end: np.ndarray, share: float) -> tuple[float, float]:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
