"""Videos, animated pictures and frame folders, read one upright frame at a time."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing, listing
from mmqscraft.media.colour import ColourSpace
from mmqscraft.media.photo import PHOTO_SUFFIXES, Picture, capped_size, opened_picture, read_photo, resize, size_of
from mmqscraft.media.timing import frames_between

VIDEO_SUFFIXES = ('.mp4', '.m4v', '.mov', '.webm', '.mkv', '.avi', '.gif', '.mpg', '.mpeg', '.mts', '.3gp', '.wmv')
DEFAULT_FPS = 30.0
MAX_SIDE = 8192
READER_VERSION = 2  # It rises when a file gives other pixels than before, so that `prepare` does its clips again.
ANIMATED_FORMATS = ('PNG', 'WEBP', 'AVIF')  # The further pictures of a JPEG, HEIC or TIFF are depth maps or pages.
_SAME_TIME = 1e-5
Footage = Picture | Sequence[Picture]
Frame = tuple[float, np.ndarray]  # Its time from the start, and its (H, W, 3) RGB pixels.


class Video(ABC):
    """`size` is (width, height) as a player shows it; `times` and `duration` are in seconds."""

    name: str
    size: tuple[int, int]
    length: int
    times: np.ndarray
    duration: float
    skipped = 0  # The frames before a trim's start.

    @abstractmethod
    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        """Each frame, or `only` those with these indices, shrunk to at most `longest` a side."""

    def trimmed(self, start: float = 0, end: float | None = None) -> Self:
        """The whole frames between two times, and their sound, as a video that starts at 0."""
        kept = frames_between(self.times, self.duration, start, end, self.name)
        bounds = np.append(self.times, self.duration)
        part = copy(self)
        part.skipped = self.skipped + kept.start
        part.length = kept.stop - kept.start
        part.times = bounds[kept] - bounds[kept.start]
        part.duration = float(bounds[kept.stop] - bounds[kept.start])
        return part


class PictureSequence(Video):
    def __init__(self, pictures: Sequence[Picture], name: str, fps: float) -> None:
        if len(pictures) == 0:
            raise UserError(f'{name}: holds no frames')
        self.pictures = pictures
        self.name = name
        self.size = size_of(read_photo(pictures[0]))
        self.length = len(pictures)
        self.times = np.arange(self.length) / fps
        self.duration = self.length / fps

    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        for index, picture in enumerate(self.pictures[self.skipped : self.skipped + self.length]):
            if only is not None and index not in only:
                continue
            image = read_photo(picture)
            if size_of(image) != self.size:
                name = picture if isinstance(picture, str | os.PathLike) else f'{self.name}, frame {index}'
                raise UserError(f'{name}: its size is {size_of(image)}, but the first frame has {self.size}')
            yield float(self.times[index]), resize(image, capped_size(self.size, longest))


class AnimatedPicture(Video):
    """Animated WebP, PNG or AVIF. All of it is decoded once at the start, as only that tells the frames' times."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        with opened_picture(path) as picture:
            _check_side(path, max(picture.size))
            self.size = size_of(read_photo(picture))
            delays = [frame.info.get('duration') or 0 for frame in _animation_frames(picture)]
        bounds = np.cumsum([0, *(delay if delay > 10 else 100 for delay in delays)]) / 1000  # As browsers play it.
        self.length = len(delays)
        self.times = bounds[:-1]
        self.duration = float(bounds[-1])

    def frames(self, longest: int | None = None, only: Container[int] | None = None) -> Iterator[Frame]:
        with opened_picture(self.path) as picture:
            for index, frame in enumerate(islice(_animation_frames(picture), self.skipped, self.skipped + self.length)):
                if only is None or index in only:
                    yield float(self.times[index]), resize(read_photo(frame), capped_size(self.size, longest))


def _animation_frames(picture: Image.Image) -> Iterator[Image.Image]:
    first = int(picture.info.get('default_image', False))  # An APNG may begin with a poster for older readers.
    for index in range(first, getattr(picture, 'n_frames', 1)):
        picture.seek(index)
        picture.load()
        yield picture


def _is_animated(path: Path) -> bool:
    with opened_picture(path) as picture:
        return picture.format in ANIMATED_FORMATS and getattr(picture, 'is_animated', False)


def _check_side(path: Path, side: int) -> None:
    if side > MAX_SIDE:
        raise UserError(f'{path}: larger than the limit of {MAX_SIDE} pixels a side')


class _Index(NamedTuple):
    """What a file's packets tell, in seconds from its first frame."""

    times: np.ndarray
    duration: float
    keyframes: dict[float, int]  # Where decoding can begin, and the packets before each such place.


