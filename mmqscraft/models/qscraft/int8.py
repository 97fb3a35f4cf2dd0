"""Layers that multiply in 8-bit integers, twice as fast as bfloat16 on the CPUs that have both.

Weights have a scale for each output channel. Activations get theirs as they come, for each token or picture, so a
frame does not depend on its batch. Inputs and outputs are bfloat16.
"""

from functools import cache

import torch
from torch import Tensor, nn

_SILU_FLOOR = 0.28  # SiLU gives nothing below minus this.
_EVENED_PIXELS = 64  # For each output channel. With fewer, new weights would cost much beside the convolution.


def _levels(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The int8 weights, their scales and their zero points."""
    rows = weight.detach().float().flatten(1)
    scales = rows.abs().amax(1).clamp_min(1e-12) / 127
    levels = (rows / scales[:, None]).round_().to(torch.int8).view(weight.shape)
    return levels, scales, torch.zeros(len(scales), dtype=torch.long)


def _unsigned(scaled: Tensor, zero: int) -> Tensor:
    # torch's cast from a float straight to uint8 is several times slower, and oneDNN has no fast path for int8.
    return scaled.round_().to(torch.int16).add_(zero).to(torch.uint8)


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        levels, scales, zeros = _levels(linear.weight)
        self.weights = torch.ops.onednn.qlinear_prepack(levels, None), scales, zeros
        self.bias = linear.bias.detach().bfloat16()

    def forward(self, x: Tensor) -> Tensor:
        step = x.abs().amax(-1, keepdim=True).add_(1e-9).div_(126)
        product = torch.ops.onednn.qlinear_pointwise(
            _unsigned(x / step, 128), 1.0, 128, *self.weights, None, 1.0, 0, torch.bfloat16, 'none', [], ''
        )
        return torch.addcmul(self.bias, product, step, out=product)


class Int8Conv(nn.Module):
    """A convolution of stride 1 whose input comes from a SiLU, and which may overwrite that input.

    At a decoder's finest levels, a few channels peak far above the rest, and one scale for all shows as grain. There,
    each picture's channels are evened out, with the inverse put into the weights (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.kernel = convolution.weight.detach()
        self.geometry = ([1, 1], list(convolution.padding), [1, 1], 1)
        self.bias = None if convolution.bias is None else convolution.bias.detach().float()
        self.weights = self._packed(self.kernel)

    def forward(self, x: Tensor) -> Tensor:
        pictures = [self._one(picture) for picture in x.split(1)]
        return torch.cat(pictures) if len(pictures) > 1 else pictures[0]

    def _packed(self, kernel: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        levels, scales, zeros = _levels(kernel)
        return torch.ops.onednn.qconv_prepack(levels, scales, 1.0, 0, *self.geometry, None), scales, zeros

    def _one(self, x: Tensor) -> Tensor:
        # Positive floats sort as their bits do, and integers are the quicker to compare.
        peaks = x[0].flatten(1).T.view(torch.int16).amax(0).view(x.dtype).float().clamp_min(_SILU_FLOOR)[:, None, None]
        evened = x[0, 0].numel() >= _EVENED_PIXELS * len(self.kernel)
        gains = peaks.rsqrt() if evened else torch.ones_like(peaks)
        low = _SILU_FLOOR * float(gains.max())
        step = (float((peaks * gains).max()) + low) / 250
        factors = (gains / step).to(x.dtype)
        zero = round(low / step) + 2
        weights, step = (
            (self._packed(self.kernel / factors.float()), 1.0) if evened else (self.weights, 1 / float(factors.max()))
        )
        return torch.ops.onednn.qconv2d_pointwise(
            *(_unsigned(x.mul_(factors), zero), step, zero, *weights, self.bias, *self.geometry),
            *(1.0, 0, torch.bfloat16, 'none', [], ''),
        )


@cache
@torch.no_grad()
def int8_works() -> bool:
    """These operators are not among torch's stable ones, so they are tried before they are trusted."""
    with torch.random.fork_rng([]):
        x = torch.rand(1, 16, 16, 16).bfloat16()
        linear = nn.Linear(16, 16)
        convolution = nn.Conv2d(16, 16, 3, padding=1)
    try:
        pairs = (Int8Linear(linear), linear), (Int8Conv(convolution), convolution)
        return all(
            torch.allclose(fast(x.clone()).float(), plain(x.float()).float(), atol=0.05) for fast, plain in pairs
        )
    except AttributeError, RuntimeError, TypeError, ValueError:
        return False
