"""Finding the person in a photo."""

import logging

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.media.photo import capped_size, resize, size_of
from mmqscraft.media.video import DEFAULT_FPS
from mmqscraft.poses.motion import Motion, stacked
from mmqscraft.poses.skeleton import body_size
from mmqscraft.tracking.crowds import detect_crowds
from mmqscraft.tracking.details import DetailTracker
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.portrait import Portrait
from mmqscraft.tracking.video import DETECTION_SIDE

logger = logging.getLogger(__name__)


def photo_landmarks(image: np.ndarray, detector: PoseDetector, name: str = 'the photo', details: bool = True) -> Motion:
    """The largest person as a motion of one frame: what a video that starts with this picture would start with."""
    small = resize(image, capped_size(size_of(image), DETECTION_SIDE))
    ((_, crowd),) = detect_crowds([(0.0, small)], detector)
    if not crowd:
        raise UserError(f'{name}: no person found')
    largest, *others = sorted(crowd, key=lambda person: body_size(person['keypoints']), reverse=True)
    if others and body_size(others[0]['keypoints']) > 0.5 * body_size(largest['keypoints']):
        logger.warning('%s: several people; animating the largest', name)
    if details:
        with DetailTracker() as tracker:
            largest = {**largest, **tracker(small, largest)}
    arrays = stacked([largest])
    motion = Motion(name, arrays['keypoints'], np.zeros(1), 1 / DEFAULT_FPS, size_of(image)).with_arrays(arrays)
    return motion.transformed(np.divide(size_of(image), size_of(small)))


def find_portrait(image: np.ndarray, detector: PoseDetector, name: str = 'the photo', details: bool = True) -> Portrait:
    landmarks = photo_landmarks(image, detector, name, details)
    return Portrait(image, landmarks.keypoints[0], landmarks)
