"""What every pose detector offers: look for people, then estimate a pose at each place."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmqscraft.poses.motion import Landmarks
from mmqscraft.poses.skeleton import body_size, is_person, pose_distance

MAX_PEOPLE = 6
# Closer than this, in body sizes, two poses are the same person found twice.
SAME_PERSON = 0.06


class Detection(NamedTuple):
    """A pose in pixels, and the detector's own note of where to look in the next frame."""

    pose: np.ndarray
    region: np.ndarray
    mask: np.ndarray | None = None  # (H, W): how likely each pixel is to be this person's.
    extras: Landmarks = frozendict()  # Depth, guesses and palms, from a detector that has them.


class PoseDetector(ABC):
    """Joints scored at or under `threshold` are reported as missing."""

    name: str
    threshold: float

    @abstractmethod
    def search(self, image: np.ndarray, known: Sequence[Detection]) -> list[Detection]:
        """The people in an RGB picture. Those in `known` may be left out."""

    @abstractmethod
    def estimate(self, image: np.ndarray, regions: Sequence[np.ndarray]) -> list[Detection]:
        """The poses in the regions, without those where nobody is."""

    def estimate_each(self, images: Sequence[np.ndarray], regions: Sequence[np.ndarray]) -> list[list[Detection]]:
        """`estimate` for one or two pictures, which a detector may work on side by side."""
        return [self.estimate(image, regions) for image in images]

    def people(self, image: np.ndarray) -> list[np.ndarray]:
        """Everyone's pose in one picture, the largest first."""
        return sorted((person.pose for person in distinct(self.search(image, []))), key=body_size, reverse=True)

    def first_person(self, image: np.ndarray) -> np.ndarray | None:
        """The pose that the metrics take for a picture."""
        return next(iter(self.people(image)), None)


def distinct(detections: Sequence[Detection]) -> list[Detection]:
    """The first detection of each person."""
    kept: list[Detection] = []
    for person in detections:
        if is_person(person.pose) and all(pose_distance(person.pose, other.pose) > SAME_PERSON for other in kept):
            kept.append(person)
    return kept[:MAX_PEOPLE]
