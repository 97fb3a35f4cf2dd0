"""The turned square of a picture that a network looks at."""

from typing import NamedTuple

import numpy as np
lazy import cv2

MAX_STRIDE = 5  # A crop that shrinks its part of the picture more than this averages four samples for each pixel.


class Crop(NamedTuple):
    """`up` leads from the square's `centre` to the middle of its top edge. The network sees `resolution` pixels."""

    centre: np.ndarray
    up: np.ndarray
    resolution: int

    @classmethod
    def around(cls, points: np.ndarray, upwards: np.ndarray, resolution: int) -> Crop:
        """The least square around (N, 2) points that is turned to have its top that way."""
        x, y = upwards / max(np.hypot(*upwards), 1e-9)
        axes = np.array([[-y, x], [x, y]])
        turned = points @ axes.T
        middle = (turned.min(0) + turned.max(0)) / 2
        return cls(middle @ axes, axes[1] * np.ptp(turned, axis=0).max() / 2, resolution)

    @property
    def scale(self) -> float:
        """The picture's pixels for each of the crop's."""
        return 2 * float(np.hypot(*self.up)) / self.resolution

    @property
    def transform(self) -> np.ndarray:
        """The (2, 3) affine map from the crop to the picture."""
        x, y = self.up
        axes = np.array([[-y, -x], [x, -y]])
        return np.column_stack([2 * axes / self.resolution, self.centre - axes.sum(1)])

    def pixels(self, image: np.ndarray, black_border: bool = False) -> np.ndarray:
        """What lies outside the picture is black, or repeats its edge."""
        samples = 2 if min(self.scale, max(image.shape) / self.resolution) > MAX_STRIDE else 1
        fine = self._replace(resolution=samples * self.resolution).transform
        fine[:, 2] -= fine[:, :2].sum(1) * (samples - 1) / 2  # Centres each pixel's samples on it.
        pixels = cv2.warpAffine(
            image,
            fine,
            (samples * self.resolution,) * 2,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_CONSTANT if black_border else cv2.BORDER_REPLICATE,
        )
        return cv2.resize(pixels, (self.resolution,) * 2, interpolation=cv2.INTER_AREA)

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) points of the crop in the picture's pixels."""
        transform = self.transform
        return points @ transform[:, :2].T + transform[:, 2]

    def pasted(self, values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """A map over the crop, such as a mask, as one over a picture of `size`."""
        return cv2.warpAffine(values, self.transform, size)
