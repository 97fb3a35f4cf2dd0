"""A hand's 21 points, by MediaPipe's networks, found where the body has its wrist."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.poses.motion import Landmarks
from mmqscraft.poses.skeleton import JOINT, found, is_close_up
from mmqscraft.tracking.detectors.crops import Crop
from mmqscraft.tracking.detectors.depth import depth_in_pixels
from mmqscraft.tracking.detectors.networks import Network

_RECROPPER = Network('hand_recrop', ['output_crop'])
_LANDMARKER = Network('hand_landmark_full', ['Identity', 'Identity_1', 'Identity_3'], streams=2)
_PALM = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # With the first joint of each finger.
LEAST_VISIBILITY = 0.1
DEPTH_SCALE = 0.75  # With it, a hand's bones best keep their lengths as it turns.
CLOSE_UP_TRIES = 5  # Frames from one try to the next.
SURE = 0.8  # A less confident hand gets a second try.


class _Palm(NamedTuple):
    """What the body tells of a hand: its wrist, and the vector from there to its knuckles."""

    wrist: np.ndarray
    forward: np.ndarray
    along_forearm: np.ndarray  # That vector if the hand is in line with the forearm.


class HandTracker:
    """Follows the left hand (side 0) or the right (1) from frame to frame."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.last: np.ndarray | None = None
        self.misses = 0

    def __call__(self, image: np.ndarray, body: Landmarks) -> np.ndarray | None:
        """(21, 4): x, y, z and confidence."""
        palm = _palm_of(body, self.side, size_of(image))
        # In a close-up, the body's wrists are mostly guesses with no hand at them.
        is_skipped = is_close_up(body['keypoints']) and self.misses % CLOSE_UP_TRIES > 0
        self.last = None if palm is None or is_skipped else self._find(image, palm)
        self.misses = self.misses + 1 if self.last is None else 0
        return self.last

    def _find(self, image: np.ndarray, palm: _Palm) -> np.ndarray | None:
        best = None
        for crop in self._crops(image, palm):
            hand = _hand_in(image, crop)
            if hand is not None and _belongs(hand, palm) and (best is None or hand[0, 3] > best[0, 3]):
                best = hand
            if best is not None and best[0, 3] > SURE:
                break
        return best

    def _crops(self, image: np.ndarray, palm: _Palm) -> Iterator[Crop]:
        """The places to try, the likeliest first. A photo gets them all; a hand that stays hidden, one a frame."""
        directions = [size * way for size in (1, 1.4, 0.7) for way in (palm.forward, palm.along_forearm)]
        if self.last is not None:
            yield _around(self.last)
            directions = directions[:2]
        elif self.misses:
            directions = [directions[self.misses % 4]]
        for forward in directions:
            yield _recropped(image, palm.wrist, forward)


def same_hand(left: np.ndarray, right: np.ndarray) -> bool:
    """Whether both trackers have come to rest on one hand."""
    return bool(np.hypot(*(left - right)[:, :2].T).mean() < 0.15 * _size(left))


def wrist_distance(hand: np.ndarray, body: Landmarks, side: int) -> float:
    return float(np.hypot(*(hand[0, :2] - _arm(body, side)[1])))


def _arm(body: Landmarks, side: int) -> np.ndarray:
    """(2, 2): the elbow and the wrist."""
    return body.get('guesses', body['keypoints'])[[JOINT['left_elbow'] + side, JOINT['left_wrist'] + side], :2]


def _palm_of(body: Landmarks, side: int, size: tuple[int, int]) -> _Palm | None:
    """None if the hand is hidden, or out of the picture."""
    elbow, wrist = _arm(body, side)
    forward = along_forearm = 0.35 * (wrist - elbow)
    seen = found(body['keypoints'])[[JOINT['left_elbow'] + side, JOINT['left_wrist'] + side]]
    if 'palms' in body:
        pinky, index, _ = body['palms'][side]
        forward = (2 * index[:2] + pinky[:2]) / 3 - wrist
        visible = seen[1] or max(pinky[3], index[3]) > LEAST_VISIBILITY
    else:
        visible = seen.all()
    reach = 2 * np.hypot(*forward)
    in_picture = ((wrist + forward > -reach) & (wrist + forward < np.add(size, reach))).all()
    return _Palm(wrist, forward, along_forearm) if visible and in_picture and reach > 0 else None


def _recropped(image: np.ndarray, wrist: np.ndarray, forward: np.ndarray) -> Crop:
    """A small network turns the body's rough idea of the hand into the crop that the large one was trained on."""
    rough = Crop(wrist + 1.2 * forward, 2.7 * forward, 256)
    (points,) = _RECROPPER(rough.pixels(image))
    centre, bottom = rough.to_picture(points.reshape(2, 2))
    return Crop(centre + 0.2 * (centre - bottom), centre - bottom, 224)


def _around(hand: np.ndarray) -> Crop:
    points = hand[:, :2]
    knuckles = (points[5] + 2 * points[9] + points[13]) / 4
    box = Crop.around(points[_PALM], knuckles - points[0], 224)
    return Crop(box.centre + 0.2 * box.up, 2 * box.up, 224)


def _hand_in(image: np.ndarray, crop: Crop) -> np.ndarray | None:
    points, presence, metres = _LANDMARKER(crop.pixels(image))
    if presence <= 0.5:
        return None
    points = crop.to_picture(points.reshape(21, 3)[:, :2])
    # The z beside x and y is several times too flat, and more often has the hand inside out.
    depth = DEPTH_SCALE * depth_in_pixels(points, metres.reshape(21, 3))
    return np.column_stack([points, depth - depth[0], np.full(21, presence)])


def _belongs(hand: np.ndarray, palm: _Palm) -> bool:
    """Whether it starts at the wrist, and does not point back up the arm."""
    near = np.hypot(*(hand[0, :2] - palm.wrist)) < max(_size(hand), 2 * np.hypot(*palm.along_forearm))
    pointing = hand[9, :2] - hand[0, :2]
    backwards = all(
        pointing @ way < -0.5 * np.hypot(*pointing) * np.hypot(*way) for way in (palm.forward, palm.along_forearm)
    )
    return bool(near and not backwards)


def _size(hand: np.ndarray) -> float:
    return float(np.hypot(*np.ptp(hand[:, :2], axis=0)))
