"""Turning videos into training data, once."""

import logging
import math
import multiprocessing
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from mmqscraft.apis.detector import load_detector
from mmqscraft.datasets.clip_file import SUFFIX, Clip, encode_clip
from mmqscraft.datasets.penn_action import find_penn_clips, is_penn_action
from mmqscraft.datasets.videos import RawClip, find_videos
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output, existing, write_bytes
from mmqscraft.media.crop import Square
from mmqscraft.media.photo import capped_size
from mmqscraft.media.video import READER_VERSION, Video, open_video
from mmqscraft.poses.cleaning import corrected
from mmqscraft.poses.face_poses import face_poses, head_corners
from mmqscraft.poses.files.penn_labels import read_penn_labels
from mmqscraft.poses.skeleton import BODY, FACE, found_points, is_person
from mmqscraft.progress import with_progress
from mmqscraft.tracking.masks import person_mask
from mmqscraft.tracking.video import track_video

logger = logging.getLogger(__name__)


@dataclass
class Prepared:
    """How many clips were written, how many were there already, and a message for each that failed."""

    written: int = 0
    kept: int = 0
    failures: list[str] = field(default_factory=list)


def prepare(
    videos: PathLike,
    out: PathLike,
    detector: PathLike = 'mediapipe',
    size: int = 256,
    workers: int = 1,
    shard: tuple[int, int] = (0, 1),
    progress: bool = False,
    masks: bool = False,
    faces: bool = False,
) -> Prepared:
    """Writes one clip file under `out` for each video under `videos`, except those that are up to date.

    `shard=(i, n)` takes every n-th clip from the i-th on, so that n machines can share the work.
    `masks` adds the person's masks, which the layered recipe trains on.
    `faces` crops to the head, and stores the face's landmarks in the place of the body's joints.
    """
    root = existing(videos)
    if faces and (masks or is_penn_action(root)):
        raise UserError(f'{root}: --faces goes neither with --masks nor with the labels of Penn Action')
    clips = find_penn_clips(root) if is_penn_action(root) else find_videos(root)
    if not clips:
        raise UserError(f'{root}: holds no videos and no folders of frames')
    check_output(Path(out, 'clip' + SUFFIX))
    mine = clips[shard[0] :: shard[1]]
    job = _Job(Path(out), str(detector), size, masks, faces)
    todo = [clip for clip in mine if not job.is_done(clip)]
    result = Prepared(kept=len(mine) - len(todo))

    def collect(failures: Iterable[str | None]) -> None:
        for failure in with_progress(failures, len(todo), 'Preparing clips', progress):
            if failure is None:
                result.written += 1
            else:
                logger.warning('skipped %s', failure)
                result.failures.append(failure)

    if workers == 1:
        collect(map(job.run, todo))
        return result
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context('spawn'))
    try:
        collect(pool.map(job.run, todo))
    except BrokenExecutor as error:
        raise UserError(
            f'{root}: a worker was killed, as happens when memory runs out. Run it again with fewer --workers to go on'
        ) from error
    finally:
        pool.terminate_workers()  # On an interruption too, when a clip may take minutes more.
    return result


_detector = cache(load_detector)  # One a process.


def clip_data(video: Video, keypoints: np.ndarray, size: int, masks: bool, detector: str, origin: str = '') -> bytes:
    """The clip file of the square around a person or a head, given its `BODY` or `FACE` keypoints in each frame."""
    layout = FACE if keypoints.shape[1] == len(FACE) else BODY

    def square_in(shape: tuple[int, int]) -> tuple[Square, np.ndarray]:
        scaled = keypoints * (*np.divide(shape, video.size), 1)
        points = head_corners(scaled) if layout == FACE else found_points(scaled)
        # A square clip is taken to be cropped already, as Tai-Chi-HD's are.
        square = Square(0, 0, max(shape)) if shape[0] == shape[1] or not len(points) else Square.around(points, shape)
        return square, square.to_unit(scaled)

    # The decoder shrinks a large frame to twice what is needed, which is far quicker than converting all of it.
    longest = math.ceil(max(video.size) * 2 * size / square_in(video.size)[0].side)
    square, poses = square_in(capped_size(video.size, longest))
    side = min(size, square.side)

    def frames() -> Iterator[np.ndarray]:
        return (square.cut(image, side) for _, image in video.frames(longest))

    maps = {'masks': map(_mask_or_blank, frames(), poses * (side, side, 1), strict=True)} if masks else {}
    return encode_clip(frames(), poses, detector, origin, layout, **maps)


def _mask_or_blank(image: np.ndarray, pose: np.ndarray) -> np.ndarray:
    mask = person_mask(image, pose) if is_person(pose) else None
    return np.zeros(image.shape[:2], np.uint8) if mask is None else mask


def _labelled_keypoints(clip: RawClip, video: Video) -> np.ndarray:
    keypoints = read_penn_labels(Path(str(clip.labels))).keypoints
    if len(keypoints) != video.length:
        raise UserError(f'{clip.path}: has {video.length} frames, but {clip.labels} labels {len(keypoints)}')
    return keypoints


@dataclass(frozen=True)
class _Job:
    out: Path
    detector: str
    size: int
    masks: bool
    faces: bool

    def is_done(self, clip: RawClip) -> bool:
        try:
            done = Clip(self._path(clip))
            return done.origin == self._origin(clip) and (done.has('masks') or not self.masks)
        except UserError, OSError:
            return False

    def run(self, clip: RawClip) -> str | None:
        """Why the clip is bad, if it is. A detector that cannot load, or a full disk, stops all the work instead."""
        detector = None if clip.labels else _detector(self.detector)
        try:
            video = open_video(clip.path)
            if detector is not None:
                motion = corrected(track_video(video, detector, person=0, details=self.faces))
                keypoints = face_poses(motion) if self.faces else motion.keypoints
            else:
                keypoints = _labelled_keypoints(clip, video)
            found_by = detector.name if detector else 'labels'
            data = clip_data(video, keypoints, self.size, self.masks, found_by, self._origin(clip))
        except UserError as error:
            return str(error)
        write_bytes(self._path(clip), data)
        return None

    def _path(self, clip: RawClip) -> Path:
        return self.out / (clip.name + SUFFIX)

    def _origin(self, clip: RawClip) -> str:
        found_by = 'labels' if clip.labels else Path(self.detector).name
        faces = ', faces' if self.faces else ''
        return f'{clip.origin()}, {self.size} px, {found_by}{faces}, reader {READER_VERSION}'
