"""SAM's prompt encoder: points and boxes as tokens. Places are x, y, from 0 to 1."""

from enum import IntEnum

import torch
from torch import Tensor, nn

from mmqscraft.tracking.sam.layers import WIDTH


class Label(IntEnum):
    OFF = 0
    ON = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


class FourierFeatures(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.positional_embedding = nn.Parameter(torch.empty(2, WIDTH // 2))

    def forward(self, places: Tensor) -> Tensor:
        angles = 2 * torch.pi * (2 * places - 1) @ self.positional_embedding
        return torch.cat([angles.sin(), angles.cos()], -1)


class PromptEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shared_embedding = FourierFeatures()
        self.point_embed = nn.Embedding(len(Label), WIDTH)
        self.not_a_point_embed = nn.Embedding(1, WIDTH)
        self.no_mask_embed = nn.Embedding(1, WIDTH)

    def forward(self, places: Tensor, labels: Tensor) -> Tensor:
        points = self.shared_embedding(places) + self.point_embed(labels)
        return torch.cat([points, self.not_a_point_embed.weight])
