"""A photo and a driver in, an animation out. Nothing here imports OpenMMLab unless the detector is mmpose's."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mmqscraft.apis.detector import load_detector
from mmqscraft.apis.portraits import read_portraits, warn_if_faceless
from mmqscraft.apis.pose import Driver, is_capture_path, motion_of, open_driver
from mmqscraft.apis.scene import PreparedDriver, PreparedPhoto, Scene
from mmqscraft.devices import pick_device, return_freed_memory
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, existing
from mmqscraft.media.photo import PHOTO_SUFFIXES, Picture
from mmqscraft.media.sound import has_usable_sound
from mmqscraft.media.video import DEFAULT_FPS, Video, VideoFile, is_video_path
from mmqscraft.media.writers import Output
from mmqscraft.models.catalogue import DEFAULT_MODEL, SHIPPED, open_model, renderer_type
from mmqscraft.models.renderer import RenderOptions
from mmqscraft.poses.files.keypoints import is_keypoints_path
from mmqscraft.poses.motion import Motion
from mmqscraft.progress import Progress
from mmqscraft.tracking.detectors import PRESETS, DetectorChoice
from mmqscraft.tracking.detectors.base import PoseDetector

MAX_VIDEO_SIDE = 1920


class Animator:
    """Holds a model and a detector, to animate any number of photos. No call changes it.

    Args:
        model: 'avatar', the default; 'layered', which is the starter; a model file; a checkpoint of the last stage;
            or a finished run's folder.
        detector: By default, the one that the model was trained with.
        device, precision, top_k, seed: The `RenderOptions` of calls that give none.
        progress: That of calls that give none: `True` for a bar, or a function of a label, the count done and the
            total. What that function raises cancels the call.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        detector: DetectorChoice | None = None,
        device: str | None = None,
        precision: str = 'auto',
        top_k: int = 1,
        seed: int = 0,
        progress: Progress = False,
    ) -> None:
        self.options = RenderOptions(precision=precision, top_k=top_k, seed=seed, device=str(pick_device(device)))
        self.progress = progress
        self.detector_choice = detector
        model = DEFAULT_MODEL if model is None else model
        self.path = SHIPPED.get(model, model)
        self.model = None if self.path is None else open_model(self.path)
        self.renderer_type = renderer_type(self.model)

    @cached_property
    def detector(self) -> PoseDetector:
        if self.detector_choice is not None:
            return load_detector(self.detector_choice)
        trained_with = 'mediapipe' if self.model is None or self.model.detector == 'labels' else self.model.detector
        if trained_with not in PRESETS:
            raise UserError(f'{self.path}: was trained on poses from {trained_with}; name a detector with --detector')
        return load_detector(trained_with)

    def animate(
        self,
        photo: Picture | PreparedPhoto,
        driver: Driver | PreparedDriver,
        out: PathLike,
        *,
        comparison: PathLike | None = None,
        retarget: bool = True,
        size: int | None = None,
        photo_pose: PathLike | None = None,
        more_photos: Sequence[Picture] = (),
        options: RenderOptions | None = None,
        person: int | None = None,
        fps: float = DEFAULT_FPS,
        sound: bool = True,
        progress: Progress | None = None,
    ) -> Path:
        """Writes the animation, and the photo / skeleton / result `comparison`, whole or not at all.

        The other arguments are those of `prepare_photo` and `prepare_driver`.
        """
        progress = self.progress if progress is None else progress
        outputs = self.outputs(out, comparison, [photo, driver, photo_pose, *more_photos])
        scene = self.scene(
            photo,
            driver,
            retarget,
            outputs=outputs,
            size=size,
            photo_pose=photo_pose,
            more_photos=more_photos,
            options=options,
            person=person,
            fps=fps,
            sound=sound,
            progress=progress,
        )
        scene.write(scene.frames(progress), outputs)
        return outputs[0].path

    def prepare_photo(
        self,
        photo: Picture,
        *,
        size: int | None = None,
        max_size: int | None = MAX_VIDEO_SIDE,
        photo_pose: PathLike | None = None,
        more_photos: Sequence[Picture] = (),
        options: RenderOptions | None = None,
    ) -> PreparedPhoto:
        """Does all the work that needs no driver.

        Args:
            size: The frames' longer side. By default it is the photo's, up to `max_size`.
            photo_pose: A file of the photo's keypoints, in the place of detecting them.
            more_photos: The same person from other sides.
        """
        details = self.renderer_type.details
        portraits = read_portraits([photo, *more_photos], lambda: self.detector, details, size, max_size, photo_pose)
        if self.model is None:
            warn_if_faceless(photo, portraits)
        return_freed_memory()
        renderer = self.renderer_type(portraits, self.model, options or self.options)
        return PreparedPhoto(portraits[0], renderer, _files([photo, photo_pose, *more_photos]))

    def prepare_driver(
        self,
        driver: Driver,
        *,
        person: int | None = None,
        fps: float = DEFAULT_FPS,
        sound: bool = True,
        progress: Progress | None = None,
    ) -> PreparedDriver:
        """Finds the motion of one `person`. `fps` is for a driver that has no timing of its own."""
        return self._tracked(driver, open_driver(driver, person, fps), person, sound, progress)

    def outputs(self, out: PathLike, comparison: PathLike | None, inputs: Sequence[object]) -> list[Output]:
        """Where the result and the comparison go, if they can be written and harm no input."""
        if comparison is not None and Path(comparison).resolve().is_relative_to(Path(out).resolve()):
            raise UserError(f'{comparison}: the comparison needs a place apart from the output')
        files = _files([*inputs, self.path] if self.path and os.path.isfile(self.path) else inputs)
        return [Output.checked(path, files) for path in (out, comparison) if path is not None]

    def scene(
        self,
        photo: Picture | PreparedPhoto,
        driver: Driver | PreparedDriver,
        retarget: bool = True,
        *,
        outputs: Sequence[Output] = (),
        size: int | None = None,
        photo_pose: PathLike | None = None,
        more_photos: Sequence[Picture] = (),
        options: RenderOptions | None = None,
        person: int | None = None,
        fps: float = DEFAULT_FPS,
        sound: bool = True,
        progress: Progress | None = None,
    ) -> Scene:
        """Prepares whichever of the two is not yet prepared, after all the quick checks."""
        if isinstance(photo, PreparedPhoto) and (size or photo_pose or len(more_photos) or options):
            raise TypeError('the photo is prepared: give size, photo_pose, more_photos and options to prepare_photo')
        if isinstance(driver, PreparedDriver) and (person is not None or fps != DEFAULT_FPS):
            raise TypeError('the driver is prepared: give person and fps to prepare_driver')
        _refuse_swapped(photo, driver)
        opened = driver.motion if isinstance(driver, PreparedDriver) else open_driver(driver, person, fps)
        length = len(opened) if isinstance(opened, Motion) else opened.length
        for output in outputs:
            output.check_length(length, opened.name)
        if not isinstance(photo, PreparedPhoto):
            as_pictures = outputs[0].holds_pictures(length) if outputs else length == 1
            max_size = None if as_pictures else MAX_VIDEO_SIDE
            photo = self.prepare_photo(
                photo, size=size, max_size=max_size, photo_pose=photo_pose, more_photos=more_photos, options=options
            )
        if not isinstance(driver, PreparedDriver):
            driver = self._tracked(driver, opened, person, sound, progress)
        return Scene(photo, driver if sound else replace(driver, sound=None), retarget)

    def _tracked(
        self, driver: Driver, opened: Video | Motion, person: int | None, sound: bool, progress: Progress | None
    ) -> PreparedDriver:
        track = opened if sound and isinstance(opened, VideoFile) and has_usable_sound(opened) else None
        progress = self.progress if progress is None else progress
        motion = motion_of(opened, lambda: self.detector, person, progress, self.renderer_type.details)
        return PreparedDriver(motion, track, _files([driver]))


def _files(inputs: Iterable[object]) -> list[PathLike]:
    files: list[PathLike] = []
    for source in inputs:
        if isinstance(source, PreparedPhoto | PreparedDriver):
            files += source.files
        elif isinstance(source, str | os.PathLike):
            files.append(source)
    return files


def _refuse_swapped(photo: object, driver: object) -> None:
    if not isinstance(photo, str | os.PathLike):
        return
    path = existing(photo)
    drives_with_picture = isinstance(driver, str | os.PathLike) and Path(driver).suffix.lower() in PHOTO_SUFFIXES
    is_gif = path.suffix.lower() == '.gif'
    moves = drives_with_picture and VideoFile(path).length > 1 if is_gif else is_video_path(path)
    if moves or path.is_dir() or is_keypoints_path(path) or is_capture_path(path):
        advice = 'the arguments look swapped' if drives_with_picture else 'give a picture'
        raise UserError(f'{photo}: this is a driver, not a photo; {advice}: the photo comes first, then the driver')
