"""Where nothing has moved, the photo itself shows: its fringes, its shadows and its fingers."""

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh

CELL = 0.025  # Metres.
STILL, MOVED = 0.004, 0.013


class Stillness:
    """`points` are the vertices in the photo, in metres; `hole` is the part of the photo that the plate lacks."""

    def __init__(self, photo: np.ndarray, hole: np.ndarray, points: np.ndarray, scale: float) -> None:
        self.photo = cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA)
        self.photo[~hole] = 0  # The background shows there anyway.
        left, top, width, height = cv2.boundingRect(hole.view(np.uint8))
        self.corners = np.array([[left, top], [left + width, top + height]])
        self.points = points
        self.cell = max(round(CELL * scale), 1)
        self.scale = scale
        self.shape = tuple(side // self.cell + 1 for side in hole.shape)
        self.near = (
            cv2.resize(hole * np.float32(1), None, fx=1 / self.cell, fy=1 / self.cell, interpolation=cv2.INTER_AREA) > 0
        )
        self.near = np.pad(self.near, ((0, 2), (0, 2)), 'edge')[: self.shape[0], : self.shape[1]]
        self.cells = self._cells(points)

    def shares(self, points: np.ndarray) -> np.ndarray | None:
        """For each cell, how much of the photo shows; None if none does."""
        moves = np.hypot(*(points - self.points)[:, :2].T)
        if moves.min() > MOVED:
            return None
        furthest = np.full(self.shape, -1, np.float32)
        for cells in (self.cells, self._cells(points)):
            np.maximum.at(furthest.reshape(-1), cells, moves)
        furthest = cv2.dilate(furthest, np.ones((3, 3)))
        furthest = np.where(furthest < 0, cv2.dilate(furthest, np.ones((13, 13))), furthest)
        shares = mesh.ramp(np.where(furthest < 0, moves.max(), furthest), MOVED, STILL)
        return shares if shares[self.near].any() else None

    def restore(self, pixels: np.ndarray, left: int, top: int, shares: np.ndarray) -> None:
        """Blends the photo into a layer's pixels, which cover all of the hole."""
        x, y, width, height = (
            self.cell * edge for edge in cv2.boundingRect(cv2.dilate(((shares > 0) & self.near).view(np.uint8), None))
        )
        large = cv2.resize(
            shares[y // self.cell :, x // self.cell :][: height // self.cell, : width // self.cell], (width, height)
        )
        x0, y0 = max(x, left), max(y, top)
        x1, y1 = min(x + width, left + pixels.shape[1]), min(y + height, top + pixels.shape[0])
        if x0 < x1 and y0 < y1:
            own, share = pixels[y0 - top : y1 - top, x0 - left : x1 - left], large[y0 - y : y1 - y, x0 - x : x1 - x]
            own[:] = cv2.blendLinear(own, self.photo[y0:y1, x0:x1], 1 - share, share)

    def _cells(self, points: np.ndarray) -> np.ndarray:
        x, y = (points[:, :2] * (self.scale / self.cell)).astype(int).T
        return np.ravel_multi_index((y, x), self.shape, mode='clip')
