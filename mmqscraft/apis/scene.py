"""The frames that a prepared photo and a prepared driver give."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import cv2

from mmqscraft.apis.choices import SceneChoices
from mmqscraft.apis.prepared import PreparedDriver, PreparedPhoto
from mmqscraft.apis.replacing import InDriver
from mmqscraft.apis.staging import InPhoto, Staging, Take
from mmqscraft.compositing.backgrounds import Background, Scenery
from mmqscraft.compositing.comparison import Comparison
from mmqscraft.compositing.framing import Framing
from mmqscraft.compositing.layer import flattened
from mmqscraft.devices import return_freed_memory
from mmqscraft.files import replacing
from mmqscraft.media.photo import size_of
from mmqscraft.media.writers import Output
from mmqscraft.poses.retarget import poses_on_photo
from mmqscraft.progress import Progress, with_progress


@dataclass(frozen=True)
class Scene:
    photo: PreparedPhoto
    driver: PreparedDriver
    choices: SceneChoices
    background: Background

    @cached_property
    def size(self) -> tuple[int, int]:
        """The frames' width and height. Extending the picture never makes them longer than it was."""
        if self.choices.ratio is None:
            shape = np.array(self._staging.size)
            return tuple((shape * (self.photo.size or shape.max()) / shape.max()).round().astype(int).tolist())
        shape = np.array([self.choices.ratio, 1])
        longest = self.photo.size or min(max(self._framing.size), max(self._staging.size))
        return tuple((2 * (shape * longest / shape.max() / 2).round().astype(int)).tolist())  # Even, for any video.

    @cached_property
    def poses(self) -> np.ndarray:
        """The (T, BODY, 3) skeleton that the comparison shows, in the photo's pixels."""
        portrait = self.photo.portrait
        motion = self.driver.motions[self.driver.left_to_right(len(self.photo.actors))[0]]
        return poses_on_photo(motion, portrait.image, portrait.keypoints, self.choices.retarget)

    def frames(self, progress: Progress = False) -> Iterator[np.ndarray]:
        """(H, W, 3) RGB frames, made as they are taken; on a transparent background, RGBA with straight alpha."""
        view = self._framing.view
        takes = self._staging.takes(view, progress)
        return_freed_memory()
        corners = self._framing.corners.tolist()
        frames = (self._frame(take, corner, view[:2]) for take, corner in zip(takes, corners, strict=True))
        return with_progress(frames, len(corners), 'Animating', progress)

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

    @cached_property
    def _staging(self) -> Staging:
        if self.background is Scenery.DRIVER:
            return InDriver(self.photo, self.driver, self.choices)
        return InPhoto(self.photo, self.driver, self.choices, self.background)

    @cached_property
    def _framing(self) -> Framing:
        staging = self._staging
        times = self.driver.motion.times
        if self.choices.ratio is None:
            return Framing(staging.size, np.zeros((len(times), 2), int))
        boxes = staging.boxes()
        around_all = np.hstack([boxes[..., :2].min(0), boxes[..., 2:].max(0)])
        return Framing.around(around_all, times, staging.size, self.choices.ratio, staging.grounded)

    def _frame(self, take: Take, corner: Sequence[int], origin: Sequence[int]) -> np.ndarray:
        background, layers = take
        left, top = corner
        width, height = self._framing.size
        frame = flattened(layers, background[top - origin[1] :, left - origin[0] :][:height, :width], (left, top))
        if size_of(frame) != self.size:
            frame = cv2.resize(
                frame, self.size, interpolation=cv2.INTER_AREA if self.size[0] < width else cv2.INTER_CUBIC
            )
        return cv2.cvtColor(frame, cv2.COLOR_mRGBA2RGBA) if self.background is Scenery.TRANSPARENT else frame
