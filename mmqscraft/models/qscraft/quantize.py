"""Quantize: latent pixels to their nearest codes (Eq. 2)."""

from typing import NamedTuple

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.devices import full_precision


class Quantized(NamedTuple):
    latents: Tensor  # (B, l, c): z, the encoder's output.
    tokens: Tensor  # (B, l): each pixel's index in the codebook.
    loss: Tensor


def distances(latents: Tensor, codes: Tensor) -> Tensor:
    """(..., l, c) latents and (m, c) codes to (..., l, m) squared distances, less each latent's own constant |z|²."""
    with full_precision(latents.device):  # Half precision picks wrong codes.
        codes = codes.detach().float()
        return F.linear(latents.detach().float(), -2 * codes, codes.square().sum(-1))


def straight_through(latents: Tensor, codes: Tensor) -> Tensor:
    """The codes' values with the latents' gradient."""
    return latents + (codes - latents).detach()


class Quantizer(nn.Module):
    """A codebook of `num_codes` vectors of `code_dim` numbers.

    Args:
        normalize: Keep latents and codes on the unit sphere, which steadies training from scratch.
        revive_after: Move a code that has gone unused for this many training steps onto a current latent.
    """

    idle_steps: Tensor

    def __init__(
        self,
        num_codes: int = 1024,
        code_dim: int = 256,
        commitment_weight: float = 1.0,
        codebook_weight: float = 0.25,
        normalize: bool = False,
        revive_after: int | None = None,
    ) -> None:
        super().__init__()
        self.num_codes = num_codes
        self.code_dim = code_dim
        self.commitment_weight = commitment_weight
        self.codebook_weight = codebook_weight
        self.normalize = normalize
        self.revive_after = revive_after
        self.embedding = nn.Embedding(num_codes, code_dim)
        bound = code_dim**-0.5 if normalize else 1 / num_codes
        nn.init.uniform_(self.embedding.weight, -bound, bound)
        self.register_buffer('idle_steps', torch.zeros(num_codes, dtype=torch.long))

    @property
    def codebook(self) -> Tensor:
        return self._project(self.embedding.weight)

    def forward(self, latents: Tensor) -> Quantized:
        """(B, l, c) latents to their tokens and the VQ loss."""
        latents = self._project(latents.float())
        if self.training and self.revive_after is not None:
            self._revive(latents.flatten(0, 1), self.idle_steps >= self.revive_after)
        codebook = self.codebook
        tokens = distances(latents, codebook).argmin(-1)
        if self.training:
            self._count(tokens)
        codes = F.embedding(tokens, codebook)
        commitment = F.mse_loss(latents, codes.detach())
        pull = F.mse_loss(codes, latents.detach())
        return Quantized(latents, tokens, self.commitment_weight * commitment + self.codebook_weight * pull)

    def usage(self, steps: int = 100) -> Tensor:
        """The share of codes that were chosen in the last `steps` training steps."""
        return (self.idle_steps < steps).float().mean()

    def _project(self, vectors: Tensor) -> Tensor:
        return F.normalize(vectors, dim=-1) if self.normalize else vectors

    def _count(self, tokens: Tensor) -> None:
        used = torch.zeros_like(self.idle_steps).index_fill_(0, tokens.flatten(), 1)
        if _distributed():
            dist.all_reduce(used)
        self.idle_steps.add_(1).masked_fill_(used > 0, 0)

    @torch.no_grad()
    def _revive(self, latents: Tensor, dead: Tensor) -> None:
        fresh = latents[torch.randint(len(latents), (self.num_codes,), device=latents.device)]
        if _distributed():  # Ranks see different latents, but must keep one codebook.
            dist.broadcast(fresh, 0)
        self.embedding.weight.copy_(torch.where(dead[:, None], fresh, self.embedding.weight))
        self.idle_steps.masked_fill_(dead, 0)


def _distributed() -> bool:
    return dist.is_available() and dist.is_initialized()
