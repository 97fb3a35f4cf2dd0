"""Writing frames, as they come, to a video, an animation, a folder or one picture. Each says that it is synthetic."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output
from mmqscraft.media.animations import Encoder, Gif, Webp
from mmqscraft.media.provenance import MP4_BOX, TAGS, XMP
from mmqscraft.media.sound import SAMPLE_RATE, sound_frames
from mmqscraft.media.video import VideoFile
from mmqscraft.media.yuv import prores_frame, yuv_frame, yuva_frame

type Write = Callable[[np.ndarray], None]


class Codecs(NamedTuple):
    video: str
    options: dict[str, str]
    sound: str
    frame: Callable[[np.ndarray], av.VideoFrame] = yuv_frame


# Without B-frames, packets come out in the order of the frames, and uneven times survive in every player.
# Each frame of lookahead holds several times its size in memory.
_H264 = Codecs('libx264', {'crf': '18', 'preset': 'veryfast', 'bf': '0', 'rc-lookahead': '4'}, 'aac')
_VP9 = Codecs('libvpx-vp9', {'crf': '24', 'b': '0', 'deadline': 'realtime', 'cpu-used': '6', 'row-mt': '1'}, 'libopus')
VIDEO_CODECS = {'.mp4': _H264, '.m4v': _H264, '.mov': _H264, '.mkv': _H264, '.webm': _VP9}
ALPHA_CODECS = {
    '.mov': Codecs('prores_aw', {'profile': '4', 'vendor': 'apl0'}, 'pcm_s16le', prores_frame),  # ProRes 4444.
    '.webm': _VP9._replace(frame=yuva_frame),
}
ANIMATIONS: dict[str, type[Encoder]] = {'.gif': Gif, '.webp': Webp}
PICTURE_SUFFIXES = ('.png', '.jpg', '.jpeg', '.webp')
ALPHA_SUFFIXES = (*ALPHA_CODECS, *ANIMATIONS, '.png')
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
    """`kind` is the file's suffix, or empty for a folder of frames.

    Frames are (H, W, 3) RGB or, with `alpha`, (H, W, 4) with colours that are not premultiplied.
    """

    path: Path
    kind: str
    alpha: bool = False

    @classmethod
    def checked(cls, out: PathLike, inputs: Iterable[object], alpha: bool = False) -> Output:
        kind = '' if str(out).endswith(('/', os.sep)) else Path(out).suffix.lower()
        known = (*VIDEO_CODECS, '.gif', *PICTURE_SUFFIXES)
        if kind and kind not in known:
            if not os.path.isdir(out):
                raise UserError(f'{out}: cannot write {kind} files; choose {", ".join(known)}, or a folder')
            kind = ''
        if alpha and kind and kind not in ALPHA_SUFFIXES:
            raise UserError(
                f'{out}: {kind} files cannot be transparent; choose {", ".join(ALPHA_SUFFIXES)}, or a folder'
            )
        return cls(check_output(out, inputs, folder=not kind), kind, alpha)

    def holds_pictures(self, frames: int) -> bool:
        """Whether that many frames become still pictures, not something that plays."""
        return self.kind in ('', *PICTURE_SUFFIXES) and (frames == 1 or self.kind not in ANIMATIONS)

    def check_length(self, frames: int, driver: str) -> None:
        if self.kind and self.holds_pictures(frames) and frames > 1:
            raise UserError(
                f'{self.path}: a picture holds one frame, but {driver} has {frames}; choose a video or a folder'
            )

    def writer(self, draft: Path, timeline: Timeline) -> AbstractContextManager[Write]:
        """It works in a thread of its own, so a frame must not be changed once it is given."""
        if self.holds_pictures(len(timeline.times)):
            return _in_background(_pictures(draft, folder=not self.kind))
        if self.kind in ANIMATIONS:
            return _in_background(_animation(draft, timeline, ANIMATIONS[self.kind]))
        return _in_background(_video(draft, timeline, (ALPHA_CODECS if self.alpha else VIDEO_CODECS)[self.kind]))


def save_picture(pixels: np.ndarray, file: Path | BinaryIO, kind: str | None = None) -> None:
    """`kind` is Pillow's name for the format; by default, the path's suffix tells it."""
    text = PngInfo()
    text.add_itxt('XML:com.adobe.xmp', XMP)
    Image.fromarray(pixels).save(file, kind, quality=95, compress_level=3, xmp=XMP, pnginfo=text)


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
    yield lambda image: save_picture(image, next(paths))


class _Track:
    """A video stream whose frames start at given ticks, the last of which is the end."""

    def __init__(self, container: OutputContainer, codecs: Codecs, ticks: list[int]) -> None:
        rate = ((len(ticks) - 1) / ((ticks[-1] - ticks[0]) * TICK)).limit_denominator(1001) or Fraction(1)
        stream = container.add_stream(codecs.video, rate, codecs.options)
        assert isinstance(stream, av.VideoStream)
        stream.time_base = stream.codec_context.time_base = TICK
        self.container = container
        self.stream = stream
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
            frame.time_base = TICK
        for packet in self.stream.encode(frame):
            packet.duration = next(self.lengths)
            self.container.mux(packet)


def _ticks(timeline: Timeline, tick: Fraction) -> np.ndarray:
    return (np.append(timeline.times, timeline.duration) / float(tick)).round().astype(int)


@contextmanager
def _video(path: Path, timeline: Timeline, codecs: Codecs) -> Iterator[Write]:
    steps = np.arange(len(timeline.times) + 1)
    ticks = np.maximum.accumulate(_ticks(timeline, TICK) - steps) + steps  # No two frames may share a tick.
    is_mp4 = path.suffix.lower() in ('.mp4', '.m4v', '.mov')
    muxing = {'movflags': '+faststart'} if is_mp4 else {}
    with av.open(str(path), 'w', options=muxing) as container, closing(_sound(timeline)) as sound:
        container.metadata.update(TAGS)
        track = _Track(container, codecs, ticks.tolist())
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
            track.add(codecs.frame(image))
            play_until(next(times))

        yield write
        track.add(None)
        play_until(np.inf)
        if isinstance(speaker, av.AudioStream):
            container.mux(speaker.encode(None))
    if is_mp4:
        with path.open('ab') as file:
            file.write(MP4_BOX)


def _sound(timeline: Timeline) -> Generator[av.AudioFrame]:
    if timeline.sound is not None:
        yield from sound_frames(timeline.sound)


@contextmanager
def _animation(path: Path, timeline: Timeline, encoder_type: type[Encoder]) -> Iterator[Write]:
    """Frames that would be too short for a browser are dropped."""
    *starts, end = _ticks(timeline, Fraction(1, encoder_type.ticks)).tolist()
    shortest = encoder_type.shortest
    kept = {0: starts[0]}
    for index, start in enumerate(starts):
        if next(reversed(kept.values())) + shortest <= start <= end - shortest:
            kept[index] = start
    delays = iter(np.diff([*kept.values(), max(end, starts[0] + shortest)]).tolist())
    indices = count()
    with path.open('wb') as file:
        encoder = encoder_type(file)

        def write(image: np.ndarray) -> None:
            if next(indices) in kept:
                encoder.add(image, next(delays))

        yield write
        encoder.finish()
