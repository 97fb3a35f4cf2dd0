"""What SAM's encoder and decoder share."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 256


class Mlp(nn.Module):
    def __init__(self, *widths: int, activation: Callable[[Tensor], Tensor] = F.relu) -> None:
        super().__init__()
        self.proj_in = nn.Linear(widths[0], widths[1])
        self.layers = nn.ModuleList(map(nn.Linear, widths[1:-2], widths[2:-1], strict=True))
        self.proj_out = nn.Linear(widths[-2], widths[-1])
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        for layer in (self.proj_in, *self.layers):
            x = self.activation(layer(x))
        return self.proj_out(x)


def on_map(operation: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """Runs a convolution or the like on an (H, W, C) map, which it sees as channels-last, with no copy."""
    return operation(x[None].permute(0, 3, 1, 2))[0].permute(1, 2, 0)


def split_heads(tokens: Tensor, heads: int) -> Tensor:
    """(B, N, C) to (B, heads, N, C / heads)."""
    return tokens.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(tokens: Tensor) -> Tensor:
    return tokens.transpose(1, 2).flatten(2)
