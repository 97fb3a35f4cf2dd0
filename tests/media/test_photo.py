import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from mmqscraft.errors import UserError
from mmqscraft.media.crop import Square
from mmqscraft.media.photo import read_photo
from tests.footage import dance, difference


def test_what_is_clear_becomes_white():
    pixels = np.zeros((2, 2, 4), np.uint8)
    pixels[0, :, 3] = 255
    assert read_photo(pixels)[:, 0].tolist() == [[0, 0, 0], [255, 255, 255]]


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile('sRGB')).tobytes()
    # The same profile with its red and blue primaries exchanged.
    swapped = srgb.replace(b'rXYZ', b'?XYZ').replace(b'bXYZ', b'rXYZ').replace(b'?XYZ', b'bXYZ')
    Image.fromarray(dance()[0][..., ::-1]).save(tmp_path / 'wide.png', icc_profile=swapped)
    assert difference(read_photo(tmp_path / 'wide.png'), dance()[0]) < 1


@pytest.mark.parametrize('convert', [Image.fromarray, lambda x: x / 255, lambda x: x.astype(np.uint16) * 257])
def test_pictures_in_memory(convert):
    assert difference(read_photo(convert(dance()[0])), dance()[0]) == 0


@pytest.mark.parametrize('array', [np.zeros((3, 8, 8), np.uint8), np.full((8, 8, 3), 200.0), np.zeros((0, 0, 3))])
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(UserError, match='is no picture'):
        read_photo(array)


@given(st.integers(40, 400), st.integers(40, 400), st.integers(0, 1000))
def test_the_square_holds_every_joint_and_is_cut_from_its_place(width, height, seed):
    random = np.random.default_rng(seed)
    points = random.random((5, 2)) * (width, height) * random.random()
    square = Square.around(points, (width, height))
    unit = square.to_unit(np.column_stack([points, np.ones(5)]))[:, :2]
    assert ((unit >= 0) & (unit <= 1)).all()
    image = random.integers(256, size=(height, width, 3), dtype=np.uint8)
    patch = square.cut(image, square.side)
    rows = (square.top + np.arange(square.side)).clip(0, height - 1)
    columns = (square.left + np.arange(square.side)).clip(0, width - 1)
    assert difference(patch, image[rows][:, columns]) == 0
