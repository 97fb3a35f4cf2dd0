"""Square windows on the person, which spare a short run from spending its time on the background."""

import torch
from torch import Tensor

SCATTER = 0.1  # In picture widths: how far a window's middle strays from its joint.


def window_corners(pose: Tensor, picture: int, window: int) -> Tensor:
    """For (B, joints, 2) coordinates, the (B, 2) corner of a window near a random joint, inside the picture."""
    joint = (torch.rand_like(pose[..., 0]) * (pose[..., 0] >= 0)).argmax(1)
    middles = pose.take_along_dim(joint[:, None, None], 1)[:, 0]
    middles = middles + SCATTER * torch.randn_like(middles)
    return (middles * picture - window / 2).round().clamp(0, picture - window).long()


def windows(pictures: Tensor, corners: Tensor, side: int) -> Tensor:
    """(B, C, H, W) to (B, C, side, side), from the (B, 2) corners' x and y. Nothing here waits for a GPU."""
    x, y = (corners[..., None] + torch.arange(side, device=corners.device)).unbind(1)
    return pictures.take_along_dim(y[:, None, :, None], 2).take_along_dim(x[:, None, None, :], 3)
