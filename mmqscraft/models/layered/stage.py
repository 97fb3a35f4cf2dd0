"""The layered recipe's one training stage, as an mmengine model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmqscraft.devices import full_precision
from mmqscraft.models.layered.network import LayeredQSCraft
from mmqscraft.models.layered.painter import Painter
from mmqscraft.models.layered.rig import Rig
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.models.stage import Batch, Stage, build, clip_poses
from mmqscraft.tracking.portrait import Portrait


class LayeredStage(Stage):
    """Trains the encoder, the transformer and the decoder together, on `Cutouts`.

    Args:
        train_encoder: Turn it off for real clips. They have no limb labels, so nothing would keep it right.
    """

    def __init__(
        self, network: Mapping[str, Any], loss: Mapping[str, Any], train_encoder: bool = True, precision: str = 'auto'
    ) -> None:
        built: LayeredQSCraft = build(network)
        super().__init__(built.size, precision)
        self.network, self.network_config, self.layer_loss = built, network, build(loss)
        self.network.encoder.requires_grad_(train_encoder)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        cutouts, joints, statures = batch['cutouts'], batch['joints'], batch['statures']
        targets = Rig.of(joints[:, 1:], statures[:, 1:])
        source = self.network.quantize(cutouts[:, :1], Rig.of(joints[:, :1], statures[:, :1]))
        layout = self.network(source, targets)
        limbs = batch['limbs'][:, 0], batch['limbs'][:, 1:].flatten(0, 1)
        real, inside = cutouts[:, 1:].flatten(0, 1), batch['inside'][:, 1:].flatten(0, 1)
        with full_precision(real.device):
            return self.layer_loss(self.network, source, layout, targets, real, inside, limbs)

    def generate(self, clip: Batch) -> tuple[Tensor, Tensor | None]:
        photo_pose, poses = clip_poses(clip)
        with full_precision(clip['source'].device):
            painter = Painter(self.network, [Portrait(clip['source'].cpu().numpy(), photo_pose)], self.precision)
            return to_signed(torch.from_numpy(np.stack(list(painter.frames(poses))))), None
