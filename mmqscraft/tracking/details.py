"""The hands and the face of a person whose body has been followed already."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.media.video import Video, read_ahead
from mmqscraft.poses.motion import SHAPES, Landmarks, Motion, transform
from mmqscraft.poses.skeleton import is_person
from mmqscraft.progress import Progress, with_progress
from mmqscraft.tracking.detectors.face import FaceTracker
from mmqscraft.tracking.detectors.hands import HandTracker, same_hand, wrist_distance

DETECTION_SIDE = 1920  # Shrinking a frame takes longer than cutting the networks' crops from it.


def with_details(motion: Motion, video: Video, progress: Progress = False) -> Motion:
    """Reads the video again: who is followed is known only at its end."""
    details = {name: np.zeros((len(motion), *SHAPES[name]), np.float32) for name in ('hands', 'face')}
    trackers = HandTracker(0), HandTracker(1), FaceTracker()
    frames = with_progress(read_ahead(video.frames(DETECTION_SIDE)), len(motion), 'Finding hands and face', progress)
    with ThreadPoolExecutor(2) as threads:
        for frame, (_, image) in enumerate(frames):
            if not is_person(motion.keypoints[frame]):
                continue
            scale = np.divide(size_of(image), video.size)
            body = {name: array[frame].copy() for name, array in motion.arrays.items()}
            transform(body, scale)
            searches = [threads.submit(tracker, image, body) for tracker in trackers]
            for search in searches:
                search.result()
            _keep_one_if_the_same(trackers[:2], body)
            for tracker, place in zip(trackers, (*details['hands'][frame], details['face'][frame]), strict=True):
                if tracker.last is not None:
                    place[:] = tracker.last
            transform({name: array[frame] for name, array in details.items()}, 1 / scale)
    return motion.with_arrays(details)


def _keep_one_if_the_same(trackers: tuple[HandTracker, HandTracker], body: Landmarks) -> None:
    """A hand that both wrists claim goes to the nearer."""
    left, right = (tracker.last for tracker in trackers)
    if left is not None and right is not None and same_hand(left, right):
        further = int(wrist_distance(right, body, 1) > wrist_distance(left, body, 0))
        trackers[further].last = None
