"""Scrabble in one pass: every tile of the frame points at tiles in the photos' bag."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.qscraft.quantize import Quantizer, straight_through
from mmqscraft.models.qscraft.transformer import Block

PICKS = 4
PICK_WIDTH = 16


class Bag(NamedTuple):
    """The person's tiles from all the photos."""

    tiles: Tensor  # (B, l, width): each one's code and its place on the body.
    colours: Tensor  # (B, l, 3)
    presence: Tensor  # (B, l): the logarithm of how much of the tile is the person.
    loss: Tensor


class TileScrabble(nn.Module):
    """Each tile makes `PICKS` choices. They are soft, so a small move gives a small change.

    Args:
        features: The width of the frame's features, and `photo_features` that of the photo's.
        places: How many numbers tell a tile's place on the body.
        tiles: How many of each photo's tiles go into the bag.
    """

    def __init__(
        self,
        quantizer: Quantizer,
        features: int,
        photo_features: int,
        places: int,
        width: int = 64,
        layers: int = 2,
        heads: int = 2,
        tiles: int = 224,
    ) -> None:
        super().__init__()
        self.quantizer = quantizer
        self.tiles = tiles
        self.to_latents = nn.Linear(photo_features, quantizer.code_dim)
        self.embed_tile = nn.Sequential(
            nn.Linear(quantizer.code_dim + places, width), nn.GELU(), nn.Linear(width, width)
        )
        self.embed_frame = nn.Linear(features, width)
        self.blocks = nn.ModuleList(Block(width, heads, 0.0) for _ in range(layers))
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, PICKS * PICK_WIDTH))
        self.key = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, PICKS * PICK_WIDTH))
        self.value = nn.Linear(width, PICKS * (PICK_WIDTH - 3))
        self.out = nn.Conv2d(PICKS * PICK_WIDTH, features, 1)

    def quantize(self, features: Tensor, places: Tensor, cutouts: Tensor, photos: int) -> Bag:
        """From (B * photos, C, h, w) maps, all of one size."""
        presence, chosen = cutouts[:, 3].flatten(1).topk(self.tiles)

        def of_tiles(maps: Tensor) -> Tensor:
            tiles = maps.flatten(2).transpose(1, 2).take_along_dim(chosen[..., None], 1)
            return tiles.unflatten(0, (-1, photos)).flatten(1, 2)

        latents, tokens, loss = self.quantizer(self.to_latents(of_tiles(features)))
        codes = straight_through(latents, self.quantizer.codebook.detach()[tokens])
        tiles = self.embed_tile(torch.cat([2 * codes, of_tiles(places)], -1))
        log_presence = 3 * (presence + 1e-3).log().view(len(tiles), -1)
        return Bag(tiles, of_tiles(cutouts[:, :3]), log_presence, loss)

    def forward(self, bag: Bag, features: Tensor) -> tuple[Tensor, Tensor]:
        """From (B * T, C, h, w) features: the patchwork as features, and its (B * T, PICKS * 3, h, w) colours."""
        frames = len(features) // len(bag.tiles)

        def each_frame(part: Tensor) -> Tensor:
            return part.repeat_interleave(frames, 0)

        def by_pick(part: Tensor) -> Tensor:
            return part.unflatten(-1, (PICKS, -1)).transpose(1, 2)

        x = self.embed_frame(features.flatten(2).transpose(1, 2))
        presence = each_frame(bag.presence)[:, None, None]
        for block in self.blocks:
            assert isinstance(block, Block)
            q, k, v = block.project(x, None)
            _, bag_k, bag_v = block.project(bag.tiles, None)
            k = torch.cat([each_frame(bag_k), k], 2)
            v = torch.cat([each_frame(bag_v), v], 2)
            x = block(x, F.scaled_dot_product_attention(q, k, v, F.pad(presence, (0, x.shape[1])).to(q.dtype)))

        q = by_pick(self.query(x))
        k = by_pick(self.key(bag.tiles))
        v = by_pick(self.value(bag.tiles))
        v = torch.cat([bag.colours[:, None].expand(-1, PICKS, -1, -1).to(v.dtype), v], -1)
        picked = F.scaled_dot_product_attention(2 * q, each_frame(k), each_frame(v), presence.to(q.dtype))
        patchwork = picked.transpose(2, 3).unflatten(3, features.shape[2:])
        colours = patchwork[:, :, :3].flatten(1, 2).float()
        return self.out(patchwork.flatten(1, 2).contiguous(memory_format=torch.channels_last)), colours
