"""A prepared photo and a prepared driver, each good for any number of the other."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mmqscraft.compositing.plate import filled
from mmqscraft.compositing.survey import Survey
from mmqscraft.files import PathLike
from mmqscraft.media.video import Video, VideoFile
from mmqscraft.media.writers import Timeline
from mmqscraft.models.renderer import Renderer
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import found_points
from mmqscraft.progress import Progress
from mmqscraft.tracking.portrait import Portrait


class Actor(NamedTuple):
    portrait: Portrait
    renderer: Renderer


class PreparedPhoto:
    """`portrait` and `renderer` are those of the first actor, who is usually the only one.

    Args:
        actors: The people who move, from left to right.
        bystanders: Those who stay as they are.
        size: The frames' longer side, if one was asked for.
        files: Those that it was made from, which no output may replace.
    """

    def __init__(
        self, actors: Sequence[Actor], bystanders: Sequence[Portrait], size: int | None, files: Sequence[PathLike]
    ) -> None:
        self.actors = actors
        self.bystanders = bystanders
        self.size = size
        self.files = files
        self.portrait, self.renderer = actors[0]
        self.hole = np.logical_or.reduce([actor.renderer.hole for actor in actors])
        thread = ThreadPoolExecutor(1)  # The plate is filled in while the driver's poses are found.
        self._plate = thread.submit(self._filled)
        thread.shutdown(wait=False)

    @property
    def plate(self) -> np.ndarray:
        """The photo without the actors."""
        return self._plate.result()

    def _filled(self) -> np.ndarray:
        """Nothing is copied from a bystander."""
        photo = self.portrait.image
        people = np.logical_or.reduce([self.hole, *(bystander.hole for bystander in self.bystanders)])
        return np.where(self.hole[..., None], filled(photo, people), photo)


@dataclass(frozen=True)
class PreparedDriver:
    """It holds no pixels. The sound and the `video` are read from their file each time that they are needed.

    `motions` has one for each person who was followed, the most prominent first.
    """

    motions: Sequence[Motion]
    video: Video | None = None
    sound: VideoFile | None = None
    files: Sequence[PathLike] = ()
    _surveys: list[Survey] = field(default_factory=list, repr=False, compare=False)  # One, once it has been needed.

    @property
    def motion(self) -> Motion:
        return self.motions[0]

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.motion.times, self.motion.duration, self.sound)

    def survey(self, progress: Progress) -> Survey:
        """For taking the driver's place. It is made once, for any number of photos."""
        if not self._surveys:
            assert self.video is not None
            self._surveys.append(Survey(self.video, self.motions, progress))
        return self._surveys[0]

    def left_to_right(self, count: int) -> list[int]:
        """The numbers of so many of the most prominent motions, as they start. If too few, each drives several."""
        order = np.argsort([np.median(found_points(motion.keypoints[0])[:, 0]) for motion in self.motions[:count]])
        return [int(order[place * len(order) // count]) for place in range(count)]
