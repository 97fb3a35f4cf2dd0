"""Between the model's grid and a photo's pixels."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.models.layered.sheets import Detail, Sharp

FAINT = 1e-3  # A layer with no more weight than this anywhere is left out.


class Window(NamedTuple):
    """A box of pixels, and the square of the model's grid in which it lies: x, y and half its side."""

    rows: slice
    columns: slice
    square: tuple[float, float, float]

    @classmethod
    def around(cls, shown: Tensor, square: np.ndarray, shape: tuple[int, int]) -> 'Window | None':
        """The pixels of a picture that lie in or beside the grid's `shown` cells, if there are any."""
        (x, y, half), spans = square.tolist(), []
        for centre, cells, side in ((y, shown.any(1), shape[0]), (x, shown.any(0), shape[1])):
            first, last = cells.nonzero()[[0, -1], 0].tolist() if cells.any() else (1, -2)
            edges = (round(centre + (2 * edge / len(shown) - 1) * half) for edge in (first - 1, last + 2))
            spans.append(slice(*(min(max(edge, 0), side) for edge in edges)))
        return cls(spans[0], spans[1], (x, y, half)) if all(span.start < span.stop for span in spans) else None

    def places(self, device: torch.device, step: int = 1) -> tuple[Tensor, Tensor]:
        """The y of each row and the x of each column of blocks of `step` pixels, from -1 to 1 across the square."""
        x, y, half = self.square
        ys, xs = (
            (torch.arange(span.start, span.stop, step, device=device) + step / 2 - centre) / half
            for span, centre in ((self.rows, y), (self.columns, x))
        )
        return ys, xs

    def enlarged(self, grid: Tensor, cubic: bool = False) -> Tensor:
        """An (S, S) map at each pixel, by linear or Catmull-Rom interpolation."""

        def weights(places: Tensor) -> Tensor:
            cells = (places[:, None] + 1) * (len(grid) / 2) - 0.5
            if not cubic:
                return (1 - (cells.clamp(0, len(grid) - 1) - torch.arange(len(grid), device=grid.device)).abs()).relu()
            gap = (cells - torch.arange(len(grid), device=grid.device)).abs().clamp(max=2)
            return torch.where(gap < 1, (1.5 * gap - 2.5) * gap * gap + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2)

        down, across = map(weights, self.places(grid.device))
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
        shown = opacity if step == 1 else F.max_pool2d(F.avg_pool2d(opacity[None], step, ceil_mode=True), 3, 1, 1)[0]
        row, column = shown.nonzero(as_tuple=True)
        return cls(row, column, (opacity.shape[0], opacity.shape[1]), step)

    def picture(self, values: Tensor) -> Tensor:
        """(C, N) values as (C, H, W) pixels."""
        height, width = self.shape
        grid = values.new_zeros(len(values), math.ceil(height / self.step), math.ceil(width / self.step))
        grid[:, self.row, self.column] = values
        if self.step == 1:
            return grid
        return F.interpolate(grid[None], scale_factor=self.step, mode='bilinear')[0, :, :height, :width]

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
