"""A video's sound, lined up with its first frame."""

from collections.abc import Iterator

import av

from mmqscraft.media.video import VideoFile

SAMPLE_RATE = 48_000


def sound_frames(video: VideoFile) -> Iterator[av.AudioFrame]:
    """Stereo from time 0 to the video's end, with silence where the track starts late or has holes."""
    with video.open() as container:
        graph = None
        for frame in container.decode(audio=0):
            graph = graph or _graph(frame, video)
            try:
                graph.push(frame)
            except av.EOFError:  # The sound is longer than the video.
                break
            yield from _ready(graph)
        else:
            if graph is not None:
                graph.push(None)
                yield from _ready(graph)


def _graph(first: av.AudioFrame, video: VideoFile) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=first.sample_rate, format=first.format.name, layout=first.layout.name, time_base=first.time_base
        ),
        graph.add('asetpts', f'PTS-({video.start})/TB'),
        graph.add('aresample', f'{SAMPLE_RATE}:async=1:first_pts=0'),
        graph.add('aformat', 'sample_fmts=fltp:channel_layouts=stereo'),
        graph.add('atrim', f'end={video.duration}'),
        graph.add('abuffersink'),
    ).configure()
    return graph


def _ready(graph: av.filter.Graph) -> Iterator[av.AudioFrame]:
    while True:
        try:
            frame = graph.pull()
        except av.BlockingIOError, av.EOFError:
            return
        assert isinstance(frame, av.AudioFrame)
        yield frame
