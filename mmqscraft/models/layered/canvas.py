"""Between the model's grid and a photo's pixels."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.models.layered.sheets import Detail, Sharp

PIXELS_PER_BAND = 2**20  # It bounds the memory that a large photo takes.
FAINT = 1e-3  # A layer with no more weight than this anywhere is left out.


class Window(NamedTuple):
    """A box of pixels, and the square of the model's grid in which it lies: x, y and half its side."""

    rows: slice
    columns: slice
    square: tuple[float, float, float]

    @classmethod
    def over(cls, shown: Tensor, square: np.ndarray, shape: tuple[int, ...], step: int = 1) -> list['Window']:
        """The pixels of a picture that lie in or beside the grid's `shown` cells, in bands of whole blocks."""
        (x, y, half), spans = square.tolist(), []
        for centre, cells, side in ((y, shown.any(1), shape[0]), (x, shown.any(0), shape[1])):
            first, last = cells.nonzero()[[0, -1], 0].tolist() if cells.any() else (1, -2)
            edges = (round(centre + (2 * edge / len(shown) - 1) * half) for edge in (first - 1, last + 2))
            spans.append([min(max(edge, 0), side) for edge in edges])
        (top, bottom), (left, right) = spans
        if left >= right:
            return []
        rows = math.ceil(PIXELS_PER_BAND / (right - left) / step) * step
        return [
            cls(slice(row, min(row + rows, bottom)), slice(left, right), (x, y, half))
            for row in range(top, bottom, rows)
        ]

    def places(self, rows: Tensor, columns: Tensor, step: int = 1) -> tuple[Tensor, Tensor]:
        """The y and x, from -1 to 1 across the square, of rows and columns of blocks of `step` pixels."""
        x, y, half = self.square
        down, across = self.rows.start + step * (rows + 0.5), self.columns.start + step * (columns + 0.5)
        return (down - y) / half, (across - x) / half

    def enlarged(self, grid: Tensor, cubic: bool = False) -> Tensor:
        """An (S, S) map at each pixel, by linear or Catmull-Rom interpolation."""

        def weights(places: Tensor) -> Tensor:
            cells = (places[:, None] + 1) * (len(grid) / 2) - 0.5
            if not cubic:
                return (1 - (cells.clamp(0, len(grid) - 1) - torch.arange(len(grid), device=grid.device)).abs()).relu()
            gap = (cells - torch.arange(len(grid), device=grid.device)).abs().clamp(max=2)
            return torch.where(gap < 1, (1.5 * gap - 2.5) * gap * gap + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2)

        steps = (torch.arange(span.stop - span.start, device=grid.device) for span in (self.rows, self.columns))
        down, across = map(weights, self.places(next(steps), next(steps)))
        return down @ grid @ across.T


class Blocks(NamedTuple):
    """N of a window's blocks of `step` pixels a side. All but the photo's own detail is worked out once a block."""

    row: Tensor
    column: Tensor
    shape: tuple[int, int]  # The window's, in pixels.
    step: int

    @classmethod
    def under(cls, opacity: Tensor, step: int) -> 'Blocks':
        """Those that show, and their neighbours, between which the pixels are interpolated."""
        if step == 1:
            row, column = opacity.nonzero(as_tuple=True)
        else:  # A neighbour may lie just outside the window.
            shown = F.pad(F.avg_pool2d(opacity[None], step, ceil_mode=True), [1] * 4)
            row, column = F.max_pool2d(shown, 3, 1, 1)[0].nonzero().T - 1
        return cls(row, column, (opacity.shape[0], opacity.shape[1]), step)

    def picture(self, values: Tensor) -> Tensor:
        """(C, N) values as (C, H, W) pixels."""
        (height, width), step = self.shape, self.step
        grid = values.new_zeros(len(values), math.ceil(height / step) + 2, math.ceil(width / step) + 2)
        grid[:, self.row + 1, self.column + 1] = values
        pixels = grid if step == 1 else F.interpolate(grid[None], scale_factor=step, mode='bilinear')[0]
        return pixels[:, step : step + height, step : step + width]

    def sharpened(self, colours: Tensor, sharp: Sharp, detail: Detail) -> Tensor:
        """The (3, N) colours as a picture, with the share of each pixel that comes straight from the photos."""
        if self.step == 1:
            photos = detail.colours(sharp.photos[:, None], sharp.places[:, None])[..., 0]
            return self.picture(colours.index_add(1, sharp.points, sharp.weights * photos))
        picture = self.picture(colours)
        for layer in sharp.layers[sharp.weights > FAINT].unique():
            points, _, photos, places, weights = (part[sharp.layers == layer] for part in sharp)
            row, column = self.row[points], self.column[points]
            top, left = max(int(row.min()) - 1, 0), max(int(column.min()) - 1, 0)
            part = picture[
                :, self.step * top : self.step * (row.max() + 2), self.step * left : self.step * (column.max() + 2)
            ]
            # Places are interpolated by weight, as the blocks that this layer does not reach have none.
            own = Blocks(row - top, column - left, (part.shape[1], part.shape[2]), self.step)
            weight, weighted = own.picture(torch.cat([weights[None], weights * places.T])).split([1, 2])
            part.addcmul_(weight, detail.colours(photos[0], (weighted / weight.clamp_min(1e-12)).movedim(0, -1)))
        return picture
