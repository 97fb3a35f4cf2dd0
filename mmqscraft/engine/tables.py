"""A table of results: each row is a recipe, trained and then tested."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine.dist import barrier, is_main_process

from mmqscraft.engine.hooks import FINAL
from mmqscraft.engine.recipe import Recipe, find_config, read_config
from mmqscraft.engine.running import evaluate, join_processes, train
from mmqscraft.errors import UserError
from mmqscraft.evaluation.metric import table
from mmqscraft.files import write_bytes


def row_recipes(request: Recipe) -> dict[str, Recipe]:
    """`request.config` names a config with `rows`. Its work folder, data and options hold for every row."""
    path = find_config(request.config)
    if not (rows := read_config(path).to_dict().get('rows')):
        raise UserError(f'{path}: this config has no `rows`; the tables that ship are in configs/tables')
    folder = Path(request.work_dir or Path('work_dirs', path.stem))
    return {
        name: replace(
            request,
            config=find_config(row['config'], path.parent),
            work_dir=folder / name,
            options={**row.get('options', {}), **request.options},
        )
        for name, row in rows.items()
    }


def reproduce(request: Recipe, amp: bool = False, launcher: str = 'none') -> None:
    """Trains and tests what is not done yet, and prints the table. A stage that rows share is trained once."""
    trained: dict[str, Path] = {}
    rows: dict[str, dict[str, Any]] = {}
    for name, recipe in row_recipes(request).items():
        for stage, config in recipe.stages().items():
            join_processes(config, launcher)
            final = Path(config.pop('work_dir'), FINAL)
            first = trained.setdefault(config.pretty_text, final)
            if first != final and is_main_process() and not final.exists():
                final.parent.mkdir(parents=True, exist_ok=True)
                final.hardlink_to(first)
            barrier()
            train(recipe, stage, resume=True, amp=amp, launcher=launcher)
        scores = evaluate(recipe, launcher=launcher)
        if is_main_process():
            write_bytes(Path(str(recipe.work_dir), 'scores.json'), json.dumps(scores, indent=2).encode())
        for prefix, row in (('repeat/', 'repeat'), ('result/', name)):
            rows[row] = {key.removeprefix(prefix): value for key, value in scores.items() if key.startswith(prefix)}
    if is_main_process():
        print(table(rows) + scores['method'])
