"""Fine-tuning: starting from a model file, and training against the clock."""

import copy
import json
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.utils.data import default_collate

from mmqscraft.datasets.cutouts import Cutouts
from mmqscraft.engine.hooks import bare_model
from mmqscraft.files import write_bytes
from mmqscraft.models.layered.stage import LayeredStage
from mmqscraft.models.model_file import STARTER, load_model, save_model
from mmqscraft.progress import with_progress
from mmqscraft.weights import load_strictly

VALIDATIONS = 8
VALIDATION_BATCH = 4
PICTURE_TERMS = ('loss_outline', 'loss_colour', 'loss_contrast')
# The share of the way from the starter's weights to the trained ones. All the way, a few videos are learned by heart.
TRUST = 0.4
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
    """Trains until the deadline, with the rate falling to nothing by then, and keeps the best model in `out`.

    The best has the least loss on `samples` fixed samples of the `held_out` data set. The first one scored is the
    untrained model, which is written at the end if none beat it. Every score goes into the `scores` file.

    Args:
        deadline: In seconds since 1970.
    """

    priority = 'LOW'

    def __init__(
        self, deadline: float, held_out: Mapping[str, Any], samples: int, out: str, scores: str, progress: bool = False
    ) -> None:
        self.deadline = deadline
        self.out = out
        self.scores_file = scores
        self.progress = progress
        dataset = Cutouts(**held_out)
        starts = range(0, samples, VALIDATION_BATCH)
        self.batches = [default_collate([dataset[start + i] for i in range(VALIDATION_BATCH)]) for start in starts]
        self.model = replace(load_model(STARTER), detector=dataset.metainfo['detector'])
        self.scores: list[tuple[int, float]] = []

    def before_train(self, runner: Runner) -> None:
        self.rate = runner.optim_wrapper.param_groups[0]['lr']
        before = time.time()
        self._validate(runner, 0)
        self.start = time.time()
        validation_time = self.start - before
        self.length = max(self.deadline - self.start - validation_time, 1e-3)  # Leaves time for the last validation.
        self.bar = with_progress(range(100), 100, 'Fitting', self.progress)
        self.percent = 0

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        warm_up = min((runner.iter + 1) / WARM_UP, 1)
        decay = max(1 - self._spent(), 0)
        for group in runner.optim_wrapper.param_groups:
            group['lr'] = self.rate * warm_up * decay

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        spent = 1.0 if self.is_last_train_iter(runner) else min(self._spent(), 1)
        while self.percent < int(100 * spent):
            self.percent = next(self.bar) + 1
        if spent * VALIDATIONS >= len(self.scores) or spent == 1:
            self._validate(runner, runner.iter + 1)
        runner.train_loop.stop_training = spent == 1

    def after_train(self, runner: Runner) -> None:
        next(self.bar, None)
        if not any(score < self.scores[0][1] for _, score in self.scores):
            save_model(self.model, self.out)
        write_bytes(self.scores_file, json.dumps(self.scores).encode())

    def _spent(self) -> float:
        return (time.time() - self.start) / self.length

    @torch.no_grad()
    def _validate(self, runner: Runner, step: int) -> None:
        stage = copy.deepcopy(_stage(runner)).eval()
        for weight, start in zip(stage.network.parameters(), self.model.network.parameters(), strict=True):
            weight.lerp_(start.to(weight.device), 1 - TRUST)
        losses = (stage(**stage.data_preprocessor(batch), mode='loss') for batch in self.batches)
        score = sum(float(terms[name]) for terms in losses for name in PICTURE_TERMS) / len(self.batches)
        if self.scores and score < min(earlier for _, earlier in self.scores):
            save_model(replace(self.model, network=stage.network), self.out)
        self.scores.append((step, score))
