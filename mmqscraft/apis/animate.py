"""A photo and a driver in, an animation out. Nothing here imports OpenMMLab unless the detector is mmpose's."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mmqscraft.apis.choices import ALL, Choice, Choices, DriverChoices, PhotoChoices
from mmqscraft.apis.detector import load_detector
from mmqscraft.apis.export import BVH, GLB, write_bvh, write_glb
from mmqscraft.apis.people import Person, describe
from mmqscraft.apis.portraits import name_of, read_cast, warn_if_faceless
from mmqscraft.apis.pose import Driver, is_capture_path, motions_of, open_driver
from mmqscraft.apis.prepared import Actor, PreparedDriver, PreparedPhoto
from mmqscraft.apis.scene import Scene
from mmqscraft.compositing.backgrounds import Background, BackgroundChoice, Scenery, is_transparent, open_background
from mmqscraft.devices import pick_device, return_freed_memory
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike, check_output, existing
from mmqscraft.media.photo import PHOTO_SUFFIXES, Picture, read_photo
from mmqscraft.media.sound import has_usable_sound
from mmqscraft.media.video import Video, VideoFile, is_video_path
from mmqscraft.media.writers import Output
from mmqscraft.models.catalogue import DEFAULT_MODEL, SHIPPED, open_model, renderer_type
from mmqscraft.models.model_file import Model
from mmqscraft.models.renderer import RenderOptions
from mmqscraft.poses.files.keypoints import is_keypoints_path
from mmqscraft.poses.motion import Motion
from mmqscraft.progress import Progress
from mmqscraft.tracking.detectors import PRESETS, DetectorChoice
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.photo import Gathering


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
        progress: Progress | None = None,
        preview: Callable[[np.ndarray], object] | None = None,
        **choices: Any,
    ) -> Path:
        """Writes the animation, and the photo / skeleton / result `comparison`, whole or not at all.

        Args:
            out: A `.glb` gets the 3D avatar, and a `.bvh` the driver's 3D motion.
            preview: It is given each frame as it is made, and must not change it.
            choices: Any fields of `PhotoChoices`, `DriverChoices` and `SceneChoices`.
        """
        progress = self.progress if progress is None else progress
        if Path(out).suffix.lower() in (GLB, BVH):
            return self._exported(photo, driver, out, progress, comparison, choices)
        outputs = self.outputs(out, comparison, [photo, driver], **choices)
        scene = self.scene(photo, driver, outputs=outputs, progress=progress, **choices)
        frames = scene.frames(progress)
        scene.write(frames if preview is None else _shown(frames, preview), outputs)
        return outputs[0].path

    @blaming('photo')
    def find_people(self, photo: Picture) -> list[Person]:
        """Everyone in the photo, from left to right. It is quick beside `prepare_photo`."""
        return describe(Gathering(read_photo(photo), self.detector, name_of(photo)), self.renderer_type.details)

    def prepare_photo(
        self, photo: Picture, *, person: Choice = None, for_cropping: bool = False, **choices: Any
    ) -> PreparedPhoto:
        """Does all the work that needs no driver. `choices` are the other fields of `PhotoChoices`.

        `for_cropping` keeps more pixels than a `size` needs, as `animate` does when it is given a `frame`.
        """
        return self._prepared(photo, PhotoChoices(person, **choices), for_cropping)

    def prepare_driver(self, driver: Driver, *, progress: Progress | None = None, **choices: Any) -> PreparedDriver:
        """Finds the motion. `choices` are the fields of `DriverChoices`."""
        chosen = DriverChoices(**choices)
        return self._tracked(driver, open_driver(driver, chosen), chosen, progress)

    def outputs(
        self, out: PathLike, comparison: PathLike | None, inputs: Sequence[object], **choices: Any
    ) -> list[Output]:
        """Where the result and the comparison go, if they can be written and harm no input or chosen file."""
        photo, _, scene = Choices.of(**choices)
        model = self.path if self.path and os.path.isfile(self.path) else None
        files = _files([*inputs, photo.photo_pose, *photo.more_photos, scene.background, model])
        with blaming('out'):
            outputs = [Output.checked(out, files, is_transparent(scene.background))]
        if comparison is not None:
            with blaming('comparison'):
                if Path(comparison).resolve().is_relative_to(Path(out).resolve()):
                    raise UserError(f'{comparison}: the comparison needs a place apart from the output')
                outputs.append(Output.checked(comparison, files))
        return outputs

    def scene(
        self,
        photo: Picture | PreparedPhoto,
        driver: Driver | PreparedDriver,
        retarget: bool = True,
        *,
        outputs: Sequence[Output] = (),
        progress: Progress | None = None,
        **choices: Any,
    ) -> Scene:
        """Prepares whichever of the two is not yet prepared, after all the quick checks."""
        of_photo, of_driver, of_scene = Choices.of(retarget=retarget, **choices)
        if isinstance(photo, PreparedPhoto) and of_photo != PhotoChoices():
            raise TypeError('the photo is prepared: give its choices, such as size, to prepare_photo')
        if isinstance(driver, PreparedDriver) and of_driver != DriverChoices(sound=of_driver.sound):
            raise TypeError('the driver is prepared: give its choices, such as person, to prepare_driver')
        _refuse_swapped(photo, driver)
        opened = (
            (driver.video or driver.motion) if isinstance(driver, PreparedDriver) else open_driver(driver, of_driver)
        )
        background = self.background(of_scene.background, opened)
        length = len(opened) if isinstance(opened, Motion) else opened.length
        for argument, output in zip(('out', 'comparison'), outputs, strict=False):
            with blaming(argument):
                output.check_length(length, opened.name)
        if not isinstance(photo, PreparedPhoto):
            as_pictures = outputs[0].holds_pictures(length) if outputs else length == 1
            of_photo = replace(of_photo, max_size=None) if as_pictures else of_photo
            photo = self._prepared(photo, of_photo, for_cropping=of_scene.frame is not None)
        if not isinstance(driver, PreparedDriver):
            if len(photo.actors) > 1 and of_driver.person is None:
                of_driver = replace(of_driver, person=ALL)
            driver = self._tracked(driver, opened, of_driver, progress)
        return Scene(photo, driver if of_driver.sound else replace(driver, sound=None), of_scene, background)

    @blaming('background')
    def background(self, choice: BackgroundChoice, driver: Video | Motion) -> Background:
        """The chosen one, if it suits the model and the driver."""
        background = open_background(choice)
        if background is not Scenery.PHOTO and not self.renderer_type.cuts_out:
            raise UserError(f"{self.path}: the paper's model paints its own background; use the avatar for another")
        if background is Scenery.DRIVER and not self.renderer_type.details:
            raise UserError(f"{self.path}: only the avatar can take the driver's place")
        if background is Scenery.DRIVER and isinstance(driver, Motion):
            raise UserError(f"{driver.name}: holds only poses; to take the driver's place, give their video")
        return background

    def _exported(
        self,
        photo: Picture | PreparedPhoto,
        driver: Driver | PreparedDriver,
        out: PathLike,
        progress: Progress,
        comparison: PathLike | None,
        choices: dict[str, Any],
    ) -> Path:
        choices['sound'] = False
        of_photo, of_driver, of_scene = Choices.of(**choices)
        with blaming('out'):
            check_output(out, _files([photo, driver, of_photo.photo_pose, *of_photo.more_photos]))
            if isinstance(self.model, Model):
                raise UserError(f'{out}: only the avatar is 3D, and {self.path} is another model')
            if any(each is not None for each in (comparison, of_scene.background, of_scene.frame)):
                raise UserError(f'{out}: a 3D file has no background, frame or comparison')
            if ALL in (of_photo.photo_person, of_driver.person):
                raise UserError(f'{out}: a 3D file holds one person; choose them by number')
        if Path(out).suffix.lower() == GLB:
            scene = self.scene(photo, driver, progress=progress, **choices)
            return write_glb(scene.photo, scene.driver.motion, out, of_scene.retarget, of_scene.expression)
        _refuse_swapped(photo, driver)
        if not isinstance(driver, PreparedDriver):
            driver = self.prepare_driver(driver, progress=progress, **vars(of_driver))
        return write_bvh(driver.motion, out)

    def _prepared(self, photo: Picture, choices: PhotoChoices, for_cropping: bool = False) -> PreparedPhoto:
        if choices.photo_person == ALL and not self.renderer_type.cuts_out:
            with blaming('photo_person'):
                raise UserError(f"{self.path}: the paper's model animates one person; use the avatar for all")
        size = choices.size
        if size and for_cropping:  # It is the crop that is to be so large.
            choices = replace(choices, size=None, max_size=2 * size)
        cast = read_cast(photo, choices, lambda: self.detector, self.renderer_type.details)
        return_freed_memory()
        actors = []
        for portrait in cast.actors:
            portraits = [portrait, *cast.other_sides]
            if self.model is None:
                warn_if_faceless(photo, portraits)
            actors.append(Actor(portrait, self.renderer_type(portraits, self.model, choices.options or self.options)))
        return PreparedPhoto(actors, cast.bystanders, size, _files([photo, choices.photo_pose, *choices.more_photos]))

    @blaming('driver')
    def _tracked(
        self, driver: Driver, opened: Video | Motion, choices: DriverChoices, progress: Progress | None
    ) -> PreparedDriver:
        sound = opened if choices.sound and isinstance(opened, VideoFile) and has_usable_sound(opened) else None
        progress = self.progress if progress is None else progress
        motions = motions_of(opened, lambda: self.detector, choices.person, progress, self.renderer_type.details)
        return PreparedDriver(motions, opened if isinstance(opened, Video) else None, sound, _files([driver]))


def _shown(frames: Iterable[np.ndarray], preview: Callable[[np.ndarray], object]) -> Iterator[np.ndarray]:
    for frame in frames:
        preview(frame)
        yield frame


def _files(inputs: Iterable[object]) -> list[PathLike]:
    files: list[PathLike] = []
    for source in inputs:
        if isinstance(source, PreparedPhoto | PreparedDriver):
            files += source.files
        elif isinstance(source, str | os.PathLike):
            files.append(source)
    return files


@blaming('photo')
def _refuse_swapped(photo: object, driver: object) -> None:
    if not isinstance(photo, str | os.PathLike):
        return
    path = existing(photo)
    drives_with_picture = isinstance(driver, str | os.PathLike) and Path(driver).suffix.lower() in PHOTO_SUFFIXES
    is_gif = path.suffix.lower() == '.gif'
    moves = drives_with_picture and VideoFile(path).length > 1 if is_gif else is_video_path(path)
    if path.is_dir() and not drives_with_picture and not is_keypoints_path(path):
        raise UserError(f'{photo}: this is a folder, not a photo; to animate each photo in it, make --out a folder too')
    if moves or path.is_dir() or is_keypoints_path(path) or is_capture_path(path):
        advice = 'the arguments look swapped' if drives_with_picture else 'give a picture'
        raise UserError(f'{photo}: this is a driver, not a photo; {advice}: the photo comes first, then the driver')
