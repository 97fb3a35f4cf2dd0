"""Strokes as ink on a page, which no longer tells where the pen was lifted or how often it passed."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from mmqscraft.media.strokes import TOO_MUCH

# As shares of the drawing's size:
SPACING = 0.01
PEN = 0.016  # Lines that are nearer than this are one.
APART = 0.11  # Ink that is further from the figure is no part of it.
CORNER = 0.015  # The least bulge of a line that makes one.
MAX_DOTS = 2000
MAX_LENGTH = 500


class Ink(NamedTuple):
    """N dots along the lines, as complex numbers in a unit square with y downwards."""

    dots: np.ndarray
    tangents: np.ndarray
    lengths: np.ndarray  # How much of a line each dot stands for.
    corners: np.ndarray  # The strokes' ends and bends.
    origin: complex
    size: float
    apart: float  # The length of the lines that were left out for lying apart.

    def on_page(self, points: np.ndarray) -> np.ndarray:
        return as_pairs(self.origin + self.size * points)


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b.conj()).real


def heading(steps: np.ndarray) -> np.ndarray:
    return steps / np.abs(steps).clip(1e-9)


def evenly(line: np.ndarray, count: int) -> np.ndarray:
    along = np.append(0, np.abs(np.diff(line)).cumsum())
    return np.interp(np.linspace(0, along[-1], count), along, line)


def ink_of(strokes: Sequence[np.ndarray]) -> Ink:
    """Of the largest group of (n, 2) strokes: a title or a doodle beside it is left out."""
    lines = [stroke @ (1, 1j) for stroke in strokes if np.ptp(stroke, axis=0).any()]
    if not lines:
        raise ValueError('nothing is drawn in it')
    whole = _sampled(lines)
    _, groups = connected_components(np.abs(whole.dots[:, None] - whole.dots) < APART)
    inside = groups == np.bincount(groups, whole.lengths).argmax()
    if inside.all():
        return whole
    starts = np.array([line[0] for line in lines])
    nearest = cdist(as_pairs(starts), whole.on_page(whole.dots)).argmin(1)
    ink = _sampled([line for line, kept in zip(lines, inside[nearest], strict=True) if kept] or lines)
    return ink._replace(apart=whole.lengths[~inside].sum() * whole.size / ink.size)


def _sampled(lines: list[np.ndarray]) -> Ink:
    points = as_pairs(np.concatenate(lines))
    origin = complex(*points.min(0))
    size = np.ptp(points, axis=0).max()
    lines = [(line - origin) / size for line in lines]
    spans = np.array([np.abs(np.diff(line)).sum() for line in lines])
    if spans.sum() > MAX_LENGTH or len(lines) > MAX_DOTS:
        raise ValueError(TOO_MUCH)
    lines = [evenly(line, 2 + int(2 * span / SPACING)) for line, span in zip(lines, spans, strict=True)]
    dots = np.concatenate(lines)
    # Smoothed as axes rather than as directions, so that a line which doubles back keeps its tangent.
    axes = [gaussian_filter1d(np.gradient(gaussian_filter1d(line, 1, mode='nearest')) ** 2, 1) for line in lines]
    _, kept = np.unique(np.round(dots / SPACING), return_index=True)
    if len(kept) > MAX_DOTS:
        raise ValueError(TOO_MUCH)
    dots = dots[kept]
    tangents = np.sqrt(heading(np.concatenate(axes)[kept]))
    alongside = np.exp(-0.5 * (np.abs(dots[:, None] - dots) / PEN) ** 2) * dot(tangents[:, None], tangents) ** 2
    lengths = np.sqrt(2 * np.pi) * PEN / alongside.sum(1).clip(2.5)
    outlines = (as_pairs(line).astype(np.float32) for line in sorted(lines, key=len, reverse=True))
    corners = np.concatenate([cv2.approxPolyDP(outline, CORNER, closed=False)[:, 0] for outline in outlines]) @ (1, 1j)
    return Ink(dots, tangents, lengths, corners, origin, size, 0)
