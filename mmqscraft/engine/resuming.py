"""Choosing the checkpoint that a stage goes on from."""

import logging
from collections.abc import Mapping
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import barrier, is_main_process

from mmqscraft.engine.hooks import last_checkpoint
from mmqscraft.errors import UserError
from mmqscraft.weights import read_checkpoint

logger = logging.getLogger(__name__)


def last_whole_checkpoint(folder: Path) -> Path | None:
    """Newer ones that a failing disk or a broken copy has damaged are renamed, and so passed over from now on."""
    while is_main_process() and (last := last_checkpoint(folder)):
        try:
            read_checkpoint(last)
            break
        except UserError as error:
            aside = last.replace(last.with_suffix('.damaged'))
            logger.warning('%s. Renamed it %s, to go on from what came before', error, aside.name)
    barrier()
    return last_checkpoint(folder)


def stages_from(checkpoint: Path, stages: Mapping[str, Config]) -> list[Config]:
    """The stage that the checkpoint's folder is named after, set to go on from it, and those after that."""
    read_checkpoint(checkpoint)
    names = list(stages)
    name = names[0] if len(names) == 1 else checkpoint.absolute().parent.name
    if name not in stages:
        raise UserError(f'{checkpoint}: say which stage it is of with --stage; there are {", ".join(names)}')
    last = last_whole_checkpoint(Path(stages[name].work_dir))
    if last is not None and not last.samefile(checkpoint):
        raise UserError(f'{last}: this is not {checkpoint}, and would be lost. Move it, or choose another --work-dir')
    stages[name].update(resume=True, load_from=str(checkpoint))
    return [stages[later] for later in names[names.index(name) :]]
