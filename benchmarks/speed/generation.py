"""Making frames at 256 px in Python, and the paper's model beside stock parts."""

from collections import deque
from pathlib import Path

import torch

from benchmarks.speed import inputs, stock
from benchmarks.speed.timing import seconds
from mmqscraft.apis.animate import Animator
from mmqscraft.devices import uses_bf16
from mmqscraft.models.qscraft.tuning import tuned

BATCHES = 1, 8
FRAMES = 100


@torch.no_grad()
def paper(folder: Path) -> None:
    """From tokens and poses to pictures. Neither side's time has the encoder, which runs once a photo."""
    network = inputs.paper_model().network
    bag = torch.randint(stock.CODES, (stock.TOKENS,))
    poses = torch.rand(max(BATCHES), len(network.joints), 2)

    def ours(precision: str) -> list[float]:
        fast = tuned(network, precision)
        sampling = [
            seconds(lambda count=count: fast.scrabble(bag, poses[0], poses[:count])) / count for count in BATCHES
        ]
        return [*sampling, seconds(lambda: fast.autoencoder.decode(bag[None]))]

    rows = {'Stock parts, fp32': [*map(stock.transformer_seconds, BATCHES), stock.decoder_seconds()]}
    for precision in ('fp32', 'bf16', 'int8') if uses_bf16(bag.device, 'auto') else ('fp32',):
        rows[f'Ours, {precision}'] = ours(precision)
    print(f'  Seconds a frame: the sampler at batches of {BATCHES}, then the decoder')
    for name, times in rows.items():
        print(f'  {name}:', ', '.join(f'{time:.2f}' for time in times), flush=True)


def python(folder: Path) -> None:
    """`Animator`'s steps, in a process that has animated before."""
    photo = inputs.photo(folder, (256, 256))
    video = inputs.driver(folder, (256, 256), FRAMES)
    for model in ('avatar', 'layered'):
        _time_steps(model, photo, video, folder / 'out.mp4')


def _time_steps(model: str, photo: Path, video: Path, out: Path) -> None:
    animator = Animator(model, device='cpu')
    scene = animator.scene(photo, video)
    next(scene.frames())
    steps = {
        'prepare_photo': lambda: animator.prepare_photo(photo),
        f'prepare_driver, {FRAMES} frames': lambda: animator.prepare_driver(video),
        'frames of a prepared pair': lambda: deque(animator.scene(scene.photo, scene.driver).frames(), 0),
        'animate a prepared pair to mp4': lambda: animator.animate(scene.photo, scene.driver, out),
    }
    for name, step in steps.items():
        print(f'  {model}, {name}: {seconds(step):.2f} s', flush=True)
