"""Mending a detected motion: its gaps, and its jitter."""

import logging
from dataclasses import replace

import numpy as np

from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import body_size, found, is_person

logger = logging.getLogger(__name__)

SHORT_GAP = 0.5  # Seconds.
QUICK, SLOW = 0.25, 1.0  # Seconds that each fitted parabola spans.
JITTER = 0.015  # In body sizes. Quick movement that is smaller than this is mostly the detector's.


def interpolated(times: np.ndarray, known_times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(T, 2) points at `times`, on straight lines between known ones and held beyond them."""
    return np.stack([np.interp(times, known_times, points[:, axis]) for axis in range(2)], axis=-1)


def fill_gaps(motion: Motion) -> Motion:
    """Bridges each joint's short gaps. Where the whole person is gone for longer, holds their pose and says so."""
    times, keypoints = motion.times, motion.keypoints.copy()
    for track in keypoints.swapaxes(0, 1) if motion.continuous else ():
        if (seen := found(track)).any():
            before, after = _neighbours(seen)
            short = ~seen & (times[after] - times[before] <= SHORT_GAP) & (before < after)
            track[short, :2] = interpolated(times[short], times[seen], track[seen])
            track[short, 2] = np.minimum(track[before, 2], track[after, 2])[short]
    present = is_person(keypoints)
    before, after = _neighbours(present)
    held = np.diff(times, append=motion.duration)[~present].sum()
    if held > SHORT_GAP:
        logger.warning(
            '%s: the person is out of sight for %.1f s in all, first at %.1f s; their pose is held there',
            *(motion.name, held, times[~present][0]),
        )
    # A held pose moves on to the next one just before that is seen.
    share = (1 - (times[after] - times) / SHORT_GAP).clip(0, 1)[:, None, None] * motion.continuous
    start, end = keypoints[before], keypoints[after]
    moving = start + (end - start) * share * (found(start) & found(end))[..., None]
    return replace(motion, keypoints=moving.astype(np.float32))


def smooth(motion: Motion) -> Motion:
    """A Savitzky-Golay filter. It looks ahead as far as back, so it has no lag, and it keeps the peaks of a swing.

    Where a joint's quick movement is no larger than its jitter, a slower filter takes over, as in a Wiener filter.
    """
    if len(motion) < 5 or not motion.continuous:
        return motion
    from scipy.signal import savgol_filter  # It takes over half a second to import.

    times, keypoints = motion.times, motion.keypoints.copy()
    span = times[-1] - times[0]
    grid = np.linspace(times[0], times[-1], min(round(span / np.median(np.diff(times))) + 1, 4 * len(times)))
    quick, slow = (min(round(seconds / span * (len(grid) - 1)) | 1, (len(grid) - 1) | 1) for seconds in (QUICK, SLOW))
    if span < 2 * SLOW:  # Too short to tell jitter from movement.
        slow = quick
    if slow < 5:  # A parabola passes through any three points.
        return motion
    jitter = JITTER * np.median([body_size(pose) for pose in keypoints[is_person(keypoints)]])
    for track in keypoints.swapaxes(0, 1):
        if (seen := found(track)).any():
            even = interpolated(grid, times[seen], track[seen])
            drift = savgol_filter(even, slow, 2, axis=0)
            rest = savgol_filter(even, max(quick, 3), 2, axis=0) - drift
            power, noise = (averaged(np.square(part).sum(-1), grid, SLOW / 2) for part in (rest, even - drift - rest))
            gain = power**2 / (power**2 + (jitter**2 + 4 * noise) ** 2)
            track[seen, :2] = interpolated(times[seen], grid, drift + gain[:, None] * rest)
    return replace(motion, keypoints=keypoints)


def averaged(values: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    """The mean of (T,) values within so many seconds of each."""
    sums = np.concatenate([[0], np.cumsum(values)])
    first, end = np.searchsorted(times, times - seconds), np.searchsorted(times, times + seconds, 'right')
    return (sums[end] - sums[first]) / (end - first)


def _neighbours(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the nearest seen one at or before it, and at or after it. At either end, both are the same."""
    frames, indices = np.arange(len(seen)), np.flatnonzero(seen)
    before, after = np.searchsorted(indices, frames, 'right') - 1, np.searchsorted(indices, frames)
    return indices[before.clip(0)], indices[after.clip(max=len(indices) - 1)]
