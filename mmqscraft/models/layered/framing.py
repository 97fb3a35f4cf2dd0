"""The square that follows a person, in which the layered model sees them."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

MARGIN = 0.3  # In heights, on both sides together: hair, hands and hems reach past the joints.


class Crop(NamedTuple):
    """Poses, each in its own square. Any leading dimensions, then those given."""

    joints: np.ndarray  # (BODY, 3), with x and y from -1 to 1 across the square.
    height: np.ndarray  # Standing, in the same unit.
    square: np.ndarray  # (3,): the centre and half the side, in the picture's pixels.

    @classmethod
    def around(cls, poses: np.ndarray, heights: np.ndarray) -> Crop:
        """For `completed` poses. It moves smoothly with them, by parts of a pixel too."""
        low = poses[..., :2].min(-2)
        high = poses[..., :2].max(-2)
        centre = (low + high) / 2 - heights[..., None] * (0, 0.03)
        half = (np.maximum((high - low).max(-1), 0.7 * heights) + MARGIN * heights) / 2
        points = (poses[..., :2] - centre[..., None, :]) / half[..., None, None]
        return cls(
            joints=np.concatenate([points, poses[..., 2:]], -1).astype(np.float32),
            height=(heights / half).astype(np.float32),
            square=np.append(centre, half[..., None], -1).astype(np.float32),
        )


def cut(picture: Image.Image, square: np.ndarray, size: int, resampling: int = Image.Resampling.BOX) -> np.ndarray:
    """A square at (size, size), and zero outside the picture. Pillow weights an RGBA picture's colours by its alpha."""
    shrink = max(int(square[2] / size / 2), 1)  # A close-up's square is far larger than its picture.
    picture = picture.reduce(shrink)
    x, y, half = (square / shrink).tolist()
    left = math.floor(x - half)
    top = math.floor(y - half)
    side = int(2 * half) + 2
    box = (x - half - left, y - half - top, x + half - left, y + half - top)
    return np.array(picture.crop((left, top, left + side, top + side)).resize((size, size), resampling, box))


def cutout(picture: Image.Image, mask: Image.Image, square: np.ndarray, size: int) -> np.ndarray:
    """(4, size, size): the person's colours, in [-1, 1] and free of the background's, and their mask."""
    layer = Image.merge('RGBA', (*picture.split(), mask))
    pixels = cut(layer, square, size, Image.Resampling.HAMMING).astype(np.float32) / 255
    pixels[..., :3] = 2 * pixels[..., :3] - 1
    return np.moveaxis(pixels, -1, 0)
