"""Turning videos into training data, once."""

import logging
import multiprocessing
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from mmqscraft.datasets.clip_file import SUFFIX, Clip, encode_clip
from mmqscraft.datasets.penn_action import find_penn_clips, is_penn_action
from mmqscraft.datasets.videos import RawClip, find_videos
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output, existing, write_bytes
from mmqscraft.media.crop import Square
from mmqscraft.media.video import open_video
from mmqscraft.poses.detectors import build_detector
from mmqscraft.poses.penn_labels import read_penn_labels
from mmqscraft.poses.skeleton import found_points
from mmqscraft.poses.tracking import track_video
from mmqscraft.progress import with_progress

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
) -> Prepared:
    """Writes one clip file under `out` for each video under `videos`, except those that are up to date.

    `shard=(i, n)` takes every n-th clip from the i-th on, so that n machines can share the work.
    """
    root = existing(videos)
    clips = find_penn_clips(root) if is_penn_action(root) else find_videos(root)
    if not clips:
        raise UserError(f'{root}: holds no videos and no folders of frames')
    check_output(Path(out, 'clip' + SUFFIX))
    mine = clips[shard[0] :: shard[1]]
    job = _Job(Path(out), str(detector), size)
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
    else:
        with multiprocessing.get_context('spawn').Pool(workers) as pool:
            collect(pool.imap_unordered(job.run, todo))
    return result


_detector = cache(build_detector)  # One a process.


@dataclass(frozen=True)
class _Job:
    out: Path
    detector: str
    size: int

    def is_done(self, clip: RawClip) -> bool:
        try:
            return Clip(self._path(clip)).origin == self._origin(clip)
        except (UserError, OSError):
            return False

    def run(self, clip: RawClip) -> str | None:
        """Why the clip is bad, if it is. A detector that cannot load, or a full disk, stops all the work instead."""
        detector = None if clip.labels else _detector(self.detector)
        try:
            video = open_video(clip.path)
            if detector is not None:
                keypoints = track_video(video, detector, person=0).keypoints
            elif len(keypoints := read_penn_labels(Path(str(clip.labels))).keypoints) != video.length:
                raise UserError(f'{clip.path}: has {video.length} frames, but {clip.labels} labels {len(keypoints)}')
            points = found_points(keypoints)
            # A square clip is taken to be cropped already, as Tai-Chi-HD's are.
            whole = video.size[0] == video.size[1] or not len(points)
            square = Square(0, 0, max(video.size)) if whole else Square.around(points, video.size)
            frames = (square.cut(image, min(self.size, square.side)) for _, image in video.frames())
            data = encode_clip(
                frames, square.to_unit(keypoints), detector.name if detector else 'labels', self._origin(clip)
            )
        except UserError as error:
            return str(error)
        write_bytes(self._path(clip), data)
        return None

    def _path(self, clip: RawClip) -> Path:
        return self.out / (clip.name + SUFFIX)

    def _origin(self, clip: RawClip) -> str:
        return f'{clip.origin()}, {self.size} px, {"labels" if clip.labels else Path(self.detector).name}'
