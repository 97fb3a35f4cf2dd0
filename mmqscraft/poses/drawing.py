"""Skeletons as distance fields and pictures, in torch."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from mmqscraft.poses.skeleton import bones


def cell_centres(side: int, device: torch.device | None = None) -> Tensor:
    """(side * side, 2) x and y, in [0, 1], of a square grid's cells in reading order."""
    steps = (torch.arange(side, device=device) + 0.5) / side
    return torch.cartesian_prod(steps, steps).flip(-1)


def segment_distance(start: Tensor, end: Tensor, side: int) -> Tensor:
    """(..., 2) segment ends to the (..., side, side) distance of each cell from the segment."""
    steps = (torch.arange(side, device=start.device) + 0.5) / side
    x, y = steps - start[..., 0, None, None], steps[:, None] - start[..., 1, None, None]
    dx, dy = (end - start)[..., None, None].unbind(-3)
    along = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12)).clamp(0, 1)
    return torch.hypot(x - along * dx, y - along * dy)


def bone_distance(pose: Tensor, layout: Sequence[str], side: int) -> Tensor:
    """(B, joints, 2) coordinates to (B, bones, side, side) distances. A bone with one end missing is a point."""
    start, end = pose[:, torch.tensor(bones(layout), device=pose.device)].unbind(2)
    start, end = torch.where(start < 0, end, start), torch.where(end < 0, start, end)
    return segment_distance(start, end, side).masked_fill((start[..., 0] < 0)[..., None, None], math.inf)


def draw_skeleton(pose: Tensor, layout: Sequence[str], side: int) -> Tensor:
    """(B, joints, 2) coordinates to (B, 3, side, side) pictures in [-1, 1], one hue a bone on black."""
    distances = bone_distance(pose, layout, side)
    distance, nearest = distances.min(1)
    hue = nearest[:, None] / distances.shape[1] + torch.arange(3, device=pose.device)[:, None, None] / 3
    colour = 0.55 + 0.45 * torch.cos(2 * math.pi * hue)
    return colour * ((0.012 - distance[:, None]) * side + 0.5).clamp(0, 1) * 2 - 1
