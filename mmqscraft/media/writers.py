"""Writing frames, as they come, to a video, a GIF, a folder or one picture."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output
from mmqscraft.media.sound import SAMPLE_RATE, sound_frames
from mmqscraft.media.video import VideoFile

Write = Callable[[np.ndarray], None]
# Without B-frames, packets come out in the order of the frames, and uneven times survive in every player.
# Each frame of lookahead holds several times its size in memory.
_H264 = 'libx264', {'crf': '18', 'preset': 'veryfast', 'bf': '0', 'rc-lookahead': '4'}, 'aac'
_VP9 = 'libvpx-vp9', {'crf': '24', 'b': '0', 'deadline': 'realtime', 'cpu-used': '6', 'row-mt': '1'}, 'libopus'
VIDEO_CODECS = {'.mp4': _H264, '.m4v': _H264, '.mov': _H264, '.mkv': _H264, '.webm': _VP9}
PICTURE_SUFFIXES = ('.png', '.jpg', '.jpeg', '.webp')
TICK = Fraction(1, 120_000)  # Exact for 24, 25, 30 and 60 frames a second, and their NTSC forms.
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
        if self.kind in VIDEO_CODECS:
            return _video(draft, timeline, *VIDEO_CODECS[self.kind])
        return _gif(draft, timeline) if self.kind == '.gif' else _pictures(draft, folder=not self.kind)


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
        self.container, self.stream, self.tick = container, stream, tick
        self.starts, self.lengths = iter(ticks), iter(np.diff(ticks).tolist())

    def add(self, frame: av.VideoFrame | None) -> None:
        """None ends the stream."""
        if frame is not None:
            if not self.stream.codec_context.is_open:
                self.stream.width, self.stream.height = frame.width, frame.height
                self.stream.pix_fmt = frame.format.name
            frame.pts, frame.time_base = next(self.starts), self.tick
        for packet in self.stream.encode(frame):
            packet.duration = next(self.lengths)
            self.container.mux(packet)


def _ticks(timeline: Timeline, tick: Fraction) -> np.ndarray:
    return (np.append(timeline.times, timeline.duration) / float(tick)).round().astype(int)


@contextmanager
def _video(path: Path, timeline: Timeline, codec: str, options: dict[str, str], sound_codec: str) -> Iterator[Write]:
    steps = np.arange(len(timeline.times) + 1)
    ticks = np.maximum.accumulate(_ticks(timeline, TICK) - steps) + steps  # No two frames may share a tick.
    muxing = {'movflags': '+faststart'} if path.suffix.lower() in ('.mp4', '.m4v', '.mov') else {}
    with av.open(str(path), 'w', options=muxing) as container, closing(_sound(timeline)) as sound:
        track = _Track(container, codec, options, ticks.tolist(), TICK)
        context = track.stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        context.color_range, context.thread_type = ColorRange.MPEG, 'AUTO'
        speaker = container.add_stream(sound_codec, SAMPLE_RATE, {'b': '160k'}) if timeline.sound else None
        times, scaler = iter(timeline.times), av.video.reformatter.VideoReformatter()

        def play_until(time: float) -> None:
            for frame in sound:
                assert isinstance(speaker, av.AudioStream)
                container.mux(speaker.encode(frame))
                if (frame.time or 0) > time:
                    break

        def write(image: np.ndarray) -> None:
            height, width = (max(side - side % 2, 2) for side in image.shape[:2])  # 4:2:0 needs even sides.
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image[:height, :width]), 'rgb24')
            track.add(
                scaler.reformat(
                    frame, width, height, 'yuv420p', None, Colorspace.ITU709, 'AREA', dst_color_range=ColorRange.MPEG
                )
            )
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
        palettes: list[Image.Image] = []

        def write(image: np.ndarray) -> None:
            if next(indices) in kept:
                picture = Image.fromarray(image)
                if not palettes:  # One palette keeps the still parts still.
                    palettes.append(picture.quantize(255))
                picture = picture.quantize(palette=palettes[0], dither=Image.Dither.NONE)
                colours = np.zeros((256, 4), np.uint8)  # Alpha first. The spare, clear one marks unchanged pixels.
                used = np.reshape(palettes[0].getpalette() or [], (-1, 3))[:255]
                colours[: len(used)] = np.insert(used, 0, 255, axis=1)
                track.add(av.VideoFrame.from_ndarray((np.asarray(picture), colours), 'pal8'))  # type: ignore[arg-type]

        yield write
        track.add(None)
