"""Scrabble: spelling one picture with the bag of another's codes (Eq. 3)."""

import math

import torch
from torch import Tensor, nn

from mmqscraft.models.qscraft.quantize import distances


def bag_mask(tokens: Tensor, num_codes: int) -> Tensor:
    """(B, l) tokens to (B, num_codes): which codes are in each picture's bag."""
    return torch.zeros(len(tokens), num_codes, dtype=torch.bool, device=tokens.device).scatter_(1, tokens, True)


class Scrabble(nn.Module):
    """Quantizes a second time, to the nearest code in a bag."""

    def forward(self, latents: Tensor, bag: Tensor, codebook: Tensor) -> Tensor:
        """The (B, l) patchwork tokens for (B, l, c) latents, taken from the (B, l') tokens in `bag`."""
        outside = ~bag_mask(bag, len(codebook))
        return distances(latents, codebook).masked_fill(outside[:, None], math.inf).argmin(-1)

    def both_ways(self, latents: Tensor, tokens: Tensor, codebook: Tensor) -> Tensor:
        """For a batch of sources followed by their targets: each one's patchwork from its partner's bag."""
        return self(latents, tokens.roll(len(tokens) // 2, 0), codebook)
