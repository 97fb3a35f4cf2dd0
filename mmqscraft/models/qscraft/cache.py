"""One block's keys and values for a batch of frames, allocated once for the whole sequence."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

TILE = 64


class Cache:
    """All tensors are (B, heads, T, head_dim)."""

    def __init__(self, shape: tuple[int, int, int, int], like: Tensor) -> None:
        self.keys = like.new_empty(shape)
        self.values = like.new_empty(shape)

    def write(self, rows: slice, start: int, k: Tensor, v: Tensor) -> None:
        stop = start + k.shape[2]
        self.keys[rows, :, start:stop] = k
        self.values[rows, :, start:stop] = v

    def attend(self, q: Tensor, length: int) -> Tensor:
        """One query a frame, over the first `length` tokens."""
        return F.scaled_dot_product_attention(q, self.keys[:, :, :length], self.values[:, :, :length])


class CpuCache(Cache):
    """Both products of attention as weighted sums of table rows, which `embedding_bag` does at the memory's speed.

    For one query, torch's attention on a CPU is several times slower. Keys are stored transposed, `TILE` tokens a row.
    """

    def __init__(self, shape: tuple[int, int, int, int], like: Tensor) -> None:
        batch, heads, length, width = shape
        self.keys = like.new_empty(math.ceil(length / TILE), batch, heads, width, TILE)
        self.values = like.new_empty(shape)
        self.key_rows = torch.arange(self.keys.numel() // TILE, dtype=torch.int32).view(len(self.keys), -1, width)
        self.value_rows = torch.arange(batch * heads * length, dtype=torch.int32).view(-1, length)

    def write(self, rows: slice, start: int, k: Tensor, v: Tensor) -> None:
        """Either one token, or those from the first."""
        self.values[rows, :, start : start + v.shape[2]] = v
        first, column = divmod(start, TILE)
        for tile, part in enumerate(k.split(TILE, 2), first):
            self.keys[tile, rows, :, :, column : column + part.shape[2]] = part.mT

    def attend(self, q: Tensor, length: int) -> Tensor:
        tiles = math.ceil(length / TILE)
        width = q.shape[-1]
        queries = (q * width**-0.5).reshape(-1, width).repeat(tiles, 1)
        scores = _weighted_sums(self.keys, self.key_rows[:tiles].flatten(0, 1), queries)
        shares = scores.view(tiles, -1, TILE).transpose(0, 1).flatten(1)[:, :length].softmax(-1)
        return _weighted_sums(self.values, self.value_rows[:, :length], shares).view(q.shape)


def _weighted_sums(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    return F.embedding_bag(rows, table.flatten(0, -2), per_sample_weights=weights, mode='sum')
