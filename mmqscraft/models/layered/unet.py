"""The small convolutional network that both reads the photo and crafts each frame."""

from collections.abc import Sequence
from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn


class Residual(nn.Module):
    """A convolution that the whole pose scales and shifts."""

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(width, width, 3, padding=1)
        self.mix = nn.Conv2d(width, width, 1)
        self.shift = nn.Linear(context, width)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        return x + self.mix(F.silu(self.spatial(x) + self.shift(context)[..., None, None]))


class UNet(nn.Module):
    """Each of `widths` is a level at half the resolution of the one before, with as many blocks as `depths` says."""

    def __init__(self, inputs: int, summary: int, outputs: int, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        context = 2 * widths[-1]
        self.context = nn.Sequential(nn.Linear(summary, context), nn.SiLU(), nn.Linear(context, context), nn.SiLU())
        self.downs = nn.ModuleList(
            [nn.Conv2d(inputs, widths[0], 1), *(nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(widths))]
        )
        self.ups = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        levels = list(zip(widths, depths, strict=True))
        self.descent = nn.ModuleList(
            nn.ModuleList(Residual(width, context) for _ in range(depth // 2)) for width, depth in levels
        )
        self.ascent = nn.ModuleList(
            nn.ModuleList(Residual(width, context) for _ in range(depth - depth // 2)) for width, depth in levels
        )
        self.out = nn.Conv2d(widths[0], outputs, 1)
        nn.init.zeros_(self.out.weight)

    def encode(self, x: Tensor, summary: Tensor) -> tuple[list[Tensor], Tensor]:
        """The features of each level, and the context."""
        context = self.context(summary)
        levels = []
        for down, blocks in zip(self.downs, self.descent, strict=True):
            x = down(x)
            for block in blocks.children():
                x = block(x, context)
            levels.append(x)
        return levels, context

    def decode(self, levels: Sequence[Tensor], context: Tensor) -> Tensor:
        x = levels[-1]
        for level in reversed(range(len(levels))):
            if level < len(self.ups):
                x = levels[level] + F.interpolate(self.ups[level](x), scale_factor=2, mode='bilinear')
            for block in self.ascent[level].children():
                x = block(x, context)
        return self.out(x).float()
