"""What a renderer draws for one frame, and putting it over a background."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
lazy import cv2

type Box = tuple[int, int, int, int]  # Left, top, right and bottom.


class Layer(NamedTuple):
    """A box in a picture's plane. It may be empty."""

    pixels: np.ndarray  # (h, w, 4) uint8 RGBA, premultiplied.
    left: int
    top: int

    @classmethod
    def cut_out(cls, image: np.ndarray, opacity: np.ndarray) -> Layer:
        left, top, width, height = cv2.boundingRect(opacity)
        box = slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
        return cls(cv2.cvtColor(np.dstack([image[box], opacity[box]]), cv2.COLOR_RGBA2mRGBA), left, top)

    def shifted(self, across: int, down: int) -> Layer:
        return Layer(self.pixels, self.left + across, self.top + down)

    def scaled(self, scale: float) -> Layer:
        """About the picture's corner, to a fraction of a pixel, or the person would shiver."""
        if scale == 1 or not self.pixels.size:
            return self
        height, width = self.pixels.shape[:2]
        left = math.floor(self.left * scale)
        top = math.floor(self.top * scale)
        shift = (np.array([self.left, self.top]) + 0.5) * scale - 0.5 - (left, top)
        smooth = cv2.blur(self.pixels, (2 * int(0.5 / scale) + 1,) * 2)
        size = int(width * scale) + 2, int(height * scale) + 2
        return Layer(cv2.warpAffine(smooth, np.column_stack([scale * np.eye(2), shift]), size), left, top)


def over(layer: Layer, background: np.ndarray) -> np.ndarray:
    """A new frame. Where the layer is clear, it has exactly the background's pixels."""
    return flattened([layer], background)


def flattened(layers: Iterable[Layer], background: np.ndarray, corner: tuple[int, int] = (0, 0)) -> np.ndarray:
    """A new frame, with the last layer on top. The background is RGB or premultiplied RGBA, and starts at `corner`."""
    frame = background.copy()
    for layer in layers:
        left = layer.left - corner[0]
        top = layer.top - corner[1]
        pixels = layer.pixels[max(-top, 0) :, max(-left, 0) :]
        box = frame[max(top, 0) :, max(left, 0) :][: pixels.shape[0], : pixels.shape[1]]
        if box.size:
            _paint(pixels[: box.shape[0], : box.shape[1]], box)
    return frame


def _paint(pixels: np.ndarray, box: np.ndarray) -> None:
    channels = box.shape[2]
    transparency = cv2.bitwise_not(cv2.extractChannel(pixels, 3))
    cv2.multiply(box, cv2.merge([transparency] * channels), box, 1 / 255)
    cv2.add(box, pixels if channels == 4 else cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), box)
