"""Each file is encoded here from sRGB, with the matrices and curves as the standards print them."""

import av
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from mmqscraft.media.colour import HLG, PQ, ColourSpace
from mmqscraft.media.photo import read_photo
from mmqscraft.media.video import open_video

# Skin, sky, leaves, brick, purple and two greys.
COLOURS = np.array([[194, 150, 130], [98, 122, 157], [70, 148, 73], [175, 54, 60], [94, 60, 108], [118] * 3, [40] * 3])
LIGHT = ((COLOURS / 255 + 0.055) / 1.055) ** 2.4
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(nits):
    shown = nits / 1000
    scene = shown * (shown @ [0.2627, 0.6780, 0.0593])[:, None] ** (-0.2 / 1.2)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


SIGNALS = {
    'pq': (9, PQ, pq(203 * LIGHT @ TO_BT2020.T)),
    'hlg': (9, HLG, hlg(203 * LIGHT @ TO_BT2020.T)),
    'display-p3': (12, 13, 1.055 * (LIGHT @ TO_P3.T) ** (1 / 2.4) - 0.055),
}


def patches(signal, kind):
    return (signal * np.iinfo(kind).max).round().astype(kind).repeat(32, 0)[None].repeat(32, 0)


def miss(image):
    return np.abs(image[16, 16::32].astype(int) - COLOURS).max()


def write_with_ffmpeg(path, codec, options, primaries, transfer, signal):
    frame = av.VideoFrame.from_ndarray(patches(signal, np.uint16), 'rgb48le')
    frame = frame.reformat(format='yuv420p10le', dst_colorspace='BT2020', dst_color_range='MPEG')
    with av.open(str(path), 'w') as container:
        stream = container.add_stream(codec, 25, options)
        for name in ('width', 'height', 'colorspace', 'color_range'):
            setattr(stream.cctx, name, getattr(frame, name))
        stream.cctx.pix_fmt = frame.format.name
        stream.cctx.color_primaries = primaries
        stream.cctx.color_trc = transfer
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize('name', SIGNALS)
def test_a_phones_video_has_its_true_colours(tmp_path, name):
    options = {'x265-params': 'lossless=1:log-level=none'}
    [(_, image)] = open_video(write_with_ffmpeg(tmp_path / 'in.mov', 'libx265', options, *SIGNALS[name])).frames()
    assert miss(patches(SIGNALS[name][2], np.uint8)) > 12
    assert miss(image) <= 3


@pytest.mark.parametrize('kind', ['heic', 'png', 'avif'])
@pytest.mark.parametrize('name', SIGNALS)
def test_a_photo_that_names_its_colour_space_by_number(tmp_path, name, kind):
    primaries, transfer, signal = SIGNALS[name]
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b'cICP', bytes([primaries, transfer, 0, 1]))
    nclx = dict(color_primaries=primaries, transfer_characteristics=transfer, matrix_coefficients=6, full_range_flag=1)
    path = tmp_path / f'in.{kind}'
    Image.fromarray(patches(signal, np.uint8)).save(path, quality=100, pnginfo=chunks, **nclx)
    if kind == 'avif':  # Pillow always writes sRGB's numbers.
        path.write_bytes(path.read_bytes().replace(b'nclx\0\1\0\x0d', b'nclx' + bytes([0, primaries, 0, transfer])))
    assert miss(read_photo(path)) <= (8 if name == 'pq' else 4)  # A step of 8-bit PQ is several of sRGB.


def test_highlights_keep_their_order_and_their_hue():
    nits = np.array([100, 203, 400, 1000, 4000])[:, None, None] * np.array([[1, 1, 1], [1, 0.5, 0.1]] @ TO_BT2020.T)
    greys, oranges = ColourSpace(9, PQ).to_srgb((pq(nits) * 0xFFFF).astype(np.uint16)).astype(int).swapaxes(0, 1)
    assert (np.diff(greys, axis=0) > 0).all()
    assert 225 < greys[1, 0] < 245
    np.testing.assert_allclose(oranges[:, 1] / oranges[:, 0], 0.735, atol=0.015)  # Half the light, in sRGB.
