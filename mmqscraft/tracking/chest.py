"""Steady shoulders in a close-up. The body network sees little of them there, and moves them with the head."""

from typing import NamedTuple

import numpy as np
lazy import cv2

from mmqscraft.poses.motion import Landmarks
from mmqscraft.poses.skeleton import JOINT, is_close_up

SHOULDERS = [JOINT['left_shoulder'], JOINT['right_shoulder']]
WIDTH = 100  # Pixels between the shoulders, at which the chest is followed.
# In such widths, from between the shoulders. The chest leaves out the neck, which goes with the head.
CHEST = np.array([(0, -0.06), (0.16, -0.1), (0.2, -0.27), (0.6, -0.1), (0.6, 0.4)])
LEASH = 0.12  # How far from the network's shoulders they may stray.
NOISE = 5.0  # Levels. A pixel that differs by much more is a hand, hair or the background.
STEADINESS = 300.0  # Against moves that the picture leaves open, such as one along an edge.
STEPS = 6
LEAST_AGREEMENT = 0.3
LETTING_GO = 0.8  # What is left of the correction after each frame that is no close-up.


class Key(NamedTuple):
    """The chest's N pixels in the frame that it is followed from. Places are complex, in pixels at `zoom`."""

    zoom: float
    middle: complex
    places: np.ndarray  # (N,), from the middle.
    levels: np.ndarray
    slopes: np.ndarray  # (N, 4): how the levels change with a shift, a growth and a turn.
    shoulders: np.ndarray  # (2,), from the middle.


class ChestTracker:
    """Lays one frame's chest over each later frame for as long as it fits, so that errors do not add up."""

    def __init__(self) -> None:
        self.key: Key | None = None
        self.shift, self.turn = 0j, 1 + 0j
        self.correction = np.zeros(2, complex)

    def __call__(self, image: np.ndarray, body: Landmarks, has_face: bool) -> np.ndarray:
        """The body's `guesses`, with better shoulders."""
        guesses = body['guesses'].copy()
        detected = guesses[SHOULDERS] @ (1, 1j)
        if has_face and is_close_up(body['keypoints']) and abs(detected[0] - detected[1]) > WIDTH:
            self._follow(image, detected)
        else:
            self.key = None
            self.correction *= LETTING_GO
        guesses[SHOULDERS] += np.column_stack([self.correction.real, self.correction.imag])
        return guesses

    def _follow(self, image: np.ndarray, detected: np.ndarray) -> None:
        width = abs(detected[0] - detected[1])
        if self.key is not None:
            agreement = self._match(self.key, _pattern(image, self.key.zoom))
            correction = (self.key.middle + self.shift + self.turn * self.key.shoulders) / self.key.zoom - detected
            excess = np.abs(correction) / (LEASH * width)
            self.correction = correction / excess.clip(1)
            if agreement > LEAST_AGREEMENT and excess.max() < 2:
                return
        self.key = _key(image, detected + self.correction, WIDTH / width)
        self.shift, self.turn = 0j, 1 + 0j

    def _match(self, key: Key, pattern: np.ndarray) -> float:
        """Gauss-Newton steps on the chest's move since the key. Gives the share of its edges that then agree."""
        for leniency in np.geomspace(4, 1, STEPS):
            places = np.complex64(key.middle + self.shift + self.turn * key.places).view(np.float32).reshape(1, -1, 2)
            misses = cv2.remap(pattern, places, None, cv2.INTER_LINEAR, borderValue=1e3)[0] - key.levels
            weights = (1 + np.square(misses / (leniency * NOISE))) ** -2
            weighted = key.slopes.T * weights
            x, y, growth, angle = np.linalg.solve(weighted @ key.slopes + STEADINESS * np.eye(4), -weighted @ misses)
            self.shift += self.turn * complex(x, y)
            self.turn *= 1 + complex(growth, angle) / (WIDTH / 4)
        return float(np.average(weights, weights=np.hypot(*key.slopes[:, :2].T) + 1e-9))


def _key(image: np.ndarray, shoulders: np.ndarray, zoom: float) -> Key | None:
    pattern = _pattern(image, zoom)
    left, right = zoom * shoulders
    middle = (left + right) / 2
    outline = middle + (left - right) * (np.vstack([CHEST, CHEST[::-1] * (-1, 1)]) @ (1, 1j))
    mask = cv2.fillPoly(np.zeros(pattern.shape, np.uint8), [np.array([outline.real, outline.imag], np.int32).T], 1)
    y, x = np.argwhere(mask[2:-2, 2:-2]).T + 2
    if not len(x):
        return None
    down, across = (slope[y, x] for slope in np.gradient(pattern))
    places = x + 1j * y - middle
    outwards = (across + 1j * down) * places.conj() / (WIDTH / 4)
    slopes = np.column_stack([across, down, outwards.real, outwards.imag])
    return Key(zoom, middle, places, pattern[y, x], slopes, zoom * shoulders - middle)


def _pattern(image: np.ndarray, zoom: float) -> np.ndarray:
    """In grey, without the finest grain and the broad changes of light."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    levels = grey.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 1) - cv2.blur(levels, (15, 15))
