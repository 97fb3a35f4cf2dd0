"""Each awkward form of a photo or a video gives the animation that the clean one gives."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from mmqscraft.media.photo import read_photo, resize
from mmqscraft.media.video import open_video
from tests.figures import Figure
from tests.footage import dance, difference, on_wall, read_video, write_video

PHOTO = on_wall(Figure(look=0, dance=3).draw(0, 256), (256, 320))
GREY = np.array(Image.fromarray(PHOTO).convert('L'))
TIMES = np.arange(12) / 25
UNEVEN = TIMES + np.tile([0, 0.012, 0.005], 4)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return dict(exif=exif, quality=95)


def sixteen_bit_colour(path):
    codec = av.CodecContext.create('png', 'w')
    codec.height, codec.width, codec.pix_fmt = *PHOTO.shape[:2], 'rgb48be'
    frame = av.VideoFrame.from_ndarray(PHOTO.astype(np.uint16) * 257, 'rgb48be')
    path.write_bytes(b''.join(map(bytes, [*codec.encode(frame), *codec.encode(None)])))


def frame_folder(path):
    path.mkdir()
    for index, frame in enumerate(dance()):
        Image.fromarray(frame).save(path / f'frame{index}.PNG')
    (path / '._frame0.png').write_bytes(b'what macOS leaves on a stick')
    (path / 'notes.json').write_text('{}')


def gif(path):
    first, *rest = map(Image.fromarray, dance())
    first.save(path, save_all=True, append_images=rest, duration=40)


PHOTOS = {
    'exif-3.jpg': lambda path: Image.fromarray(np.rot90(PHOTO, 2)).save(path, **turned(3)),
    'exif-6.jpg': lambda path: Image.fromarray(np.rot90(PHOTO)).save(path, **turned(6)),
    'exif-8.JPEG': lambda path: Image.fromarray(np.rot90(PHOTO, -1)).save(path, **turned(8)),
    'exif-6.heic': lambda path: Image.fromarray(np.rot90(PHOTO)).save(path, exif=turned(6)['exif'].tobytes()),
    'cmyk.jpg': lambda path: Image.fromarray(PHOTO).convert('CMYK').save(path, quality=95),
    'grey.png': lambda path: Image.fromarray(GREY).save(path),
    'grey-16.png': lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path),
    'colour-16.png': sixteen_bit_colour,
    'palette.png': lambda path: Image.fromarray(PHOTO).quantize(256).save(path),
    'alpha.png': lambda path: Image.fromarray(PHOTO).convert('RGBA').save(path),
    'lossy.webp': lambda path: Image.fromarray(PHOTO).save(path, quality=95),
    'really a png.jpg': lambda path: Image.fromarray(PHOTO).save(path, 'PNG'),
    'моё фото 写真.png': lambda path: Image.fromarray(PHOTO).save(path),
}
VIDEOS = {
    'plain.mp4': lambda path: write_video(path, dance()),
    'bt709.mp4': lambda path: write_video(path, dance(), colorspace='ITU709'),
    'prores.mov': lambda path: write_video(path, dance(), 'prores_ks', 'yuv422p10le'),
    'vp9.webm': lambda path: write_video(path, dance(), 'libvpx-vp9'),
    'full-range.avi': lambda path: write_video(path, dance(), 'mjpeg', 'yuvj420p'),
    'b-frames.avi': lambda path: write_video(path, dance()),
    'animated.gif': gif,
    'frames': frame_folder,
    'turned-90.MOV': lambda path: write_video(path, np.rot90(dance(), -1, (1, 2)), rotation=90),
    'turned-180.mp4': lambda path: write_video(path, np.rot90(dance(), 2, (1, 2)), rotation=180),
    'turned-270.mp4': lambda path: write_video(path, np.rot90(dance(), 1, (1, 2)), rotation=-90),
    'mirrored.mp4': lambda path: write_video(path, dance()[:, :, ::-1], rotation=0, flip=True),
    'mirrored-90.mp4': lambda path: write_video(
        path, np.rot90(dance()[:, :, ::-1], -1, (1, 2)), rotation=90, flip=True
    ),
    'odd.mp4': lambda path: write_video(path, [resize(frame, (321, 257)) for frame in dance()], pixels='yuv444p'),
    'ten-bit.mp4': lambda path: write_video(path, dance(), 'libx265', 'yuv420p10le'),
    'wide-pixels.mp4': lambda path: write_video(path, [resize(f, (240, 256)) for f in dance()], aspect=Fraction(4, 3)),
    'uneven.mp4': lambda path: write_video(path, dance(), times=UNEVEN),
    'ntsc.mp4': lambda path: write_video(path, dance(), rate=Fraction(30000, 1001)),
    'танец: 踊り 100%d.mp4': lambda path: write_video(path, dance()),
}


@pytest.fixture(scope='module')
def animate(avatar, tmp_path_factory):
    def frames_and_times(photo, driver):
        return read_video(avatar.animate(photo, driver, tmp_path_factory.mktemp('выход 出') / 'out.mp4', fps=25))

    return frames_and_times


@pytest.fixture(scope='module')
def prepared(avatar):
    return avatar.prepare_photo(PHOTO)


@pytest.fixture(scope='module')
def clean(animate, prepared):
    return animate(prepared, dance())[0]


@pytest.fixture(scope='module')
def tolerance(animate, prepared, clean):
    """Codec noise moves the landmarks a little. The wrong motion changes far more."""
    return difference(animate(prepared, dance()[::-1])[0], clean) / 3


@pytest.mark.parametrize('name', PHOTOS)
def test_photo(tmp_path, animate, clean, tolerance, name):
    PHOTOS[name](path := tmp_path / name)
    error = difference(read_photo(path), np.dstack([GREY] * 3) if 'grey' in name else PHOTO)
    assert error < 1.5
    if name in ('exif-6.heic', 'cmyk.jpg'):  # All come to the model as these pixels, and each takes it seconds.
        assert difference(animate(path, dance())[0], clean) < tolerance + error


@pytest.mark.parametrize('name', VIDEOS)
def test_video(tmp_path, animate, prepared, clean, tolerance, name):
    VIDEOS[name](path := tmp_path / name)
    assert difference([resize(frame, (320, 256)) for _, frame in open_video(path).frames()], dance()) < 2.5
    frames, times = animate(prepared, path)
    assert difference(frames, clean) < tolerance
    np.testing.assert_allclose(
        times, {'uneven.mp4': UNEVEN, 'ntsc.mp4': TIMES * 25 / 29.97}.get(name, TIMES), atol=1e-4
    )
