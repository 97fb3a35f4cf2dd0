"""A prepared photo and a prepared driver, each good for any number of the other."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmqscraft.compositing.plate import filled
from mmqscraft.files import PathLike
from mmqscraft.media.video import Video, VideoFile
from mmqscraft.media.writers import Timeline
from mmqscraft.models.renderer import Renderer
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import found_points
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

    @property
    def motion(self) -> Motion:
        return self.motions[0]

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.motion.times, self.motion.duration, self.sound)

    def left_to_right(self, count: int) -> list[Motion]:
        """So many of the most prominent, as they stand at the start. If there are too few, they drive several each."""
        motions = sorted(self.motions[:count], key=lambda motion: np.median(found_points(motion.keypoints[0])[:, 0]))
        return [motions[number * len(motions) // count] for number in range(count)]
