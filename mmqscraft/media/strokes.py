"""A line drawing in an SVG or JSON file, as strokes of (n, 2) points with y downwards."""

import io
import json
from typing import Any
from xml.etree import ElementTree

import numpy as np
import svgelements as svg

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing, read_bytes

MAX_BYTES = 30_000_000  # There is room for a photo that was traced.
MAX_ELEMENTS, MAX_CLONES, MAX_PATH_TEXT, MAX_POINTS = 5000, 24, 1_000_000, 200_000
_ALONG_A_CURVE = np.linspace(0, 1, 13)


def read_strokes(path: PathLike) -> list[np.ndarray]:
    path = existing(path)
    if (kind := path.suffix.lower()) not in ('.svg', '.json'):
        raise UserError(f'{path}: a stickman must be an .svg or a .json file; pixels do not tell the strokes apart')
    data = read_bytes(path, MAX_BYTES)
    try:
        return _from_svg(data) if kind == '.svg' else checked_strokes(json.loads(data))
    except (ValueError, TypeError, ArithmeticError, SyntaxError, RecursionError, LookupError) as error:
        raise UserError(f'{path}: cannot read the drawing: {reason(error)}') from error


def checked_strokes(content: Any) -> list[np.ndarray]:
    """From a list of strokes, or `{"strokes": ...}`. A point is `[x, y]` or `{"x": ..., "y": ...}`."""
    try:
        strokes = [
            np.array([(point['x'], point['y']) if isinstance(point, dict) else point for point in stroke], float)
            for stroke in (content['strokes'] if isinstance(content, dict) else content)
        ]
        if any(stroke.ndim != 2 or stroke.shape[1] != 2 or not np.isfinite(stroke).all() for stroke in strokes):
            raise ValueError
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError('it must be a list of strokes, each a list of [x, y] points') from error
    if sum(map(len, strokes)) > MAX_POINTS:
        raise ValueError(f'it has more points than the limit of {MAX_POINTS}')
    return strokes


def _from_svg(data: bytes) -> list[np.ndarray]:
    elements = list(ElementTree.fromstring(data).iter())
    if elements[0].tag.rpartition('}')[2] != 'svg':
        raise ValueError('it is not SVG')
    clones = sum(element.tag.rpartition('}')[2] == 'use' for element in elements)
    text = sum(len(element.get('d', '')) + len(element.get('points', '')) for element in elements)
    if len(elements) > MAX_ELEMENTS or clones > MAX_CLONES or text > MAX_PATH_TEXT:
        raise ValueError('it has far more in it than a stick figure does')
    strokes = []
    for shape in svg.SVG.parse(io.BytesIO(data), on_error='raise').elements():
        if isinstance(shape, svg.Shape) and _is_drawn(shape):
            for part in abs(svg.Path(shape)).as_subpaths():
                if curves := [segment.npoint(_ALONG_A_CURVE) for segment in part if not isinstance(segment, svg.Move)]:
                    strokes.append(np.concatenate(curves))
    return checked_strokes(strokes)


def _is_drawn(shape: svg.Shape) -> bool:
    """A rectangle is the page or its frame."""
    inked = any(paint is not None and paint.value is not None and paint.alpha for paint in (shape.stroke, shape.fill))
    hidden = shape.values.get('visibility') in ('hidden', 'collapse') or shape.values.get('opacity') == '0'
    return inked and not hidden and not isinstance(shape, svg.Rect)
