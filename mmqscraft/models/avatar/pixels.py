"""Compiled arithmetic on RGBA pixels, in integers.

A pixel is a uint32. Taken `apart`, it has 16 bits for each channel, so that one multiplication scales all four.
Shares and coordinates are `fixed`: they count in 65,536ths.
"""

import numpy as np

from mmqscraft.models.avatar.raster import bare

ONE = 1 << 16
OPAQUE = np.uint32(0xFF000000)
LOW_BYTES = np.uint64(0x00FF00FF00FF00FF)
_HALVES = np.uint64(0x0080008000800080)
_CARRIES = np.uint64(0x0100010001000100)
_EIGHT = np.uint64(8)


def packed(rgba: np.ndarray) -> np.ndarray:
    """(H, W, 4) uint8 as (H, W) pixels, in the same memory if that is contiguous."""
    return np.ascontiguousarray(rgba, np.uint8).view(np.uint32)[..., 0]


@bare
def fixed(value: float) -> int:
    return int(value * np.float32(ONE))


@bare
def apart(pixel: np.uint32) -> np.uint64:
    """In the order red, blue, green, alpha."""
    return (np.uint64(pixel) | np.uint64(pixel) << np.uint64(24)) & LOW_BYTES


@bare
def joined(wide: np.uint64) -> np.uint32:
    return np.uint32(wide | wide >> np.uint64(24))


@bare
def alpha(wide: np.uint64) -> int:
    """As a fixed share."""
    return int(wide >> np.uint64(48)) * 257 + 1


@bare
def mixed(start: np.uint64, end: np.uint64, share: int) -> np.uint64:
    part = np.uint64(share >> 8)
    return ((start << _EIGHT) + (end - start) * part + _HALVES) >> _EIGHT & LOW_BYTES


@bare
def lit(wide: np.uint64, light: int) -> np.uint64:
    """Times a light of up to 2, and held at white."""
    doubled = wide * np.uint64(min(max(light + 256 >> 9, 0), 255)) + (_HALVES >> np.uint64(1)) >> np.uint64(7)
    carries = doubled & _CARRIES
    return (doubled | carries - (carries >> _EIGHT)) & LOW_BYTES


@bare
def tinted(wide: np.uint64, red: int, green: int, blue: int) -> np.uint64:
    return (
        lit(wide, red) & np.uint64(0xFF)
        | lit(wide, blue) & np.uint64(0xFF << 16)
        | lit(wide, green) & np.uint64(0xFF << 32)
    )


@bare
def sample(picture: np.ndarray, x: int, y: int) -> np.uint64:
    """Bilinear, with the edges carried on."""
    x = min(max(x - ONE // 2, 0), (picture.shape[1] - 1) * ONE - 1)
    y = min(max(y - ONE // 2, 0), (picture.shape[0] - 1) * ONE - 1)
    left, top = np.uint64(x >> 16), np.uint64(y >> 16)
    right, bottom = left + np.uint64(1), top + np.uint64(1)
    above = mixed(apart(picture[top, left]), apart(picture[top, right]), x & ONE - 1)
    below = mixed(apart(picture[bottom, left]), apart(picture[bottom, right]), x & ONE - 1)
    return mixed(above, below, y & ONE - 1)
