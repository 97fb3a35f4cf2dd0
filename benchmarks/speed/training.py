"""A step of each of the paper's stages, as its config has it and in plain float32. Batches are small, to be quick."""

import time
from pathlib import Path

from mmengine.logging import MessageHub
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmengine.runner import Runner

from benchmarks.speed import inputs
from benchmarks.speed.timing import bounded, compared, seconds
from mmqscraft.apis.prepare import prepare
from mmqscraft.engine.recipe import Recipe
from mmqscraft.registry import MODELS, SCOPE

PAIRS = {'craft': 1, 'scrabble': 3}


def steps(folder: Path) -> None:
    init_default_scope(SCOPE)
    prepare(inputs.driver(folder, (256, 256), 100), folder / 'data/train')
    MessageHub.get_current_instance().update_info('iter', 10**6)  # Past the GAN's start.
    for stage, pairs in PAIRS.items():
        options = {'train_dataloader.batch_size': pairs, 'train_dataloader.num_workers': 0}
        config = Recipe('qscraft_taichi', folder / 'run', folder / 'data', options).stage(stage)
        batches = iter(Runner.build_dataloader(config.train_dataloader, seed=0))
        start, batch = time.perf_counter(), next(batches)
        loading, times = time.perf_counter() - start, {}
        for plain in (False, True):
            model = MODELS.build(config.model | ({'precision': 'fp32'} if plain else {}))
            optimiser = build_optim_wrapper(model, config.optim_wrapper)
            times[plain] = seconds(lambda: model.train_step(batch, optimiser), 2)  # noqa: B023
        compared(f'The {stage} stage, on {2 * pairs} pictures', times[False], times[True], 2)
        bounded('Loading its batch, with no worker to hide that', 100 * loading / (loading + times[False]), 10, '%')
