"""Poses as tokens for the transformer: the paper's coordinates (Eq. 4) and the three rivals of its Table 4.

Each takes the target's and the source's (B, joints, 2) coordinates, in [0, 1] with -1 for a missing joint.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.qscraft.craft import VQAutoencoder
from mmqscraft.poses.drawing import bone_distance, cell_centres, draw_skeleton
from mmqscraft.poses.skeleton import bones


class Condition(NamedTuple):
    tokens: Tensor  # (B, n, width)
    places: Tensor  # (B, n, 2): where in the picture each token belongs.
    on_body: Tensor | None = None  # (B, 2, l, width): where on the body the source's and the target's tiles lie.
    origins: Tensor | None = None  # (B, l, 3): where each target tile was in the source, and how near a bone it is.


class Conditioner(nn.Module):
    """Gives `length` tokens for a pose whose joints are named by `joints`."""

    def __init__(self, joints: Sequence[str], length: int) -> None:
        super().__init__()
        self.joints = tuple(joints)
        self.length = length


class PoseCoordinates(Conditioner):
    """Eq. 4: three fully connected layers with ReLU, one token a joint."""

    def __init__(self, joints: Sequence[str], width: int = 768, hidden: Sequence[int] = (64, 256)) -> None:
        super().__init__(joints, len(joints))
        first, second = hidden
        self.layers = nn.Sequential(
            nn.Linear(2, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU(), nn.Linear(second, width)
        )

    def forward(self, pose: Tensor, source_pose: Tensor) -> Condition:
        with torch.autocast('cuda' if pose.is_cuda else 'cpu', enabled=False):  # bfloat16 would round to a pixel.
            return Condition(self.layers(pose), pose)


class PoseOnTiles(PoseCoordinates):
    """Eq. 4, and for each tile a code of its place on the body, which the transformer adds to its position.

    The paper leaves attention to find a tile's bone and its like in the source. A short run has no time for that.

    Args:
        grid: Tiles along a side of the picture.
        reach: In picture widths, how far a tile feels a bone or a joint.
    """

    def __init__(self, joints: Sequence[str], width: int = 768, grid: int = 16, reach: float = 0.06) -> None:
        super().__init__(joints, width)
        self.grid = grid
        self.reach = reach
        features = 8 * len(bones(joints)) + 3 * len(joints)
        self.on_body = nn.Sequential(nn.Linear(features, width), nn.GELU(), nn.Linear(width, width))

    def forward(self, pose: Tensor, source_pose: Tensor) -> Condition:
        surroundings = torch.stack([self._surroundings(source_pose), self._surroundings(pose)], dim=1)
        condition = super().forward(pose, source_pose)
        return condition._replace(on_body=self.on_body(surroundings), origins=self._origins(pose, source_pose))

    def _origins(self, pose: Tensor, source_pose: Tensor) -> Tensor:
        """Each tile goes back with its nearest bone. Points are complex numbers here."""
        shared = torch.where((pose >= 0) & (source_pose >= 0), pose, -1)
        distance, nearest = bone_distance(shared, self.joints, self.grid).flatten(2).min(1)
        ends = torch.tensor(bones(self.joints), device=pose.device)[nearest]
        is_missing = shared[..., 0].gather(1, ends.flatten(1)).view_as(ends) < 0
        ends = torch.where(is_missing, ends.flip(-1), ends).flatten(1)
        now, before = (
            torch.view_as_complex(each.float().contiguous()).gather(1, ends).unflatten(1, (-1, 2))
            for each in (pose, source_pose)
        )
        # A bone shorter than the reach tells little about a turn.
        turn = (before.diff() * now.diff().conj() + self.reach**2) / (now.diff().abs().square() + self.reach**2)
        tiles = torch.view_as_complex(cell_centres(self.grid, pose.device).contiguous())
        origins = before.mean(-1) + turn[..., 0] * (tiles - now.mean(-1))
        return torch.cat([torch.view_as_real(origins), _nearness(distance / (1.5 * self.reach))[..., None]], dim=-1)

    def _surroundings(self, pose: Tensor) -> Tensor:
        """(B, l, features): how near each quarter of a tile is to each bone, and which way the near joints lie."""
        distances = F.pixel_unshuffle(bone_distance(pose, self.joints, 2 * self.grid), 2).flatten(2).mT / self.reach
        offsets = (pose[:, None] - cell_centres(self.grid, pose.device)[:, None]) / self.reach
        joints = _nearness(offsets.norm(dim=-1, keepdim=True))
        return torch.cat(
            [_nearness(distances), _nearness(3 * distances), joints[..., 0], (2 * joints * offsets).flatten(2)], dim=-1
        )


class PoseImage(Conditioner):
    """A picture of the skeleton through five convolutions, one token a cell of the last."""

    def __init__(self, joints: Sequence[str], width: int = 768, size: int = 256) -> None:
        super().__init__(joints, (size // 16) ** 2)
        self.size = size
        self.layers = _five_convolutions(3, width)

    def forward(self, pose: Tensor, source_pose: Tensor) -> Condition:
        return _from_grid(self.layers(draw_skeleton(pose, self.joints, self.size)).flatten(2).mT, self.size // 16)


class PoseFlow(Conditioner):
    """Monkey-Net's sparse motion (each joint's heatmap change and displacement) through five convolutions."""

    def __init__(self, joints: Sequence[str], width: int = 768, size: int = 256, variance: float = 0.0025) -> None:
        super().__init__(joints, (size // 16) ** 2)
        self.size = size
        self.variance = variance
        self.layers = _five_convolutions(3 * len(joints), width)

    def forward(self, pose: Tensor, source_pose: Tensor) -> Condition:
        here, there = self._heatmaps(pose), self._heatmaps(source_pose)
        displacement = (source_pose - pose) * (source_pose >= 0)
        maps = torch.cat([here - there, displacement[..., None, None] * here], dim=2).flatten(1, 2)
        return _from_grid(self.layers(maps).flatten(2).mT, self.size // 16)

    def _heatmaps(self, pose: Tensor) -> Tensor:
        """(B, joints, 1, size, size). A missing joint lies so far outside that its map is empty."""
        steps = (torch.arange(self.size, device=pose.device) + 0.5) / self.size
        x, y = torch.exp(-((steps - pose[..., None]) ** 2) / (2 * self.variance)).unbind(2)
        return (y[..., None] * x[..., None, :])[:, :, None]


class PoseVQ(Conditioner):
    """A picture of the skeleton as the tokens of its own frozen autoencoder."""

    def __init__(self, joints: Sequence[str], autoencoder: VQAutoencoder, width: int = 768, size: int = 256) -> None:
        super().__init__(joints, (size // autoencoder.encoder.stride) ** 2)
        self.size = size
        self.autoencoder = autoencoder.requires_grad_(False)
        self.embedding = nn.Embedding(autoencoder.quantize.num_codes, width)
        nn.init.normal_(self.embedding.weight, std=0.02)

    def forward(self, pose: Tensor, source_pose: Tensor) -> Condition:
        tokens = self.autoencoder.eval().encode_exactly(draw_skeleton(pose, self.joints, self.size)).tokens
        return _from_grid(self.embedding(tokens), self.size // self.autoencoder.encoder.stride)


def _nearness(distances: Tensor) -> Tensor:
    """A bell that ends at 0. A Gaussian's tail has denormal numbers, which a CPU multiplies slowly."""
    return (1 - distances.square() / 4).clamp(min=0).square()


def _five_convolutions(channels: int, width: int) -> nn.Sequential:
    widths = channels, width // 8, width // 4, width // 2, width
    halvings = [(nn.Conv2d(before, after, 4, 2, 1), nn.ReLU()) for before, after in pairwise(widths)]
    return nn.Sequential(*(layer for pair in halvings for layer in pair), nn.Conv2d(width, width, 3, padding=1))


def _from_grid(tokens: Tensor, side: int) -> Condition:
    return Condition(tokens, cell_centres(side, tokens.device).expand(len(tokens), -1, -1))
