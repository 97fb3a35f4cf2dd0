"""What the parsers of keypoint files share: checked numbers, and one picture's people."""

from typing import Any, NamedTuple

import numpy as np

from mmqscraft.poses.motion import Landmarks

IS_3D = 'it holds 3D keypoints; give 2D ones, in pixels'
MAX_SIDE = 10**6
LARGEST = 1e9  # Far beyond any picture, and safe to square in float32.


class Snapshot(NamedTuple):
    """Everyone in one picture. `name` is the picture's file name or number."""

    name: str
    people: list[Landmarks]
    size: tuple[int, int] | None = None


def triples(value: Any, key: str) -> np.ndarray:
    """(N, 3) points from a flat list of x, y and confidence."""
    array = numbers(value, key)
    if array.size % 3:
        raise ValueError(f'`{key}` must hold x, y and confidence for each point')
    return array.reshape(-1, 3)


def numbers(value: Any, key: str) -> np.ndarray:
    """Nested lists as an array. Null, and a number too large to be meant, become NaN. Raises ValueError."""
    try:
        array = np.array(value, float)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f'`{key}` must hold numbers only, in lists of equal length') from error
    return np.where(np.abs(array) <= LARGEST, array, np.nan)


def frame_size(value: Any, what: str) -> tuple[int, int]:
    size = numbers(value, what.strip('`'))
    if size.shape != (2,) or not ((size >= 1) & (size <= MAX_SIDE)).all():
        raise ValueError(f'{what} must be a width and a height from 1 to {MAX_SIDE}')
    return round(size[0]), round(size[1])
