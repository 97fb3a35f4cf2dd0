"""The square around a person, which is cut out for a model."""

from dataclasses import dataclass

import numpy as np

from mmqscraft.media.photo import resize

# Joints stop short of the hair, the soles and the fingertips, and the training clips show some ground.
ROOM = 1.4


@dataclass(frozen=True)
class Square:
    """In pixels. It may reach past the picture, whose edge is then repeated."""

    left: int
    top: int
    side: int

    @classmethod
    def around(cls, points: np.ndarray, size: tuple[int, int]) -> Square:
        """The square with room for all (N, 2) points, inside a picture of `size` where it can be."""
        points = points.clip(0, size)
        low, high = points.min(0), points.max(0)
        extent, shorter = float((high - low).max()), min(size)
        side = min(max(round(extent * ROOM), 16), max(size))
        if extent * 1.15 <= shorter <= side * 1.5:  # The picture is framed about right as it is.
            side = shorter
        spare = np.array(size) - side
        corner = ((low + high - side) / 2).clip(np.minimum(spare, 0), np.maximum(spare, 0))
        return cls(round(corner[0]), round(corner[1]), side)

    def cut(self, image: np.ndarray, resolution: int) -> np.ndarray:
        """(resolution, resolution, 3) pixels of the square."""
        top, left = max(self.top, 0), max(self.left, 0)
        inside = image[top : self.top + self.side, left : self.left + self.side]
        before = top - self.top, left - self.left
        padding = [(gap, self.side - gap - length) for gap, length in zip(before, inside.shape[:2], strict=True)]
        return resize(np.pad(inside, [*padding, (0, 0)], mode='edge'), (resolution, resolution))

    def to_unit(self, keypoints: np.ndarray) -> np.ndarray:
        """(..., 3) keypoints with x and y running from 0 to 1 across the square."""
        return ((keypoints - (self.left, self.top, 0)) / (self.side, self.side, 1)).astype(np.float32)
