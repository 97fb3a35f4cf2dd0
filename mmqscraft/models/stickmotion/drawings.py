"""A person's strokes, in any order and direction and at any scale, as the stickman that the encoder takes."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from mmqscraft.models.stickmotion.stickmen import POINTS, STROKES, framed, resampled

WHAT_TO_DRAW = 'draw six: a round head, a spine, two arms and two legs, each without lifting the pen'
MAX_STROKES = 100  # More are not tidied, only counted.
# As shares of the drawing's size:
SPECK = 0.015  # A slip of the pen.
WIDTH = 0.025  # A stroke's width.
GAP = 0.3  # The widest gap at a joint.
LEAST_ROUNDNESS = 0.5


def stickman_of(strokes: Sequence[np.ndarray]) -> Tensor:
    """(6, 64, 2) from strokes of (n, 2) points with y downwards. Raises ValueError if they are no stickman."""
    if 0 < len(strokes) <= MAX_STROKES:
        points = np.concatenate(strokes)
        size = np.ptp(points, axis=0).max() or 1
        strokes = _tidied([(stroke - points.min(0)) * (1, -1) / size for stroke in strokes])
    if len(strokes) != STROKES:
        raise ValueError(f'it has {len(strokes)} stroke{"s" * (len(strokes) != 1)}; {WHAT_TO_DRAW}')
    head, *lines = sorted(strokes, key=_roundness, reverse=True)
    if _roundness(head) < LEAST_ROUNDNESS:
        raise ValueError(f'none of its strokes is round enough for a head; {WHAT_TO_DRAW}')
    return framed(torch.tensor(np.array([head, *_body(head, lines)]))).float()


def _length(line: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(line, axis=0), axis=-1).sum())


def _even(line: np.ndarray, count: int = POINTS) -> np.ndarray:
    return resampled(torch.tensor(line.copy()), count).numpy()


def _roundness(line: np.ndarray) -> float:
    """1 for a circle, and 0 for a straight line. It is taken on few points, so that a tremor does not count."""
    line = _even(line, 13)
    x, y = line.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    perimeter = _length(np.vstack([line, line[:1]]))
    return 4 * np.pi * area / perimeter**2


def _tidied(strokes: list[np.ndarray]) -> list[np.ndarray]:
    """Without specks, and without a stroke that only goes over another, as sketchy styles draw them."""
    lines = [_centre_line(stroke) for stroke in strokes if _length(stroke) > SPECK]
    if len(lines) == STROKES:  # From the side, two limbs may well lie on each other.
        return lines
    kept: list[np.ndarray] = []
    for line in lines:
        gaps = (cdist(line, other) for other in kept)
        if all(max(gap.min(0).max(), gap.min(1).max()) > WIDTH for gap in gaps):
            kept.append(line)
    return kept


def _centre_line(stroke: np.ndarray) -> np.ndarray:
    """Brushes save a stroke as its outline, which folds onto itself at the tips."""
    if np.linalg.norm(stroke[0] - stroke[-1]) < SPECK and _roundness(stroke) < LEAST_ROUNDNESS:
        loop = _even(stroke, 4 * POINTS + 1)[:-1]
        steps = np.arange(2 * POINTS + 1)
        there, back = (loop[(steps[:, None] + way * steps) % len(loop)] for way in (1, -1))
        widths = np.linalg.norm(there - back, axis=-1).mean(1)
        if widths.min() < 2 * WIDTH:
            return _even((there + back)[widths.argmin()] / 2)
    return _even(stroke)


def _body(head: np.ndarray, lines: list[np.ndarray]) -> list[np.ndarray]:
    """The spine, the arms and the legs: the casting that leaves the smallest gaps at the joints."""

    def attached(limb: np.ndarray, place: np.ndarray) -> tuple[float, np.ndarray]:
        gaps = cdist(limb[[0, -1]], place).min(1)
        return gaps.min(), limb[:: -1 if gaps[1] < gaps[0] else 1]

    castings = []
    for chosen, way in product(range(len(lines)), (1, -1)):
        spine = lines[chosen][::way]
        limbs = lines[:chosen] + lines[chosen + 1 :]
        # Arms that hang beside the spine end where it does, but it is the straighter way from the head to the hips.
        detour = _length(np.vstack([head.mean(0), spine[::9]])) - np.linalg.norm(spine[-1] - head.mean(0))
        for arms in combinations(range(4), 2):
            order = [*arms, *(limb for limb in range(4) if limb not in arms)]
            places = [spine[: 2 * POINTS // 5]] * 2 + [spine[-1:]] * 2
            joined = [attached(limbs[limb], place) for limb, place in zip(order, places, strict=True)]
            gaps, turned = zip(*joined, strict=True)
            neck = min(cdist(spine[:1], head).min(), np.linalg.norm(spine[0] - head.mean(0)))
            castings.append((neck + sum(gaps) + detour, max(neck, *gaps), spine, turned))
    _, widest, spine, turned = min(castings, key=lambda casting: casting[0])
    if widest > GAP:
        raise ValueError(f'its strokes do not join up into a figure; {WHAT_TO_DRAW}')
    left = (spine[0] - spine[-1])[::-1] * (1, -1)  # The person's left, as they face us.
    pairs = (sorted(pair, key=lambda limb: limb[: 2 * POINTS // 3].mean(0) @ left) for pair in (turned[:2], turned[2:]))
    return [spine, *(limb for pair in pairs for limb in pair)]
