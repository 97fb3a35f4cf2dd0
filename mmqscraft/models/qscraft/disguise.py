"""Changes to a pair's kept latents, so that a model cannot learn a few clips by heart."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

MIXING = 0.2
OFFSET = 0.3  # In the latents' standard deviations.


class Disguise(nn.Module):
    """Treats a source and its target alike.

    Args:
        tinted: The share of pairs whose channels are mixed and offset, which gives the scene other colours.
        shift: The most tiles by which a pair moves, across and down. What comes into view is mirrored.
    """

    def __init__(self, tinted: float = 0.6, shift: Sequence[int] = (2, 1)) -> None:
        super().__init__()
        self.tinted = tinted
        self.shift = shift

    def forward(self, latents: Tensor, poses: Tensor) -> tuple[Tensor, Tensor]:
        """For the sources and the targets: (2, B, l, c) latents and (2, B, joints, 2) coordinates."""
        return self._shifted(self._tinted(latents), poses)

    def _tinted(self, latents: Tensor) -> Tensor:
        _, pairs, _, channels = latents.shape
        noise = torch.randn(pairs, channels + 1, channels, device=latents.device)
        noise *= torch.rand(pairs, 1, 1, device=latents.device) < self.tinted
        return latents + MIXING * latents @ noise[:, 1:] + OFFSET * latents.std() * noise[:, :1]

    def _shifted(self, latents: Tensor, poses: Tensor) -> tuple[Tensor, Tensor]:
        _, pairs, tiles, _ = latents.shape
        grid = math.isqrt(tiles)
        shifts = torch.stack(
            [torch.randint(-most, most + 1, (pairs, 1), device=poses.device) for most in self.shift], -1
        )
        places = torch.arange(grid, device=poses.device)[:, None] - shifts
        x, y = (grid - 1 - (grid - 1 - places.abs()).abs()).unbind(-1)
        origins = (grid * y[:, :, None] + x[:, None]).view(1, pairs, tiles, 1)
        moved = poses + shifts / grid
        in_view = ((poses >= 0) & (moved >= 0) & (moved <= 1)).all(-1, keepdim=True)
        return latents.take_along_dim(origins, 2), torch.where(in_view, moved, -1)
