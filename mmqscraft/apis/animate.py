"""A photo and a driver in, an animation out. Nothing here imports OpenMMLab unless the detector is mmpose's."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch

from mmqscraft.apis.detector import load_detector
from mmqscraft.apis.pose import Driver, is_capture_path, motion_of, open_driver
from mmqscraft.apis.scene import Scene
from mmqscraft.devices import keep_freed_memory, pick_device, return_freed_memory
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, existing, replacing
from mmqscraft.media.photo import PHOTO_SUFFIXES, Picture, capped_size, read_photo, resize, scaled_size, size_of
from mmqscraft.media.video import DEFAULT_FPS, MAX_SIDE, VideoFile, is_video_path
from mmqscraft.media.writers import PICTURE_SUFFIXES, Output, Timeline
from mmqscraft.models.layered.painter import Painter
from mmqscraft.models.model_file import STARTER, load_model
from mmqscraft.models.qscraft.network import QSCraft, to_pixels, to_signed
from mmqscraft.models.qscraft.tuning import tuned
from mmqscraft.poses import retarget as retargeting
from mmqscraft.poses.files.keypoints import is_keypoints_path, read_keypoints
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.proportions import NECK, standing_height, with_spine
from mmqscraft.poses.skeleton import BODY, body_size, convert, coordinates, found
from mmqscraft.progress import with_progress
from mmqscraft.tracking.detectors import PRESETS, DetectorChoice
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.portrait import Portrait
from mmqscraft.tracking.video import DETECTION_SIDE

logger = logging.getLogger(__name__)

MAX_VIDEO_SIDE = 1920
MIN_SIDE = 32
MAX_PHOTOS = 8


class Animator:
    """Holds a model and a detector, to animate any number of photos.

    Args:
        model: A model file, a checkpoint of the last stage, or a finished run's folder; by default, the starter.
        detector: By default, the one that the model was trained with.
        precision: 'auto' is bfloat16 on hardware that has it. On such a CPU, the paper's model also takes 'int8'.
        top_k: Sample each token from this many of the likeliest, with `seed`; 1 is greedy. Only the paper's
            model samples.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        detector: DetectorChoice | None = None,
        device: str | None = None,
        precision: str = 'auto',
        top_k: int = 1,
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        self.device, self.path = pick_device(device), STARTER if model is None else model
        self.model = load_model(self.path)
        self.network = self.model.network.to(self.device)
        self._tuned = cache(tuned)  # By precision, which the inferencer sets for each call.
        self.choice, self.precision, self.top_k, self.seed, self.progress = detector, precision, top_k, seed, progress

    @cached_property
    def detector(self) -> PoseDetector:
        trained_with = 'mediapipe' if self.model.detector == 'labels' else self.model.detector
        if self.choice is None and trained_with not in PRESETS:
            raise UserError(f'{self.path}: was trained on poses from {trained_with}; name a detector with --detector')
        return load_detector(trained_with if self.choice is None else self.choice)

    def animate(
        self,
        photo: Picture,
        driver: Driver,
        out: PathLike,
        *,
        comparison: PathLike | None = None,
        retarget: bool = True,
        person: int | None = None,
        size: int | None = None,
        fps: float = DEFAULT_FPS,
        photo_pose: PathLike | None = None,
        more_photos: Sequence[Picture] = (),
    ) -> Path:
        """Writes the animation, and the photo / skeleton / result `comparison`, whole or not at all.

        `more_photos` show the same person from other sides.
        """
        outputs = self.outputs(out, comparison, [photo, driver, photo_pose, *more_photos])
        scene = self.scene(photo, driver, retarget, person, size, fps, photo_pose, outputs, more_photos)
        write_frames(self.frames(scene), scene, outputs)
        return outputs[0].path

    def outputs(self, out: PathLike, comparison: PathLike | None, inputs: Sequence[object]) -> list[Output]:
        """Where the result and the comparison go, if they can be written and harm no input."""
        if comparison is not None and Path(comparison).resolve().is_relative_to(Path(out).resolve()):
            raise UserError(f'{comparison}: the comparison needs a place apart from the output')
        inputs = [*inputs, self.path] if os.path.isfile(self.path) else inputs
        return [Output.checked(path, inputs) for path in (out, comparison) if path is not None]

    def scene(
        self,
        photo: Picture,
        driver: Driver,
        retarget: bool = True,
        person: int | None = None,
        size: int | None = None,
        fps: float = DEFAULT_FPS,
        photo_pose: PathLike | None = None,
        outputs: Sequence[Output] = (),
        more_photos: Sequence[Picture] = (),
    ) -> Scene:
        """The first pass: finds the poses, after all the quick checks. `size` is the result's longer side."""
        if size is not None and not MIN_SIDE <= size <= MAX_SIDE:
            raise UserError(f'size {size}: must be between {MIN_SIDE} and {MAX_SIDE}')
        self._refuse_unfit_options(len(more_photos))
        _refuse_swapped(photo, driver)
        image, opened = read_photo(photo), open_driver(driver, person, fps)
        length = len(opened) if isinstance(opened, Motion) else opened.length
        for output in outputs:
            output.check_length(length, opened.name)
        pose = self._photo_pose(image, _name(photo, 'the photo'), photo_pose)
        full_size = outputs[0].kind in ('', *PICTURE_SUFFIXES) if outputs else length == 1
        shape = (
            scaled_size(size_of(image), size)
            if size
            else capped_size(size_of(image), None if full_size else MAX_VIDEO_SIDE)
        )
        image, pose = resize(image, shape), pose * (*np.divide(shape, size_of(image)), 1)
        others = tuple(
            self._another_view(other, index, standing_height(pose)) for index, other in enumerate(more_photos)
        )
        motion = motion_of(opened, lambda: self.detector, person, self.progress)
        poses = retargeting.retarget(motion, pose) if retarget else retargeting.in_frame(motion, shape)
        sound = opened if isinstance(opened, VideoFile) and opened.has_sound else None
        return Scene(image, pose, poses, Timeline(motion.times, motion.duration, sound), motion.continuous, others)

    def frames(self, scene: Scene) -> Iterator[np.ndarray]:
        """The second pass: (H, W, 3) RGB frames, made a batch at a time."""
        return_freed_memory()
        if isinstance(self.network, QSCraft):
            keep_freed_memory()
            patches = self._patches(self._tuned(self.network, self.precision), scene)
            frames: Iterator[np.ndarray] = map(scene.paste, patches, scene.poses)
        else:
            portraits = [Portrait(scene.photo, scene.photo_pose), *scene.more_photos]
            times = scene.timeline.times if scene.continuous else None
            frames = Painter(self.network, portraits, self.precision).frames(scene.poses, times)
            return_freed_memory()
        return with_progress(frames, len(scene.poses), 'Animating', self.progress)

    def _refuse_unfit_options(self, more_photos: int) -> None:
        if isinstance(self.network, QSCraft) and more_photos:
            raise UserError(f"{self.path}: the paper's model takes one photo; only a layered model takes more")
        if not isinstance(self.network, QSCraft) and self.top_k != 1:
            raise UserError(f"top-k {self.top_k}: a layered model does not sample; only the paper's model does")
        if more_photos >= MAX_PHOTOS:
            raise UserError(f'{more_photos + 1} photos: the limit is {MAX_PHOTOS}')

    def _another_view(self, photo: Picture, index: int, height: float) -> Portrait:
        """Shrunk, if need be, until the person is as tall as in the first photo."""
        image = read_photo(photo)
        pose = self._photo_pose(image, _name(photo, f'photo {index + 2}'), None)
        shape = capped_size(size_of(image), max(round(max(size_of(image)) * height / standing_height(pose)), MIN_SIDE))
        return Portrait(resize(image, shape), pose * (*np.divide(shape, size_of(image)), 1))

    def _patches(self, network: QSCraft, scene: Scene) -> Iterator[np.ndarray]:
        def condition(poses: np.ndarray) -> torch.Tensor:
            unit = convert(scene.square.to_unit(poses), BODY, network.joints)
            return torch.from_numpy(coordinates(unit)).to(self.device)

        source = to_signed(torch.tensor(scene.square.cut(scene.photo, network.size), device=self.device))
        poses = condition(scene.photo_pose), condition(scene.poses)
        for patch in network.frames(network.quantize(source), *poses, self.top_k, self.seed):
            yield to_pixels(patch).cpu().numpy()

    def _photo_pose(self, image: np.ndarray, name: str, known: PathLike | None) -> np.ndarray:
        if known is not None:
            given = read_keypoints(known, DEFAULT_FPS)
            poses = given.keypoints if given.size is None else retargeting.in_frame(given, size_of(image))
            name, pose = given.name, poses[0]
        else:
            small = resize(image, capped_size(size_of(image), DETECTION_SIDE))
            if not (people := self.detector.people(small)):
                raise UserError(f'{name}: no person found')
            if len(people) > 1 and body_size(people[1]) > 0.5 * body_size(people[0]):
                logger.warning('%s: several people; animating the largest', name)
            pose = people[0] * (*np.divide(size_of(image), size_of(small)), 1)
        if not found(with_spine(pose)[NECK]):
            raise UserError(f"{name}: the person's shoulders must be in the picture")
        return pose


