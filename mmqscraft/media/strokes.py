"""A line drawing in a picture or an SVG, Excalidraw or JSON file, as strokes of (n, 2) points with y downwards."""

import io
import json
from typing import Any
from xml.etree import ElementTree

import numpy as np
lazy import svgelements as svg

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing, read_bytes
from mmqscraft.media.photo import PHOTO_SUFFIXES, read_photo
from mmqscraft.media.tracing import trace_fills, trace_picture

MAX_BYTES = 30_000_000  # There is room for a photo that was traced.
MAX_ELEMENTS = 5000
MAX_CLONES = 24
MAX_FILLS = 200
MAX_PATH_TEXT = 1_000_000
MAX_POINTS = 200_000
MAX_COORDINATE = 1e12
PALE = 0.78  # Beside darker ink, what is lighter than this is a background, hatching or a guide.
TOO_MUCH = 'it has far more in it than a stick figure does'
_ALONG_A_CURVE = np.linspace(0, 1, 13)
_ROUND_A_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 49))


def read_strokes(path: PathLike) -> list[np.ndarray]:
    path = existing(path)
    kind = path.suffix.lower()
    if kind in PHOTO_SUFFIXES:
        return trace_picture(read_photo(path))
    if kind not in ('.svg', '.excalidraw', '.json'):
        raise UserError(f'{path}: a drawing must be a picture, or an .svg, .excalidraw or .json file')
    data = read_bytes(path, MAX_BYTES)
    try:
        return _from_svg(data) if kind == '.svg' else _from_json(json.loads(data))
    except (ValueError, TypeError, ArithmeticError, SyntaxError, RecursionError, LookupError, AttributeError) as error:
        raise UserError(f'{path}: cannot read the drawing: {reason(error)}') from error


def checked_strokes(content: Any) -> list[np.ndarray]:
    """From a list of strokes, or `{"strokes": ...}`. A point is `[x, y]` or `{"x": ..., "y": ...}`."""
    try:
        strokes = [
            np.array([(point['x'], point['y']) if isinstance(point, dict) else point for point in stroke], float)
            for stroke in (content['strokes'] if isinstance(content, dict) else content)
        ]
        if any(stroke.ndim != 2 or stroke.shape[1] != 2 or not _is_bounded(stroke) for stroke in strokes):
            raise ValueError
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError('it must be a list of strokes, each a list of [x, y] points') from error
    if sum(map(len, strokes)) > MAX_POINTS:
        raise ValueError(f'it has more points than the limit of {MAX_POINTS}')
    return strokes


def _is_bounded(stroke: np.ndarray) -> bool:
    return bool((np.abs(stroke) < MAX_COORDINATE).all())


def _from_json(content: Any) -> list[np.ndarray]:
    if isinstance(content, dict) and 'elements' in content:
        if len(content['elements']) > MAX_ELEMENTS:
            raise ValueError(TOO_MUCH)
        shown = (one for one in content['elements'] if not one.get('isDeleted') and one.get('opacity') != 0)
        content = [_excalidraw_stroke(one) for one in shown if one['type'] in ('line', 'arrow', 'freedraw', 'ellipse')]
    return checked_strokes(content)


def _excalidraw_stroke(element: dict[str, Any]) -> np.ndarray:
    """Its points are from its `x` and `y`, before it is turned about its middle."""
    if element['type'] == 'ellipse':
        points = (1 + np.column_stack([_ROUND_A_CIRCLE.real, _ROUND_A_CIRCLE.imag])) / 2
        points = points * (element['width'], element['height'])
    else:
        points = np.array(element['points'] or [(0, 0)], float)[:, :2]
    middle = (points.min(0) + points.max(0)) / 2
    turned = (points - middle) @ (1, 1j) * np.exp(1j * element.get('angle', 0))
    return np.column_stack([turned.real, turned.imag]) + middle + (element['x'], element['y'])


def _from_svg(data: bytes) -> list[np.ndarray]:
    elements = list(ElementTree.fromstring(data).iter())
    if elements[0].tag.rpartition('}')[2] != 'svg':
        raise ValueError('it is not SVG')
    clones = sum(element.tag.rpartition('}')[2] == 'use' for element in elements)
    text = sum(len(element.get('d', '')) + len(element.get('points', '')) for element in elements)
    if len(elements) > MAX_ELEMENTS or clones > MAX_CLONES or text > MAX_PATH_TEXT:
        raise ValueError(TOO_MUCH)
    drawn = svg.SVG.parse(io.BytesIO(data), on_error='raise').elements()
    shapes = [shape for shape in drawn if isinstance(shape, svg.Shape) and _is_shown(shape)]
    shapes = [shape for shape in shapes if _paint(shape).lightness < PALE] or shapes
    strokes = [outline for shape in shapes if _is_inked(shape.stroke) for outline in _outlines(shape)]
    fills = [outlines for shape in shapes if not _is_inked(shape.stroke) and (outlines := _outlines(shape))]
    if len(fills) > MAX_FILLS:
        raise ValueError(TOO_MUCH)
    return checked_strokes(strokes + (trace_fills(fills) if fills else []))


def _outlines(shape: svg.Shape) -> list[np.ndarray]:
    parts = (
        [segment.npoint(_ALONG_A_CURVE) for segment in part if not isinstance(segment, svg.Move)]
        for part in abs(svg.Path(shape)).as_subpaths()
    )
    return checked_strokes([np.concatenate(curves) for curves in parts if curves])


def _is_shown(shape: svg.Shape) -> bool:
    """A rectangle is the page or its frame."""
    hidden = shape.values.get('visibility') in ('hidden', 'collapse') or shape.values.get('opacity') == '0'
    return _is_inked(_paint(shape)) and not hidden and not isinstance(shape, svg.Rect)


def _paint(shape: svg.Shape) -> svg.Color:
    return shape.stroke if _is_inked(shape.stroke) else shape.fill


def _is_inked(paint: svg.Color | None) -> bool:
    return paint is not None and paint.value is not None and paint.alpha > 0
