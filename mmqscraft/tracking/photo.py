"""Finding the person in a photo."""

import logging

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.media.video import DEFAULT_FPS, PictureSequence
from mmqscraft.poses.motion import Motion, stacked
from mmqscraft.poses.skeleton import body_size
from mmqscraft.tracking.details import with_details
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.portrait import Portrait
from mmqscraft.tracking.video import detect_crowds

logger = logging.getLogger(__name__)


def photo_landmarks(image: np.ndarray, detector: PoseDetector, name: str = 'the photo', details: bool = True) -> Motion:
    """The largest person as a motion of one frame: what a video that starts with this picture would start with."""
    still = PictureSequence([image], name, DEFAULT_FPS)
    ((_, crowd),) = detect_crowds(still, detector)
    if not crowd:
        raise UserError(f'{name}: no person found')
    largest, *others = sorted(crowd, key=lambda person: body_size(person['keypoints']), reverse=True)
    if others and body_size(others[0]['keypoints']) > 0.5 * body_size(largest['keypoints']):
        logger.warning('%s: several people; animating the largest', name)
    arrays = stacked([largest])
    motion = Motion(name, arrays['keypoints'], np.zeros(1), still.duration, still.size).with_arrays(arrays)
    return with_details(motion, still) if details else motion


def find_portrait(image: np.ndarray, detector: PoseDetector, name: str = 'the photo', details: bool = True) -> Portrait:
    landmarks = photo_landmarks(image, detector, name, details)
    return Portrait(image, landmarks.keypoints[0], landmarks)
