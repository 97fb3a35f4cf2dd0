"""Giving a person from one picture the light of another."""

from typing import NamedTuple

import numpy as np
lazy import cv2

from mmqscraft.compositing.layer import Layer

BRIGHTEST = 0.04  # The share of the pixels that is taken to show the light itself.
DARKEST = 0.01
SAMPLES = 64  # Along the longer side.
# A bright wall's colour is partly the light's and partly its own, so only so much of each difference is carried over.
EXPOSURE, CAST = 0.9, 0.35
EXPOSURES = 0.35, 1.15
MOST_CAST = 0.15
MOST_HAZE = 20  # Levels.


class Light(NamedTuple):
    """In levels. It does not come from anyone's skin, whose colour is their own."""

    white: np.ndarray
    black: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> Light:
        step = max(image.shape) // SAMPLES + 1
        pixels = image[::step, ::step].reshape(-1, 3)
        ordered = pixels[pixels.sum(1).argsort()]
        return cls(ordered[-int(BRIGHTEST * len(ordered)) - 1 :].mean(0), ordered[int(DARKEST * len(ordered))] * 1.0)


def relit(layer: Layer, own: Light, light: Light) -> Layer:
    """The photo is taken to be balanced, since its highlights are too often a coloured backdrop."""
    if not layer.pixels.size:
        return layer
    white = np.log1p(light.white)
    cast = (CAST * (white - white.mean())).clip(-MOST_CAST, MOST_CAST)
    exposure = np.clip(((1 + light.white.max()) / (1 + own.white.max())) ** EXPOSURE, *EXPOSURES)
    haze = np.clip(light.black - own.black.mean(), 0, MOST_HAZE) / 255
    matrix = np.diag([*(exposure * np.exp(cast - cast.max()) - haze), 1])
    matrix[:3, 3] = haze
    return layer._replace(pixels=cv2.transform(layer.pixels, matrix))
