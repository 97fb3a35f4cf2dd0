"""Taking the jitter out of a detected motion."""

from itertools import pairwise

import numpy as np
lazy from scipy.signal import savgol_filter

from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import body_size, is_person

# Seconds that each fitted parabola spans.
QUICK = 0.25
SLOW = 1.0
JITTER = 0.015  # In body sizes. Quick movement that is smaller than this is mostly the detector's.
GUESS_JITTER = 0.005  # The avatar goes by the guesses, and smooths them further in 3D.
# The same in the sizes of a hand and of a face. An eyelid travels about 0.03 of a face.
HAND_JITTER = 0.02
FACE_JITTER = 0.004
IRIS_JITTER = 0.06  # The same length, in the size of an iris.


def interpolated(times: np.ndarray, known_times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(T, 2) points at `times`, on straight lines between known ones and held beyond them."""
    return resampled(times, known_times, points[:, :2])


def resampled(times: np.ndarray, known_times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `interpolated`, for (N, channels) values."""
    return np.stack([np.interp(times, known_times, channel) for channel in values.T], axis=-1)


def averaged(values: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    """The mean of (T,) values within so many seconds of each."""
    sums = np.concatenate([[0], np.cumsum(values)])
    first = np.searchsorted(times, times - seconds)
    end = np.searchsorted(times, times + seconds, 'right')
    return (sums[end] - sums[first]) / (end - first)


def smooth(shot: Motion) -> None:
    """In place. The body is smoothed fully; hands and face only so far that a blink or a quick finger survives."""
    if len(shot) < 5:
        return
    _smooth_body(shot)
    if shot.hands is not None:
        for hand in shot.hands.swapaxes(0, 1):
            _steady(hand, HAND_JITTER)
    if shot.face is not None:
        _steady(shot.face, FACE_JITTER)
    if shot.irises is not None:
        for iris in shot.irises.swapaxes(0, 1):
            _steady(iris, IRIS_JITTER)


def _smooth_body(shot: Motion) -> None:
    """A Savitzky-Golay filter. It looks ahead as far as back, so it has no lag, and it keeps the peaks of a swing.

    Where a joint's quick movement is no larger than its jitter, a slower filter takes over, as in a Wiener filter.
    """
    times = shot.times
    span = times[-1] - times[0]
    grid = np.linspace(times[0], times[-1], min(round(span / np.median(np.diff(times))) + 1, 4 * len(times)))
    quick, slow = (min(round(seconds / span * (len(grid) - 1)) | 1, (len(grid) - 1) | 1) for seconds in (QUICK, SLOW))
    if span < 2 * SLOW:  # Too short to tell jitter from movement.
        slow = quick
    if slow < 5:  # A parabola passes through any three points.
        return
    size = np.median([body_size(pose) for pose in shot.keypoints[is_person(shot.keypoints)]])
    for track, seen, jitter in _body_tracks(shot):
        if seen.any():
            even = resampled(grid, times[seen], track[seen])
            drift = savgol_filter(even, slow, 2, axis=0)
            detail = savgol_filter(even, max(quick, 3), 2, axis=0) - drift
            power = averaged(np.square(detail).sum(-1), grid, SLOW / 2)
            noise = averaged(np.square(even - drift - detail).sum(-1), grid, SLOW / 2)
            gain = power**2 / (power**2 + ((jitter * size) ** 2 + 4 * noise) ** 2)
            track[seen] = resampled(times[seen], grid, drift + gain[:, None] * detail)


def _body_tracks(shot: Motion) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """For each point of the body, a (T, channels) view of its coordinates, the frames that have it, and its jitter."""
    tracks = [(joint[:, :2], joint[:, 2] > 0, JITTER) for joint in shot.keypoints.swapaxes(0, 1)]
    always = np.ones(len(shot), bool)
    if shot.guesses is not None:
        tracks += [(joint, always, GUESS_JITTER) for joint in shot.guesses.swapaxes(0, 1)]
    if shot.depth is not None:
        tracks += [(joint[:, None], always, JITTER) for joint in shot.depth.T]
    if shot.palms is not None:
        points = [point for palm in shot.palms.swapaxes(0, 1) for point in palm.swapaxes(0, 1)]
        tracks += [
            (point[:, axes], point[:, 3] > 0, GUESS_JITTER) for point in points for axes in (slice(0, 2), slice(2, 3))
        ]
    return tracks


def _steady(part: np.ndarray, jitter: float) -> None:
    """Moves each of (T, N, 4) points towards the middle of its two neighbours in time, unless that is far off."""
    before = part[0].copy()
    for now, after in pairwise(part[1:]):
        seen = (before[:, 3] > 0) & (now[:, 3] > 0) & (after[:, 3] > 0)
        bend = ((before + after) / 2 - now)[seen, :3]
        before = now.copy()
        if seen.any():
            limit = max(jitter * np.hypot(*np.ptp(now[seen, :2], axis=0)), 1e-9)
            now[seen, :3] += bend / 2 / (1 + np.square(bend / limit).sum(-1, keepdims=True))
