"""Giving a person from one picture the light of another."""

from typing import NamedTuple

import numpy as np
lazy import cv2

from mmqscraft.compositing.layer import Layer
from mmqscraft.media.photo import size_of
from mmqscraft.poses.limbs import body_heights
from mmqscraft.poses.skeleton import JOINT, person_box

AROUND = 0.15  # The margin around a person in which their light is measured.
FACE = 0.02 * np.array([-1, -1, 1, 1])  # A box about the nose, in heights.
BRIGHTEST = 0.04  # The share of the pixels that is taken to show the light itself.
DARKEST = 0.01
SAMPLES = 64  # Along the longer side.
# A bright wall's colour is partly the light's and partly its own, so only so much of each difference is carried over.
EXPOSURE, CAST = 0.9, 0.35
EXPOSURES = 0.35, 1.15
MOST_CAST = 0.15
MOST_HAZE = 20  # Levels.
# Skins range from warm to cool, but hardly from green to magenta. So a face shows that part of a light's colour.
MAGENTA = np.array([0.31, -0.81, 0.5])  # A unit vector of log levels, at right angles to grey and to skin's colour.
OWN_TINT = 0.05  # So much may be the skin's own.
MOST_TINT = 0.25


class Light(NamedTuple):
    """Colours around a person and on their face, in levels."""

    white: np.ndarray
    black: np.ndarray
    skin: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, pose: np.ndarray) -> Light:
        """`pose` is `completed`."""
        around = _samples(image, person_box(np.add(pose, (0, 0, 1)), AROUND))
        face = _samples(image, np.tile(pose[JOINT['nose'], :2], 2) + FACE * body_heights(pose[None])[0])
        white = around[-int(BRIGHTEST * len(around)) - 1 :].mean(0)
        return cls(white, around[int(DARKEST * len(around))], np.median(face[len(face) // 3 :], axis=0))


def _samples(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """(N, 3), from dark to light."""
    left, top, right, bottom = box.clip(0, np.tile(size_of(image), 2) - 1).astype(int)
    step = max(right - left, bottom - top) // SAMPLES + 1
    pixels = image[top : bottom + 1 : step, left : right + 1 : step].reshape(-1, 3).astype(float)
    return pixels[pixels.sum(1).argsort()]


def relit(layer: Layer, own: Light, light: Light) -> Layer:
    """The photo is taken to be balanced, since its highlights are too often a coloured backdrop."""
    if not layer.pixels.size:
        return layer
    cast = _cast(light)
    exposure = np.clip(((1 + light.white.max()) / (1 + own.white.max())) ** EXPOSURE, *EXPOSURES)
    haze = np.clip(light.black - own.black.mean(), 0, MOST_HAZE) / 255
    matrix = np.diag([*(exposure * np.exp(cast - cast.max()) - haze), 1])
    matrix[:3, 3] = haze
    return layer._replace(pixels=cv2.transform(layer.pixels, matrix))


def _cast(light: Light) -> np.ndarray:
    """Each channel's log gain: warm or cool as the highlights are, and green or magenta as the face is."""
    white = np.log1p(light.white)
    warmth = CAST * (white - white.mean() - white @ MAGENTA * MAGENTA)
    tint = np.log1p(light.skin) @ MAGENTA
    tint -= tint.clip(-OWN_TINT, OWN_TINT)
    return warmth.clip(-MOST_CAST, MOST_CAST) + tint.clip(-MOST_TINT, MOST_TINT) * MAGENTA
