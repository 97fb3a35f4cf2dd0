"""Writing frames, as they come, to a video, a GIF, a folder or one picture."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange
from PIL import Image

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output
from mmqscraft.media.sound import SAMPLE_RATE, sound_frames
from mmqscraft.media.video import VideoFile
from mmqscraft.media.yuv import yuv_frame

type Write = Callable[[np.ndarray], None]


class Codecs(NamedTuple):
    video: str
    options: dict[str, str]
    sound: str


# Without B-frames, packets come out in the order of the frames, and uneven times survive in every player.
# Each frame of lookahead holds several times its size in memory.
_H264 = Codecs('libx264', {'crf': '18', 'preset': 'veryfast', 'bf': '0', 'rc-lookahead': '4'}, 'aac')
_VP9 = Codecs('libvpx-vp9', {'crf': '24', 'b': '0', 'deadline': 'realtime', 'cpu-used': '6', 'row-mt': '1'}, 'libopus')
VIDEO_CODECS = {'.mp4': _H264, '.m4v': _H264, '.mov': _H264, '.mkv': _H264, '.webm': _VP9}
PICTURE_SUFFIXES = ('.png', '.jpg', '.jpeg', '.webp')
TICK = Fraction(1, 120_000)  # Exact for 24, 25, 30 and 60 frames a second, and their NTSC forms.
WAITING_FRAMES = 2  # At most, behind the one that is being written.
_BT709 = 1


@dataclass(frozen=True)
class Timeline:
    """When each frame is shown, when the last one ends, and whose sound plays."""

    times: np.ndarray
    duration: float
    sound: VideoFile | None = None


@dataclass(frozen=True)
class Output:
    """`kind` is the file's suffix, or empty for a folder of frames."""

    path: Path
    kind: str

    @classmethod
    def checked(cls, out: PathLike, inputs: Iterable[object]) -> Output:
        kind = '' if str(out).endswith(('/', os.sep)) else Path(out).suffix.lower()
        known = (*VIDEO_CODECS, '.gif', *PICTURE_SUFFIXES)
        if kind and kind not in known:
            if not os.path.isdir(out):
                raise UserError(f'{out}: cannot write {kind} files; choose {", ".join(known)}, or a folder')
            kind = ''
        return cls(check_output(out, inputs, folder=not kind), kind)

    def check_length(self, frames: int, driver: str) -> None:
        if self.kind in PICTURE_SUFFIXES and frames > 1:
            raise UserError(
                f'{self.path}: a picture holds one frame, but {driver} has {frames}; choose a video or a folder'
            )

    def writer(self, draft: Path, timeline: Timeline) -> AbstractContextManager[Write]:
        """It works in a thread of its own, so a frame must not be changed once it is given."""
        if self.kind in VIDEO_CODECS:
            return _in_background(_video(draft, timeline, VIDEO_CODECS[self.kind]))
        if self.kind == '.gif':
            return _in_background(_gif(draft, timeline))
        return _in_background(_pictures(draft, folder=not self.kind))


@contextmanager
def _in_background(writer: AbstractContextManager[Write]) -> Iterator[Write]:
    """A write's error is raised by a later one, or at the end."""
    pending: deque[Future[None]] = deque()
    with writer as write, ThreadPoolExecutor(1) as thread:

        def submit(image: np.ndarray) -> None:
            if len(pending) > WAITING_FRAMES:
                pending.popleft().result()
            pending.append(thread.submit(write, image))

        yield submit
        for job in pending:
            job.result()


@contextmanager
def _pictures(path: Path, folder: bool) -> Iterator[Write]:
    if folder:
        path.mkdir()
    paths = (path / f'{index:06d}.png' if folder else path for index in count())
    yield lambda image: Image.fromarray(image).save(next(paths), quality=95, compress_level=3)


class _Track:
    """A video stream whose frames start at given ticks, the last of which is the end."""

    def __init__(
        self, container: OutputContainer, codec: str, options: dict[str, str], ticks: list[int], tick: Fraction
    ) -> None:
        rate = ((len(ticks) - 1) / ((ticks[-1] - ticks[0]) * tick)).limit_denominator(1001) or Fraction(1)
        stream = container.add_stream(codec, rate, options)
        assert isinstance(stream, av.VideoStream)
        stream.time_base = stream.codec_context.time_base = tick
        self.container = container
        self.stream = stream
        self.tick = tick
        self.starts = iter(ticks)
        self.lengths = iter(np.diff(ticks).tolist())

    def add(self, frame: av.VideoFrame | None) -> None:
        """None ends the stream."""
        if frame is not None:
            context = self.stream.codec_context
            if not context.is_open:
                context.width = frame.width
                context.height = frame.height
                context.pix_fmt = frame.format.name
            frame.pts = next(self.starts)
            frame.time_base = self.tick
        for packet in self.stream.encode(frame):
            packet.duration = next(self.lengths)
            self.container.mux(packet)


