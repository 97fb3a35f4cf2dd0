"""A recipe small enough to train in seconds, and ways to run the command."""

import os
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch

from mmqscraft.cli import main

PROJECT = Path(__file__).parents[1]
# 32 px to 8x8 tokens.
AUTOENCODER = dict(
    encoder=dict(widths=(16, 32), latent_dim=16),
    quantizer=dict(num_codes=64),
    decoder=dict(widths=(16, 32), latent_dim=16),
)


# All that has state to lose: revived codes, a discriminator, accumulated gradients, an average, loader processes.
EVERYTHING = {
    'stages.craft.model.autoencoder.quantizer.revive_after': 2,
    'stages.craft.model.loss.discriminator.type': 'PatchDiscriminator',
    'stages.craft.model.loss.discriminator.in_channels': 3,
    'stages.craft.model.loss.discriminator.base_channels': 8,
    'stages.craft.model.loss.discriminator.norm_cfg': dict(type='BN', track_running_stats=False),
    'stages.craft.model.loss.gan_loss': dict(type='GANLoss', gan_type='hinge'),
    'stages.craft.model.loss.gan_start': 3,
    'stages.scrabble.model.network.transformer.dropout': 0.1,
    'optim_wrapper.accumulative_counts': 2,
    'default_hooks.average': dict(type='EMAHook', momentum=0.3),
    'train_dataloader.num_workers': 1,
    # So that what hooks do only every hundred steps or clips happens too.
    'log_processor.window_size': 1,
    'default_hooks.logger.interval': 1,
}


def flattened(options, prefix=''):
    flat = {}
    for key, value in options.items():
        flat |= flattened(value, f'{prefix}{key}.') if isinstance(value, dict) else {prefix + key: value}
    return flat


def tiny(steps=4, **changes):
    """Options that shrink `qscraft_scratch`."""
    network = dict(
        autoencoder=AUTOENCODER,
        conditioner=dict(width=48),
        transformer=dict(num_codes=64, grid=8, width=48, layers=2, heads=2),
    )
    options = dict(
        log_level='WARNING',
        model=dict(precision='fp32'),
        train_cfg=dict(max_iters=steps),
        train_dataloader=dict(batch_size=4, dataset=dict(size=32, flip=False, zoom=0.0)),
        val_dataloader=dict(dataset=dict(size=32)),
        test_dataloader=dict(dataset=dict(size=32)),
        val_evaluator=dict(measures=['pixels']),
        test_evaluator=dict(measures=['pixels']),
        stages=dict(
            craft=dict(model=dict(size=32, autoencoder=AUTOENCODER, loss=dict(perceptual_weight=0.0))),
            scrabble=dict(model=dict(network=network)),
        ),
    )
    return flattened(options) | flattened(changes)


def flags(options):
    return ['--cfg-options', *(f'{key}={value}'.replace(' ', '') for key, value in options.items())]


def write_recipe(folder, options, **more):
    """`qscraft_scratch` with the options, as a recipe file of its own."""
    stages = {name: {'config': f'stages/small_{name}.py'} for name in ('craft', 'scrabble')}
    for name, stage in stages.items():
        own = {key.removeprefix(f'stages.{name}.'): value for key, value in options.items()}
        stage |= {key: value for key, value in own.items() if not key.startswith('stages.')} | more
    (folder / 'recipe.py').write_text(f'stages = {stages}')
    return folder / 'recipe.py'


def mmqscraft(*arguments):
    """Runs the command in this process, and returns its exit status."""
    return main([str(argument) for argument in arguments])


def refusal(capture, *arguments):
    """The one line with which the command fails."""
    capture.readouterr()
    assert mmqscraft(*arguments) == 1
    lines = capture.readouterr().err.splitlines()
    assert len(lines) == 1, lines
    assert lines[0].startswith('mmqscraft: error: ')
    return lines[0]


def environment(**extra):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ['PATH']])
    cached = dict(PYTHONDONTWRITEBYTECODE='')  # Or each process would compile the package again.
    return os.environ | dict(PATH=path, PYTHONPATH=str(PROJECT), OMP_NUM_THREADS='1') | cached | extra


def run(*command, status=0, env=None, **options):
    """Runs a program, with this environment's Python first on the path."""
    command = [str(part) for part in command]
    done = subprocess.run(command, env=environment(**env or {}), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def free_port():
    with socket.socket() as probe:
        probe.bind(('127.0.0.1', 0))
        return {'PORT': str(probe.getsockname()[1]), 'CUDA_VISIBLE_DEVICES': ''}


def weights_of(checkpoint):
    return torch.load(checkpoint, weights_only=True)['state_dict']


def same_weights(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def real_data(name):
    """A part of the data that cannot be shipped; docs/development.md lists it."""
    if 'MMQSCRAFT_TEST_DATA' not in os.environ:
        pytest.skip('needs real data: set MMQSCRAFT_TEST_DATA')
    return Path(os.environ['MMQSCRAFT_TEST_DATA'], name)


def real_mocap(folder, start):
    """The first Bandai Namco clip whose name starts so, unpacked into the folder."""
    with tarfile.open(real_data('bandai-namco-bvh.tar.xz')) as archive:
        member = next(member for member in archive if Path(member.name).name.startswith(start))
        (path := folder / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    return path
