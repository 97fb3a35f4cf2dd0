"""Depth in pixels, from a network's second set of points, which is in metres."""

import numpy as np


def depth_in_pixels(points: np.ndarray, metres: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The z of (N, 3) `metres`, at the scale at which their x and y spread as widely as the (N, 2) `points`."""
    in_pixels, in_metres = (np.trace(np.cov(each.T, aweights=weights)) for each in (points, metres[:, :2]))
    return metres[:, 2] * np.sqrt(in_pixels / in_metres)
