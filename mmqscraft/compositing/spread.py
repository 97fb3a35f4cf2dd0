"""Carrying known values smoothly into the unknown, by push and pull."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
lazy import cv2

NEIGHBOURHOOD = 5  # Pixels.


def spread(values: Tensor, weights: Tensor) -> Tensor:
    """(B, C, H, W) values where the (B, 1, H, W) weights are 1, and a smooth blend of the nearest such elsewhere."""
    if max(values.shape[-2:]) == 1:
        return values
    sums = F.avg_pool2d(torch.cat([values * weights, weights], 1), 2, ceil_mode=True)
    coarse = spread(sums[:, :-1] / sums[:, -1:].clamp(min=1e-8), (4 * sums[:, -1:]).clamp(max=1))
    return F.interpolate(coarse, values.shape[-2:], mode='bilinear').lerp(values, weights)


def carried_on(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(H, W, C) values where they are known, and elsewhere a smooth blend of the nearest."""
    return spread(as_tensor(values), as_tensor(known))[0].permute(1, 2, 0).numpy()


def local_mean(values: np.ndarray, known: np.ndarray, margin: int) -> np.ndarray:
    """Of (H, W, C) values that a filter gave, carried on from where they are `margin` pixels clear of the unknown."""
    clear = cv2.erode(known.astype(np.float32), np.ones((2 * margin + 1,) * 2))[..., None]
    sums = cv2.GaussianBlur(np.dstack([values * clear, clear]), (0, 0), NEIGHBOURHOOD)
    return carried_on(sums[..., :-1] / sums[..., -1:].clip(1e-6), clear > 0)


def as_tensor(picture: np.ndarray) -> Tensor:
    """(1, C, H, W) floats, from (H, W, C) or (H, W) values."""
    return torch.from_numpy(np.atleast_3d(np.ascontiguousarray(picture, np.float32))).permute(2, 0, 1)[None]
