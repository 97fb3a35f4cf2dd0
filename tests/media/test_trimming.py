import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mmqscraft.errors import UserError
from mmqscraft.media.sound import has_usable_sound
from mmqscraft.media.video import open_video
from mmqscraft.media.writers import Output, Timeline
from tests.footage import beep, beep_time, read_video, write_video

COUNT = 50
# Each frame is a moving ramp, which codecs predict from its neighbours.
FRAMES = [
    np.tile((4 * (np.arange(64) + 3 * index) % 256).astype(np.uint8)[:, None], (32, 1, 3)) for index in range(COUNT)
]
SHORT_GROUPS = {'g': '8', 'bf': '2'}


def animated(path):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(path, save_all=True, append_images=rest, duration=40)


def folder(path):
    path.mkdir()
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(path / f'{index}.png')


SOURCES = {
    'closed.mp4': lambda path: write_video(path, FRAMES, options=SHORT_GROUPS),
    'open-groups.mkv': lambda path: write_video(path, FRAMES, 'libx265', options=SHORT_GROUPS),
    'edit-list.mov': lambda path: write_video(
        path, FRAMES[-3:] + FRAMES, times=(np.arange(COUNT + 3) - 3) / 25, options=SHORT_GROUPS
    ),
    'camcorder.mts': lambda path: write_video(path, FRAMES, options=SHORT_GROUPS),
    'old.mpg': lambda path: write_video(path, FRAMES, 'mpeg2video', options=SHORT_GROUPS),
    'b-frames.avi': lambda path: write_video(path, FRAMES, options=SHORT_GROUPS),
    'vp9.webm': lambda path: write_video(path, FRAMES, 'libvpx-vp9', options={'g': '8', 'deadline': 'realtime'}),
    'animated.gif': animated,
    'animated.png': animated,
    'frames': folder,
}


@pytest.fixture(scope='module', params=SOURCES)
def whole(request, tmp_path_factory):
    SOURCES[request.param](path := tmp_path_factory.mktemp('whole') / request.param)
    video = open_video(path, fps=25)
    return video, [image for _, image in video.frames()]


@settings(max_examples=12)
@given(st.integers(0, COUNT - 1), st.integers(1, COUNT + 5), st.sampled_from([0, 0.02]))
def test_a_trim_has_exactly_the_frames_between_its_times(whole, first, count, late):
    video, images = whole
    part = video.trimmed(first / 25 + late, (first + count) / 25)
    times, frames = zip(*part.frames(), strict=True)
    expected = images[first : first + count]
    assert len(images) == COUNT
    assert part.length == len(expected)
    np.testing.assert_array_equal(frames, expected)
    np.testing.assert_allclose([*times, part.duration], np.arange(len(expected) + 1) / 25, atol=1e-3)


def test_what_comes_before_the_start_is_not_decoded(tmp_path):
    path = write_video(tmp_path / 'in.mp4', FRAMES, options=SHORT_GROUPS)
    expected = read_video(path)[0][30:]
    video = open_video(path)
    with av.open(str(path)) as container:
        early = [bytes(packet) for packet in container.demux()][10]
    path.write_bytes(path.read_bytes().replace(early, b'\xff' * len(early)))
    with pytest.raises(UserError, match='damaged'):
        list(video.frames())
    np.testing.assert_allclose([image for _, image in video.trimmed(1.2).frames()], expected, atol=2)


@pytest.mark.parametrize('name', ['in.mp4', 'in.mts'])
def test_the_sound_is_cut_to_match(tmp_path, name):
    samples = beep(0.2, 2) + beep(1.5, 2)
    source = write_video(tmp_path / name, FRAMES, sound=(0, samples), options=SHORT_GROUPS)
    part = open_video(source).trimmed(0.4).trimmed(0.8, 1.4)
    assert has_usable_sound(part)
    with Output(out := tmp_path / 'out.mp4', '.mp4').writer(out, Timeline(part.times, part.duration, part)) as write:
        for _, image in part.frames():
            write(image)
    assert beep_time(out) == pytest.approx(0.3, abs=0.005)
    with av.open(str(out)) as container:
        assert container.streams.audio[0].duration / 48_000 == pytest.approx(0.6, abs=0.025)


@pytest.mark.parametrize(
    ('start', 'end', 'message'),
    [(-1, None, 'start -1: must be 0'), (np.nan, None, 'start nan'), (1, 1, 'end 1: must come'), (2, 9, 'lasts 2 s')],
)
def test_a_trim_that_leaves_nothing_is_refused(start, end, message):
    with pytest.raises(UserError, match=message):
        open_video(FRAMES, fps=25).trimmed(start, end)
