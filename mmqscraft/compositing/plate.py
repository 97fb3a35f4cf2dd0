"""The background plate: the photo with the hole behind the person filled by patches from around it.

This is patch-based completion from coarse to fine (Wexler et al. 2007), with a texture channel (Newson et al. 2014).
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.compositing.spread import spread

WORKING_SIDE = 256  # Patches are matched at this size at most, and copied at the photo's own.
PATCH = 12
SURROUNDINGS = 0.3  # How far around the hole to look, as a share of its longer side.
# What it costs to fetch from one working side away, across and down. Scenes come in horizontal bands.
TRAVEL = (0.1, 2.0)
type Shape = tuple[int, int]


def filled(photo: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """A copy of (H, W, 3) uint8 pixels with the boolean hole filled."""
    plate = photo.copy()
    if not hole.any() or hole.all():
        return plate
    rows = np.flatnonzero(hole.any(1))
    columns = np.flatnonzero(hole.any(0))
    room = round(SURROUNDINGS * max(np.ptp(rows), np.ptp(columns))) + PATCH
    window = tuple(slice(max(axis.min() - room, 0), axis.max() + room) for axis in (rows, columns))
    pixels = torch.from_numpy(plate[window]).permute(2, 0, 1)
    gap = torch.from_numpy(hole[window])
    shape = _scaled(gap.shape, min(WORKING_SIDE / max(gap.shape), 1), PATCH)
    cover = _shrunk(~gap[None], shape)
    small = _shrunk(pixels * ~gap, shape) / (255 * cover.clamp(min=1e-6))
    guess, moves = _complete(spread(small, (cover > 0).float()), (cover > 0.999).float())
    # There are no moves if no patch fits beside the person.
    copied = _copy(pixels, moves, shape) if len(moves) else F.interpolate(guess * 255, gap.shape, mode='bilinear')[0]
    # What the patches are off by just outside the hole is carried inwards, or the hole's edge would be a seam.
    rim = (cover > 0.999) * F.max_pool2d((cover <= 0.999).float(), 3, 1, 1)
    mismatch = spread((255 * small - _shrunk(copied, shape)) * rim, rim)
    for own, copy, mend in zip(pixels, copied, mismatch.split(1, 1), strict=True):
        copy += F.interpolate(mend, gap.shape, mode='bilinear')[0, 0]
        own.copy_(copy.round_().clamp_(0, 255).byte().where(gap, own))
    return plate


def _shrunk(channels: Tensor, shape: Shape) -> Tensor:
    """(1, C, h, w). One channel at a time, as a large photo in floats would set the peak memory."""
    return torch.stack([F.adaptive_avg_pool2d(channel[None].float(), shape) for channel in channels], 1)


def _scaled(shape: torch.Size, scale: float, least: int) -> Shape:
    return max(round(shape[0] * scale), least), max(round(shape[1] * scale), least)


def _complete(image: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The filled (1, 3, h, w) image, and (N, 4) corners as y, x: of each patch on the hole, then of its match."""
    image = torch.cat([image, _texture(image, known)], 1)
    guess = _along_rows(image, known) if known.any() else image
    moves = torch.zeros(0, 4)
    for shrink, patch, rounds in ((4, 6, 3), (2, 8, 3), (1, PATCH, 2)):
        shape = _scaled(image.shape[2:], 1 / shrink, patch)
        level = F.adaptive_avg_pool2d(image, shape)
        seen = -F.adaptive_max_pool2d(-known, shape)
        guess = F.interpolate(guess, shape, mode='bilinear', antialias=True).lerp(level, seen)
        gaps = F.avg_pool2d(1 - seen, patch, 1)[0, 0] > 0
        sources = (~gaps).nonzero()
        targets = gaps.nonzero()
        last = torch.tensor(gaps.shape) - 1
        targets = targets[((targets % (patch // 2) == 0) | (targets == last)).all(1)]
        sources = sources[sources.sum(1) % 2 == 0] if shrink == 1 else sources
        if not len(sources):
            continue
        candidates = _patches(level, sources, patch)
        places = torch.tensor(TRAVEL[::-1]).sqrt() * patch / max(shape) * 2
        keys = torch.cat([candidates, sources * places], 1)
        norms = keys.square().sum(1)
        for _ in range(rounds):
            queries = torch.cat([_patches(guess, targets, patch), targets * places], 1)
            best = torch.cat([torch.addmm(norms, part, keys.T, alpha=-2).min(1).indices for part in queries.split(256)])
            found = torch.cat([targets, sources[best]], 1)
            guess = _blend(candidates[best], targets, patch, shape).lerp(level, seen)
        moves = found if shrink == 1 else moves
    return guess[:, :3], moves


def _texture(image: Tensor, known: Tensor) -> Tensor:
    """How rough the picture is around each pixel. Without it, a hole is filled with the smoothest patches."""
    gradients = image.diff(dim=2)[..., 1:].abs() + image.diff(dim=3)[:, :, 1:].abs()
    gradients = F.pad(gradients.mean(1, keepdim=True), (1, 0, 1, 0), 'replicate')
    clear_of_hole = -F.max_pool2d(-known, 5, 1, 2)
    return spread(F.avg_pool2d(gradients, 3, 1, 1), clear_of_hole)


def _along_rows(image: Tensor, known: Tensor) -> Tensor:
    """A smooth first guess that carries bands straight across the hole."""
    rows = [part[0].transpose(0, 1)[:, :, None] for part in (image, known)]
    across = spread(*rows)[:, :, 0].transpose(0, 1)[None]
    return spread(across, known.amax(3, keepdim=True).expand_as(known))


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


def _copy(pixels: Tensor, moves: Tensor, shape: Shape) -> Tensor:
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
