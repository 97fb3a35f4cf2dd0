"""The encoder E and the decoder G that crafts a picture. Defaults and names are those of taming's f16 VQGAN."""

import math
from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.devices import full_precision, without_tf32
from mmqscraft.models.qscraft.quantize import Quantized, Quantizer

type Attention = bool | Literal['middle']


def _norm(channels: int) -> nn.GroupNorm:
    return nn.GroupNorm(math.gcd(32, channels // 4), channels, eps=1e-6)


def _conv(before: int, after: int) -> nn.Conv2d:
    return nn.Conv2d(before, after, 3, padding=1)


class Residual(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.norm1 = _norm(before)
        self.conv1 = _conv(before, after)
        self.norm2 = _norm(after)
        self.conv2 = _conv(after, after)
        self.nin_shortcut = nn.Conv2d(before, after, 1) if before != after else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.conv1(F.silu(self.norm1(x), inplace=not x.requires_grad))
        return self.conv2(F.silu(self.norm2(hidden), inplace=not x.requires_grad)).add_(self.nin_shortcut(x))


class PixelAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = _norm(channels)
        self.q, self.k, self.v, self.proj_out = (nn.Conv2d(channels, channels, 1) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.norm(x)
        q, k, v = (layer(hidden).flatten(2).mT[:, None].contiguous() for layer in (self.q, self.k, self.v))
        attended = F.scaled_dot_product_attention(q, k, v)[:, 0]
        return x + self.proj_out(attended.mT.unflatten(2, x.shape[2:]))


class Downsample(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(F.pad(x, (0, 1, 0, 1)))


class Upsample(nn.Module):
    """Nearest-neighbour doubling, then a 3x3 convolution: together, a transposed one with 4/9 of the products."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = _conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return F.conv_transpose2d(x, self.kernel(), self.conv.bias, stride=2, padding=1)

    def kernel(self) -> Tensor:
        """(in, out, 4, 4): each tap is the sum of those that would read the same pixel before doubling."""
        taps = F.pad(self.conv.weight.flip(2, 3).transpose(0, 1), (1, 1, 1, 1))
        rows = taps[:, :, 1:] + taps[:, :, :-1]
        return (rows[..., 1:] + rows[..., :-1]).contiguous(memory_format=torch.channels_last)


class Level(nn.Module):
    """The blocks at one resolution, then the step to the next."""

    def __init__(self, before: int, after: int, blocks: int, attention: bool) -> None:
        super().__init__()
        self.block = nn.ModuleList(Residual(after if index else before, after) for index in range(blocks))
        self.attn = nn.ModuleList(PixelAttention(after) if attention else nn.Identity() for _ in range(blocks))
        self.downsample: nn.Module = nn.Identity()
        self.upsample: nn.Module = nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        for block, attention in zip(self.block, self.attn, strict=True):
            x = attention(block(x))
        return self.upsample(self.downsample(x))


class Middle(nn.Sequential):
    def __init__(self, channels: int, attention: bool) -> None:
        super().__init__()
        self.block_1 = Residual(channels, channels)
        self.attn_1 = PixelAttention(channels) if attention else nn.Identity()
        self.block_2 = Residual(channels, channels)


class VQEncoder(nn.Module):
    """(B, 3, H, W) pixels in [-1, 1] to (B, latent_dim, H / stride, W / stride).

    Args:
        widths: Channels at each resolution, the finest first.
        attention: Whether the coarsest resolution has self-attention; with 'middle', only its last blocks have.
        patch: Fold patches of this side into channels first, which spares a small model the finest resolution.
    """

    def __init__(
        self,
        widths: Sequence[int] = (128, 128, 256, 256, 512),
        blocks: int = 2,
        latent_dim: int = 256,
        attention: Attention = True,
        patch: int = 1,
    ) -> None:
        super().__init__()
        self.patch = patch
        self.latent_dim = latent_dim
        self.stride = patch * 2 ** (len(widths) - 1)
        self.conv_in = _conv(3 * patch**2, widths[0])
        self.down = nn.Sequential()
        for index, width in enumerate(widths):
            coarsest = index == len(widths) - 1
            self.down.append(level := Level(widths[max(index - 1, 0)], width, blocks, attention is True and coarsest))
            if not coarsest:
                level.downsample = Downsample(width)
        self.mid = Middle(widths[-1], bool(attention))
        self.norm_out = _norm(widths[-1])
        self.conv_out = _conv(widths[-1], latent_dim)

    def forward(self, images: Tensor) -> Tensor:
        x = self.mid(self.down(self.conv_in(F.pixel_unshuffle(images, self.patch))))
        return self.conv_out(F.silu(self.norm_out(x)))


class VQDecoder(nn.Module):
    """The mirror of a `VQEncoder` with the same arguments, with one more block at each resolution."""

    def __init__(
        self,
        widths: Sequence[int] = (128, 128, 256, 256, 512),
        blocks: int = 2,
        latent_dim: int = 256,
        attention: Attention = True,
        patch: int = 1,
    ) -> None:
        super().__init__()
        self.patch = patch
        self.latent_dim = latent_dim
        self.conv_in = _conv(latent_dim, widths[-1])
        self.mid = Middle(widths[-1], bool(attention))
        self.up = nn.ModuleList()
        for index, width in enumerate(widths):
            coarsest = index == len(widths) - 1
            self.up.append(
                level := Level(
                    width if coarsest else widths[index + 1], width, blocks + 1, attention is True and coarsest
                )
            )
            if index:
                level.upsample = Upsample(width)
        self.norm_out = _norm(widths[0])
        self.conv_out = _conv(widths[0], 3 * patch**2)

    def forward(self, latents: Tensor) -> Tensor:
        x = self.mid(self.conv_in(latents.to(self.conv_in.weight.dtype)))
        for level in reversed(self.up):
            x = level(x)
        return F.pixel_shuffle(self.conv_out(F.silu(self.norm_out(x))), self.patch)


def pictures_per_pass(size: int, device: torch.device) -> int:
    """On a CPU, the activations of more would leave its cache, and be paged in afresh by each layer."""
    return max((1 if device.type == 'cpu' else 16) * 256**2 // size**2, 1)


class VQAutoencoder(nn.Module):
    """Square pictures to rows of tokens and back. A `mender` comes before the decoder."""

    def __init__(
        self, encoder: VQEncoder, quantizer: Quantizer, decoder: VQDecoder, mender: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.quantize = quantizer
        self.mender = mender or nn.Identity()
        self.decoder = decoder
        self.quant_conv = nn.Conv2d(encoder.latent_dim, quantizer.code_dim, 1)
        self.post_quant_conv = nn.Conv2d(quantizer.code_dim, decoder.latent_dim, 1)

    def encode(self, images: Tensor) -> Quantized:
        """(B, 3, H, W) pixels in [-1, 1] to (B, l) tokens in reading order."""
        return self.quantize(self.latents(images))

    def latents(self, images: Tensor) -> Tensor:
        """(B, l, c), before they are quantized."""
        return self.quant_conv(self.encoder(images.contiguous(memory_format=torch.channels_last))).flatten(2).mT

    def latents_exactly(self, images: Tensor) -> Tensor:
        """In float32, whatever the precision around it. Rounding would change the tokens."""
        with full_precision(images.device), without_tf32():
            return self.latents(images.float())

    def encode_exactly(self, images: Tensor) -> Quantized:
        with full_precision(images.device), without_tf32():
            return self.quantize(self.latents_exactly(images))

    def craft(self, codes: Tensor) -> Tensor:
        """(B, l, c) code vectors to (B, 3, H, W) pixels, about in [-1, 1]."""
        return self.decoder(self.post_quant_conv(self.mend(codes)))

    def mend(self, codes: Tensor) -> Tensor:
        """(B, l, c) to (B, c, h, w)."""
        side = math.isqrt(codes.shape[1])
        return self.mender(codes.mT.unflatten(2, (side, side)))

    def decode(self, tokens: Tensor) -> Tensor:
        return self.craft(self.quantize.codebook[tokens])
