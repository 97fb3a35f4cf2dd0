"""A recipe: a config that names its stages, each a complete config that mmagic's own tools can run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmqscraft.compat import CONFIGS_PARENT
from mmqscraft.engine.hooks import FINAL
from mmqscraft.engine.options import check_option
from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike

SHIPPED_CONFIGS = CONFIGS_PARENT / 'configs'
TRAINED_WITH = 'trained_with.py'  # In a stage's folder: its config, with the options that it was given.


def find_config(name: PathLike, beside: Path = Path()) -> Path:
    """A config file by its path, or a shipped one by its name: `qscraft_small` or `configs/qscraft_small.py`."""
    shipped = SHIPPED_CONFIGS / Path(str(name).removeprefix('configs/').removesuffix('.py') + '.py')
    for path in (beside / name, shipped):
        if path.is_file():
            return path
    names = ', '.join(path.stem for path in sorted(SHIPPED_CONFIGS.glob('[qs]*.py')))
    raise UserError(f'{name}: no such config. Those that ship are {names}')


def read_config(path: Path) -> Config:
    try:
        return Config.fromfile(str(path))
    except Exception as error:  # A config is a program, and may raise anything.
        raise UserError(f'{path}: cannot read the config: {reason(error)}') from error


@dataclass
class Recipe:
    """`options` are `--cfg-options`: for every stage, unless a key starts with `stages.<name>.`."""

    config: PathLike
    work_dir: PathLike | None = None
    data: PathLike | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def stages(self) -> dict[str, Config]:
        """Each stage's complete config, in order. An ordinary config is a recipe of one stage."""
        path = find_config(self.config)
        recipe = read_config(path)
        work_dir = Path(self.work_dir or recipe.get('work_dir') or Path('work_dirs', path.stem))
        entries = recipe.get('stages', {})
        self._check_stage_names(entries)
        if not entries:
            return {path.stem: self._finish(recipe, path.stem, work_dir)}
        stages: dict[str, Config] = {}
        for name, entry in entries.items():
            changes = entry.to_dict()  # Classes become names: the runner cannot write out a config with a class in it.
            file = self.options.get(f'stages.{name}.config', changes.pop('config'))
            stage = read_config(find_config(file, path.parent))
            stage.merge_from_dict(changes)
            for earlier in stages.keys() & stage.model.get('earlier', {}).keys():
                stage.model.earlier[earlier] = str(work_dir / earlier / FINAL)
            stages[name] = self._finish(stage, name, work_dir / name)
        return stages

    def stage(self, name: str | None) -> Config:
        """The named stage, or the last."""
        stages = self.stages()
        if name is not None and name not in stages:
            raise UserError(f'{self.config}: there is no stage {name}; there are {", ".join(stages)}')
        return stages[name or list(stages)[-1]]

    def _check_stage_names(self, names: Collection[str]) -> None:
        for key in self.options:
            if key.startswith('stages.') and key.split('.')[1] not in names:
                there = ', '.join(names) or 'none'
                raise UserError(f'{self.config}: the option {key} names no stage; there are {there}')

    def _finish(self, stage: Config, name: str, work_dir: Path) -> Config:
        if 'model' not in stage:
            raise UserError(f'{self.config}: neither a recipe with `stages` nor a config with a `model`')
        stage.work_dir = str(work_dir)
        for split in ('train', 'val', 'test'):
            if self.data is not None and stage.get(f'{split}_dataloader'):
                stage[f'{split}_dataloader'].dataset.root = str(self.data)
        prefix = f'stages.{name}.'
        # An option for every stage passes over one that has turned that section off, such as its validation.
        passed = ('stages.', *(f'{section}.' for section, value in stage.items() if value is None))
        shared = {key: value for key, value in self.options.items() if not key.startswith(passed)}
        own = {key.removeprefix(prefix): value for key, value in self.options.items() if key.startswith(prefix)}
        own.pop('config', None)
        for key in (*shared, *own):
            check_option(key)
        try:
            for options in (shared, own):
                stage.merge_from_dict(options)
        except (TypeError, KeyError) as error:
            raise UserError(f'{self.config}: an option does not fit the {name} stage: {reason(error)}') from error
        return stage


class Run(Recipe):
    """`config` is a work folder, or one stage's. Its stages are those that were started, as they were trained."""

    def stages(self) -> dict[str, Config]:
        folder = Path(self.config)
        files = [*folder.glob(TRAINED_WITH)] or [*folder.glob(f'*/{TRAINED_WITH}')]
        if not files:
            raise UserError(f'{folder}: has no {TRAINED_WITH}; name the config, and after it this folder')
        configs = {file.parent: read_config(file) for file in files}
        for config in configs.values():
            config.pop('model_wrapper_cfg', None)  # It suited the machine that trained.
        in_order = sorted(configs, key=lambda place: len(configs[place].model.get('earlier') or ()))
        places = {place.resolve().name: place for place in in_order}
        self._check_stage_names(places)
        return {name: self._finish(configs[place], name, place) for name, place in places.items()}
