"""Refusing a `--cfg-options` key that nothing would read. A part's own arguments are checked when it is built."""

import difflib
import inspect
from collections.abc import Iterable

from mmengine.runner import Runner
from torch.utils.data import DataLoader

from mmqscraft.errors import UserError

_RUNNER = {
    *inspect.signature(Runner).parameters,
    *('activation_checkpointing', 'compile', 'efficient_conv_bn_eval'),
    *('find_unused_parameters', 'model_wrapper_cfg', 'sync_bn'),
} - {'cfg'}
_LOADER = {*inspect.signature(DataLoader).parameters, 'num_batch_per_epoch', 'disable_subprocess_warning'}
# The sections that are plain dicts.
_SECTIONS = {
    'auto_scale_lr': {'enable', 'base_batch_size'},
    'env_cfg': {'cudnn_benchmark', 'dist_cfg', 'mp_cfg', 'resource_limit'},
    'randomness': {'seed', 'diff_rank_seed', 'deterministic'},
    **{f'{split}_dataloader': _LOADER for split in ('train', 'val', 'test')},
}


def check_option(key: str) -> None:
    """A config's other names, such as `root`, only helped to write it, so changing them does nothing either."""
    section, *inside = key.split('.')
    _check(key, section, _RUNNER)
    if inside and section in _SECTIONS:
        _check(key, inside[0], _SECTIONS[section])


def _check(key: str, word: str, known: Iterable[str]) -> None:
    if word not in known:
        hint = ''.join(f'; did you mean {near}?' for near in difflib.get_close_matches(word, known, 1))
        raise UserError(f'--cfg-options {key}: nothing reads `{word}` there{hint}')
