"""Running a recipe's stages, one mmengine `Runner` each."""

import gc
import itertools
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.device import get_device
from mmengine.dist import barrier, get_world_size, init_dist, is_distributed, is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmqscraft.compat import cpu_process_group, safe_checkpoints
from mmqscraft.devices import keep_freed_memory
from mmqscraft.engine.hooks import FINAL, bare_model, last_checkpoint
from mmqscraft.engine.recipe import TRAINED_WITH, Recipe
from mmqscraft.engine.resuming import last_whole_checkpoint, stages_from
from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, check_output, existing, write_bytes
from mmqscraft.weights import check_weights

logger = logging.getLogger(__name__)
_runs = itertools.count()


class _StrictLoading(Hook):
    """mmengine only warns when a checkpoint does not fit, and goes on with random weights."""

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        check_weights(bare_model(runner), checkpoint.get('state_dict', checkpoint), runner.cfg.load_from)


def train(
    recipe: Recipe,
    stage: str | None = None,
    resume: bool | PathLike = False,
    amp: bool = False,
    auto_scale_lr: bool = False,
    launcher: str = 'none',
) -> Path:
    """Trains every stage in order, or the named one. Returns the last checkpoint.

    `resume` goes on from the work folder's last checkpoint, or from the one that it names.
    """
    stages = recipe.stages() if stage is None else {stage: recipe.stage(stage)}
    configs = list(stages.values())
    if not isinstance(resume, bool):
        join_processes(configs[0], launcher)
        configs = stages_from(existing(resume), stages)
    for config in configs:
        check_output(Path(config.work_dir, FINAL))
        if not (resume or config.get('resume')) and (last := last_checkpoint(Path(config.work_dir))):
            raise UserError(f'{last}: an earlier run is here. Go on with --resume, or choose another --work-dir')
    for config in configs:
        join_processes(config, launcher)
        last = last_whole_checkpoint(Path(config.work_dir))
        if last is not None and last.name == FINAL:
            logger.warning('%s: this stage is finished already', last)
            continue
        if last is not None and not (config.get('resume') and config.get('load_from')):
            config.resume = True
            config.load_from = str(last)
        if amp:
            _use_mixed_precision(config)
        if auto_scale_lr:
            config.merge_from_dict({'auto_scale_lr.enable': True})
        _warn_of_another_batch(config)
        with _running(config) as runner:
            if is_main_process():
                write_bytes(Path(config.work_dir, TRAINED_WITH), runner.cfg.pretty_text.encode())
            runner.train()
        del runner
        gc.collect()  # A runner is full of cycles, and the next stage needs its GPU memory.
    return Path(configs[-1].work_dir, FINAL)


def evaluate(
    recipe: Recipe,
    stage: str | None = None,
    checkpoint: PathLike | None = None,
    results: PathLike | None = None,
    launcher: str = 'none',
) -> dict[str, Any]:
    """Scores a stage's checkpoint, by default its final one, or a folder of another method's `results`.

    `checkpoint` may be a run's folder. Beside the scores, the result says what was scored, and on which data.
    """
    config = recipe.stage(stage)
    if not config.get('test_dataloader'):
        raise UserError(f'{recipe.config}: this config has no test_dataloader')
    check_output(Path(config.work_dir, 'scores.json'))
    join_processes(config, launcher)
    config.resume = False
    # The runner would load the training data too, which a test neither needs nor may have.
    config.update(dict.fromkeys(('train_dataloader', 'train_cfg', 'optim_wrapper', 'param_scheduler')))
    config.update(dict.fromkeys(('val_dataloader', 'val_cfg', 'val_evaluator')))
    if results is not None:
        config.model = {'type': 'SavedResults', 'folder': str(results)}
        config.load_from = None
    else:
        config.load_from = str(_checkpoint(Path(config.work_dir), checkpoint))
    with _running(config) as runner:
        scores = runner.test()
        subject = {'checkpoint': config.load_from} if results is None else {'results': str(results)}
        subject |= {'config': str(recipe.config), 'options': {key: str(value) for key, value in recipe.options.items()}}
        subject['data'] = str(config.test_dataloader.dataset.get('root'))
        if detector := getattr(runner.test_dataloader.dataset, 'metainfo', {}).get('detector'):
            subject['prepared with'] = detector
        runner.logger.info('; '.join(f'{name}: {value}' for name, value in subject.items()))
    return scores | subject


def _checkpoint(work_dir: Path, named: PathLike | None) -> Path:
    if named is not None and not Path(named).is_dir():
        return existing(named)
    folder = Path(named or work_dir)
    if named is not None and (folder / work_dir.name).is_dir():  # The whole run's, with a folder for each stage.
        folder /= work_dir.name
    if not (folder / FINAL).is_file():
        raise UserError(f'{folder / FINAL}: no such file. Train first, or name a checkpoint or --work-dir')
    return folder / FINAL


def join_processes(config: Config, launcher: str) -> None:
    """Waits for the other ranks, so that all see the same files."""
    config.launcher = launcher
    if launcher == 'pytorch':
        config.merge_from_dict(cpu_process_group())
    if launcher != 'none' and not is_distributed():
        init_dist(launcher, **config.get('env_cfg', {}).get('dist_cfg', {}))
    barrier()


def _warn_of_another_batch(config: Config) -> None:
    """A config's batch is per process, so launching more of them changes the experiment."""
    scaling = config.get('auto_scale_lr') or {}
    if get_world_size() == 1 or not is_main_process() or scaling.get('enable') or 'base_batch_size' not in scaling:
        return
    total = get_world_size() * config.train_dataloader.batch_size * config.optim_wrapper.get('accumulative_counts', 1)
    if total != scaling['base_batch_size']:
        logger.warning(
            '%s: the total batch is %d, but the rate and the steps are for %d; to keep them, divide '
            'train_dataloader.batch_size among the processes',
            config.work_dir,
            total,
            scaling['base_batch_size'],
        )


def _use_mixed_precision(config: Config) -> None:
    if get_device() == 'cpu':  # mmengine's AmpOptimWrapper needs an accelerator.
        config.model.precision = 'auto'
        return
    if 'precision' in config.model:
        config.model.precision = 'fp32'  # It leaves the wrapper's float16 alone.
    config.optim_wrapper.update(type='AmpOptimWrapper', loss_scale='dynamic')


def _close_files(runner: Runner) -> None:
    """Windows cannot remove a folder while a log in it is open."""
    runner.visualizer.close()
    for handler in runner.logger.handlers:
        handler.close()


@contextmanager
def _running(config: Config) -> Iterator[Runner]:
    keep_freed_memory()
    # Loggers and visualisers are kept by name, for the life of the process.
    config.experiment_name = f'{config.get("experiment_name") or Path(config.work_dir).name}_{next(_runs)}'
    try:
        with safe_checkpoints():
            runner = Runner.from_cfg(config)
            runner.register_hook(_StrictLoading(), 'HIGHEST')
            try:
                yield runner
            finally:
                _close_files(runner)
    except (TypeError, KeyError, ValueError, AssertionError) as error:
        # The runner builds its parts as it needs them. A fault in building one is a fault in the config.
        if all(frame.name != 'build_from_cfg' for frame in traceback.extract_tb(error.__traceback__)):
            raise
        raise UserError(f'{config.filename}: cannot build this config: {reason(error)}') from error
