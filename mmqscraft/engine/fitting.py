"""Fine-tuning: starting from a model file, and training against the clock."""

import copy
import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.utils.data import default_collate

from mmqscraft.datasets.cutouts import Cutouts
from mmqscraft.engine.hooks import bare_model
from mmqscraft.models.layered.stage import LayeredStage
from mmqscraft.models.model_file import STARTER, check_model_output, load_model, save_model
from mmqscraft.weights import load_strictly

logger = logging.getLogger(__name__)

VALIDATIONS = 8
VALIDATION_BATCH = 4
PICTURE_TERMS = ('loss_outline', 'loss_colour', 'loss_contrast')
# The share of the way from the starter's weights to the trained ones. All the way, a few videos are learned by heart.
TRUST = 0.4
MARGIN = 0.01  # The share by which the held-out loss must fall.
WARM_UP = 20  # Steps.


def _stage(runner: Runner) -> LayeredStage:
    return cast(LayeredStage, bare_model(runner))


class StartFromHook(Hook):
    """Gives a new run's network the weights of a model file, by default the starter's. `load_from` comes first."""

    def __init__(self, model: str | None = None) -> None:
        self.model = model or STARTER

    def before_train(self, runner: Runner) -> None:
        if not runner.cfg.get('load_from') and runner.iter == 0:
            load_strictly(_stage(runner).network, load_model(self.model).network.state_dict(), self.model)


class BudgetHook(Hook):
    """Trains for so many minutes, with the rate falling to nothing by then, and keeps the best model in `out`.

    The best has the least loss on `samples` fixed samples from the part of each training clip after the data set's
    `span`. The first one scored is the starter. If none beats it by a margin, `out` is left alone.

    Args:
        out: By default, model.safetensors in the work folder.
    """

    priority = 'LOW'

    def __init__(self, minutes: float = 20, samples: int = 160, out: str | None = None) -> None:
        self.minutes = minutes
        self.samples = samples
        self.out = out
        self.scores: list[float] = []

    def before_train(self, runner: Runner) -> None:
        training = runner.cfg.train_dataloader.dataset
        dataset = Cutouts(training.root, span=(training.span[1], 1), photo_span=(0, 1), cropped=0.0)
        starts = range(0, self.samples, VALIDATION_BATCH)
        self.batches = [default_collate([dataset[start + i] for i in range(VALIDATION_BATCH)]) for start in starts]
        self.model = replace(load_model(STARTER), detector=dataset.metainfo['detector'])
        self.path = check_model_output(self.out or Path(runner.work_dir, 'model.safetensors'))
        self.rate = runner.optim_wrapper.param_groups[0]['lr']
        self._validate(runner)
        self.start = time.time()

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        warm_up = min((runner.iter + 1) / WARM_UP, 1)
        for group in runner.optim_wrapper.param_groups:
            group['lr'] = self.rate * warm_up * (1 - self._spent())

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        spent = 1.0 if self.is_last_train_iter(runner) else self._spent()
        if spent * VALIDATIONS >= len(self.scores) or spent == 1:
            self._validate(runner)
        runner.train_loop.stop_training = spent == 1

    def after_train(self, runner: Runner) -> None:
        if min(self.scores) < (1 - MARGIN) * self.scores[0]:
            runner.logger.info(f'Wrote {self.path}')
        else:
            logger.warning('%s: left alone, as training did not improve on the starter model', self.path)

    def _spent(self) -> float:
        return min((time.time() - self.start) / max(60 * self.minutes, 1e-3), 1)

    @torch.no_grad()
    def _validate(self, runner: Runner) -> None:
        stage = copy.deepcopy(_stage(runner)).eval()
        for weight, start in zip(stage.network.parameters(), self.model.network.parameters(), strict=True):
            weight.lerp_(start.to(weight.device), 1 - TRUST)
        losses = (stage(**stage.data_preprocessor(batch), mode='loss') for batch in self.batches)
        score = sum(float(terms[name]) for terms in losses for name in PICTURE_TERMS) / len(self.batches)
        if self.scores and score < min((1 - MARGIN) * self.scores[0], *self.scores):
            save_model(replace(self.model, network=stage.network), self.path)
        self.scores.append(score)
        runner.logger.info(f'Held-out loss: {score:.4f}')
