"""Wild joints: those that lie far from the rest of the body, or far from their own path."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mmqscraft.poses.skeleton import found

STRAY = 5  # Times as far from the body's middle as any other joint.
# In body heights: how far a joint can be from its path, and how much further for each second between two frames.
SPIKE = 0.1
SPIKE_PER_SECOND = 4.0


def strays(points: np.ndarray) -> np.ndarray:
    """Which of (..., joints, 3 or 4) points are nowhere near the others of their frame."""
    seen = points[..., -1] > 0
    ordered = np.sort(np.where(seen[..., None], points[..., :2], np.inf), axis=-2)
    middle = np.take_along_axis(ordered, seen.sum(-1)[..., None, None] // 2, axis=-2)
    offsets = np.where(seen[..., None], points[..., :2] - middle, 0)
    distances = np.hypot(offsets[..., 0], offsets[..., 1])
    second_furthest = np.sort(distances, axis=-1)[..., -2:-1]
    return (distances / STRAY > second_furthest) & (seen.sum(-1, keepdims=True) > 4)


def spikes(keypoints: np.ndarray, times: np.ndarray, height: float) -> np.ndarray:
    """Which of one shot's (T, joints, 3) joints leave their path for a frame or two, faster than a limb can."""
    wild = np.zeros(keypoints.shape[:2], bool)
    for joint, track in enumerate(keypoints.swapaxes(0, 1)):
        seen = found(track)
        if seen.sum() < 5:
            continue
        points = track[seen, :2].astype(float)
        path = np.median(sliding_window_view(np.pad(points, [(2, 2), (0, 0)], 'reflect'), 5, axis=0), axis=-1)
        intervals = np.pad(np.diff(times[seen]), 1)
        limit = SPIKE + SPIKE_PER_SECOND * np.maximum(intervals[:-1], intervals[1:])
        wild[seen, joint] = np.hypot(*(points - path).T) > limit * height
    return wild
