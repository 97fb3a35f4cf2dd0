"""The whole of QS-Craft (Eq. 1), as a model file holds it."""

import torch
from torch import Tensor, nn

from mmqscraft.models.qscraft.condition import Conditioner
from mmqscraft.models.qscraft.craft import VQAutoencoder
from mmqscraft.models.qscraft.sampling import sample
from mmqscraft.models.qscraft.transformer import BagTransformer

FRAMES_PER_BATCH = 32
PIXELS_PER_DECODE = 4 * 256**2  # The decoder's activations, not the cache, set the peak memory.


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
        self.autoencoder, self.conditioner, self.transformer = autoencoder, conditioner, transformer
        self.size, self.joints = transformer.grid * autoencoder.encoder.stride, conditioner.joints

    def quantize(self, source: Tensor) -> Tensor:
        """A (3, size, size) picture in [-1, 1] to its (l,) tokens, which are its bag."""
        return self.autoencoder.encode(source[None]).tokens[0]

    def scrabble(self, bag: Tensor, source_pose: Tensor, poses: Tensor, top_k: int = 1, seed: int = 0) -> Tensor:
        """The (B, l) patchworks for (B, joints, 2) poses."""
        conditions = (self.conditioner(part, source_pose.expand_as(part)) for part in poses.split(FRAMES_PER_BATCH))
        return torch.cat([sample(self.transformer, bag, condition, top_k, seed) for condition in conditions])

    def craft(self, patchworks: Tensor) -> Tensor:
        """(B, l) tokens to (B, 3, size, size) pictures."""
        parts = patchworks.split(max(1, PIXELS_PER_DECODE // self.size**2))
        return torch.cat([self.autoencoder.decode(part) for part in parts])

    def forward(self, source: Tensor, source_pose: Tensor, poses: Tensor, top_k: int = 1, seed: int = 0) -> Tensor:
        return self.craft(self.scrabble(self.quantize(source), source_pose, poses, top_k, seed))
