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
        standardisers = [module for module in runner.model.modules() if isinstance(module, Standardiser)]
        features = dataset.recordings[0].features.shape[1]
        for module in standardisers:
            if len(module.mean) != features:
                raise UserError(
                    f'{dataset.name}: has {features} features a frame, but the model takes {len(module.mean)}; '
                    'BVH files need stickmotion_small, and HumanML3D and KIT-ML their own configs'
                )
        if unset := [module for module in standardisers if not module.mean.any()]:
            mean, spread = map(torch.from_numpy, dataset.statistics())
            for module in unset:
                module.mean.copy_(mean)
                module.spread.copy_(spread)