def _ticks(timeline: Timeline, tick: Fraction) -> np.ndarray:
    return (np.append(timeline.times, timeline.duration) / float(tick)).round().astype(int)


@contextmanager
def _video(path: Path, timeline: Timeline, codecs: Codecs) -> Iterator[Write]:
    steps = np.arange(len(timeline.times) + 1)
    ticks = np.maximum.accumulate(_ticks(timeline, TICK) - steps) + steps  # No two frames may share a tick.
    muxing = {'movflags': '+faststart'} if path.suffix.lower() in ('.mp4', '.m4v', '.mov') else {}
    with av.open(str(path), 'w', options=muxing) as container, closing(_sound(timeline)) as sound:
        track = _Track(container, codecs.video, codecs.options, ticks.tolist(), TICK)
        context = track.stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        context.color_range = ColorRange.MPEG
        context.thread_type = 'AUTO'
        speaker = container.add_stream(codecs.sound, SAMPLE_RATE, {'b': '160k'}) if timeline.sound else None
        times = iter(timeline.times)

        def play_until(time: float) -> None:
            for frame in sound:
                assert isinstance(speaker, av.AudioStream)
                container.mux(speaker.encode(frame))
                if (frame.time or 0) > time:
                    break

        def write(image: np.ndarray) -> None:
            track.add(yuv_frame(image))
            play_until(next(times))

        yield write
        track.add(None)
        play_until(np.inf)
        if isinstance(speaker, av.AudioStream):
            container.mux(speaker.encode(None))


def _sound(timeline: Timeline) -> Generator[av.AudioFrame]:
    if timeline.sound is not None:
        yield from sound_frames(timeline.sound)


@contextmanager
def _gif(path: Path, timeline: Timeline) -> Iterator[Write]:
    # GIF counts in hundredths of a second, and browsers slow down a frame shorter than two, so those are dropped.
    *starts, end = _ticks(timeline, Fraction(1, 100)).tolist()
    kept = {0: starts[0]}
    for index, start in enumerate(starts):
        if next(reversed(kept.values())) + 2 <= start <= end - 2:
            kept[index] = start
    with av.open(str(path), 'w') as container:
        track = _Track(container, 'gif', {}, [*kept.values(), max(end, starts[0] + 2)], Fraction(1, 100))
        indices = count()
        palette = _Palette()

        def write(image: np.ndarray) -> None:
            if next(indices) in kept:
                track.add(palette.frame(image))

        yield write
        track.add(None)


class _Palette:
    """Keeping one palette keeps the still parts still, so there is a new one only when the colours have changed."""

    def __init__(self) -> None:
        self.sample: Image.Image | None = None
        self.allowed_error = 0.0

    def frame(self, image: np.ndarray) -> av.VideoFrame:
        picture = Image.fromarray(image)
        indexed = self.sample and picture.quantize(palette=self.sample, dither=Image.Dither.NONE)
        if indexed is None or _error(indexed, image) > self.allowed_error:
            self.sample = picture.quantize(255)
            indexed = picture.quantize(palette=self.sample, dither=Image.Dither.NONE)
            self.allowed_error = 2 * _error(indexed, image) + 2
        used = np.reshape(indexed.getpalette() or [], (-1, 3))[:255]
        colours = np.zeros((256, 4), np.uint8)  # Alpha first. The spare, clear one marks unchanged pixels.
        colours[: len(used)] = np.insert(used, 0, 255, axis=1)
        return av.VideoFrame.from_ndarray((np.asarray(indexed), colours), 'pal8')  # type: ignore[arg-type]


def _error(indexed: Image.Image, image: np.ndarray) -> float:
    """The mean, in 8-bit levels, over a sample of the pixels."""
    return float(np.abs(np.asarray(indexed.convert('RGB'))[::4, ::4] - image[::4, ::4].astype(np.int16)).mean())
