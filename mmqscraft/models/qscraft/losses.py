"""Stage 1's losses: L1, LPIPS and a patch GAN with the adaptive weight."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from mmqscraft.compat import init_discriminator
from mmqscraft.models.perceptual import LPIPS
from mmqscraft.models.qscraft.windows import window_corners, windows

# Keeps the probe gradients from vanishing in float16, where no loss scaler covers them.
_PROBE_SCALE = 1024.0


def adaptive_weight(reconstruction: Tensor, adversarial: Tensor, last_layer: Tensor) -> Tensor:
    """The factor that gives the GAN loss the reconstruction loss's pull on the decoder's last layer."""
    pulls = [
        torch.autograd.grad(loss * _PROBE_SCALE, last_layer, retain_graph=True)[0].norm() / _PROBE_SCALE
        for loss in (reconstruction, adversarial)
    ]
    return (pulls[0] / (pulls[1] + 1e-4)).nan_to_num(0, 0).clamp(0, 1e4)


class CraftLoss(nn.Module):
    """All terms come from one pass, the discriminator's too, and each reaches only its own network's weights.

    So one optimiser serves both, and mmengine's DDP, loss scaling and accumulation need nothing special.

    Args:
        discriminator: With `gan_loss`, mmagic's `PatchDiscriminator` and `GANLoss`. Without them there is no GAN.
        gan_start: The step from which the GAN terms count.
        perceptual_window: Take LPIPS on a window of this side around a random joint, which costs much less.
    """

    def __init__(
        self,
        perceptual_weight: float = 1.0,
        perceptual_window: int | None = None,
        discriminator: nn.Module | None = None,
        gan_loss: Any = None,
        gan_weight: float = 0.8,
        gan_start: int = 0,
    ) -> None:
        super().__init__()
        self.perceptual_weight = perceptual_weight
        self.perceptual_window = perceptual_window
        self.lpips = LPIPS() if perceptual_weight else None
        self.discriminator = discriminator
        self.gan_loss = gan_loss
        self.gan_weight = gan_weight
        self.gan_start = gan_start
        if discriminator is not None:
            init_discriminator(discriminator)

    def forward(self, crafted: Tensor, real: Tensor, pose: Tensor, last_layer: Tensor, step: int) -> dict[str, Tensor]:
        """Terms named `loss_*` add up to the loss; the others are for the log."""
        terms = {'loss_l1': F.l1_loss(crafted.float(), real)}
        if self.lpips is not None:
            terms['loss_lpips'] = self.perceptual_weight * self.lpips(*self._windows(crafted, real, pose)).mean()
        if self.discriminator is None:
            return terms
        weights = dict(self.discriminator.named_parameters())
        if step < self.gan_start:  # DDP wants a gradient for every weight.
            return terms | {'loss_discriminator': 0 * torch.stack([weight.sum() for weight in weights.values()]).sum()}
        frozen = {name: weight.detach() for name, weight in weights.items()}
        fooling = self.gan_loss(functional_call(self.discriminator, frozen, crafted).float(), True, is_disc=False)
        weight = self.gan_weight * adaptive_weight(torch.stack([*terms.values()]).sum(), fooling, last_layer)
        on_real = self.gan_loss(self.discriminator(real).float(), True, is_disc=True)
        on_crafted = self.gan_loss(self.discriminator(crafted.detach()).float(), False, is_disc=True)
        return terms | {
            'loss_gan': weight * fooling,
            'loss_discriminator': (on_real + on_crafted) / 2,
            'gan_weight': weight,
        }

    def _windows(self, crafted: Tensor, real: Tensor, pose: Tensor) -> tuple[Tensor, Tensor]:
        side = self.perceptual_window
        if side is None or side >= real.shape[-1]:
            return crafted, real
        corners = window_corners(pose, real.shape[-1], side)
        return windows(crafted, corners, side), windows(real, corners, side)
