"""Straight edges that run into a hole, drawn on through it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy import cv2

# In pixels.
SHORTEST = 8
TOUCHING = 5  # An edge that ends so near the hole goes on behind it.
BAND = 3  # On each side of an edge, what is carried along with it.
SAMPLED = 16  # Of its length, for its colours.
SLACK = 2.0  # By which two edges may miss each other, and still be one.
# In an edge's own lengths.
LONGEST_GAP = 8
REACH = 3.0  # How far it runs on if it does not come out again.
ALIKE = 0.6  # The least correlation between the colours across two edges that are one.
FADE = 4.0  # Its sureness falls so many times by e within its reach.
UNEVEN = 0.5  # The variance along an edge over that across it, at which it is half as sure.
NOISE = 30  # Levels that are added in the hole, so that no line is found there.
PARALLEL = 0.95  # A cosine.


class Edge(NamedTuple):
    start: np.ndarray  # Where it meets the hole.
    heading: np.ndarray
    length: int
    colours: np.ndarray  # (2 BAND + 1, 3), from its left to its right.
    sureness: float  # From 0 to 1: how little those change along it.


class Strokes:
    """(H, W, 3) `colours` along the edges' way on, and their (H, W) `sureness`. `image` is smooth in the hole."""

    def __init__(self, image: np.ndarray, hole: np.ndarray) -> None:
        self.colours = np.zeros_like(image)
        self.sureness = np.zeros(hole.shape, np.float32)
        edges = dict(enumerate(_edges(image, hole)))
        for first, second in _pairs(list(edges.values())) if edges else ():
            if first in edges and second in edges:
                entering = edges.pop(first)
                leaving = edges.pop(second)
                self._draw(entering, leaving.start, leaving.colours[::-1], np.inf)
        loose = sorted(edges.values(), key=lambda edge: edge.length)
        for edge, run in zip(loose, _runs(loose, ~hole | (self.sureness > 0)), strict=True):
            if run:
                self._draw(edge, edge.start + run * edge.heading, edge.colours, REACH * edge.length)
        self.sureness *= hole

    def _draw(self, edge: Edge, end: np.ndarray, end_colours: np.ndarray, reach: float) -> None:
        length = np.hypot(*(end - edge.start))
        forwards, sideways = _axes((end - edge.start) / length)
        low = (np.minimum(edge.start, end) - 2 * BAND).clip(0).astype(int)
        high = np.minimum(np.maximum(edge.start, end) + 2 * BAND, self.sureness.shape[::-1]).astype(int)
        pixels = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T
        along = (pixels - edge.start) @ forwards
        across = (pixels - edge.start) @ sideways
        sureness = edge.sureness * np.exp(-FADE * along.clip(0) / reach)
        on_band = (np.abs(across) <= BAND) & (along > -BAND) & (along < length + BAND)
        drawn = on_band & (sureness >= self.sureness[*pixels.T[::-1]])
        if drawn.any():
            x, y = pixels[drawn].T
            places = np.column_stack([across + BAND, along / length])[None, drawn]
            self.colours[y, x] = _at(np.stack([edge.colours, end_colours]), places)[0]
            self.sureness[y, x] = sureness[drawn]


def _axes(heading: np.ndarray) -> np.ndarray:
    return np.array([heading, (-heading[1], heading[0])])


def _at(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.remap(picture, points.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _edges(image: np.ndarray, hole: np.ndarray) -> Iterator[Edge]:
    noise = NOISE * hole * np.random.default_rng(0).uniform(-1, 1, hole.shape)
    grey = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) + noise).clip(0, 255).astype(np.uint8)
    lines = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, sigma_scale=0.6, quant=1).detect(grey)[0]
    hidden = hole.astype(np.float32)
    for ends in () if lines is None else lines.reshape(-1, 2, 2):
        length = np.hypot(*(ends[1] - ends[0]))
        for tail, head in (ends, ends[::-1]) if length >= SHORTEST else ():
            forwards, sideways = _axes((head - tail) / length)
            path = tail + np.arange(length + TOUCHING)[:, None] * forwards
            shows = _at(hidden, path[None])[0] == 0
            entry = np.flatnonzero(shows[:-1] & ~shows[1:]).max(initial=-1)
            seen = path[np.flatnonzero(shows[: entry + 1])]
            if len(seen) >= SHORTEST:
                band = seen[-SAMPLED:, None] + np.arange(-BAND, BAND + 1)[:, None] * sideways
                weights = 1.001 - _at(hidden, band)[..., None]
                samples = _at(image, band)
                colours = (samples * weights).sum(0) / weights.sum(0)
                unevenness = (np.square(samples - colours) * weights).mean() / (colours.var(0).mean() + 1e-3)
                yield Edge(seen[-1], forwards, len(seen), colours, 1 / (1 + (unevenness / UNEVEN) ** 2))


def _pairs(edges: Sequence[Edge]) -> np.ndarray:
    """(N, 2): those that point at each other and look alike, the likeliest first."""
    starts, headings, lengths, colours, _ = map(np.array, zip(*edges, strict=True))
    ahead, aside = np.einsum('abc,adc->dab', starts - starts[:, None], [_axes(each) for each in headings])
    misses = np.abs(aside) / (SLACK + np.abs(ahead) * (0.015 + 0.7 / lengths[:, None]))  # A short edge aims badly.
    misses = np.maximum(misses, misses.T)
    profiles = colours - colours.mean(1, keepdims=True)
    energies = np.square(profiles).sum((1, 2))
    alike = 2 * np.einsum('aic,bic->ab', profiles, profiles[:, ::-1]) / (energies + energies[:, None] + 1e-6)
    facing = (ahead > 0) & (ahead.T > 0) & (ahead < LONGEST_GAP * (lengths + lengths[:, None]))
    pairs = np.argwhere(np.triu(facing & (misses < 1) & (alike > ALIKE)))
    return pairs[(misses - 2 * alike + ahead / 200)[*pairs.T].argsort()]


def _runs(edges: Sequence[Edge], blocked: np.ndarray) -> list[int]:
    """How far each goes on. All grow at once, the long ones faster, and each stops at what crosses its way."""
    steps = sorted(
        (step / edge.length, number, step)
        for number, edge in enumerate(edges)
        for step in range(BAND, int(REACH * edge.length))
    )
    owners = np.full(blocked.shape, -1)
    runs = [0] * len(edges)
    stopped = set()
    for _, number, step in steps:
        if number in stopped:
            continue
        edge = edges[number]
        x, y = (edge.start + step * edge.heading).round().astype(int)
        if (
            not (0 <= y < owners.shape[0] and 0 <= x < owners.shape[1])
            or (blocked[y, x] and step > 2 * BAND)
            or (owners[y, x] >= 0 and abs(edges[owners[y, x]].heading @ edge.heading) < PARALLEL)
        ):
            stopped.add(number)
            continue
        runs[number] = step
        near = owners[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        near[near < 0] = number
    return runs
