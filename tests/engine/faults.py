"""Hooks that watch a run, or harm it as the world would."""

import os
import resource
import signal
from pathlib import Path

import torch
from mmengine.hooks import Hook


class Fault(Hook):
    """Strikes once, at `when`: a step, 'start' (of the stage), or 'save N' (while checkpoint N is being written)."""

    def __init__(self):
        self.stage, _, self.when = os.environ.get('FAULT', '').partition(' ')

    def due(self, runner, when):
        return (Path(runner.work_dir).name, str(when)) == (self.stage, self.when)

    def before_run(self, runner):
        if self.due(runner, 'start'):
            os.kill(os.getpid(), signal.SIGKILL)

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if self.due(runner, runner.iter):
            os.kill(os.getpid(), signal.SIGKILL)
        with open(Path(runner.work_dir).parent / 'steps.txt', 'a') as file:
            print(Path(runner.work_dir).name, runner.iter, file=file)

    def before_save_checkpoint(self, runner, checkpoint):
        if self.due(runner, f'save {runner.iter + 1}'):  # The kernel kills the process partway through the file.
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


class Poison(Hook):
    def __init__(self, step):
        self.step = step

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == self.step:
            data_batch['target'] = data_batch['target'] * torch.nan


class Witness(Hook):
    """Saves what each rank saw, the weights that it ended with, and the validation scores."""

    def before_train(self, runner):
        self.seen = []
        self.revived = 0

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        self.seen += [
            hash((*source.flatten().tolist(), *target.flatten().tolist()))
            for source, target in zip(data_batch['source_pose'], data_batch['target_pose'], strict=True)
        ]
        idle = [buffer for name, buffer in runner.model.named_buffers() if name.endswith('idle_steps')]
        self.revived += int((idle[0] >= 2).sum())

    def after_val_epoch(self, runner, metrics=None):
        self.metrics = dict(metrics)

    def after_train(self, runner):
        notes = dict(seen=self.seen, revived=self.revived, metrics=self.metrics, weights=runner.model.state_dict())
        torch.save(notes, Path(runner.work_dir, f'rank{runner.rank}.pt'))
