"""The centre lines of the ink in a picture, or of filled outlines, as strokes."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from mmqscraft.media.photo import resize, scaled_size, size_of

SIDE = 640  # Everything is traced at this size, and the lengths below are its pixels.
WIDEST_LINE = 27
SPECK = 12
LEAST_CONTRAST = 0.12
_NEIGHBOURS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)  # Clockwise from the top.


def trace_picture(picture: np.ndarray) -> list[np.ndarray]:
    """From (H, W, 3) RGB: a drawing program's export, a scan, or a photo of paper or of a blackboard."""
    size = scaled_size(size_of(picture), SIDE)
    scale = max(size_of(picture)) / SIDE
    return [scale * stroke for stroke in _centre_lines(_ink(resize(picture, size)))]


def trace_fills(shapes: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Each shape is some closed outlines. Brushes save their strokes so."""
    points = np.vstack([outline for shape in shapes for outline in shape])
    scale = np.ptp(points, axis=0).max() / (SIDE - 1) or 1
    strokes: list[np.ndarray] = []
    for shape in shapes:
        corner = np.vstack(shape).min(0)
        ink = _filled([(outline - corner) / scale for outline in shape])
        is_blob = len(shape) == 1 and _depth(np.pad(ink, 1)).max() > 0.3 * max(ink.shape)  # A head or an eye.
        strokes += shape if is_blob else [corner + scale * stroke for stroke in _centre_lines(ink)]
    return strokes


def _filled(outlines: list[np.ndarray]) -> np.ndarray:
    """By the non-zero rule. OpenCV's even-odd one leaves holes where a brush's outline overlaps itself."""
    width, height = np.vstack(outlines).max(0).astype(int) + 2
    crossings = np.zeros((height, width))
    rows = np.arange(height)
    for outline in outlines:
        ends = np.roll(outline, -1, axis=0)
        turns = (outline[:, 1:] <= rows).astype(np.int8) - (ends[:, 1:] <= rows)
        edge, row = np.nonzero(turns)
        (x, y), (dx, dy) = outline[edge].T, (ends - outline)[edge].T
        np.add.at(crossings, (row, np.rint(x + (row - y) * dx / dy).astype(int)), turns[edge, row])
    return (crossings.cumsum(1) != 0).astype(np.uint8)


def _ink(picture: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    detail = grey - cv2.medianBlur(grey, WIDEST_LINE).astype(float)
    if np.median(grey) < 128 and (detail**3).sum() > 0:  # Chalk, or a dark theme.
        picture = 255 - picture
    picture = cv2.GaussianBlur(picture, (0, 0), 0.8)
    # Closing takes out the lines, and keeps shadows and the edge of the page.
    # The margin keeps a sliver of table at the picture's edge from passing for a line.
    wider = np.pad(picture, [(WIDEST_LINE,) * 2] * 2 + [(0, 0)], 'edge')
    closed = cv2.morphologyEx(wider, cv2.MORPH_CLOSE, np.ones((WIDEST_LINE, WIDEST_LINE)))
    paper = closed[WIDEST_LINE:-WIDEST_LINE, WIDEST_LINE:-WIDEST_LINE].clip(1).astype(np.float32)
    page = _page(paper)
    darkness = (1 - picture / paper) * page[..., None]
    ruling, pen = np.percentile(darkness[page], [94, 99.85], axis=0)
    channel = (pen / (ruling + 0.1)).argmax()  # The one in which coloured ruling fades most.
    faint = min(ruling[channel], 0.45 * pen[channel])
    lines = darkness[..., channel] > max(faint + 0.3 * (pen[channel] - faint), LEAST_CONTRAST)
    solid = paper.min(-1) < 0.3 * np.median(paper[page].min(-1))
    return lines | (solid & page)


def _page(paper: np.ndarray) -> np.ndarray:
    """The convex hull of the large areas of the paper's colour, in light or shadow, less a margin against a table."""
    height, width, _ = paper.shape
    usual = np.percentile(paper[height // 4 : height - height // 4, width // 4 : width - width // 4], 70, axis=(0, 1))
    shares = paper / usual
    alike = (shares.min(-1) > 0.4) & (shares.min(-1) > 0.8 * shares.max(-1))
    outlines, _ = cv2.findContours(alike.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    page = np.zeros(alike.shape, np.uint8)
    if large := [outline for outline in outlines if cv2.contourArea(outline) > 0.02 * page.size]:
        cv2.fillConvexPoly(page, cv2.convexHull(np.vstack(large)), 1)
    inner = cv2.erode(page, _disc(10)) > 0
    return inner if inner.any() else ~inner


def _centre_lines(ink: np.ndarray) -> list[np.ndarray]:
    """A stroke runs round a branching line, so there and back along each branch."""
    lines = _thinned(_hollowed(np.pad(ink, 2).astype(np.uint8)))
    outlines, _ = cv2.findContours(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    loops = (outline[:, 0] - 2.0 for outline in outlines if len(outline) > SPECK)
    smooth = (ndimage.gaussian_filter1d(loop, 1.5, axis=0, mode='wrap')[::2] for loop in loops)
    return [np.vstack([loop, loop[:1]]) for loop in smooth]


def _hollowed(ink: np.ndarray) -> np.ndarray:
    """A filled head would thin to a point, so it is made a ring."""
    ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _disc(1))
    depth = _depth(ink)
    radius = depth.max()
    if radius < SIDE / 32 or radius < 1.5 * np.median(depth[(depth > 0) & (depth == cv2.dilate(depth, _disc(1)))]):
        return ink
    _, cores = cv2.connectedComponents((depth > 0.75 * radius).astype(np.uint8))
    core = (cores == cores.flat[depth.argmax()]).astype(np.uint8)
    if max(cv2.boundingRect(core)[2:]) > 1.5 * radius:  # Two thick lines side by side.
        return ink
    return ink * (_depth(1 - core) > 0.75 * radius - 4)


def _depth(ink: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(ink, cv2.DIST_L2, 5)


def _thinned(ink: np.ndarray) -> np.ndarray:
    """Guo and Hall's thinning."""
    while True:
        before = ink
        for kept in _thinning_tables():
            ink = ink & cv2.LUT(cv2.filter2D(ink, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT), kept)
        if np.array_equal(ink, before):
            return ink


@cache
def _thinning_tables() -> list[np.ndarray]:
    """For each of the two passes, whether a pixel stays, by the bits of its neighbours."""
    ring = np.arange(256)[:, None] >> np.arange(8) & 1 > 0
    sides = ring[:, ::2]
    corners = ring[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)
    joins_nothing = (~sides & (corners | next_sides)).sum(1) == 1
    touching = np.minimum((sides | corners).sum(1), (corners | next_sides).sum(1))
    removable = joins_nothing & (touching >= 2) & (touching <= 3)
    inner = ((ring[:, at] | ring[:, at + 1] | ~ring[:, at + 3]) & ring[:, at + 2] for at in (4, 0))
    return [(~removable | behind).astype(np.uint8) for behind in inner]


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
