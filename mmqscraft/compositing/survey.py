"""What must be known of a whole video before people can be taken out of it. No pixels are kept."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
lazy import cv2

from mmqscraft.compositing.camera import CameraWatcher
from mmqscraft.compositing.light import Light
from mmqscraft.media.photo import capped_size, size_of
from mmqscraft.media.video import Video, read_ahead
from mmqscraft.poses.limbs import body_heights, completed
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import pose_distance
from mmqscraft.progress import Progress, with_progress
from mmqscraft.tracking.silhouettes import Outline, Silhouette, find_silhouettes, mask_of

DETECTION_SIDE = 1024
CAMERA_SIDE = 480
SAME_PERSON = 0.12  # In body sizes.
# In seconds.
UNSEEN = 0.25  # Someone who is not seen within so long of a frame has left the picture.
STEADY_LIGHT = 0.3


class Sighting(NamedTuple):
    """One frame. Poses are in the video's pixels."""

    people: list[Silhouette]
    followed: list[int | None]  # For each motion, who that is among the `people`.
    bones: list[Outline]  # Of each motion.
    step: np.ndarray | None  # The map to the frame before; None at the start of a shot.


class Survey:
    """`motions` are those of the people who were followed."""

    def __init__(self, video: Video, motions: Sequence[Motion], progress: Progress = False) -> None:
        self.video = video
        self.motions = motions
        poses = [completed(motion.keypoints) for motion in motions]
        self.heights = np.array([body_heights(each) for each in poses]) / max(video.size)  # (motions, T)
        self.period = video.duration / len(motions[0])
        self.frames: list[Sighting] = []
        lights = []
        camera = CameraWatcher()
        seen = read_ahead(find_silhouettes(read_ahead(video.frames(DETECTION_SIDE))))
        for index, (image, people) in enumerate(with_progress(seen, video.length, 'Finding the background', progress)):
            self.frames.append(self._sighting(index, image, people, camera))
            scale = image.shape[1] / video.size[0]
            lights.append([Light.of(image, scale * each[index]) for each in poses])
        self.lights = np.concatenate(
            [self._steadied(np.array(lights[shot.start : shot.stop])) for shot in self.shots()]
        )
        is_seen = np.array([[who is not None for who in frame.followed] for frame in self.frames])
        self.present = maximum_filter1d(is_seen, 2 * round(UNSEEN / self.period) + 1, 0)  # (T, motions)

    def shots(self) -> Iterator[range]:
        starts = [index for index, frame in enumerate(self.frames) if frame.step is None]
        return map(range, starts, [*starts[1:], len(self.frames)], strict=True)

    def outlines(self, index: int, numbers: Collection[int], spread: int) -> Iterator[Outline]:
        """Of the people of these motions, in this frame and in `spread` on each side, as any one may miss a part."""
        for near in range(max(index - spread, 0), min(index + spread + 1, len(self.frames))):
            frame = self.frames[near]
            for number in numbers:
                if self.present[near, number]:
                    yield frame.bones[number]
                if (who := frame.followed[number]) is not None:
                    yield frame.people[who].outline

    def others(self, index: int, numbers: Collection[int]) -> list[Silhouette]:
        frame = self.frames[index]
        taken = {frame.followed[number] for number in numbers}
        return [person for who, person in enumerate(frame.people) if who not in taken]

    def _sighting(self, index: int, image: np.ndarray, people: list[Silhouette], camera: CameraWatcher) -> Sighting:
        to_video = (*np.divide(self.video.size, size_of(image)), 1)
        people = [person._replace(pose=person.pose * to_video) for person in people]
        poses = [motion.keypoints[index] for motion in self.motions]
        size = capped_size(self.video.size, CAMERA_SIDE)
        bones = [Outline.of_bones(pose * (*np.divide(size, self.video.size), 1), size) for pose in poses]
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        moving = cv2.dilate(mask_of([*bones, *(person.outline for person in people)], size), np.ones((21, 21)))
        return Sighting(people, [_who(pose, people) for pose in poses], bones, camera(grey, moving))

    def _steadied(self, lights: np.ndarray) -> np.ndarray:
        return gaussian_filter1d(lights, STEADY_LIGHT / self.period, 0, mode='nearest')


def _who(pose: np.ndarray, people: Sequence[Silhouette]) -> int | None:
    distances = [pose_distance(pose, person.pose) for person in people]
    return int(np.argmin(distances)) if min(distances, default=np.inf) < SAME_PERSON else None
