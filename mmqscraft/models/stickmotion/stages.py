"""StickMotion's three training stages, as mmengine models."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import torch
from mmengine.model import BaseModel
from torch import Tensor

from mmqscraft.devices import autocast, full_precision
from mmqscraft.errors import UserError
from mmqscraft.models.stage import Batch, Config, build
from mmqscraft.models.stickmotion.denoiser import Branch
from mmqscraft.models.stickmotion.diffusion import STEPS, noised
from mmqscraft.models.stickmotion.losses import candidates_loss
from mmqscraft.models.stickmotion.network import StickMotion
from mmqscraft.models.stickmotion.stickmen import POINTS, STROKES, Hand, normalised_pose
from mmqscraft.poses.mocap.armature import ARMATURES, Armature
from mmqscraft.poses.mocap.features import position_block
from mmqscraft.weights import load_strictly, stage_weights


class MotionStage(BaseModel):
    def __init__(self, precision: str) -> None:
        super().__init__()
        self.precision = precision

    @abstractmethod
    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Terms named `loss_*` add up to the loss; the others are for the log."""

    def predict(self, batch: Batch) -> list[dict[str, Any]]:
        raise UserError('only the last stage of a StickMotion recipe can be tested')

    def forward(self, mode: str, **batch: Any) -> Any:
        if mode != 'loss':
            return self.predict(batch)
        with autocast(next(self.parameters()).device, self.precision):
            return self.loss(batch)


def _draw(hand: Hand, poses: Tensor, armature: Armature) -> Tensor:
    with full_precision(poses.device):
        return hand.draw(poses.flatten(0, 1), armature).unflatten(0, poses.shape[:2])


class StickmanStage(MotionStage):
    """Pre-trains the stickman encoder to tell the 3D pose that a stickman was drawn from.

    Args:
        hand: The arguments of the `Hand` that draws the stickmen.
    """

    def __init__(
        self, encoder: Config, decoder: Config, armature: str, hand: Config | None = None, precision: str = 'fp32'
    ) -> None:
        super().__init__(precision)
        self.encoder = build(encoder)
        self.decoder = build(decoder)
        self.armature = ARMATURES[armature]
        self.hand = Hand(**hand or {})

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        stickmen = _draw(self.hand, batch['poses'], self.armature).flatten(0, 1)
        poses = normalised_pose(batch['poses'].flatten(0, 1), self.armature)
        bones = (poses - poses[:, self.armature.parents])[:, 1:]
        loss, best = candidates_loss(self.decoder(self.encoder(stickmen)), bones)
        return {'loss_bones': loss, 'best_error': best}


class EvaluatorStage(MotionStage):
    def __init__(self, evaluator: Config, precision: str = 'fp32') -> None:
        super().__init__(precision)
        self.evaluator = build(evaluator)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        lengths = batch['length']
        return {'loss_match': self.evaluator(batch['motion'][:, : lengths.max()], lengths, batch['caption'])}


class DiffusionStage(MotionStage):
    """Trains the denoiser and the text layers, with the stickman encoder frozen.

    Args:
        evaluator: Gives the metric its vectors. Without it there is no FID, R-precision, MM-Dist or diversity.
        earlier: The checkpoints of the stages before, by name: `stickman` and `evaluator`.
        hand: The arguments of the `Hand` that draws the stickmen in training. Tests have the paper's.
    """

    def __init__(
        self,
        network: Config,
        loss: Config,
        evaluator: Config | None = None,
        earlier: Mapping[str, str] | None = None,
        hand: Config | None = None,
        precision: str = 'fp32',
    ) -> None:
        super().__init__(precision)
        self.network: StickMotion = build(network)
        self.network_config = network
        self.motion_loss = build(loss)
        self.evaluator = None if evaluator is None else build(evaluator).requires_grad_(False)
        self.earlier = earlier or {}
        self.hand = Hand(**hand or {})

    def init_weights(self) -> None:
        frozen = {'stickman': (self.network.stickman_encoder, 'encoder.'), 'evaluator': (self.evaluator, 'evaluator.')}
        for stage, path in self.earlier.items():
            module, prefix = frozen[stage]
            if module is not None:
                load_strictly(module, stage_weights(stage, path, prefix), path)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        network = self.network
        lengths = batch['length']
        given = batch['given']
        motion = network.standardiser(batch['motion'][:, : lengths.max()])
        stickmen = torch.zeros(*given.shape, STROKES, POINTS, 2, device=given.device)
        if given.any():
            stickmen[given] = _draw(self.hand, batch['poses'][given][None], network.armature)[0]
        conditions = network.conditions(batch['caption'], stickmen, given)
        steps = torch.randint(STEPS, [len(motion)], device=motion.device)
        noisy = noised(motion, steps, torch.randn_like(motion))
        guess, scores = network.denoiser(noisy, lengths, steps, *map(Branch.of, conditions))
        return self.motion_loss(
            guess, scores, motion, lengths, batch['frames'], given, position_block(network.armature)
        )

    def predict(self, batch: Batch) -> list[dict[str, Any]]:
        network = self.network
        lengths = batch['length']
        generator = torch.Generator().manual_seed(int(batch['index'][0]))
        stickmen = _draw(Hand(generator=generator), batch['poses'], network.armature)
        generated, chosen = network(batch['caption'], stickmen, batch['given'], lengths, generator)
        motions = {'real': batch['motion'][:, : lengths.max()], 'generated': generated}
        columns = {'chosen': chosen, 'frames': batch['frames'], 'given': batch['given']}
        if self.evaluator is not None:
            columns |= {f'{name}_vector': self.evaluator.motions(motion, lengths) for name, motion in motions.items()}
            columns['text_vector'] = self.evaluator.sentences(batch['caption'])
        return [
            {name: column[row].cpu().numpy() for name, column in columns.items()}
            | {name: motion[row, :length].cpu().numpy() for name, motion in motions.items()}
            | {'armature': network.armature, 'condition': (int(batch['recording'][row]), batch['caption'][row])}
            for row, length in enumerate(lengths.tolist())
        ]
