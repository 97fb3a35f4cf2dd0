"""The layered recipe's one training stage, as an mmengine model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmqscraft.compositing.layer import over
from mmqscraft.compositing.plate import filled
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
        self.network = built
        self.network_config = network
        self.layer_loss = build(loss)
        self.network.encoder.requires_grad_(train_encoder)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        # Each sample has the photo first, and then its targets.
        photo = {name: part[:, :1] for name, part in batch.items()}
        target = {name: part[:, 1:] for name, part in batch.items()}
        source = self.network.quantize(photo['cutouts'], Rig.of(photo['joints'], photo['heights']))
        rig = Rig.of(target['joints'], target['heights'])
        prediction = self.network(source, rig)
        real = target['cutouts'].flatten(0, 1)
        inside = target['inside'].flatten(0, 1)
        limbs = photo['limbs'].flatten(0, 1), target['limbs'].flatten(0, 1)
        with full_precision(real.device):
            return self.layer_loss(self.network, source, prediction, rig, real, inside, limbs)

    def generate(self, clip: Batch) -> tuple[Tensor, Tensor | None]:
        photo_pose, poses = clip_poses(clip)
        portrait = Portrait(clip['source'].cpu().numpy(), photo_pose)
        with full_precision(clip['source'].device):
            plate = filled(portrait.image, portrait.hole)
            frames = [over(layer, plate) for layer in Painter(self.network, [portrait], self.precision).layers(poses)]
        return to_signed(torch.from_numpy(np.stack(frames))), None
