"""Stage 2's loss, which weights the region of interest: the tiles that the person covers."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.poses.drawing import bone_distance


class RoILoss(nn.Module):
    """A weighted mean of cross-entropies. Tiles within `radius` picture widths of a bone count `weight` times."""

    def __init__(self, weight: float = 5.0, radius: float = 0.06) -> None:
        super().__init__()
        self.weight = weight
        self.radius = radius

    def forward(self, logits: Tensor, target: Tensor, pose: Tensor, joints: Sequence[str]) -> Tensor:
        """(B, l, codes) logits, (B, l) tokens and the target's (B, joints, 2) coordinates."""
        inside = bone_distance(pose, joints, math.isqrt(target.shape[1])).amin(1) <= self.radius
        weights = torch.where(inside.flatten(), self.weight, 1.0)
        losses = F.cross_entropy(logits.flatten(0, 1), target.flatten(), reduction='none')
        return (weights * losses).sum() / weights.sum()
