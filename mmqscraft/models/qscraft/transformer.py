"""The transformer that learns the rules of Scrabble (Eq. 5 to 7).

Its sequence is the source's l tokens, the pose's n tokens, the start token, then the target's first l - 1 tokens.
"""

import math
from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.qscraft.condition import Condition
from mmqscraft.models.qscraft.scrabble import bag_mask
from mmqscraft.poses.drawing import cell_centres


def block_attention(q: Tensor, k: Tensor, v: Tensor, prefix: int) -> Tensor:
    """Attention under M of Eq. 6: all see the whole prefix, and a target token also itself and those before it.

    M's block of zeros is never computed. `q` may leave out the prefix.
    """
    positions = torch.arange(k.shape[2], device=k.device)
    targets = k.shape[2] - prefix
    attended = F.scaled_dot_product_attention(q[:, :, -targets:], k, v, positions <= positions[prefix:, None])
    if q.shape[2] == targets:
        return attended
    among_prefix = F.scaled_dot_product_attention(q[:, :, :prefix], k[:, :, :prefix], v[:, :, :prefix])
    return torch.cat([among_prefix, attended], dim=2)


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    """Turns the pairs of channels of (..., d) by (..., d / 2, 2) cosines and sines."""
    turned = torch.view_as_complex(x.float().unflatten(-1, (-1, 2))) * torch.view_as_complex(turns)
    return torch.view_as_real(turned).flatten(-2).to(x.dtype)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.mlp_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.dropout = nn.Dropout(dropout)

    def project(self, x: Tensor, turns: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """(B, T, width) to queries, keys and values of (B, heads, T, width / heads)."""
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)
        if turns is not None:
            q, k = rotate(q, turns), rotate(k, turns)
        return q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2)

    def forward(self, x: Tensor, attended: Tensor) -> Tensor:
        """Adds what the (B, heads, T, width / heads) attention found to x, then the MLP's output."""
        x = x + self.dropout(self.out(attended.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.mlp(self.mlp_norm(x)))


class BagTransformer(nn.Module):
    """Predicts each target token from the source, the pose and the target so far.

    Args:
        grid: Tokens along a side of the picture, so l = grid².
        condition_length: n, the number of pose tokens.
        bag: Allow only the source's codes (Eq. 7).
        rotary: Add to the learned positions a rotary code of each token's place in the picture. Tiles then
            attend to the joints near them from the first step, which a short run has no time to learn.
        hints: Show each target tile the source's codes at its own place and at its origin, which the conditioner
            must give. With few clips, a model would otherwise learn their scenes by heart, and not to copy.
    """

    def __init__(
        self,
        num_codes: int = 1024,
        grid: int = 16,
        condition_length: int = 17,
        width: int = 768,
        layers: int = 12,
        heads: int = 12,
        dropout: float = 0.1,
        bag: bool = True,
        rotary: bool = False,
        hints: bool = False,
    ) -> None:
        super().__init__()
        self.num_codes = num_codes
        self.grid = grid
        self.bag = bag
        self.rotary = rotary
        self.length = grid**2
        self.prefix_length = grid**2 + condition_length
        self.head_dim = width // heads
        self.source_embedding = nn.Embedding(num_codes, width)
        self.target_embedding = nn.Embedding(num_codes, width)
        self.start = nn.Parameter(torch.empty(width))
        self.positions = nn.Parameter(torch.empty(self.prefix_length + self.length, width))
        self.dropout = nn.Dropout(dropout)
        self.blocks = cast(Sequence[Block], nn.ModuleList(Block(width, heads, dropout) for _ in range(layers)))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, num_codes, bias=False)
        self.hints = nn.Linear(2 * width, width, bias=False) if hints else None
        for name, parameter in self.named_parameters():
            if name.endswith('bias'):
                nn.init.zeros_(parameter)
            elif 'norm' not in name:
                nn.init.normal_(parameter, std=0.02)
        if self.hints is not None:
            self.hints.weight.data += torch.eye(width).repeat(1, 2)
        if rotary:  # Equal query and key biases make attention fall with distance, more steeply in each head.
            for block in self.blocks:
                block.qkv.bias.data.view(3, heads, -1)[:2] = torch.linspace(0.8, 1.8, heads)[:, None]

    def forward(self, source: Tensor, condition: Condition, target: Tensor) -> Tensor:
        """(B, l) source and target tokens to (B, l, num_codes) logits; row j depends on target[:j] alone."""
        earlier = torch.cat([self.start.expand(len(target), 1, -1), self.target_embedding(target[:, :-1])], dim=1)
        x = torch.cat([self.embed_prefix(source, condition), earlier + self.target_positions(source, condition)], dim=1)
        x = self.dropout(x)
        turns = self.turns(condition)
        for block in self.blocks:
            q, k, v = block.project(x, turns)
            # Nothing reads the prefix after the last block.
            rows = slice(self.prefix_length if block is self.blocks[-1] else 0, None)
            x = block(x[:, rows], block_attention(q[:, :, rows], k, v, self.prefix_length))
        logits = self.head(self.norm(x)).float()
        return logits.masked_fill(~self.allowed(source)[:, None], -math.inf)

    def embed_prefix(self, source: Tensor, condition: Condition) -> Tensor:
        tiles = self.source_embedding(source)
        if condition.on_body is not None:
            tiles = tiles + condition.on_body[:, 0]
        return torch.cat([tiles, condition.tokens.float()], dim=1) + self.positions[: self.prefix_length]

    def target_positions(self, source: Tensor, condition: Condition) -> Tensor:
        """(B or 1, l, width): the position of the tile that each target token predicts."""
        positions = self.positions[None, self.prefix_length :]
        if condition.on_body is not None:
            positions = positions + condition.on_body[:, 1]
        if self.hints is not None and condition.origins is not None:
            tiles = self.source_embedding(source)
            picture = tiles.mT.unflatten(2, (self.grid, self.grid))
            places, nearness = condition.origins.split(2, dim=-1)
            moved = F.grid_sample(picture, 2 * places[:, None] - 1, align_corners=False)[:, :, 0].mT
            positions = positions + self.hints(torch.cat([tiles, nearness * moved], dim=-1))
        return positions

    def allowed(self, source: Tensor) -> Tensor:
        """(B, num_codes): the codes that Eq. 7 leaves."""
        return bag_mask(source, self.num_codes) | (not self.bag)

    def turns(self, condition: Condition) -> Tensor | None:
        """(B, T, 1, head_dim / 2, 2) for `rotate`. A target token has the place of the tile that it predicts."""
        if not self.rotary:
            return None
        tiles = cell_centres(self.grid, condition.places.device).expand(len(condition.places), -1, -1)
        places = torch.cat([tiles, condition.places, tiles], dim=1)
        # From about a quarter turn a tile to a quarter turn across the picture.
        frequencies = 1.6 * self.grid ** torch.linspace(1, 0, self.head_dim // 4, device=places.device)
        angles = (places[..., None] * frequencies).flatten(2)[:, :, None]
        return torch.stack([angles.cos(), angles.sin()], dim=-1)

    @torch.no_grad()
    def init_from_codebook(self, codebook: Tensor) -> None:
        """Starts similar codes with similar embeddings, so that what is learned about one holds for its like."""
        codes = (codebook - codebook.mean(0)) / codebook.std()
        projection = torch.randn(codes.shape[1], len(self.start), device=codes.device) / codes.shape[1] ** 0.5
        features = torch.sin(codes @ projection + 2 * math.pi * torch.rand_like(self.start))
        for table in (self.source_embedding, self.target_embedding, self.head):
            table.weight.copy_(0.1 * (features - features.mean(0)))
