"""Making the starter model again, from nothing but rendered people."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmqscraft.compat import require_extra
from mmqscraft.datasets.bodies.clips import write_rendered_clips
from mmqscraft.files import PathLike, check_output
from mmqscraft.models.model_file import check_model_output, export
lazy from mmqscraft.engine.recipe import Recipe
lazy from mmqscraft.engine.running import train

TEST_PEOPLE = 40


def train_starter(
    out: PathLike,
    work_dir: PathLike,
    people: int,
    workers: int = 1,
    options: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> Path:
    """Renders people into `work_dir/data`, trains `qscraft_layered` on them, and writes the model. It resumes."""
    require_extra()
    out = check_model_output(out)
    check_output(Path(work_dir, 'final.pth'))
    data = Path(work_dir, 'data')
    write_rendered_clips(data / 'test', range(min(people, TEST_PEOPLE)), workers, progress)
    write_rendered_clips(data / 'train', range(TEST_PEOPLE, TEST_PEOPLE + people), workers, progress)
    checkpoint = train(Recipe('qscraft_layered', work_dir, data, options or {}), resume=True)
    return export(checkpoint, out)
