"""How a drawing of a stick figure is understood, and poses to start from. Nothing here needs a model."""

import json
import os
from collections.abc import Sequence
from importlib.resources import files

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.media.strokes import checked_strokes, read_strokes
from mmqscraft.poses.sketches.figure import Figure, figure_of

type Strokes = Sequence[Sequence[Sequence[float]]]
type Drawing = PathLike | Strokes


def understand(drawing: Drawing, name: str = 'the drawing') -> Figure:
    """From a file, or from strokes of (x, y) points with y downwards, which an error calls by `name`."""
    is_file = isinstance(drawing, str | os.PathLike)
    try:
        return figure_of(read_strokes(drawing) if is_file else checked_strokes(drawing))  # type: ignore[arg-type]
    except ValueError as error:
        raise UserError(f'{drawing if is_file else name}: {error}') from error


def example_poses() -> dict[str, Strokes]:
    """By name, in a square of 240."""
    return json.loads(files('mmqscraft').joinpath('stickmen.json').read_text())
