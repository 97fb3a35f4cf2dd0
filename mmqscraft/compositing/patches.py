"""Patches from around a hole that suit a first guess of it.

This is patch-based completion from coarse to fine (Wexler et al. 2007), with a texture channel (Newson et al. 2014).
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.compositing.spread import spread

PATCH = 16
LEVELS = (4, 8), (2, 8), (1, PATCH)  # By how much each shrinks the picture, and its patches' side.
ROUNDS = 2
OVERLAP = 2
TRAVEL = (0.1, 0.7)  # What it costs to fetch from one side away, across and down. Scenes come in horizontal bands.
TEXTURE = 2.5  # What roughness counts beside colour.
RIVALS = 32  # A match is drawn from so many of the best, or one patch would tile a whole area.
LEAST_CHOICE = 0.15  # A coarse level is passed over if a smaller share of its patches is clear of the hole.
type Shape = tuple[int, int]


def matches(image: Tensor, known: Tensor, held: Tensor) -> Tensor:
    """(N, 4) corners as y, x: of each patch on the hole, then of its match. There are none if no patch fits beside it.

    `image` is (1, 3, h, w), from 0 to 1, with the guess in the hole. That stays as far as it is `held`.
    """
    image = guess = torch.cat([image, TEXTURE * _texture(image, known)], 1)
    random = torch.Generator().manual_seed(0)
    for shrink, patch in LEVELS:
        shape = max(image.shape[2] // shrink, patch), max(image.shape[3] // shrink, patch)
        level = F.adaptive_avg_pool2d(image, shape)
        seen = -F.adaptive_max_pool2d(-known, shape)
        fixed = seen.maximum(F.adaptive_avg_pool2d(held, shape))
        guess = F.interpolate(guess, shape, mode='bilinear', antialias=True).lerp(level, fixed)
        gaps = F.avg_pool2d(1 - seen, patch, 1)[0, 0] > 0
        sources = (~gaps).nonzero()
        targets = gaps.nonzero()
        last = torch.tensor(gaps.shape) - 1
        targets = targets[((targets % (patch // OVERLAP) == 0) | (targets == last)).all(1)]
        sources = sources[sources.sum(1) % 2 == 0] if shrink == 1 else sources
        if len(sources) <= (shrink > 1) * LEAST_CHOICE * gaps.numel():
            moves = torch.zeros(0, 4)
            continue
        candidates = _patches(level, sources, patch)
        places = torch.tensor(TRAVEL[::-1]).sqrt() * patch / max(shape) * 2
        keys = torch.cat([candidates, sources * places], 1)
        norms = keys.square().sum(1)
        rivals = min(RIVALS, len(keys)) if shrink == 1 else 1
        for _ in range(ROUNDS):
            queries = torch.cat([_patches(guess, targets, patch), targets * places], 1)
            best = torch.cat([_near(part, keys, norms, rivals, random) for part in queries.split(256)])
            guess = _blend(candidates[best], targets, patch, shape).lerp(level, fixed)
        moves = torch.cat([targets, sources[best]], 1)
    return moves


def _near(queries: Tensor, keys: Tensor, norms: Tensor, rivals: int, random: torch.Generator) -> Tensor:
    """For each query, a key that is at most twice as far as the nearest, in squares."""
    distances, indices = torch.addmm(norms, queries, keys.T, alpha=-2).topk(rivals, largest=False)
    distances = (distances + queries.square().sum(1, keepdim=True)).clamp(min=0)
    drawn = (distances * (1 + torch.rand(distances.shape, generator=random))).argmin(1, keepdim=True)
    return indices.gather(1, drawn)[:, 0]


def _texture(image: Tensor, known: Tensor) -> Tensor:
    """How rough the picture is around each pixel. Without it, a hole is filled with the smoothest patches."""
    gradients = image.diff(dim=2)[..., 1:].abs() + image.diff(dim=3)[:, :, 1:].abs()
    gradients = F.pad(gradients.mean(1, keepdim=True), (1, 0, 1, 0), 'replicate')
    clear_of_hole = -F.max_pool2d(-known, 5, 1, 2)
    return spread(F.avg_pool2d(gradients, 3, 1, 1), clear_of_hole)


def _patches(image: Tensor, corners: Tensor, patch: int) -> Tensor:
    windows = image[0].unfold(1, patch, 1).unfold(2, patch, 1).permute(1, 2, 0, 3, 4)
    return windows[corners[:, 0], corners[:, 1]].flatten(1)


def _window(height: int, width: int) -> Tensor:
    rows, columns = (torch.hann_window(side + 2, periodic=False)[1:-1] for side in (height, width))
    return rows[:, None] * columns


def _blend(patches: Tensor, corners: Tensor, patch: int, shape: Shape) -> Tensor:
    """The (1, C, h, w) weighted mean of overlapping patches."""
    steps = torch.arange(patch)
    cells = (corners[:, :1, None] + steps[:, None]) * shape[1] + corners[:, 1:, None] + steps
    weighted = F.pad(patches.view(len(corners), -1, patch, patch), (0, 0, 0, 0, 0, 1), value=1) * _window(patch, patch)
    sums = torch.zeros(weighted.shape[1], shape[0] * shape[1])
    sums.index_add_(1, cells.flatten(), weighted.transpose(0, 1).flatten(1))
    return (sums[:-1] / sums[-1].clamp(min=1e-12)).view(1, -1, *shape)


def copied(pixels: Tensor, moves: Tensor, shape: Shape) -> Tensor:
    """The matched patches again, from the (3, H, W) pixels at their full size."""
    full = torch.tensor(pixels.shape[1:])
    scale = full / torch.tensor(shape)
    size = (PATCH * scale).ceil().long().minimum(full)
    corners = (moves * scale.repeat(2)).long().minimum((full - size).repeat(2))
    height, width = size.tolist()
    sums = torch.zeros(4, *pixels.shape[1:])
    window = _window(height, width)
    for top, left, y, x in corners.tolist():
        sums[:3, top : top + height, left : left + width] += window * pixels[:, y : y + height, x : x + width]
        sums[3, top : top + height, left : left + width] += window
    return sums[:3].div_(sums[3].clamp(min=1e-20))
