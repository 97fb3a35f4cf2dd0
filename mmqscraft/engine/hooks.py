"""Checkpoints that survive a kill at any moment, and a stop for losses that are not finite."""

import json
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import all_reduce, barrier, is_main_process
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from torch import nn

from mmqscraft.errors import UserError
from mmqscraft.files import listing, replacing, write_bytes
from mmqscraft.models.assembly import describe
from mmqscraft.progress import with_progress

FINAL = 'final.pth'


def bare_model(runner: Runner) -> nn.Module:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def step_checkpoints(folder: Path) -> list[Path]:
    """Those before the final one, oldest first."""
    return [path for path in listing(folder, ['.pth']) if path.stem.removeprefix('iter_').isdigit()]


def last_checkpoint(folder: Path) -> Path | None:
    """The newest. It is whole, because a checkpoint gets its name only once it is."""
    if (folder / FINAL).is_file():
        return folder / FINAL
    checkpoints = step_checkpoints(folder) if folder.is_dir() else []
    return checkpoints[-1] if checkpoints else None


class SafeCheckpointHook(Hook):
    """Saves `iter_N.pth` every `interval` steps and `final.pth` at the end, and keeps the last `keep` of the former.

    mmengine's hook writes in place, and deletes the old checkpoint first. The files hold only tensors and plain
    data, so torch's safe loader opens them.
    """

    priority = 'VERY_LOW'

    def __init__(self, interval: int, keep: int = 2) -> None:
        self.interval = interval
        self.keep = keep
        self.due = False

    def before_train(self, runner: Runner) -> None:
        if runner.iter >= runner.max_iters and not Path(runner.work_dir, FINAL).is_file():
            raise UserError(
                f'{runner.work_dir}: the checkpoint is of step {runner.iter}, so train_cfg.max_iters must be above that'
            )

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self.due |= self.every_n_train_iters(runner, self.interval)
        if self.is_last_train_iter(runner):
            self._save(runner, FINAL)
        elif self.due and runner.optim_wrapper.should_update():  # Half-accumulated gradients cannot be saved.
            self._save(runner, f'iter_{runner.iter + 1}.pth')

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint['message_hub'] = {'log_scalars': {}, 'runtime_info': {}, 'resumed_keys': {}}
        if (config := getattr(bare_model(runner), 'network_config', None)) is not None:
            checkpoint['meta']['network'] = json.dumps(describe(config), default=repr)

    def _save(self, runner: Runner, name: str) -> None:
        self.due = False
        if not all(weight.isfinite().all() for weight in runner.model.parameters()):
            raise diverged(runner, 'the weights are')
        if is_main_process():
            folder = Path(runner.work_dir)
            with replacing(folder / name) as draft:
                runner.save_checkpoint(str(draft.parent), draft.name, by_epoch=False)
            write_bytes(folder / 'last_checkpoint', bytes(folder / name))  # What mmagic's `--resume` reads.
            runner.logger.info(f'Saved {folder / name}')
            for old in step_checkpoints(folder)[: -self.keep]:
                old.unlink()
        barrier()


class FiniteLossHook(Hook):
    """Stops every rank as soon as one has a loss that is not finite."""

    priority = 'VERY_HIGH'

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        loss = outputs['loss'].detach().clone()
        all_reduce(loss)
        if not torch.isfinite(loss):
            raise diverged(runner, 'the loss is')


class ProgressHook(Hook):
    """A progress bar, for runs whose log is not shown."""

    def before_train(self, runner: Runner) -> None:
        left = runner.max_iters - runner.iter
        self.steps = with_progress(range(left), left, f'Training the {Path(runner.work_dir).name} stage')

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        next(self.steps)

    def after_train(self, runner: Runner) -> None:
        next(self.steps, None)


def diverged(runner: Runner, subject: str) -> UserError:
    last = last_checkpoint(Path(runner.work_dir))
    kept = f'{last} is untouched' if last else 'no checkpoint was saved'
    return UserError(
        f'{runner.work_dir}: {subject} not finite at step {runner.iter + 1}, so training stopped; {kept}. '
        'Try a lower learning rate, or full precision'
    )
