"""The only part of G that learns when the rest is too large to train."""

from torch import Tensor, nn

from mmqscraft.models.qscraft.craft import Residual


class Mender(nn.Module):
    """Brings a patchwork's (B, c, h, w) codes nearer to the latents that they stand for.

    Args:
        spread: The latents' standard deviation, roughly.
    """

    def __init__(self, code_dim: int, width: int = 48, blocks: int = 3, spread: float = 1.0) -> None:
        super().__init__()
        self.spread = spread
        self.conv_in = nn.Conv2d(code_dim, width, 3, padding=1)
        self.blocks = nn.Sequential(*(Residual(width, width) for _ in range(blocks)), nn.SiLU())
        self.conv_out = nn.Conv2d(width, code_dim, 3, padding=1)
        nn.init.zeros_(self.conv_out.weight)

    def forward(self, codes: Tensor) -> Tensor:
        return codes + self.spread * self.conv_out(self.blocks(self.conv_in(codes / self.spread)))