class VideoFile(Video):
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path)
        with self.open() as container:
            stream = container.streams.video[0]
            _check_side(path, max(stream.codec_context.width, stream.codec_context.height))
            first = next(container.decode(stream), None)
            if first is None:
                raise UserError(f'{path}: holds no frames')
            self.origin = first.time or 0.0
            self.period = float(1 / (stream.average_rate or stream.guessed_rate or Fraction(DEFAULT_FPS)))
            self.turns, self.mirrored = round(first.rotation / 90) % 4, _is_mirrored(first)
            width = round(first.width * (stream.sample_aspect_ratio or 1))
            self.size = (first.height, width) if self.turns % 2 else (width, first.height)
            self.has_sound = bool(container.streams.audio)
            # AVI stores no display times: with B-frames, FFmpeg's guesses come out of order.
            self.timed = container.format.name != 'avi' or not stream.codec_context.has_b_frames
        self.index = self._scan()
        self.length = len(self.index.times)
        self.times = self.index.times
        self.duration = self.index.duration

    @property
    def start(self) -> float:
        """When the first frame is shown, on the file's own clock."""
        return self.origin + float(self.index.times[self.skipped])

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
        scaler = av.video.reformatter.VideoReformatter()
        for index, (time, frame) in enumerate(self._decoded()):
            if only is None or index in only:
                space = ColourSpace(frame.color_primaries, frame.color_trc)
                layout = 'rgb24' if space.is_srgb else 'rgb48le'
                image = scaler.reformat(frame, width, height, layout, interpolation='AREA').to_ndarray()
                if not space.is_srgb:
                    image = space.to_srgb(image)
                yield time, np.ascontiguousarray(np.rot90(image[::-1] if self.mirrored else image, self.turns))

    def _decoded(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Packets before a trim's keyframe are passed over, which is exact in containers where seeking is not."""
        start = float(self.index.times[self.skipped])
        is_cut_short = self.skipped + self.length < len(self.index.times)
        end = self.duration - _SAME_TIME if is_cut_short else np.inf
        keyframe = max((time for time in self.index.keyframes if 0 < time <= start), default=None)
        time = -self.period
        with self.open() as container:
            stream = container.streams.video[0]
            stream.cctx.thread_type = 'AUTO'
            packets = islice(container.demux(stream), 0 if keyframe is None else self.index.keyframes[keyframe], None)
            for frame in chain.from_iterable(packet.decode() for packet in packets):
                stamped = frame.time - self.origin if self.timed and frame.time is not None else time
                time = stamped if stamped > time else time + self.period
                if time - start >= end:
                    break
                if time - start > -_SAME_TIME:
                    yield max(time - start, 0), frame

    def _scan(self) -> _Index:
        """Lists frames without decoding them, which also shows a truncated file at once."""
        with self.open() as container:
            video = container.streams.video[0]
            stored = 0
            video_end = file_end = 0.0
            damaged = False
            stamps = []
            keyframes = {}
            for packet in container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                end = float(((stamp or 0) + (packet.duration or 0)) * (packet.time_base or 0))
                file_end = max(file_end, end)
                if packet.size and packet.stream_index == video.index:
                    time = np.nan if packet.pts is None else float(packet.pts * packet.time_base) - self.origin
                    if packet.is_keyframe:
                        keyframes[time] = stored
                    stored += 1
                    damaged |= packet.is_corrupt
                    # A stream that was cut between keyframes begins with some frames that cannot be decoded.
                    is_orphan = self.timed and len(keyframes) < 2 and time < -_SAME_TIME
                    if not (packet.is_discard or is_orphan):  # Phones trim a video by marking frames.
                        stamps.append(time)
                        video_end = max(video_end, end)
            shown = len(stamps)
            declared = (container.duration or 0) / av.time_base
            if container.format.name == 'avi':
                declared = video.frames * float(video.time_base or 0)
            indexed = 'mp4' in container.format.name and video.frames > 0
            cut = declared - file_end > (1.5 * self.period if indexed and stored < video.frames else 0.25 + self.period)
            if damaged or cut or (container.format.name == 'gif' and not self._has_gif_trailer()):
                raise UserError(f'{self.path}: the video is truncated or damaged; it breaks off after {shown} frames')
        duration = video_end - self.origin if video_end > self.origin else shown * self.period
        times = np.sort(stamps)
        if self.timed and abs(times[0]) < _SAME_TIME and (np.diff(times) > 0).all():
            return _Index(times, max(duration, times[-1] + _SAME_TIME), keyframes)
        return _Index(np.arange(shown) * self.period, max(duration, shown * self.period), {})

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
    if path.suffix.lower() in (*PHOTO_SUFFIXES, '.apng', '.avifs'):
        return AnimatedPicture(path) if _is_animated(path) else PictureSequence([path], str(path), fps)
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
