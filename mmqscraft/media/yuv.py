"""Pictures as video frames: BT.709, limited range. OpenCV makes 4:2:0 several times faster than FFmpeg."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

_LUMA = np.array([0.2126, 0.7152, 0.0722])
# Each row has the weights of red, green and blue, and an offset.
_TO_Y = np.append(219 / 255 * _LUMA, 16)
_TO_U, _TO_V = (np.append(112 / 255 * (np.eye(3)[of] - _LUMA) / (1 - _LUMA[of]), 128) for of in (2, 0))
_TO_YUV = np.array([_TO_Y, _TO_U, _TO_V], np.float32)
BLEED = (7, 7)


def yuv_frame(image: np.ndarray) -> av.VideoFrame:
    """4:2:0 from RGB. An odd side loses a pixel, as the colours come at half the resolution."""
    return _frame(_planes(_even(image)), 'yuv420p')


def yuva_frame(image: np.ndarray) -> av.VideoFrame:
    """As `yuv_frame`, from RGBA."""
    image = _even(image)
    return _frame([*_planes(_bled(image)), image[..., 3]], 'yuva420p')


def prores_frame(image: np.ndarray) -> av.VideoFrame:
    """Ten-bit 4:4:4 with alpha, from RGBA."""
    image = _even(image)
    frame = av.VideoFrame.from_ndarray(np.dstack([_bled(image), image[..., 3]]), 'rgba')
    return frame.reformat(format='yuva444p10le', dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)


def _even(image: np.ndarray) -> np.ndarray:
    height, width = (max(side - side % 2, 2) for side in image.shape[:2])
    if min(image.shape[:2]) < 2:
        image = image.repeat(2, 0).repeat(2, 1)
    return np.ascontiguousarray(image[:height, :width])


def _bled(image: np.ndarray) -> np.ndarray:
    """RGB in which clear pixels have their neighbours' colour, as a codec mixes them into the edge."""
    shows = (image[..., 3] > 0).view(np.uint8)
    colour = cv2.copyTo(cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), shows)
    sums = cv2.boxFilter(colour, cv2.CV_16U, BLEED, normalize=False)
    counts = cv2.boxFilter(shows, -1, BLEED, normalize=False)
    edge = np.unravel_index(np.flatnonzero((counts > 0) & (shows == 0)), shows.shape)
    colour[edge] = sums[edge] // counts[edge][:, None]
    return colour


def _planes(image: np.ndarray) -> list[np.ndarray]:
    height, width = image.shape[:2]
    red, green, blue = cv2.split(image)
    of_red, of_green, of_blue = _LUMA
    purple = cv2.addWeighted(red, of_red / (1 - of_green), blue, of_blue / (1 - of_green), 0)
    y = cv2.addWeighted(green, 219 / 255 * of_green, purple, 219 / 255 * (1 - of_green), 16)
    half = cv2.resize(image, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    _, u, v = cv2.split(cv2.transform(half, _TO_YUV))
    return [y, u, v]


def _frame(planes: list[np.ndarray], layout: str) -> av.VideoFrame:
    height, width = planes[0].shape
    frame = av.VideoFrame(width, height, layout)
    for plane, values in zip(frame.planes, planes, strict=True):
        np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : plane.width] = values
    frame.colorspace = Colorspace.ITU709
    frame.color_range = ColorRange.MPEG
    return frame
