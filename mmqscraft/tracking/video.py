"""Following one person through a video."""

from collections.abc import Iterator

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.media.video import Video, read_ahead
from mmqscraft.poses.linking import Crowd, follow, follow_everyone
from mmqscraft.poses.motion import SHAPES, Motion, scaled
from mmqscraft.poses.skeleton import is_person
from mmqscraft.progress import Progress, with_progress
from mmqscraft.tracking.crowds import detect_crowds
from mmqscraft.tracking.details import DetailTracker
from mmqscraft.tracking.detectors.base import PoseDetector

DETECTION_SIDE = 1920  # Shrinking a frame takes longer than cutting the networks' crops from it.


def track_video(
    video: Video, detector: PoseDetector, person: int | None = None, progress: Progress = False, details: bool = False
) -> Motion:
    """One person's landmarks as the detector gives them. With `details`, also their hands and face.

    Who is followed is known only at the end. So someone alone gets their details at once, and the frames with several
    people are read again.
    """
    crowded: list[int] = []
    crowds = _crowds(video, detector, progress, details, crowded)
    motion = follow(crowds, video.name, video.duration, video.size, person)
    return _with_details(motion, video, crowded, progress) if details else motion


def track_everyone(video: Video, detector: PoseDetector, progress: Progress = False) -> list[Motion]:
    """As `track_video` with details, for all but those in the background."""
    crowded: list[int] = []
    motions = follow_everyone(_crowds(video, detector, progress, True, crowded), video.name, video.duration, video.size)
    return [_with_details(motion, video, crowded, progress) for motion in motions]


def _crowds(
    video: Video, detector: PoseDetector, progress: Progress, details: bool, crowded: list[int]
) -> Iterator[Crowd]:
    """Adds to `crowded` the frames whose details are left for later."""
    with DetailTracker() as tracker:
        bodies = read_ahead(detect_crowds(read_ahead(video.frames(DETECTION_SIDE)), detector, details), 4)
        for frame, ((time, image), people) in enumerate(with_progress(bodies, video.length, 'Finding poses', progress)):
            if details and len(people) == 1:
                people = [{**people[0], **tracker(image, people[0])}]
            elif details and people:
                crowded.append(frame)
            yield time, [scaled(landmarks, np.divide(video.size, size_of(image))) for landmarks in people]


def _with_details(motion: Motion, video: Video, frames: list[int], progress: Progress) -> Motion:
    """Fills in the hands and the face of these frames."""
    blank = {name: np.zeros((len(motion), *SHAPES[name]), np.float32) for name in ('hands', 'face', 'irises')}
    arrays = blank | motion.arrays
    if frames := [frame for frame in frames if is_person(motion.keypoints[frame])]:
        pictures = read_ahead(video.frames(DETECTION_SIDE, only=set(frames)))
        shown = with_progress(pictures, len(frames), 'Finding hands and face', progress)
        with DetailTracker() as tracker:
            for frame, (_, image) in zip(frames, shown, strict=True):
                scale = np.divide(size_of(image), video.size)
                body = scaled({name: array[frame] for name, array in arrays.items()}, scale)
                for name, points in scaled(tracker(image, body), 1 / scale).items():
                    arrays[name][frame] = points
    return motion.with_arrays(arrays)
