"""A video's sound, lined up with its first frame."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph

from mmqscraft.errors import UserError
from mmqscraft.media.video import VideoFile

logger = logging.getLogger(__name__)

SAMPLE_RATE = 48_000
PREROLL = 0.5  # Seconds that are decoded before the start, as a packet depends on the few before it.
_SAMPLE = Fraction(1, SAMPLE_RATE)


def has_usable_sound(video: VideoFile) -> bool:
    """Reads all of it, so that no fault waits for the frames to be made, and tells the user of any."""
    if not video.has_sound:
        return False
    damaged: list[av.Packet] = []
    try:
        usable = bool(deque(sound_frames(video, damaged), maxlen=1))
    except UserError:
        usable = False
    if not usable:
        logger.warning('%s: its sound cannot be read, so the animation has none', video.name)
    elif damaged:
        logger.warning('%s: its sound is damaged in %d of its packets, which are left silent', video.name, len(damaged))
    return usable


def sound_frames(video: VideoFile, damaged: list[av.Packet] | None = None) -> Iterator[av.AudioFrame]:
    """Stereo from time 0 to the video's end, with silence where the track starts late, has holes or is `damaged`."""
    with video.open() as container:
        graph = _timing(video)
        for frame in chain(_stereo(_decoded(container, video.start, [] if damaged is None else damaged)), [None]):
            try:
                graph.push(frame)
            except av.EOFError:  # The sound is longer than the video.
                break
            yield from _ready(graph)


def _decoded(container: InputContainer, start: float, damaged: list[av.Packet]) -> Iterator[av.AudioFrame]:
    """The first track that has a decoder. Phones add one of spatial sound, which has none."""
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    for packet in container.demux(tracks[0]) if tracks else ():
        if packet.pts is not None and (packet.pts + (packet.duration or 0)) * packet.time_base < start - PREROLL:
            continue
        try:
            yield from packet.decode()
        except av.FFmpegError:
            damaged.append(packet)


def _stereo(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """A resampler takes one form of sound, and a broadcast or a joined file may change it on the way."""
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler('fltp', 'stereo', SAMPLE_RATE)
        for frame in chain(run, [None]):
            for converted in resampler.resample(frame):
                if converted.time is not None:
                    converted.pts = round(converted.time * SAMPLE_RATE)
                converted.time_base = _SAMPLE
                for plane in converted.planes:  # An encoder stops at the wild numbers of a damaged float track.
                    samples = np.frombuffer(plane, np.float32, converted.samples)
                    samples[:] = np.nan_to_num(samples).clip(-1, 1)
                yield converted


def _timing(video: VideoFile) -> Graph:
    graph = Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=SAMPLE_RATE, format='fltp', layout='stereo', time_base=_SAMPLE),
        graph.add('asetpts', f'PTS-({video.start})/TB'),
        graph.add('aresample', 'async=1:min_hard_comp=0.015:first_pts=0'),  # By default, a hole under 0.1 s closes up.
        graph.add('atrim', f'end={video.duration}'),
        graph.add('abuffersink'),
    ).configure()
    return graph


def _ready(graph: Graph) -> Iterator[av.AudioFrame]:
    while True:
        try:
            frame = graph.pull()
        except av.BlockingIOError, av.EOFError:
            return
        assert isinstance(frame, av.AudioFrame)
        yield frame
