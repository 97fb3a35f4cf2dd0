"""What a renderer draws for one frame, and putting it over a background."""

from typing import NamedTuple

import numpy as np
lazy import cv2


class Layer(NamedTuple):
    """A box inside the photo. It may be empty."""

    pixels: np.ndarray  # (h, w, 4) uint8 RGBA, premultiplied.
    left: int
    top: int


def over(layer: Layer, background: np.ndarray) -> np.ndarray:
    """A new (H, W, 3) uint8 frame. Where the layer is clear, it has exactly the background's pixels."""
    frame = background.copy()
    if layer.pixels.size:
        height, width = layer.pixels.shape[:2]
        box = frame[layer.top : layer.top + height, layer.left : layer.left + width]
        transparency = cv2.bitwise_not(cv2.extractChannel(layer.pixels, 3))
        cv2.multiply(box, cv2.cvtColor(transparency, cv2.COLOR_GRAY2RGB), box, 1 / 255)
        cv2.add(box, cv2.cvtColor(layer.pixels, cv2.COLOR_RGBA2RGB), box)
    return frame
