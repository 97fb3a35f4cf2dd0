"""The whole of QS-Craft (Eq. 1), as a model file holds it."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from mmqscraft.models.qscraft.condition import Conditioner, PoseOnTiles
from mmqscraft.models.qscraft.craft import VQAutoencoder, pictures_per_pass
from mmqscraft.models.qscraft.sampling import frames_per_batch, sample
from mmqscraft.models.qscraft.transformer import BagTransformer


def to_signed(pixels: Tensor) -> Tensor:
    """(..., H, W, 3) uint8 to (..., 3, H, W) in [-1, 1]."""
    return pixels.movedim(-1, -3).float() / 127.5 - 1


def to_pixels(images: Tensor) -> Tensor:
    """The inverse of `to_signed`."""
    return ((images.float() + 1) * 127.5).round().clamp(0, 255).to(torch.uint8).movedim(-3, -1)


class QSCraft(nn.Module):
    def __init__(self, autoencoder: VQAutoencoder, conditioner: Conditioner, transformer: BagTransformer) -> None:
        super().__init__()
        expected = autoencoder.quantize.num_codes, transformer.length + conditioner.length
        if (transformer.num_codes, transformer.prefix_length) != expected:
            raise ValueError(
                f'the transformer needs num_codes={expected[0]} and condition_length={conditioner.length} '
                'to match the quantizer and the conditioner'
            )
        if isinstance(conditioner, PoseOnTiles) and conditioner.grid != transformer.grid:
            raise ValueError(f'the conditioner needs grid={transformer.grid} to match the transformer')
        if transformer.hints is not None and not isinstance(conditioner, PoseOnTiles):
            raise ValueError("the transformer's hints need the conditioner PoseOnTiles")
        self.autoencoder = autoencoder
        self.conditioner = conditioner
        self.transformer = transformer
        self.size = transformer.grid * autoencoder.encoder.stride
        self.joints = conditioner.joints

    def quantize(self, source: Tensor) -> Tensor:
        """A (3, size, size) picture in [-1, 1] to its (l,) tokens, which are its bag."""
        return self.autoencoder.encode_exactly(source[None]).tokens[0]

    def scrabble(self, bag: Tensor, source_pose: Tensor, poses: Tensor, top_k: int = 1, seed: int = 0) -> Tensor:
        """The (B, l) patchworks for (B, joints, 2) poses."""
        return sample(self.transformer, bag, self.conditioner(poses, source_pose.expand_as(poses)), top_k, seed)

    @torch.no_grad()
    def frames(
        self, bag: Tensor, source_pose: Tensor, poses: Tensor, top_k: int = 1, seed: int = 0
    ) -> Iterator[Tensor]:
        """Scrabbles and crafts a (3, size, size) picture for each of the (T, joints, 2) poses, a batch at a time."""
        for part in poses.tensor_split(math.ceil(len(poses) / frames_per_batch(self.transformer))):
            patchworks = self.scrabble(bag, source_pose, part, top_k, seed)
            for tokens in patchworks.split(pictures_per_pass(self.size, bag.device)):
                yield from self.autoencoder.decode(tokens)

    def forward(self, source: Tensor, source_pose: Tensor, poses: Tensor, top_k: int = 1, seed: int = 0) -> Tensor:
        return torch.stack([*self.frames(self.quantize(source), source_pose, poses, top_k, seed)])
