"""Any photo as upright 8-bit sRGB pixels."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing
from mmqscraft.media.colour import ColourSpace

pillow_heif.register_heif_opener()

Picture = PathLike | np.ndarray | Image.Image
MAX_PIXELS = 150_000_000
PHOTO_SUFFIXES = ('.jpg', '.jpeg', '.jfif', '.png', '.webp', '.heic', '.heif', '.avif', '.bmp', '.tif', '.tiff')
# Pillow does not tell the primaries and the transfer that these formats give near their start.
_COLOUR_CODES = {'AVIF': rb'colrnclx\0(.)\0(.)', 'PNG': rb'\0\0\0\x04cICP(.)(.)'}
_HEADER = 1 << 16


def read_photo(photo: Picture) -> np.ndarray:
    """(H, W, 3) uint8 RGB from a path, a PIL image or an RGB array (uint8, uint16, or floats in [0, 1])."""
    if isinstance(photo, np.ndarray):
        photo = _from_array(photo)
    if isinstance(photo, Image.Image):
        return _pixels(photo, 'the picture')
    path = existing(photo)
    with opened_picture(path) as image, warnings.catch_warnings(action='ignore'):  # Remarks on odd EXIF.
        return _pixels(image, path)


@contextmanager
def opened_picture(path: Path) -> Iterator[Image.Image]:
    """The file before it is decoded, with Pillow's errors turned into ours."""
    try:
        with path.open('rb') as file:
            header = file.read(_HEADER)
            with warnings.catch_warnings(action='ignore'):  # Pillow's own size warning.
                image = Image.open(file)
            if image.format in _COLOUR_CODES and (codes := re.search(_COLOUR_CODES[image.format], header, re.DOTALL)):
                image.info['nclx_profile'] = {
                    'color_primaries': ord(codes[1]),
                    'transfer_characteristics': ord(codes[2]),
                }
            yield image
    except Image.DecompressionBombError as error:
        raise _too_large(path) from error
    except Image.UnidentifiedImageError as error:
        raise UserError(f'{path}: not a picture, or a damaged one') from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UserError(f'{path}: cannot read the picture: {reason(error)}') from error


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Antialiased resizing to (width, height)."""
    if image.shape[1::-1] == size:
        return image
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=3))


def scaled_size(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """The same shape with the given longer side."""
    scale = longest / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def capped_size(size: tuple[int, int], longest: int | None) -> tuple[int, int]:
    """As `scaled_size`, but never larger."""
    return size if longest is None else scaled_size(size, min(longest, max(size)))


def size_of(image: np.ndarray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def _too_large(name: str | Path) -> UserError:
    return UserError(f'{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels')


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == 'f' and array.size and 0 <= array.min() <= array.max() <= 1:
        array = (array * 255).round().astype(np.uint8)
    if array.dtype != np.uint8 or array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise UserError(
            f'an array of shape {array.shape} and type {array.dtype} is no picture: '
            'give (height, width, 3) RGB, as uint8 or as floats in [0, 1]'
        )
    return Image.fromarray(array)


def _pixels(image: Image.Image, name: str | Path) -> np.ndarray:
    if image.width * image.height > MAX_PIXELS:
        raise _too_large(name)
    profile = image.info.get('icc_profile')
    codes = image.info.get('nclx_profile')
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith('I'):  # Pillow would clip 16-bit grey, not scale it.
        image = _from_array(np.asarray(image).astype(np.uint16))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new('RGBA', image.size, 'white'), image.convert('RGBA'))
    if image.mode != 'CMYK':
        image = image.convert('RGB')
    if profile:
        image = _to_srgb(image, profile)
    elif codes and not (space := ColourSpace(codes['color_primaries'], codes['transfer_characteristics'])).is_srgb:
        return np.vstack([space.to_srgb(band) for band in np.array_split(np.asarray(image), image.height // 256 + 1)])
    return np.array(image.convert('RGB'))


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.profileToProfile(image, source, ImageCms.createProfile('sRGB'), outputMode='RGB') or image
    except OSError, ImageCms.PyCMSError:  # Viewers too ignore a profile that does not fit the pixels.
        return image
