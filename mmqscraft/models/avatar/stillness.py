"""Where nothing has moved, the photo itself shows: its fringes, its shadows and its fingers."""

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.masks import box_of

CELL = 0.025  # Metres.
STILL, MOVED = 0.7, 1.8  # Pixels. A blend across more than that would be a double exposure.
NEIGHBOURS, SURROUNDINGS = np.ones((3, 3)), np.ones((13, 13))


class Stillness:
    """`points` are the vertices in the photo, in metres; `hole` is the part of the photo that the plate lacks."""

    def __init__(self, photo: np.ndarray, hole: np.ndarray, points: np.ndarray, scale: float) -> None:
        self.photo = cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)
        self.photo[~hole] = 0  # The background shows there anyway.
        self.corners = box_of(hole)
        self.points = points
        self.scale = scale
        self.cell = max(round(CELL * scale), 1)
        self.shape = hole.shape[0] // self.cell + 1, hole.shape[1] // self.cell + 1
        self.in_hole = cv2.resize(hole * np.float32(1), self.shape[::-1], interpolation=cv2.INTER_AREA) > 0
        self.cells = self._cells(points)

    def shares(self, points: np.ndarray) -> np.ndarray | None:
        """For each cell, how much of the photo shows; None if none does."""
        moves = np.hypot(*(points - self.points)[:, :2].T) * np.float32(self.scale)
        if moves.min() > MOVED:
            return None
        # The longest move of what has left each cell or come into it, and in an empty cell, of what is around.
        longest = np.full(self.shape, -1, np.float32)
        for cells in (self.cells, self._cells(points)):
            np.maximum.at(longest.reshape(-1), cells, moves)
        longest = cv2.dilate(longest, NEIGHBOURS)
        longest = np.where(longest < 0, cv2.dilate(longest, SURROUNDINGS), longest)
        shares = mesh.ramp(np.where(longest < 0, moves.max(), longest), MOVED, STILL)
        return shares if shares[self.in_hole].any() else None

    def restore(self, pixels: np.ndarray, left: int, top: int, shares: np.ndarray) -> None:
        """Blends the photo into a layer's pixels, which start at this corner."""
        first, end = box_of(cv2.dilate(((shares > 0) & self.in_hole).view(np.uint8), SURROUNDINGS[:5, :5]) > 0)
        enlarged = cv2.resize(shares[first[1] : end[1], first[0] : end[0]], None, fx=self.cell, fy=self.cell)
        low = np.maximum(first * self.cell, (left, top))
        high = np.minimum(end * self.cell, (left + pixels.shape[1], top + pixels.shape[0]))
        high = np.minimum(high, self.photo.shape[1::-1])

        def window(picture: np.ndarray, corner: np.ndarray | tuple[int, int]) -> np.ndarray:
            (x0, y0), (x1, y1) = low - corner, high - corner
            return picture[y0:y1, x0:x1]

        if (low < high).all():
            own, share = window(pixels, (left, top)), window(enlarged, first * self.cell)
            own[:] = cv2.blendLinear(own, window(self.photo, (0, 0)), 1 - share, share)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        """The cell of each point. Those outside the picture count for the nearest."""
        x, y = (points[:, :2] * (self.scale / self.cell)).astype(int).T
        return np.ravel_multi_index((y, x), self.shape, mode='clip')
