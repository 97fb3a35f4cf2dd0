"""The paper's model on a GPU: its results beside the CPU's, and the time of both stages' steps and of the sampler.

python -m benchmarks.gpu PREPARED_CLIPS [--only SECTION]... The weights are random.
"""

import argparse
import copy
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.registry import init_default_scope
from mmengine.runner import Runner
from torch import Tensor, nn

from mmqscraft.devices import autocast, pick_device, without_tf32
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import train
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.models.qscraft.tuning import tuned
from mmqscraft.registry import HOOKS, MODELS, SCOPE

DEVICE = pick_device()
WARM_UP = 5  # Steps in which cuDNN chooses its kernels.
FROM_SCRATCH = {
    'stages.craft.model.taming': None,
    'stages.craft.model.loss.gan_start': 0,
    'stages.scrabble.model.earlier': None,
    'log_level': 'WARNING',
}


def clock() -> float:
    if DEVICE.type == 'cuda':
        torch.cuda.synchronize()
    return time.perf_counter()


def peak_gigabytes() -> float:
    """Since the last call."""
    if DEVICE.type != 'cuda':
        return torch.nan
    peak = torch.cuda.max_memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    return peak / 1e9


@HOOKS.register_module()
class StepClock(Hook):
    """Times whole steps, with the loading of their batches."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.ends: list[float] = []
        self.losses: list[float] = []

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self.ends.append(clock())
        self.losses.append(float(outputs.get('loss_l1', outputs['loss'])))
        if len(self.ends) == WARM_UP:
            peak_gigabytes()

    def after_train(self, runner: Runner) -> None:
        step = statistics.median(torch.tensor(self.ends[WARM_UP:], dtype=torch.float64).diff().tolist())
        losses = f'loss {self.losses[0]:.4f} to {self.losses[-1]:.4f} in {len(self.losses)} steps'
        print(f'{self.label}: {1000 * step:.0f} ms a step, {peak_gigabytes():.1f} GB; {losses}', flush=True)


def steps(recipe: Recipe, count: int = 25) -> None:
    for stage in ('craft', 'scrabble'):
        for precision in ('bf16', 'fp32', 'amp'):
            options = {
                'model.precision': 'fp32' if precision == 'amp' else precision,
                'train_cfg.max_iters': count,
                'custom_hooks': [{'type': StepClock.__name__, 'label': f'{stage}, {precision}'}],
                **dict.fromkeys(('default_hooks.checkpoint', 'param_scheduler')),
                **dict.fromkeys(('val_cfg', 'val_dataloader', 'val_evaluator')),
            }
            train(replace(recipe, options={**recipe.options, **options}), stage, amp=precision == 'amp')


def model_and_batch(recipe: Recipe, stage: str, pairs: int) -> tuple[nn.Module, dict[str, Tensor]]:
    """On the CPU. Its codes are latents of other frames, so that they lie as close as a trained model's may."""
    config = recipe.stage(stage)
    torch.manual_seed(0)
    model = MODELS.build(config.model | {'precision': 'fp32'}).eval()
    batches = iter(Runner.build_dataloader(config.train_dataloader | {'batch_size': pairs, 'num_workers': 0}, seed=0))
    autoencoder = getattr(model, 'network', model).autoencoder
    with torch.no_grad():
        latents = autoencoder.encode(to_signed(next(batches)['source'])).latents.flatten(0, 1)
        codebook = autoencoder.quantize.embedding.weight
        codebook[: len(latents)] = latents[torch.randperm(len(latents))][: len(codebook)]
    return model, next(batches)


def error(ours: Tensor, exact: Tensor) -> str:
    return f'{float((ours.cpu().double() - exact).norm() / exact.double().norm()):.1e}'


def agreement(ours: Tensor, exact: Tensor) -> str:
    return f'{int((ours.cpu() == exact).sum())} of {exact.numel()}'


def loss_and_gradient(model: nn.Module, batch: dict[str, Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    model = copy.deepcopy(model).to(device)
    loss, _ = model.parse_losses(model('loss', **{name: value.to(device) for name, value in batch.items()}))
    loss.backward()
    return loss.detach(), torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])


def parity(recipe: Recipe) -> None:
    """Errors are relative to the CPU's result in float32."""
    for stage, pairs in (('craft', 1), ('scrabble', 4)):
        model, batch = model_and_batch(recipe, stage, pairs)
        exact_loss, exact_gradient = loss_and_gradient(model, batch, torch.device('cpu'))
        with without_tf32():
            loss, gradient = loss_and_gradient(model, batch, DEVICE)
        print(
            f'{stage}: the loss is off by {error(loss, exact_loss)}, its gradient by {error(gradient, exact_gradient)}'
        )
    inference_parity(model.network, batch)


@torch.no_grad()
def inference_parity(network: nn.Module, batch: dict[str, Tensor]) -> None:
    moved = copy.deepcopy(network).to(DEVICE)
    pictures = to_signed(torch.cat([batch['source'], batch['target']]))
    bags = network.autoencoder.encode(pictures).tokens
    for precision in ('bf16', 'fp32'):
        with autocast(DEVICE, precision):
            for encode in (moved.autoencoder.encode_exactly, moved.autoencoder.encode):
                same = agreement(encode(pictures.to(DEVICE)).tokens, bags)
                print(f'{encode.__name__} under {precision}: {same} tokens agree')
    inputs = bags[0], batch['source_pose'][0], batch['target_pose']
    patchworks = network.scrabble(*inputs)
    frames = network.autoencoder.decode(patchworks)
    for precision in ('bf16', 'fp32'):
        fast = tuned(moved, precision)
        same = agreement(fast.scrabble(*(part.to(DEVICE) for part in inputs)), patchworks)
        off = error(fast.autoencoder.decode(patchworks.to(DEVICE)), frames)
        print(f'sampler, {precision}: {same} tokens agree; the decoder is off by {off}', flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = clock()
    work()
    return clock() - start


def sampler(recipe: Recipe, counts: tuple[int, ...] = (1, 256)) -> None:
    """From a bag and poses to pictures."""
    with DEVICE:
        network = MODELS.build(recipe.stage('scrabble').model).network.eval()
        bag = torch.randint(network.transformer.num_codes, (network.transformer.length,))
        poses = torch.rand(max(counts), len(network.joints), 2)
    for precision in ('bf16', 'fp32'):
        fast = tuned(network, precision)
        for count in counts:
            peak_gigabytes()
            first, again = (seconds(lambda: deque(fast.frames(bag, poses[0], poses[:count]), 0)) for _ in range(2))  # noqa: B023
            times = f'{first:.2f} s at first, then {again:.2f} s'
            print(f'{count} frames, {precision}: {times}, {peak_gigabytes():.1f} GB', flush=True)


SECTIONS = {section.__name__: section for section in (parity, sampler, steps)}

if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('data')
    parser.add_argument('--config', default='qscraft_taichi')
    parser.add_argument('--only', action='append', choices=SECTIONS)
    args = parser.parse_args()
    init_default_scope(SCOPE)
    print(torch.cuda.get_device_name() if DEVICE.type == 'cuda' else DEVICE, 'with torch', torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        for name in args.only or SECTIONS:
            SECTIONS[name](Recipe(args.config, folder, args.data, FROM_SCRATCH))
