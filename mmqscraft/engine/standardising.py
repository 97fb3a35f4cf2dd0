"""Gives a motion model the statistics of its training set."""

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmqscraft.errors import UserError
from mmqscraft.models.stickmotion.network import Standardiser


class StandardiseHook(Hook):
    """Weights that were loaded keep the statistics that they were trained with."""

    def before_train(self, runner: Runner) -> None:
        dataset = runner.train_dataloader.dataset
        mean, spread = dataset.statistics()
        for module in runner.model.modules():
            if isinstance(module, Standardiser):
                if len(module.mean) != len(mean):
                    raise UserError(
                        f'{dataset.name}: has {len(mean)} features a frame, but the model takes {len(module.mean)}; '
                        'BVH files need stickmotion_small, and HumanML3D and KIT-ML their own configs'
                    )
                if not module.mean.any():
                    module.mean.copy_(torch.from_numpy(mean)), module.spread.copy_(torch.from_numpy(spread))
