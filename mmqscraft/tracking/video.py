"""Following people through a video."""

from collections.abc import Iterable, Iterator

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.media.video import Frame, Video
from mmqscraft.poses.linking import Crowd, follow
from mmqscraft.poses.motion import Motion
from mmqscraft.progress import with_progress
from mmqscraft.tracking.detectors.base import PoseDetector, Sighting, distinct

DETECTION_SIDE = 960
SECONDS_BETWEEN_SEARCHES = 1.0
CLOSE = 0.045  # Seconds: a frame of any video at 24 a second or more.


def detect_crowds(video: Video, detector: PoseDetector, progress: bool = False) -> Iterator[Crowd]:
    """Everyone's pose in each frame. People are estimated where they last were; searches are slow, so rare."""
    people: list[Sighting] = []
    last_search = last_seen = -np.inf
    for frames in _close_pairs(with_progress(video.frames(DETECTION_SIDE), video.length, 'Finding poses', progress)):
        estimates = detector.estimate_each([image for _, image in frames], [person.region for person in people])
        searched = False
        for (time, image), estimate in zip(frames, estimates, strict=True):
            before = people
            people = distinct(detector.estimate(image, [person.region for person in people]) if searched else estimate)
            patience = SECONDS_BETWEEN_SEARCHES if people else 0 if time - last_seen < 0.5 else 0.2
            if searched := len(people) < len(before) or time - last_search >= patience:
                people, last_search = distinct([*people, *detector.search(image, people)]), time
            if people:
                last_seen = time
            scale = np.array([*np.divide(video.size, size_of(image)), 1], np.float32)
            yield time, [person.pose * scale for person in people]


def _close_pairs(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Frames by twos where they are so close in time that the same regions serve both, and otherwise singly."""
    waiting: list[Frame] = []
    for frame in frames:
        if len(waiting) == 2 or (waiting and frame[0] - waiting[0][0] > CLOSE):
            yield waiting
            waiting = []
        waiting.append(frame)
    if waiting:
        yield waiting


def track_video(video: Video, detector: PoseDetector, person: int | None = None, progress: bool = False) -> Motion:
    return follow(detect_crowds(video, detector, progress), video.name, video.duration, video.size, person)
