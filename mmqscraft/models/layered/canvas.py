"""Between the model's grid and a photo's pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
lazy import cv2

from mmqscraft.compositing.layer import Layer
from mmqscraft.models.layered.sheets import Detail, Sharp

PIXELS_PER_BAND = 2**20  # It bounds the memory that a large photo takes.
FAINT = 1e-3  # A layer with no more weight than this anywhere is left out.


class Window(NamedTuple):
    """A box of pixels, and the square of the model's grid in which it lies: x, y and half its side."""

    rows: slice
    columns: slice
    square: tuple[float, float, float]

    @classmethod
    def over(cls, shown: Tensor, square: np.ndarray, shape: tuple[int, ...], step: int = 1) -> list[Window]:
        """The pixels of a picture that lie in or beside the grid's `shown` cells, in bands of whole blocks."""
        if not shown.any():
            return []
        x, y, half = square.tolist()

        def span(cells: Tensor, centre: float, side: int) -> list[int]:
            first, last = cells.nonzero()[[0, -1], 0].tolist()
            edges = (round(centre + (2 * edge / len(cells) - 1) * half) for edge in (first - 1, last + 2))
            return [min(max(edge, 0), side) for edge in edges]

        top, bottom = span(shown.any(1), y, shape[0])
        left, right = span(shown.any(0), x, shape[1])
        if left >= right:
            return []
        band = math.ceil(PIXELS_PER_BAND / (right - left) / step) * step
        bands = [slice(row, min(row + band, bottom)) for row in range(top, bottom, band)]
        return [cls(rows, slice(left, right), (x, y, half)) for rows in bands]

    def places(self, rows: Tensor, columns: Tensor, step: int = 1) -> tuple[Tensor, Tensor]:
        """The y and x, from -1 to 1 across the square, of rows and columns of blocks of `step` pixels."""
        x, y, half = self.square
        down = self.rows.start + step * (rows + 0.5)
        across = self.columns.start + step * (columns + 0.5)
        return (down - y) / half, (across - x) / half

    def enlarged(self, grid: Tensor, cubic: bool = False) -> Tensor:
        """An (S, S) map at each pixel, by linear or Catmull-Rom interpolation."""
        cells = torch.arange(len(grid), device=grid.device)

        def weights(places: Tensor) -> Tensor:
            in_cells = (places[:, None] + 1) * (len(grid) / 2) - 0.5
            if not cubic:
                return (1 - (in_cells.clamp(0, len(grid) - 1) - cells).abs()).relu()
            gap = (in_cells - cells).abs().clamp(max=2)
            return torch.where(gap < 1, (1.5 * gap - 2.5) * gap * gap + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2)

        rows = torch.arange(self.rows.stop - self.rows.start, device=grid.device)
        columns = torch.arange(self.columns.stop - self.columns.start, device=grid.device)
        y, x = self.places(rows, columns)
        return weights(y) @ grid @ weights(x).T


class Canvas:
    """The box around some windows, clear at first."""

    def __init__(self, windows: Sequence[Window], device: torch.device) -> None:
        self.left = min((window.columns.start for window in windows), default=0)
        self.top = min((window.rows.start for window in windows), default=0)
        right = max((window.columns.stop for window in windows), default=0)
        bottom = max((window.rows.stop for window in windows), default=0)
        self.planes = torch.zeros(4, bottom - self.top, right - self.left, dtype=torch.uint8, device=device)

    def paint(self, window: Window, colours: Tensor, opacity: Tensor) -> None:
        """Puts (3, h, w) colours from 0 to 255 over what is there."""
        rows = slice(window.rows.start - self.top, window.rows.stop - self.top)
        columns = slice(window.columns.start - self.left, window.columns.stop - self.left)
        planes = self.planes[:, rows, columns]
        blend = planes.float()
        blend[:3].lerp_(colours, opacity)
        blend[3].lerp_(opacity.new_tensor(255), opacity)
        planes.copy_(blend.round_().short())  # Straight to uint8 is slower.

    def layer(self) -> Layer:
        planes = self.planes.cpu().numpy()
        return Layer(cv2.merge(list(planes)) if planes.size else np.dstack(list(planes)), self.left, self.top)


class Blocks(NamedTuple):
    """N of a window's blocks of `step` pixels a side. All but the photo's own detail is worked out once a block."""

    row: Tensor
    column: Tensor
    shape: tuple[int, int]  # The window's, in pixels.
    step: int

    @classmethod
    def under(cls, opacity: Tensor, step: int) -> Blocks:
        """Those that show, and their neighbours, between which the pixels are interpolated."""
        if step == 1:
            row, column = opacity.nonzero(as_tuple=True)
        else:  # A neighbour may lie just outside the window.
            shown = F.pad(F.avg_pool2d(opacity[None], step, ceil_mode=True), [1] * 4)
            row, column = F.max_pool2d(shown, 3, 1, 1)[0].nonzero().T - 1
        return cls(row, column, (opacity.shape[0], opacity.shape[1]), step)

    def picture(self, values: Tensor) -> Tensor:
        """(C, N) values as (C, H, W) pixels."""
        height, width = self.shape
        step = self.step
        grid = values.new_zeros(len(values), math.ceil(height / step) + 2, math.ceil(width / step) + 2)
        grid[:, self.row + 1, self.column + 1] = values
        pixels = grid if step == 1 else F.interpolate(grid[None], scale_factor=step, mode='bilinear')[0]
        return pixels[:, step : step + height, step : step + width]

    def sharpened(self, colours: Tensor, sharp: Sharp, detail: Detail) -> Tensor:
        """The (3, N) colours as a picture, with the share of each pixel that comes straight from the photos."""
        if self.step == 1:
            from_photos = detail.colours(sharp.photos[:, None], sharp.places[:, None])[..., 0]
            return self.picture(colours.index_add(1, sharp.points, sharp.weights * from_photos))
        picture = self.picture(colours)
        for layer in sharp.layers[sharp.weights > FAINT].unique():
            in_layer = sharp.layers == layer
            self._add_detail(picture, Sharp(*(part[in_layer] for part in sharp)), detail)
        return picture

    def _add_detail(self, picture: Tensor, layer: Sharp, detail: Detail) -> None:
        row = self.row[layer.points]
        column = self.column[layer.points]
        top = max(int(row.min()) - 1, 0)
        left = max(int(column.min()) - 1, 0)
        bottom = int(row.max()) + 2
        right = int(column.max()) + 2
        part = picture[:, self.step * top : self.step * bottom, self.step * left : self.step * right]
        blocks = Blocks(row - top, column - left, (part.shape[1], part.shape[2]), self.step)
        # Places are interpolated by weight, as the blocks that this layer does not reach have none.
        values = torch.cat([layer.weights[None], layer.weights * layer.places.T])
        weight, weighted_places = blocks.picture(values).split([1, 2])
        places = (weighted_places / weight.clamp_min(1e-12)).movedim(0, -1)
        part.addcmul_(weight, detail.colours(layer.photos[0], places))
