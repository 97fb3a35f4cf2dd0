import numpy as np
import pytest
from PIL import Image

from mmqscraft.errors import UserError
from mmqscraft.media.video import open_video
from tests.footage import dance, difference, read_video, write_video

FRAMES = dance(4)[:, ::2, ::2]
DELAYS = [40, 100, 0, 60]  # Browsers give a frame without a delay a tenth of a second.


def animation(path, frames=FRAMES, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **{'quality': 95, 'duration': DELAYS} | options)
    return path


@pytest.mark.parametrize('name', ['in.webp', 'in.png', 'in.apng', 'in.avif'])
def test_an_animated_picture_has_all_its_frames_and_their_times(tmp_path, name):
    delays = [40, 100, 100, 60] if name == 'in.avif' else DELAYS
    video = open_video(animation(tmp_path / name, duration=delays))
    times, frames = zip(*video.frames(), strict=True)
    assert (video.length, video.size) == (4, (160, 128))
    np.testing.assert_allclose([*times, video.duration], [0, 0.04, 0.14, 0.24, 0.3])
    assert difference(frames, FRAMES) < 2


def test_the_poster_of_an_apng_is_not_one_of_its_frames(tmp_path):
    video = open_video(animation(tmp_path / 'in.png', [255 - FRAMES[0], *FRAMES], default_image=True))
    assert difference([frame for _, frame in video.frames()], FRAMES) == 0


def test_the_second_picture_of_a_phones_jpeg_is_no_frame(tmp_path):
    assert open_video(animation(tmp_path / 'in.jpg', format='MPO')).length == 1


@pytest.mark.parametrize('name', ['in.webp', 'in.png', 'in.avif'])
def test_a_truncated_animation_is_refused_at_once(tmp_path, name):
    path = animation(tmp_path / name, duration=40)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    with pytest.raises(UserError, match=name):
        open_video(path)


def test_a_stream_that_begins_between_keyframes_counts_only_the_frames_that_show(tmp_path):
    path = write_video(tmp_path / 'in.ts', np.tile(FRAMES, (6, 1, 1, 1)), options={'g': '8', 'sc_threshold': '0'})
    data = path.read_bytes()
    frame_starts = [at for at in range(0, len(data), 188) if data[at + 1 : at + 3] == b'\x41\x00']
    path.write_bytes(data[: frame_starts[0]] + data[frame_starts[3] :])
    video = open_video(path)
    assert video.length == len(list(video.frames())) == len(read_video(path)[0]) == 16
