"""A prepared photo and a prepared driver, each good for any number of the other, and the frames that a pair gives."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmqscraft.compositing.comparison import Comparison
from mmqscraft.compositing.layer import over
from mmqscraft.compositing.plate import filled
from mmqscraft.devices import return_freed_memory
from mmqscraft.files import PathLike, replacing
from mmqscraft.media.video import VideoFile
from mmqscraft.media.writers import Output, Timeline
from mmqscraft.models.renderer import Renderer
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import poses_on_photo
from mmqscraft.progress import Progress, with_progress
from mmqscraft.tracking.portrait import Portrait


class PreparedPhoto:
    """`files` are those that it was made from, which no output may replace."""

    def __init__(self, portrait: Portrait, renderer: Renderer, files: Sequence[PathLike] = ()) -> None:
        self.portrait = portrait
        self.renderer = renderer
        self.files = files
        thread = ThreadPoolExecutor(1)  # The plate is filled in while the driver's poses are found.
        self._plate = thread.submit(filled, portrait.image, renderer.hole)
        thread.shutdown(wait=False)

    @property
    def plate(self) -> np.ndarray:
        """The photo without the person."""
        return self._plate.result()


@dataclass(frozen=True)
class PreparedDriver:
    """It holds no pixels. The sound is read from its file for each video that is written."""

    motion: Motion
    sound: VideoFile | None = None
    files: Sequence[PathLike] = ()

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.motion.times, self.motion.duration, self.sound)


@dataclass(frozen=True)
class Scene:
    photo: PreparedPhoto
    driver: PreparedDriver
    retarget: bool = True

    @cached_property
    def poses(self) -> np.ndarray:
        """The (T, BODY, 3) skeleton that the comparison shows, in the photo's pixels."""
        portrait = self.photo.portrait
        return poses_on_photo(self.driver.motion, portrait.image, portrait.keypoints, self.retarget)

    def frames(self, progress: Progress = False) -> Iterator[np.ndarray]:
        """(H, W, 3) RGB frames, made as they are taken."""
        layers = self.photo.renderer.frames(self.driver.motion, self.retarget)
        plate = self.photo.plate
        return_freed_memory()
        return with_progress((over(layer, plate) for layer in layers), len(self.driver.motion), 'Animating', progress)

    def write(self, frames: Iterable[np.ndarray], outputs: Sequence[Output]) -> None:
        """The first output gets the frames, and a second the comparison. Neither appears until both are complete."""
        comparison = Comparison(self.photo.portrait.image) if len(outputs) > 1 else None
        with ExitStack() as stack:
            drafts = [stack.enter_context(replacing(output.path)) for output in outputs]
            writers = [
                stack.enter_context(output.writer(draft, self.driver.timeline))
                for output, draft in zip(outputs, drafts, strict=True)
            ]
            for index, frame in enumerate(frames):
                writers[0](frame)
                if comparison is not None:
                    writers[1](comparison.strip(frame, self.poses[index]))
