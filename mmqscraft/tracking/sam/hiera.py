"""Hiera, SAM's image encoder: attention within windows, at four scales."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmqscraft.tracking.sam.layers import Mlp, join_heads, on_map, split_heads


class Stage(NamedTuple):
    width: int
    windows: list[int]  # The side of each block's.


# The third stage's map is 64 across, so three of its blocks see all of it.
STAGES = Stage(96, [8]), Stage(192, [8, 4]), Stage(384, [4, 14, 64, 14, 64, 14, 64]), Stage(768, [14, 7])
HEAD_WIDTH = 96
BAND = 4  # Rows of windows that go through a block together. Few stay in the CPU's cache, and take little memory.
QUERIES = 256  # That attend together, for the same reason.


def halved(maps: Tensor) -> Tensor:
    """Max-pools (..., H, W, C)."""
    rows = torch.maximum(maps[..., ::2, :, :], maps[..., 1::2, :, :])
    return torch.maximum(rows[..., ::2, :], rows[..., 1::2, :])


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """On a CPU in bfloat16, plain products take half the time of torch's fused attention. In float32, nearly twice."""
    query, key, value = (split_heads(each, heads).contiguous() for each in (query * HEAD_WIDTH**-0.5, key, value))
    if query.dtype == torch.float32:
        return join_heads(F.scaled_dot_product_attention(query, key, value, scale=1))
    return join_heads(torch.cat([(some @ key.mT).softmax(-1) @ value for some in query.split(QUERIES, 2)], 2))


class WindowAttention(nn.Module):
    """One that widens the map also halves its sides, by pooling the queries."""

    def __init__(self, inputs: int, width: int, window: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(inputs, 3 * width)
        self.proj = nn.Linear(width, width)
        self.heads = width // HEAD_WIDTH
        self.window = window
        self.stride = width // inputs

    def forward(self, x: Tensor) -> Tensor:
        height, width, _ = x.shape
        if height % self.window or width % self.window:
            x = F.pad(x, (0, 0, 0, -width % self.window, 0, -height % self.window))
        grid = x.unflatten(1, (-1, self.window)).unflatten(0, (-1, self.window)).transpose(1, 2)
        query, key, value = self.qkv(grid.flatten(0, 1).contiguous()).chunk(3, -1)
        if self.stride > 1:
            query = halved(query)
        windows = attend(query.flatten(1, 2), key.flatten(1, 2), value.flatten(1, 2), self.heads)
        x = windows.view(*grid.shape[:2], *query.shape[1:]).transpose(1, 2).flatten(2, 3).flatten(0, 1)
        return self.proj(x[: height // self.stride, : width // self.stride].contiguous())


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, window: int) -> None:
        super().__init__()
        self.layer_norm1 = nn.LayerNorm(inputs, eps=1e-6)
        self.attn = WindowAttention(inputs, width, window)
        self.proj = nn.Linear(inputs, width) if width != inputs else None
        self.layer_norm2 = nn.LayerNorm(width, eps=1e-6)
        self.mlp = Mlp(width, 4 * width, width, activation=F.gelu)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self._band(band) for band in x.split(BAND * self.attn.window)])

    def _band(self, x: Tensor) -> Tensor:
        normed = self.layer_norm1(x)
        if self.proj is not None:
            x = halved(self.proj(normed))
        x = x + self.attn(normed)
        return x + self.mlp(self.layer_norm2(x))


class Hiera(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = STAGES[0].width
        self.patch_embed = nn.ModuleDict({'projection': nn.Conv2d(3, inputs, 7, stride=4, padding=3)})
        self.pos_embed = nn.Parameter(torch.empty(1, inputs, 7, 7))
        self.pos_embed_window = nn.Parameter(torch.empty(1, inputs, 8, 8))
        self.blocks = nn.ModuleList()
        for width, windows in STAGES:
            for window in windows:
                self.blocks.append(Block(inputs, width, window))
                inputs = width

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Each stage's map, the finest first."""
        x = on_map(self.patch_embed['projection'], pixels)
        x += self._positions(len(x))
        maps = {}
        for block in self.blocks:
            x = block(x)
            maps[len(x)] = x
        return list(maps.values())

    def _positions(self, side: int) -> Tensor:
        coarse = self.pos_embed[0].permute(1, 2, 0)
        window = self.pos_embed_window[0].permute(1, 2, 0)
        # Bicubic enlargement, as one matrix product an axis: several times as quick as interpolating every channel.
        cubic = F.interpolate(torch.eye(len(coarse))[None, None], (side, len(coarse)), mode='bicubic')[0, 0].to(coarse)
        positions = (cubic @ (cubic @ coarse).flatten(1)).view(side, side, -1)
        return positions.add_(window.repeat(side // len(window), side // len(window), 1))
