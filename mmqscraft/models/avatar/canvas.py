"""The part of a photo around the person, at the resolution at which the avatar is fitted."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

MAX_SIDE = 900
ROOM = 0.3  # Metres around the plain body, for hair, hats and hems.


@dataclass(frozen=True)
class Canvas:
    """Points are in metres from the photo's top left corner, at `photo_scale` pixels a metre."""

    photo: np.ndarray
    photo_scale: float
    box: tuple[int, int, int, int]  # Left, top, right and bottom, in the photo's pixels.

    @classmethod
    def around(cls, photo: np.ndarray, photo_scale: float, points: np.ndarray) -> Canvas:
        size = np.array(photo.shape[1::-1])
        low = ((points[:, :2].min(0) - ROOM) * photo_scale // 16 * 16).clip(0, size - 1).astype(int)
        high = ((points[:, :2].max(0) + ROOM) * photo_scale // 16 * 16).clip(low + 1, size).astype(int)
        return cls(photo, photo_scale, (*low.tolist(), *high.tolist()))

    @cached_property
    def image(self) -> np.ndarray:
        return self.shrunk(self.photo)

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[0], self.image.shape[1]

    @property
    def scale(self) -> float:
        """Its own pixels a metre."""
        return self.photo_scale * self._zoom

    @property
    def photo_size(self) -> np.ndarray:
        """In metres."""
        return np.array(self.photo.shape[1::-1]) / self.photo_scale

    def cropped(self, picture: np.ndarray) -> np.ndarray:
        left, top, right, bottom = self.box
        return picture[top:bottom, left:right]

    def shrunk(self, picture: np.ndarray) -> np.ndarray:
        """A picture of the photo's size, on the canvas."""
        return cv2.resize(self.cropped(picture), None, fx=self._zoom, fy=self._zoom, interpolation=cv2.INTER_AREA)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return (points * self.photo_scale - (*self.box[:2], 0)) * self._zoom

    def points(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels / self._zoom + (*self.box[:2], 0)) / self.photo_scale

    def enlarged(self, mask: np.ndarray) -> np.ndarray:
        """A mask on the canvas, at the photo's resolution."""
        size = self.cropped(self.photo).shape[1::-1]
        return (
            cv2.resize(cv2.GaussianBlur(mask * np.float32(1), (0, 0), 0.7), size, interpolation=cv2.INTER_LINEAR) > 0.5
        )

    def at(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """The nearest values of a picture on the canvas, for (..., 2 or more) pixels."""
        x = pixels[..., 0].clip(0, self.shape[1] - 1).astype(int)
        y = pixels[..., 1].clip(0, self.shape[0] - 1).astype(int)
        return picture[y, x]

    def holds(self, pixels: np.ndarray, metres_beyond: float = 0) -> np.ndarray:
        margin = metres_beyond * self.scale
        return ((pixels[..., :2] >= -margin) & (pixels[..., :2] < np.add(self.shape[::-1], margin))).all(-1)

    def distance(self, mask: np.ndarray) -> np.ndarray:
        """From each pixel to the mask, in metres."""
        return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5).clip(max=1e6) / self.scale

    def grown(self, mask: np.ndarray, metres: float) -> np.ndarray:
        """Only the box that can change is measured: most masks are a hand's or a head's."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        margin = int(max(metres, 0) * self.scale) + 2
        box = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
        grown = np.zeros_like(mask)
        grown[box] = self.distance(mask[box]) <= metres if metres >= 0 else self.distance(~mask[box]) > -metres
        return grown

    def opened(self, mask: np.ndarray, metres: float) -> np.ndarray:
        """Without what is thinner than twice so many metres."""
        return self.grown(self.grown(mask, -metres), metres + 1 / self.scale) & mask

    @property
    def _zoom(self) -> float:
        left, top, right, bottom = self.box
        return min(MAX_SIDE / max(right - left, bottom - top), 1)
