"""MediaPipe's BlazePose: one network finds people, and another (`body.py`) their points.

MediaPipe's own pipeline keeps to one person. Running its two networks separately finds several, and leaves no
state between calls.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.poses.proportions import NECK, PELVIS, standing_height, with_spine
from mmqscraft.poses.skeleton import (
    JOINT,
    found,
    found_points,
    person_box,
    pose_distance,
)
from mmqscraft.tracking.detectors.base import MAX_PEOPLE, Detection, PoseDetector, distinct
from mmqscraft.tracking.detectors.body import body_in
from mmqscraft.tracking.detectors.face import find_face
from mmqscraft.tracking.detectors.finder import Finder
from mmqscraft.tracking.detectors.networks import Network

_GRIDS = [(28, 2), (14, 2), (7, 6)]
_FINDER = Finder(Network('pose_detection', ['Identity', 'Identity_1'], signed=True), 224, _GRIDS)
_EXACT_FINDER = Finder(Network('pose_detection', ['Identity', 'Identity_1'], signed=True, float32=True), 224, _GRIDS)
_REGION_BY_FACE = np.array([[0, 7], [0, -2]])  # From its middle, in halves of its height.
_SETTLED = 0.003  # Of a region's radius: a smaller move ends the search for the region that gives itself back.
_MAX_ROUNDS = 8
_LEAST_BODY_JOINTS = 12  # Any round thing can pass for a head, so a second look counts only if it finds a body.


class MediaPipeDetector(PoseDetector):
    """A region is two points: the middle of the hips, and the top of the circle around the body.

    Args:
        segment: Also give each person's mask.
    """

    name = 'mediapipe'

    def __init__(self, threshold: float = 0.5, segment: bool = False) -> None:
        self.threshold = threshold
        self.segment = segment

    def search(self, image: np.ndarray, known: Sequence[Detection]) -> list[Detection]:
        people = list(known)
        # Beside a large person who is being followed, a far smaller newcomer is not worth the time.
        smallest = 0.6 * max((standing_height(person.pose) for person in known), default=0)
        for window in _windows(size_of(image), smallest):
            while len(people) < MAX_PEOPLE and (person := self._another(image, window, people)):
                people.append(person)
        if not people:
            return self._close_up(image) or [self._settled_fully(image, person) for person in self._guess(image)]
        return [self._settled_fully(image, person) for person in people[len(known) :]]

    def first_person(self, image: np.ndarray) -> np.ndarray | None:
        """The pose that MediaPipe's own pipeline gives for a still picture; in float32, so alike on every machine."""
        points = _EXACT_FINDER(image)
        person = None if points is None else body_in(image, points[:2], self.threshold, segment=True)
        return None if person is None else person.pose

    def estimate(self, image: np.ndarray, regions: Sequence[np.ndarray]) -> list[Detection]:
        return [person for region in regions if (person := body_in(image, region, self.threshold, self.segment))]

    def estimate_each(self, images: Sequence[np.ndarray], regions: Sequence[np.ndarray]) -> list[list[Detection]]:
        """A network keeps to one core, so two pictures take no longer than one."""
        with ThreadPoolExecutor(2) as threads:
            return list(threads.map(lambda image: self.estimate(image, regions), images))

    def look_at(self, image: np.ndarray, pose: np.ndarray) -> Detection | None:
        """MediaPipe's view of the person who is known to have this pose."""
        neck, pelvis = with_spine(pose)[[NECK, PELVIS]]
        height = standing_height(pose)
        centre = pelvis[:2] if found(pelvis) else neck[:2] + np.array([0, 0.3 * height])
        up = (neck[:2] - centre) / max(np.linalg.norm(neck[:2] - centre), 1e-6)
        radius = max(np.linalg.norm(found_points(pose) - centre, axis=-1).max() + 0.08 * height, 0.5 * height)
        return next(iter(self.estimate(image, [np.array([centre, centre + radius * up])])), None)

    def _close_up(self, image: np.ndarray) -> list[Detection]:
        """The finder misses a face that fills the picture. The body is then estimated where it would be."""
        face = find_face(image)
        if face is None:
            return []
        half_height = np.ptp(face[:, 1]) / 2
        return self.estimate(image, [face[:, :2].mean(0) + half_height * _REGION_BY_FACE])

    def _guess(self, image: np.ndarray) -> list[Detection]:
        """The finder needs a clear face. Without one, try someone upright who fills the picture or a part of it."""
        for rows, columns in _windows(size_of(image)):
            x = (columns.start + columns.stop) / 2
            height = rows.stop - rows.start
            upright = np.array([[x, rows.start + 0.55 * height], [x, rows.start + 0.08 * height]])
            if (people := self._settled(image, [upright], 0.02)) and _has_body(people[0]):
                return people
        return []

    def _settled(self, image: np.ndarray, regions: Sequence[np.ndarray], tolerance: float) -> list[Detection]:
        """Estimates again from each estimate. Those of a person settle; those of foliage or furniture wander."""
        people = self.estimate(image, regions)
        for _ in range(2):
            before = people
            people = self.estimate(image, [person.region for person in before])
        return people[:1] if people and pose_distance(before[0].pose, people[0].pose) < tolerance else []

    def _settled_fully(self, image: np.ndarray, person: Detection) -> Detection:
        """Estimates until the region stays put, so that the pose does not depend on where the search began."""
        region = person.region
        for _ in range(_MAX_ROUNDS):
            person = body_in(image, region, self.threshold, self.segment) or person
            if np.abs(person.region - region).max() < _SETTLED * np.hypot(*(region[1] - region[0])):
                break
            region = (region + person.region) / 2  # Whole steps can circle for ever.
        return person

    def _another(self, image: np.ndarray, window: tuple[slice, slice], people: list[Detection]) -> Detection | None:
        """Someone in the window who is not among `people`, found by painting those over."""
        rest = image.copy()
        for person in people:
            x0, y0, x1, y1 = person_box(person.pose).clip(0).astype(int)
            rest[y0:y1, x0:x1] = 127
        rows, columns = window
        points = _FINDER(rest[window])
        if points is None:
            return None
        region = points[:2] + np.array([columns.start, rows.start])
        again = self._settled(image, [person.region for person in self.estimate(rest, [region])], 0.05)
        new = distinct([*people, *again])[len(people) :]
        if not new:
            return None
        if _has_body(new[0]):
            return new[0]
        whole_picture = rest[window].shape == image.shape
        return new[0] if whole_picture and not any(_same_head(new[0], other) for other in people) else None


def _has_body(person: Detection) -> bool:
    return bool(found(person.pose).sum() >= _LEAST_BODY_JOINTS)


def _same_head(person: Detection, other: Detection) -> bool:
    """What is left of a close-up's face after painting it over can pass for another."""
    offset = person.extras['guesses'][JOINT['nose']] - other.extras['guesses'][JOINT['nose']]
    return bool(np.hypot(*offset) < 0.17 * np.hypot(*(other.region[1] - other.region[0])))


def _windows(size: tuple[int, int], smallest: float = 0) -> list[tuple[slice, slice]]:
    """The whole picture, then overlapping parts: the finder sees 224 pixels and misses small people."""
    width, height = size
    windows = [(slice(0, height), slice(0, width))]
    for side in (min(size), min(size) // 2):
        if side >= max(224, smallest) and max(size) > 1.2 * side:
            corners = product(_starts(height, side), _starts(width, side))
            windows += [(slice(top, top + side), slice(left, left + side)) for top, left in corners]
    return windows


def _starts(length: int, side: int) -> np.ndarray:
    """Where up to five windows start, so that each overlaps the next by a third."""
    count = math.ceil(1.5 * (length - side) / side) + 1
    return np.linspace(0, length - side, min(count, 5), dtype=int)
