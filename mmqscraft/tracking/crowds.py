"""Everyone's body in each frame. People are estimated where they last were; searches are slow, so rare."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mmqscraft.media.video import Frame
from mmqscraft.poses.motion import Landmarks
from mmqscraft.poses.skeleton import is_close_up
from mmqscraft.tracking.detectors.base import Detection, PoseDetector, distinct

CLOSE = 0.045  # Seconds: a frame of any video at 24 a second or more.
CLOSE_UP = 0.1  # Seconds for which one estimate of its body will do.
# Seconds between searches for more people while someone is in view, and for anyone once nobody has been for a while.
SEARCH_WHILE_TRACKING = 1.0
SEARCH_WHILE_EMPTY = 0.2
JUST_LOST = 0.5  # Seconds in which every frame is searched.
# At a cut, the pixels change by at least so many levels on average, and so many times as much as just before.
CUT_LEVELS = 6
CUT_RATIO = 4


def detect_crowds(
    frames: Iterable[Frame], detector: PoseDetector, sparing: bool = False
) -> Iterator[tuple[Frame, list[Landmarks]]]:
    """With `sparing`, one body serves several frames of a close-up, whose face and chest the caller follows."""
    for frame, people in detections(frames, detector, lambda people: sparing and are_close_ups(people), CLOSE_UP):
        yield frame, [{'keypoints': person.pose, **person.extras} for person in people]


def are_close_ups(people: list[Detection]) -> bool:
    return all(is_close_up(person.pose) for person in people)


def detections(
    frames: Iterable[Frame], detector: PoseDetector, is_spared: Callable[[list[Detection]], bool], seconds: float = 0
) -> Iterator[tuple[Frame, list[Detection]]]:
    """One estimate serves each two frames that start within `seconds` of it, if `is_spared` says so of the people."""
    people: list[Detection] = []
    last_search = last_seen = last_spared = -np.inf
    is_cut = _CutWatcher()
    for pair in _close_pairs(frames):
        if not is_spared(people):
            estimates = detector.estimate_each([image for _, image in pair], _regions(people))
        elif len(pair) == 2 and pair[0][0] - last_spared < seconds:
            estimates = [people] * 2
        else:
            estimates = [detector.estimate(pair[0][1], _regions(people))] * len(pair)
            last_spared = pair[0][0]
        searched = False
        for (time, image), estimate in zip(pair, estimates, strict=True):
            expected = len(people)
            people = distinct(detector.estimate(image, _regions(people)) if searched else estimate)
            interval = _search_interval(tracking=bool(people), lost_for=time - last_seen)
            cut = is_cut(image)
            searched = cut or len(people) < expected or time - last_search >= interval
            if cut:  # An old region may still hold someone, but fits them badly.
                people = distinct([*detector.search(image, []), *people])
            elif searched:
                people = distinct([*people, *detector.search(image, people)])
            if searched:
                last_search = time
            if people:
                last_seen = time
            yield (time, image), people


class _CutWatcher:
    """Tells, frame after frame, whether the picture has suddenly changed."""

    def __init__(self) -> None:
        self.thumbnail: np.ndarray | None = None
        self.changes = [np.inf, np.inf]  # Of two frames, as some videos show each picture twice.

    def __call__(self, image: np.ndarray) -> bool:
        step = max(image.shape) // 48 + 1
        thumbnail = image[::step, ::step].astype(np.int16)
        change = np.inf if self.thumbnail is None else float(np.abs(thumbnail - self.thumbnail).mean())
        sudden = change > max(CUT_LEVELS, CUT_RATIO * max(self.changes))
        self.thumbnail = thumbnail
        self.changes = [self.changes[1], change]
        return sudden


def _search_interval(tracking: bool, lost_for: float) -> float:
    if tracking:
        return SEARCH_WHILE_TRACKING
    return 0 if lost_for < JUST_LOST else SEARCH_WHILE_EMPTY


def _regions(people: list[Detection]) -> list[np.ndarray]:
    return [person.region for person in people]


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
