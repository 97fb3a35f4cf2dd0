"""Following one person through a camera's pictures, each as it comes."""

from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.media.video import DEFAULT_FPS, Frame
from mmqscraft.poses.motion import Landmarks, Motion, stacked
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.skeleton import JOINT, body_size, is_close_up
from mmqscraft.tracking.crowds import SEARCH_WHILE_EMPTY
from mmqscraft.tracking.details import DetailTracker
from mmqscraft.tracking.detectors.base import Detection, PoseDetector, distinct
from mmqscraft.tracking.detectors.crops import Crop
from mmqscraft.tracking.detectors.face import FaceTracker
from mmqscraft.tracking.detectors.hands import HandTracker

NEAR = 400  # Pixels, if the person stood.


class HandInTurn(HandTracker):
    """The hands cost more than all the rest, so they take turns at one look. In between, each moves with its wrist."""

    def __init__(self, side: int) -> None:
        super().__init__(side)
        self.turns = cycle([side == 0, side == 1])
        self.wrist = np.zeros(2)

    def __call__(self, image: np.ndarray, body: Landmarks) -> np.ndarray | None:
        if is_close_up(body['keypoints']):  # A bust's arms are not driven.
            self.last = None
            return None
        wrist = body['guesses'][JOINT['left_wrist'] + self.side, :2]
        if self.last is not None:
            self.last = self.last + np.pad(wrist - self.wrist, (0, 2))
        self.wrist = wrist
        return super().__call__(image, body) if next(self.turns) else self.last

    def _crops(self, *where: Any) -> Iterator[Crop]:
        return islice(super()._crops(*where), 1)


class FaceIfNear(FaceTracker):
    """A distant face takes several looks, and shows little but noise."""

    def __call__(self, image: np.ndarray, body: Landmarks) -> np.ndarray | None:
        return super().__call__(image, body) if standing_height(body['keypoints']) > NEAR else None


def track_live(frames: Iterable[Frame], detector: PoseDetector) -> Iterator[tuple[float, Motion | None]]:
    """Each picture's time, and its landmarks as one frame. The largest person is followed until they are lost."""
    people: list[Detection] = []
    last_search = -np.inf
    with DetailTracker(HandInTurn, FaceIfNear) as details:
        for time, image in frames:
            people = distinct(detector.estimate(image, [person.region for person in people[:1]]))
            if not people and time - last_search >= SEARCH_WHILE_EMPTY:
                last_search = time
                people = sorted(distinct(detector.search(image, [])), key=lambda person: -body_size(person.pose))
            if not people:
                yield time, None
                continue
            body = {'keypoints': people[0].pose, **people[0].extras}
            arrays = stacked([{**body, **details(image, body)}])
            frame = Motion('the camera', arrays['keypoints'], np.zeros(1), 1 / DEFAULT_FPS, size_of(image))
            yield time, frame.with_arrays(arrays)