def write_frames(frames: Iterable[np.ndarray], scene: Scene, outputs: Sequence[Output]) -> None:
    """The first output gets the frames, and a second the comparison. Neither appears until both are complete."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(output.path)) for output in outputs]
        writers = [
            stack.enter_context(output.writer(draft, scene.timeline))
            for output, draft in zip(outputs, drafts, strict=True)
        ]
        for frame, pose in zip(frames, scene.poses, strict=True):
            writers[0](frame)
            if len(writers) > 1:
                writers[1](scene.comparison(frame, pose))


def _name(photo: Picture, otherwise: str) -> str:
    return str(photo) if isinstance(photo, str | os.PathLike) else otherwise


def _refuse_swapped(photo: Picture, driver: Driver) -> None:
    if not isinstance(photo, str | os.PathLike):
        return
    drives_with_picture = isinstance(driver, str | os.PathLike) and Path(driver).suffix.lower() in PHOTO_SUFFIXES
    is_gif = Path(photo).suffix.lower() == '.gif'
    moves = VideoFile(existing(photo)).length > 1 and drives_with_picture if is_gif else is_video_path(photo)
    if moves or existing(photo).is_dir() or is_keypoints_path(photo) or is_capture_path(photo):
        advice = 'the arguments look swapped' if drives_with_picture else 'give a picture'
        raise UserError(f'{photo}: this is a driver, not a photo; {advice}: the photo comes first, then the driver')
