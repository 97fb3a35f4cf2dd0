"""A driver, whether footage or keypoints, as one person's motion."""

import os
from collections.abc import Callable
from pathlib import Path

from mmqscraft.apis.choices import ALL, Choice, DriverChoices
from mmqscraft.apis.detector import load_detector
from mmqscraft.apis.export import BVH, write_bvh
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike, check_output
from mmqscraft.media.timing import frames_between
from mmqscraft.media.video import DEFAULT_FPS, Footage, Video, open_video
from mmqscraft.poses.cleaning import clean_motion
from mmqscraft.poses.files.keypoints import is_keypoints_path, read_keypoints
from mmqscraft.poses.files.pose_file import write_pose_file
from mmqscraft.poses.motion import Motion
from mmqscraft.progress import Progress
from mmqscraft.tracking.detectors import DetectorChoice
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.video import track_everyone, track_video
lazy from mmqscraft.poses.mocap.camera import Camera
lazy from mmqscraft.poses.mocap.captures import read_take

Driver = Footage | Motion


def open_driver(driver: Driver, choices: DriverChoices) -> Video | Motion:
    """The quick part of reading a driver, which shows most faults in it."""
    with blaming('driver'):
        whole = _whole(driver, None if choices.person == ALL else choices.person, choices.fps)
    start, end = choices.span
    if not start and end is None:
        return whole
    with blaming('start'):
        if isinstance(whole, Motion):
            return whole[frames_between(whole.times, whole.duration, start, end, whole.name)]
        return whole.trimmed(start, end)


def _whole(driver: Driver, person: int | None, fps: float) -> Video | Motion:
    if isinstance(driver, Motion):
        return clean_motion(driver, detected=False)
    if isinstance(driver, str | os.PathLike) and is_capture_path(driver):
        return _filmed_capture(driver, person)
    if isinstance(driver, str | os.PathLike) and is_keypoints_path(driver):
        return read_keypoints(driver, fps, person)
    return open_video(driver, fps)


def is_capture_path(path: PathLike) -> bool:
    return Path(path).suffix.lower() == BVH


def _filmed_capture(path: PathLike, person: int | None) -> Motion:
    if person:
        raise UserError(f'{path}: there is no person {person}; a BVH file is read as one')
    return clean_motion(Camera().film(read_take(path), str(path)), detected=False)


def motions_of(
    driver: Video | Motion,
    detector: Callable[[], PoseDetector],
    person: Choice,
    progress: Progress,
    details: bool,
) -> list[Motion]:
    """That of one `person`, or of all who stand out, the most prominent first. With `details`, hands and face too."""
    if isinstance(driver, Motion):
        return [driver]
    if person == ALL:
        return [clean_motion(motion) for motion in track_everyone(driver, detector(), progress)]
    return [clean_motion(track_video(driver, detector(), person, progress, details))]


def find_poses(
    driver: Driver,
    out: PathLike | None = None,
    detector: DetectorChoice = 'mediapipe',
    person: int | None = None,
    fps: float = DEFAULT_FPS,
    progress: Progress = False,
) -> Motion:
    """One person's body, hands and face, cleaned up. With `out`, also written as a pose file or as BVH."""
    if out is not None and check_output(out, [driver]).suffix.lower() not in ('.json', BVH):
        raise UserError(f"{out}: a pose file's name must end in .json, or in .bvh for 3D motion")
    opened = open_driver(driver, DriverChoices(person=person, fps=fps))
    motion, *_ = motions_of(opened, lambda: load_detector(detector), person, progress, details=True)
    if out is not None and is_capture_path(out):
        write_bvh(motion, out)
    elif out is not None:
        write_pose_file(motion, Path(out))
    return motion
