"""Videos and frame folders, read one upright frame at a time."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing, listing
from mmqscraft.media.photo import PHOTO_SUFFIXES, Picture, capped_size, read_photo, resize, size_of

VIDEO_SUFFIXES = ('.mp4', '.m4v', '.mov', '.webm', '.mkv', '.avi', '.gif', '.mpg', '.mpeg', '.mts', '.3gp', '.wmv')
DEFAULT_FPS = 30.0
MAX_SIDE = 8192
Footage = Picture | Sequence[Picture]
Frame = tuple[float, np.ndarray]  # Its time from the start, and its (H, W, 3) RGB pixels.


class Video(ABC):
    """`size` is (width, height) as a player shows it; `duration` is in seconds."""

    name: str
    size: tuple[int, int]
    length: int
    duration: float

    @abstractmethod
    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        """Each frame, or `only` those with these indices, shrunk to at most `longest` a side."""


class PictureSequence(Video):
    def __init__(self, pictures: Sequence[Picture], name: str, fps: float) -> None:
        if len(pictures) == 0:
            raise UserError(f'{name}: holds no frames')
        self.pictures, self.name, self.fps = pictures, name, fps
        self.size = size_of(read_photo(pictures[0]))
        self.length, self.duration = len(pictures), len(pictures) / fps

    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        for index, picture in enumerate(self.pictures):
            if only is not None and index not in only:
                continue
            image = read_photo(picture)
            if size_of(image) != self.size:
                name = picture if isinstance(picture, str | os.PathLike) else f'{self.name}, frame {index}'
                raise UserError(f'{name}: its size is {size_of(image)}, but the first frame has {self.size}')
            yield index / self.fps, resize(image, capped_size(self.size, longest))


class VideoFile(Video):
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        with self.open() as container:
            stream = container.streams.video[0]
            if max(stream.codec_context.width, stream.codec_context.height) > MAX_SIDE:
                raise UserError(f'{path}: larger than the limit of {MAX_SIDE} pixels a side')
            first = next(container.decode(stream), None)
            if first is None:
                raise UserError(f'{path}: holds no frames')
            self.start = first.time or 0.0
            self.period = float(1 / (stream.average_rate or stream.guessed_rate or Fraction(DEFAULT_FPS)))
            self.turns, self.mirrored = round(first.rotation / 90) % 4, _is_mirrored(first)
            width = round(first.width * (stream.sample_aspect_ratio or 1))
            self.size = (first.height, width) if self.turns % 2 else (width, first.height)
            self.has_sound = bool(container.streams.audio)
        self.length, self.duration = self._scan()

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
        """The container, with FFmpeg's errors turned into ours."""
        try:
            # An absolute path, or FFmpeg would take a name with a colon for a URL.
            with av.open(str(self.path.absolute())) as container:
                if not container.streams.video:
                    raise UserError(f'{self.path}: has no video stream')
                yield container
        except av.FFmpegError as error:
            raise UserError(f'{self.path}: not a video, or a truncated or damaged one ({reason(error)})') from error

    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        width, height = capped_size(self.size, longest)[:: -1 if self.turns % 2 else 1]
        time = -self.period
        with self.open() as container:
            stream = container.streams.video[0]
            stream.cctx.thread_type = 'AUTO'
            # AVI stores no display times: with B-frames, FFmpeg's guesses come out of order.
            timed = container.format.name != 'avi' or not stream.codec_context.has_b_frames
            scaler = av.video.reformatter.VideoReformatter()
            for index, frame in enumerate(container.decode(stream)):
                stamped = frame.time - self.start if timed and frame.time is not None else time
                time = stamped if stamped > time else time + self.period
                if only is not None and index not in only:
                    continue
                image = scaler.reformat(frame, width, height, 'rgb24', interpolation='AREA').to_ndarray()
                yield time, np.ascontiguousarray(np.rot90(image[::-1] if self.mirrored else image, self.turns))

    def _scan(self) -> tuple[int, float]:
        """Counts frames without decoding them, which also shows a truncated file at once."""
        with self.open() as container:
            video = container.streams.video[0]
            stored = shown = 0
            video_end = file_end = 0.0
            damaged = False
            for packet in container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                end = float(((stamp or 0) + (packet.duration or 0)) * (packet.time_base or 0))
                file_end = max(file_end, end)
                if packet.size and packet.stream_index == video.index:
                    stored += 1
                    damaged |= packet.is_corrupt
                    if not packet.is_discard:  # Phones trim a video by marking frames, not by removing them.
                        shown, video_end = shown + 1, max(video_end, end)
            declared = (container.duration or 0) / av.time_base
            if container.format.name == 'avi':
                declared = video.frames * float(video.time_base or 0)
            indexed = 'mp4' in container.format.name and video.frames > 0
            cut = declared - file_end > (1.5 * self.period if indexed and stored < video.frames else 0.25 + self.period)
            if damaged or cut or (container.format.name == 'gif' and not self._has_gif_trailer()):
                raise UserError(f'{self.path}: the video is truncated or damaged; it breaks off after {shown} frames')
        return shown, video_end - self.start if video_end > self.start else shown * self.period

    def _has_gif_trailer(self) -> bool:
        with self.path.open('rb') as file:
            file.seek(max(0, self.path.stat().st_size - 64))
            return b'\x00;' in file.read()


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """Whether a player turns the frame upside down before it rotates it. Front cameras mirror in this way."""
    matrix = frame.side_data.get('DISPLAYMATRIX')
    return matrix is not None and np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]) < 0


def open_video(source: Footage, fps: float = DEFAULT_FPS) -> Video:
    """A video file, a folder of frames, one picture, or pictures in memory. `fps` is for those with no timing."""
    if isinstance(source, Image.Image) or (isinstance(source, np.ndarray) and source.ndim < 4):
        return PictureSequence([source], 'the driving picture', fps)
    if not isinstance(source, str | os.PathLike):
        return PictureSequence(list(source), 'the driving frames', fps)
    path = existing(source)
    if path.is_dir():
        return PictureSequence(listing(path, PHOTO_SUFFIXES), str(path), fps)
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return PictureSequence([path], str(path), fps)
    return VideoFile(path)


def is_video_path(path: PathLike) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def read_ahead[T](items: Iterator[T], count: int = 2) -> Iterator[T]:
    """Makes the next few items, such as frames, in another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, items, None) for _ in range(count))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, items, None))
            yield item
