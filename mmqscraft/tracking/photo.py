"""Finding the people in a photo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.media.photo import capped_size, resize, size_of
from mmqscraft.media.video import DEFAULT_FPS
from mmqscraft.poses.motion import Landmarks, Motion, scaled, stacked
from mmqscraft.poses.skeleton import body_size, found_points
from mmqscraft.tracking.crowds import detect_crowds
from mmqscraft.tracking.details import DetailTracker
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.portrait import Portrait
from mmqscraft.tracking.video import DETECTION_SIDE


class Gathering:
    """Everyone in a photo, from left to right. Each is what a video that starts with this picture would start with."""

    def __init__(self, image: np.ndarray, detector: PoseDetector, name: str = 'the photo') -> None:
        self.image = image
        self.name = name
        self.small = resize(image, capped_size(size_of(image), DETECTION_SIDE))
        ((_, crowd),) = detect_crowds([(0.0, self.small)], detector)
        if not crowd:
            raise UserError(f'{name}: no person found')
        self.bodies = sorted(crowd, key=lambda body: np.median(found_points(body['keypoints'])[:, 0]))
        self.sizes = np.array([body_size(body['keypoints']) for body in self.bodies])
        self.largest = int(self.sizes.argmax())

    def portraits(self, detailed: Sequence[int] = ()) -> list[Portrait]:
        """The hands and the face are found of those with these numbers."""
        alone = [self._portrait(body, number in detailed) for number, body in enumerate(self.bodies)]
        return [replace(one, neighbours=[other.keypoints for other in alone if other is not one]) for one in alone]

    def _portrait(self, body: Landmarks, details: bool) -> Portrait:
        if details:
            with DetailTracker() as tracker:
                body = {**body, **tracker(self.small, body)}
        arrays = stacked([scaled(body, np.divide(size_of(self.image), size_of(self.small)))])
        landmarks = Motion(self.name, arrays['keypoints'], np.zeros(1), 1 / DEFAULT_FPS, size_of(self.image))
        return Portrait(self.image, landmarks.keypoints[0], landmarks.with_arrays(arrays))


def find_portrait(image: np.ndarray, detector: PoseDetector, name: str = 'the photo', details: bool = True) -> Portrait:
    """The largest person's."""
    people = Gathering(image, detector, name)
    return people.portraits([people.largest] if details else [])[people.largest]


def photo_landmarks(image: np.ndarray, detector: PoseDetector, name: str = 'the photo', details: bool = True) -> Motion:
    """The largest person as a motion of one frame."""
    landmarks = find_portrait(image, detector, name, details).landmarks
    assert landmarks is not None
    return landmarks
