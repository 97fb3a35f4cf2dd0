"""RGB pictures as video frames: BT.709, limited range, 4:2:0. OpenCV does this several times faster than FFmpeg."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

_LUMA = np.array([0.2126, 0.7152, 0.0722])
# Each row has the weights of red, green and blue, and an offset.
_TO_Y = np.append(219 / 255 * _LUMA, 16)
_TO_U, _TO_V = (np.append(112 / 255 * (np.eye(3)[of] - _LUMA) / (1 - _LUMA[of]), 128) for of in (2, 0))
_TO_YUV = np.array([_TO_Y, _TO_U, _TO_V], np.float32)


def yuv_frame(image: np.ndarray) -> av.VideoFrame:
    """An odd side loses a pixel, as the colours come at half the resolution."""
    height, width = (max(side - side % 2, 2) for side in image.shape[:2])
    if min(image.shape[:2]) < 2:
        image = image.repeat(2, 0).repeat(2, 1)
    image = np.ascontiguousarray(image[:height, :width])
    red, green, blue = cv2.split(image)
    of_red, of_green, of_blue = _LUMA
    purple = cv2.addWeighted(red, of_red / (1 - of_green), blue, of_blue / (1 - of_green), 0)
    y = cv2.addWeighted(green, 219 / 255 * of_green, purple, 219 / 255 * (1 - of_green), 16)
    half = cv2.resize(image, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    _, u, v = cv2.split(cv2.transform(half, _TO_YUV))
    planes = np.concatenate([y.ravel(), u.ravel(), v.ravel()], dtype=np.uint8)
    frame = av.VideoFrame.from_ndarray(planes.reshape(-1, width), 'yuv420p')
    frame.colorspace, frame.color_range = Colorspace.ITU709, ColorRange.MPEG
    return frame
