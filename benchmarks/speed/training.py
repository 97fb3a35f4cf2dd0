"""A step of each of the paper's stages, in float32 and, where it is native, in bfloat16."""

from pathlib import Path

import torch
from mmengine.logging import MessageHub
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmengine.runner import Runner

from benchmarks.speed import inputs
from benchmarks.speed.timing import seconds
from mmqscraft.apis.prepare import prepare
from mmqscraft.devices import uses_bf16
from mmqscraft.engine.recipe import Recipe
from mmqscraft.registry import MODELS, SCOPE


def steps(folder: Path) -> None:
    init_default_scope(SCOPE)
    prepare(inputs.driver(folder, (256, 256), 10), folder / 'data/train')
    MessageHub.get_current_instance().update_info('iter', 10**6)  # Past the GAN's start.
    options = {'train_dataloader.batch_size': 1, 'train_dataloader.num_workers': 0}
    for stage, config in Recipe('qscraft_taichi', folder / 'run', folder / 'data', options).stages().items():
        batch = next(iter(Runner.build_dataloader(config.train_dataloader, seed=0)))
        for precision in ('fp32', 'bf16') if uses_bf16(torch.device('cpu'), 'auto') else ('fp32',):
            model = MODELS.build(config.model | {'precision': precision})
            optimiser = build_optim_wrapper(model, config.optim_wrapper)
            step = seconds(lambda: model.train_step(batch, optimiser))  # noqa: B023
            print(f'  {stage}, one pair, {precision}: {step:.1f} s', flush=True)
