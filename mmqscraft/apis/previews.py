"""A quick look at inputs: what they hold, and copies that every browser shows."""

import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, replacing, write_bytes
from mmqscraft.media.photo import PHOTO_SUFFIXES, capped_size, read_photo, resize, size_of
from mmqscraft.media.provenance import XMP
from mmqscraft.media.video import DEFAULT_FPS, VIDEO_SUFFIXES, Frame
from mmqscraft.media.writers import Output, Timeline
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, bones, found, found_points
from mmqscraft.progress import Progress, with_progress
lazy from mmqscraft.apis.choices import DriverChoices
lazy from mmqscraft.apis.detector import load_detector
lazy from mmqscraft.apis.people import Person, describe
lazy from mmqscraft.apis.pose import open_driver
lazy from mmqscraft.tracking.photo import Gathering

INPUT_SUFFIXES = (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES, '.apng', '.json', '.mat', '.bvh', '.svg', '.excalidraw')
PICTURE_SIDE = 960
VIDEO_SIDE = 480
MAX_CAMERA_SIDE = 1920
PAPER = 241, 240, 236
INKS = frozendict(left=(217, 72, 15), right=(25, 113, 194), middle=(120, 120, 120))


class Timing(NamedTuple):
    seconds: float
    frames: int
    is_footage: bool


def driver_timing(driver: PathLike) -> Timing:
    opened = open_driver(driver, DriverChoices())
    if isinstance(opened, Motion):
        return Timing(float(opened.duration), len(opened), is_footage=False)
    return Timing(float(opened.duration), opened.length, is_footage=True)


def people_in(photo: PathLike) -> tuple[list[Person], tuple[int, int]]:
    """As `Animator.find_people`, without the seconds that loading a model takes; and the photo's size."""
    image = read_photo(photo)
    return describe(Gathering(image, load_detector('mediapipe'), str(photo)), for_body=True), size_of(image)


@cache
def warm_up() -> None:
    """The detector's networks are compiled at their first use."""
    load_detector('mediapipe').people(np.zeros((64, 64, 3), np.uint8))


def to_jpeg(image: np.ndarray, longest: int = PICTURE_SIDE, xmp: bytes = XMP) -> bytes:
    """By default, it says that it is synthetic."""
    file = io.BytesIO()
    Image.fromarray(resize(image, capped_size(size_of(image), longest))).save(file, 'JPEG', quality=88, xmp=xmp)
    return file.getvalue()


def from_jpeg(jpeg: bytes) -> np.ndarray:
    try:
        picture = Image.open(io.BytesIO(jpeg), formats=['JPEG'])
        if max(picture.size) > MAX_CAMERA_SIDE:
            raise UserError(f'the camera: larger than the limit of {MAX_CAMERA_SIDE} pixels a side')
        return read_photo(picture)
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError('the camera: its picture cannot be read') from error


def write_photo_preview(photo: PathLike, out: Path) -> None:
    write_bytes(out, to_jpeg(read_photo(photo), xmp=b''))


def write_driver_preview(
    driver: PathLike, out: Path, start: float | None = None, end: float | None = None, progress: Progress = False
) -> None:
    """A small, silent mp4 with the driver's timing. Keypoints are shown as a stick figure."""
    opened = open_driver(driver, DriverChoices(start=start, end=end))
    frames = _stick_figures(opened) if isinstance(opened, Motion) else opened.frames(VIDEO_SIDE)
    times = np.arange(0, opened.duration, 1 / DEFAULT_FPS)
    with replacing(out) as draft, Output(draft, '.mp4').writer(draft, Timeline(times, opened.duration)) as write:
        for image in with_progress(_at(times, frames), len(times), 'Finishing', progress):
            write(image)


def _at(times: np.ndarray, frames: Iterator[Frame]) -> Iterator[np.ndarray]:
    """The picture that is on show at each time."""
    _, image = next(frames)
    coming = next(frames, None)
    for time in times:
        while coming is not None and coming[0] <= time + 1e-3:
            _, image = coming
            coming = next(frames, None)
        yield image


def _stick_figures(motion: Motion) -> Iterator[Frame]:
    points = found_points(motion.keypoints)
    scale = 0.8 * VIDEO_SIDE / max(np.ptp(points, axis=0).max(), 1e-6)
    fitted = motion.transformed(scale, VIDEO_SIDE / 2 - scale * (points.min(0) + points.max(0)) / 2)
    sides = [name.partition('_')[0] for name in BODY]
    paper = np.full((VIDEO_SIDE, VIDEO_SIDE, 3), PAPER, np.uint8)
    for time, pose in zip(motion.times, fitted.keypoints, strict=True):
        image = paper.copy()
        for a, b in bones(BODY):
            if found(pose[[a, b]]).all():
                ink = INKS[sides[a] if sides[a] == sides[b] else 'middle']
                first, last = (16 * pose[[a, b], :2]).astype(int).tolist()
                cv2.line(image, first, last, ink, 5, cv2.LINE_AA, shift=4)
        yield time, image
