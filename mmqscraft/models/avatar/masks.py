"""Arithmetic on boolean masks. Points are (N, 2) x and y."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

NOWHERE = np.zeros((0, 2))
_BINS = 16, 64, 64  # Of lightness and of the two axes of colour. Light and shade change only the first.


def box_of(mask: np.ndarray) -> np.ndarray:
    """Its two corners."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.array([[x, y], [x + width, y + height]])


def hull(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), cv2.convexHull(points[:, :2].astype(np.int32)), 1) > 0


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    """Intersection over union."""
    return float((a & b).sum() / (a | b).sum().clip(1))


def points_of(mask: np.ndarray) -> np.ndarray:
    return np.argwhere(mask)[:, ::-1]


def spread_over(mask: np.ndarray, count: int) -> np.ndarray:
    """Points of the mask, from its top to its bottom."""
    points = points_of(mask)
    return points[((np.arange(count) + 0.5) / count * len(points)).astype(int)] if len(points) else NOWHERE


def touching(mask: np.ndarray, core: np.ndarray) -> np.ndarray:
    """The islands of the mask that reach into the core."""
    count, islands = cv2.connectedComponents(mask.view(np.uint8))
    return (np.bincount(islands[core & mask], minlength=count) > 0)[islands.astype(int)]


def without_specks(mask: np.ndarray, area: float) -> np.ndarray:
    """With holes and islands of fewer pixels than `area` gone."""
    for _ in range(2):
        _, islands, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        mask = ~(mask & (stats[:, cv2.CC_STAT_AREA] >= area)[islands.astype(int)])
    return mask


def likeness(
    image: np.ndarray, own: np.ndarray, others: list[np.ndarray], lights: tuple[float, ...] = (1,)
) -> np.ndarray:
    """For each pixel, the log of how much likelier its colour is in one mask than in any of the others.

    The first mask's colours count at each of these strengths of light.
    """
    bins = _bins(image)
    lit = _bins(np.multiply.outer(lights, image[own]).astype(np.uint8)).ravel() if own.any() else bins[own]
    samples = lit, *(bins[mask] for mask in others)
    shares = (np.bincount(sample, minlength=np.prod(_BINS)) / max(len(sample), 1) for sample in samples)
    mine, *theirs = (gaussian_filter(share.reshape(_BINS), 0.7).ravel() + 2e-4 for share in shares)
    return np.log(mine / np.max(theirs, axis=0)).clip(-3, 3).astype(np.float32)[bins]


def _bins(image: np.ndarray) -> np.ndarray:
    levels = cv2.cvtColor(image, cv2.COLOR_RGB2Lab) // (256 // np.array(_BINS)).astype(np.uint8)
    return np.ravel_multi_index(tuple(np.moveaxis(levels, -1, 0)), _BINS)
