"""How a video's camera moves. Maps are 3x3 homographies, between shares of a frame's width and height."""

import numpy as np
lazy import cv2

from mmqscraft.media.photo import size_of

FEATURES = 200
LEAST_FEATURES = 8
FOR_PERSPECTIVE = 50  # With fewer features, only a shift, a turn and a zoom can be told.
TOLERANCE = 0.7  # Pixels.
STILL = 0.15  # Pixels. A smaller move is noise.
OUTDATED = 0.6  # The share of a keyframe's features that must still be found.
CUT = 22  # Levels by which the background differs from the frame before, on average, once it is lined up.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def to_pixels(size: tuple[int, int]) -> np.ndarray:
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])


def corners_of(matrix: np.ndarray) -> np.ndarray:
    """(4, 2): where a map takes the frame's."""
    return cv2.perspectiveTransform(_CORNERS[None], matrix)[0]


def travel_of(matrix: np.ndarray) -> float:
    return float(np.abs(corners_of(matrix) - _CORNERS).max())


class CameraWatcher:
    """Each frame is matched with a keyframe, not with the one before, so that a still camera does not drift."""

    def __init__(self) -> None:
        self.key = self.last = np.zeros(0)
        self.features: np.ndarray = np.zeros(0)
        self.from_key = np.eye(3)  # In pixels.

    def __call__(self, grey: np.ndarray, people: np.ndarray) -> np.ndarray | None:
        """The map from this frame to the one before, or None at the start of a shot. `people` is a uint8 mask."""
        if not self.key.size:
            self._take_key(grey, people)
            return None
        from_key, support = self._matched(grey, people)
        step = self.from_key @ np.linalg.inv(from_key)
        expected = cv2.warpPerspective(self.last, step, size_of(grey), None, cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)
        is_cut = cv2.mean(cv2.absdiff(grey, expected), ~people)[0] > CUT and support < OUTDATED / 2
        self.from_key = from_key
        self.last = grey
        if support < OUTDATED:
            self._take_key(grey, people)
        pixels = to_pixels(size_of(grey))
        return None if is_cut else np.linalg.inv(pixels) @ step @ pixels

    def _take_key(self, grey: np.ndarray, people: np.ndarray) -> None:
        corners = cv2.goodFeaturesToTrack(grey, FEATURES, 0.003, max(grey.shape) / 40, mask=~people)
        self.features = np.zeros((0, 1, 2), np.float32) if corners is None else corners
        self.key = self.last = grey
        self.from_key = np.eye(3)

    def _matched(self, grey: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, float]:
        """The map from the keyframe, and the share of its features that agree."""
        if len(self.features) < LEAST_FEATURES:
            return self.from_key, 0
        guesses = cv2.perspectiveTransform(self.features, self.from_key)
        places, found, _ = cv2.calcOpticalFlowPyrLK(
            self.key, grey, self.features, guesses, winSize=(15, 15), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        hidden = cv2.remap(people, places, None, cv2.INTER_NEAREST, borderValue=255)
        usable = (found > hidden).ravel()
        starts = self.features[usable]
        ends = places[usable]
        if len(starts) < LEAST_FEATURES:
            return self.from_key, 0
        if len(starts) >= FOR_PERSPECTIVE:
            matrix, agreeing = cv2.findHomography(starts, ends, cv2.RANSAC, TOLERANCE, maxIters=200)
        else:
            matrix, agreeing = cv2.estimateAffinePartial2D(starts, ends, None, cv2.RANSAC, TOLERANCE)
        if matrix is None or agreeing.sum() < max(LEAST_FEATURES, len(starts) / 4):
            return self.from_key, 0
        is_still = np.median(np.linalg.norm(ends - starts, axis=-1)) < STILL
        support = float(agreeing.sum() / len(self.features))
        return np.eye(3) if is_still else np.vstack([matrix, (0, 0, 1)])[:3], support
