"""Wide-gamut and HDR pixels as sRGB. Colour spaces have the code numbers of ITU-T H.273, which all formats share."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

PQ = 16
HLG = 18
WHITE = 203  # Nits of diffuse white in HDR, by ITU-R BT.2408.
HLG_PEAK = 1000  # Nits.
KNEE = 0.6  # Light below this share of white is kept as it is.
_D65 = 0.3127, 0.3290
_SRGB = (0.640, 0.330), (0.300, 0.600), (0.150, 0.060)
_P3 = (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)
_BT2020 = (0.708, 0.292), (0.170, 0.797), (0.131, 0.046)
_WIDE = {9: _BT2020, 11: _P3, 12: _P3}
_UNSPECIFIED = 2


class ColourSpace(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_srgb(self) -> bool:
        """Near enough: players show BT.709 and BT.601 as they show sRGB."""
        return self.primaries not in _WIDE and self.transfer not in (PQ, HLG)

    def to_srgb(self, pixels: np.ndarray) -> np.ndarray:
        """(H, W, 3) uint8, from uint8 or uint16. HDR is tone-mapped by one fixed curve, so that nothing flickers."""
        is_hdr = self.transfer in (PQ, HLG)
        primaries = _BT2020 if is_hdr and self.primaries == _UNSPECIFIED else _WIDE.get(self.primaries, _SRGB)
        light = cv2.LUT(pixels, _to_light(self.transfer, np.iinfo(pixels.dtype).max + 1))
        gain = np.ones(1, np.float32)
        if self.transfer == HLG:  # Its values are the scene's light, which a screen shows with more contrast.
            gain = HLG_PEAK / WHITE * cv2.pow(cv2.transform(light, _to_xyz(primaries)[1:2]), 0.2)
        channels = cv2.split(cv2.transform(light, np.linalg.solve(_to_xyz(_SRGB), _to_xyz(primaries))))
        if is_hdr:  # All three are dimmed alike, which keeps the hue.
            gain = gain * _dimming(gain * cv2.max(cv2.max(channels[0], channels[1]), channels[2]))
            channels = [gain * channel for channel in channels]
        levels = cv2.merge([cv2.addWeighted(channel, 0xFFFF, channel, 0, 0, dtype=cv2.CV_16U) for channel in channels])
        return cv2.LUT(levels, _from_light())


def _dimming(brightest: np.ndarray) -> np.ndarray:
    """Reinhard's curve, on what lies above the knee."""
    excess = np.maximum(brightest - KNEE, 0)
    return (KNEE + excess / (1 + excess / (1 - KNEE))) / (KNEE + excess)


@cache
def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> np.ndarray:
    colours = np.array([(x, y, 1 - x - y) for x, y in (*primaries, _D65)]).T
    return colours[:, :3] * np.linalg.solve(colours[:, :3], colours[:, 3] / _D65[1])


@cache
def _to_light(transfer: int, levels: int) -> np.ndarray:
    """A table of each level's light, by ITU-R BT.2100 or IEC 61966-2-1."""
    signal = np.linspace(0, 1, levels)
    if transfer == PQ:
        root = signal ** (32 / 2523)
        light = 10_000 / WHITE * ((root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    elif transfer == HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _from_light() -> np.ndarray:
    light = np.linspace(0, 1, 0x10000)
    return (
        (255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)).round().astype(np.uint8)
    )
