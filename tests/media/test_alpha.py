import gc
import tracemalloc

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from mmqscraft.errors import UserError
from mmqscraft.media.writers import Output, Timeline
from tests.footage import difference, read_video, write_frames

ORANGE = (250, 140, 20)
GREEN = (0, 255, 0)


def disc(x):
    """With a soft edge, and a colour under the clear pixels that must never show."""
    rows, columns = np.mgrid[:48, :96]
    alpha = (255 * ((15 - np.hypot(columns - x, rows - 23)) / 3).clip(0, 1)).astype(np.uint8)
    return np.dstack([np.where(alpha[..., None] > 0, ORANGE, GREEN).astype(np.uint8), alpha])


DISCS = np.array([disc(x) for x in (20, 31, 31, 55, 500, 74)])  # It stops, and once leaves the picture.


def by_pillow(path):
    with Image.open(path) as picture:
        return np.array([np.array(frame.convert('RGBA')) for frame in ImageSequence.Iterator(picture)])


def by_ffmpeg(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        # FFmpeg's own VP9 decoder drops alpha.
        decoder = av.CodecContext.create('libvpx-vp9', 'r') if path.suffix == '.webm' else stream.codec_context
        frames = [frame for packet in container.demux(stream) for frame in decoder.decode(packet)]
        return np.array([frame.to_ndarray(format='rgba') for frame in frames])


def as_folder(path):
    return np.concatenate([by_pillow(frame) for frame in sorted(path.iterdir())])


@pytest.mark.parametrize(
    ('name', 'read'),
    [
        ('out.webm', by_ffmpeg),
        ('out.mov', by_ffmpeg),
        ('out.webp', by_pillow),
        ('out.webp', by_ffmpeg),
        ('out.gif', by_pillow),
        ('out.gif', by_ffmpeg),
        ('frames', as_folder),
    ],
)
def test_alpha_survives_without_a_trail_or_a_fringe(tmp_path, name, read):
    frames = read(write_frames(tmp_path / name, DISCS))
    alpha = 255 * (DISCS[..., 3] >= 128) if name == 'out.gif' else DISCS[..., 3]
    assert difference(frames[..., 3], alpha) < 1
    assert np.abs(frames[..., 3].astype(int) - alpha).max() < 40
    edge = (DISCS[..., 3] < 255) & (frames[..., 3] > 40)
    assert np.abs(frames[edge][:, :3].astype(int) - ORANGE).mean() < 5


def test_the_containers_declare_their_alpha(tmp_path):
    with av.open(str(write_frames(tmp_path / 'out.mov', DISCS))) as container:
        assert container.streams.video[0].codec_context.codec_tag == 'ap4h'  # ProRes 4444.
    with av.open(str(write_frames(tmp_path / 'out.webm', DISCS))) as container:
        assert container.streams.video[0].metadata['alpha_mode'] == '1'


@pytest.mark.parametrize('kind', ['mp4', 'm4v', 'mkv', 'jpg'])
def test_a_format_without_alpha_is_refused(tmp_path, kind):
    with pytest.raises(UserError, match=rf'out\.{kind}: \.{kind} files cannot be transparent; choose \.mov, \.webm'):
        Output.checked(tmp_path / f'out.{kind}', [], alpha=True)


@pytest.mark.parametrize('kind', ['gif', 'webp'])
def test_an_animation_follows_a_pan_into_other_colours(tmp_path, kind):
    hues = np.broadcast_to(np.arange(256, dtype=np.uint8), (40, 256))
    values = np.broadcast_to(np.linspace(60, 255, 40).astype(np.uint8)[:, None], (40, 256))
    rainbow = np.array(Image.merge('HSV', [Image.fromarray(x) for x in (hues, 0 * hues + 200, values)]).convert('RGB'))
    frames = [rainbow[:, left : left + 32] for left in range(0, 224, 8)]
    written, _ = read_video(write_frames(tmp_path / f'out.{kind}', frames))
    assert max(map(difference, written, frames, strict=True)) < 4


def test_the_still_part_of_a_gif_does_not_flicker(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(4, 32, 64, 3), dtype=np.uint8)
    frames[:, :, 16:48] = frames[0, :, 16:48]
    still = by_pillow(write_frames(tmp_path / 'out.gif', frames))[:, :, 16:48]
    assert (still == still[0]).all()


@pytest.mark.parametrize('kind', ['gif', 'webp'])
def test_an_animation_is_on_disk_as_it_grows_and_not_in_memory(tmp_path, kind):
    out = tmp_path / f'out.{kind}'
    noise = np.random.default_rng(0).integers(16, size=(2, 64, 64, 4), dtype=np.uint8) * 17
    noise[..., 1:3] = noise[..., :1]
    write_frames(out, noise)
    tracemalloc.start()
    with Output(out, out.suffix, alpha=True).writer(out, Timeline(np.arange(120) / 25, 4.8)) as write:
        for index in range(120):
            write(noise[index % 2])
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        stored = out.stat().st_size
    assert stored > 0.5 * out.stat().st_size
    assert held < 0.7 * out.stat().st_size
