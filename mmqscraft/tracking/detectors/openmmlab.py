"""Loading mmpose's and mmdet's models with all their weights, and without disturbing mmagic's scope."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

lazy from mmagic.registry import MODELS
lazy from mmengine.config import Config
lazy from mmengine.registry import DefaultScope

from mmqscraft.compat import openmmlab_file
from mmqscraft.devices import pick_device
from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike
from mmqscraft.weights import fetched, load_strictly, read_weights


def build_part(config: Mapping[str, Any]) -> Any:
    return MODELS.build(dict(config))


def read_model_config(name: PathLike) -> Config:
    """A config file, or one that ships with a package, as in `mmpose::configs/...` or `mmdet::configs/...`."""
    path = openmmlab_file(name)
    try:
        return Config.fromfile(str(path))
    except Exception as error:  # A config is a program, and may raise anything.
        raise UserError(f'{name}: cannot read the config: {reason(error)}') from error


def scope_of(config: Config, default: str) -> AbstractContextManager[None]:
    """Their inference functions switch the process's scope for good. This switches it back."""
    return DefaultScope.overwrite_default_scope(config.get('default_scope') or default)


def load_model(init: Callable[..., Any], config: Config, checkpoint: PathLike | None, device: str | None) -> Any:
    """`init` is mmpose's or mmdet's own, which only warns of weights that are absent or do not fit."""
    if not checkpoint:
        raise UserError(f'{config.filename}: a detector needs a checkpoint')
    weights = read_weights(fetched(checkpoint))
    model = init(config, device=str(pick_device(device)))
    # Published checkpoints also hold constants that the config sets, and some a copy for averaging.
    learned = {name: weight for name, weight in weights.items() if not name.startswith(('data_preprocessor.', 'ema_'))}
    load_strictly(model, learned, checkpoint)
    return model
