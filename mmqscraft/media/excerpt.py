"""Some of a video's frames, for when there is no time for all."""

import time
from collections.abc import Container, Iterator

import numpy as np

from mmqscraft.media.video import Frame, Video

MAX_STRIDE = 15  # Frames that are passed over must still be decoded, so of a long video only the start is used.


class Excerpt(Video):
    """At most `count` frames, spread evenly. The first reading stops at the deadline, once it has had `least`.

    Later readings give the same frames.
    """

    def __init__(self, video: Video, count: int, least: int, deadline: float) -> None:
        self.video, self.least, self.deadline = video, least, deadline
        self.name, self.size, self.duration = video.name, video.size, video.duration
        self.indices = np.unique(
            np.linspace(0, min(video.length - 1, (count - 1) * MAX_STRIDE), count).round().astype(int)
        )
        self.length = len(self.indices)

    def keep(self, chosen: np.ndarray) -> None:
        self.indices, self.length = self.indices[chosen], int(chosen.sum())

    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        count = 0
        for count, frame in enumerate(self.video.frames(longest, set(self.indices.tolist())), 1):
            if only is None or count - 1 in only:
                yield frame
            if count == self.length or (count >= self.least and time.time() > self.deadline):
                break
        self.keep(np.arange(self.length) < count)
        self.deadline = np.inf
