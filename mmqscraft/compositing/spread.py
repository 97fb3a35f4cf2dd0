"""Carrying known values smoothly into the unknown, by push and pull."""

import torch
import torch.nn.functional as F
from torch import Tensor


def spread(values: Tensor, weights: Tensor) -> Tensor:
    """(B, C, H, W) values where the (B, 1, H, W) weights are 1, and a smooth blend of the nearest such elsewhere."""
    if max(values.shape[-2:]) == 1:
        return values
    sums = F.avg_pool2d(torch.cat([values * weights, weights], 1), 2, ceil_mode=True)
    coarse = spread(sums[:, :-1] / sums[:, -1:].clamp(min=1e-8), (4 * sums[:, -1:]).clamp(max=1))
    return F.interpolate(coarse, values.shape[-2:], mode='bilinear').lerp(values, weights)
