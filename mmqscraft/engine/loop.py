"""A training loop whose every step depends only on the seed, the rank and the step's number."""

from typing import Any

import numpy as np
import torch
from mmengine.runner import IterBasedTrainLoop
from torch import nn

from mmqscraft.datasets.sampler import SeedSampler
from mmqscraft.errors import UserError


class ResumableLoop(IterBasedTrainLoop):
    """Resumes at once, where mmengine's loop loads and discards every past batch, and with the same results."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.dataloader_iterator  # Made before the checkpoint is read, so it starts from the beginning.

    def run(self) -> nn.Module:
        runner = self.runner
        sampler = self.dataloader.sampler
        if not isinstance(sampler, SeedSampler):
            raise UserError('train_dataloader.sampler: ResumableLoop needs a SeedSampler')
        sampler.seed = runner.seed
        sampler.taken = self._iter * self.dataloader.batch_size
        runner.call_hook('before_train')
        runner.call_hook('before_train_epoch')
        batches = iter(self.dataloader)
        while self._iter < self._max_iters and not self.stop_training:
            runner.model.train()
            batch = next(batches)
            seeds = np.random.SeedSequence([runner.seed, runner.rank, self._iter])
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            self.run_iter(batch)
            self._decide_current_val_interval()
            due = self._iter % self.val_interval == 0 or self._iter == self._max_iters
            if runner.val_loop is not None and self._iter >= self.val_begin and due:
                runner.val_loop.run()
        runner.call_hook('after_train_epoch')
        runner.call_hook('after_train')
        return runner.model
