"""Stickmen and words as tokens for the denoiser, and the decoder that pre-trains the stickman encoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mmqscraft.models.stickmotion.stickmen import POINTS, STROKES


class Tokens(NamedTuple):
    values: Tensor  # (B, n, width)
    present: Tensor  # (B, n). A row with none lacks this condition.


def _transformer(width: int, layers: int, heads: int, hidden: int, dropout: float, activation: str) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, heads, hidden, dropout, activation, batch_first=True)
    encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    for weight in encoder.parameters():  # The layers start as copies of one.
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight)
    return encoder


class StickmanEncoder(nn.Module):
    """(B, 6, 64, 2) stickmen to (B, out) vectors, with one token a stroke."""

    def __init__(
        self,
        width: int = 512,
        layers: int = 5,
        heads: int = 16,
        hidden: int = 1024,
        out: int = 256,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.out = out
        self.embedding = nn.Linear(2 * POINTS, width)
        self.transformer = _transformer(width, layers, heads, hidden, dropout, 'relu')
        self.head = nn.Linear(STROKES * width, out)

    def forward(self, stickmen: Tensor) -> Tensor:
        return self.head(self.transformer(self.embedding(stickmen.flatten(2))).flatten(1))


class PoseDecoder(nn.Module):
    """A stickman's vector to (B, candidates, bones, 3). A drawing has no depth, so there are several answers."""

    def __init__(
        self,
        before: int = 256,
        bones: int = 21,
        width: int = 512,
        blocks: int = 5,
        candidates: int = 4,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()

        def layer() -> list[nn.Module]:
            return [nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(dropout)]

        self.shape = candidates, bones, 3
        self.embedding = nn.Linear(before, width)
        self.head = nn.Linear(width, candidates * bones * 3)
        self.blocks = nn.ModuleList(nn.Sequential(*layer(), *layer()) for _ in range(blocks))

    def forward(self, vectors: Tensor) -> Tensor:
        x = self.embedding(vectors)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x).unflatten(1, self.shape)


class TextEncoder(nn.Module):
    """Trainable layers over the token features of a frozen language model, which is no part of this module.

    Args:
        language: That model's Hugging Face name or folder. Its features have `features` numbers.
        noise: Added to those features in training, as a share of their spread, so that like words act alike.
    """

    def __init__(
        self,
        language: str = 'openai/clip-vit-base-patch32',
        features: int = 512,
        width: int = 256,
        layers: int = 2,
        heads: int = 4,
        hidden: int = 2048,
        noise: float = 0.0,
    ) -> None:
        super().__init__()
        self.language = language
        self.features = features
        self.noise = noise
        self.embedding = nn.Linear(features, width)
        self.norm = nn.LayerNorm(width)
        self.transformer = _transformer(width, layers, heads, hidden, 0.0, 'gelu')

    def forward(self, words: Tokens) -> Tokens:
        x, present = words
        if self.training and self.noise:
            x = x + self.noise * x.std(-1, keepdim=True) * torch.randn_like(x)
        padding = ~present & present.any(1, keepdim=True)  # Attention to nothing at all is not a number.
        return Tokens(self.norm(self.transformer(self.embedding(x), src_key_padding_mask=padding)), present)
