"""Filling the frames of a motion in which a joint, a hand or the whole person was not seen."""

import numpy as np

from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import found, is_person
from mmqscraft.poses.smoothing import resampled

# The longest gaps that are bridged, in seconds between the frames on either side.
SHORT_GAP = 0.5
SHORT_DETAIL_GAP = 0.21


def bridge_gaps(shot: Motion) -> None:
    """Fills each point's short gaps with a straight line, in place."""
    limits = dict.fromkeys(('keypoints', 'palms'), SHORT_GAP)
    limits |= dict.fromkeys(('hands', 'face', 'irises'), SHORT_DETAIL_GAP)
    for name, points in shot.arrays.items():
        if name in limits:
            for point in np.ndindex(points.shape[1:-1]):
                _bridge(points[:, *point], shot.times, limits[name])


def hold_pose(shot: Motion) -> None:
    """Where the whole person is gone, repeats their last pose, in place. It moves on just before the next is seen."""
    present = is_person(shot.keypoints)
    before, after = (frames[~present] for frames in _neighbours(present))
    share = (1 - (shot.times[after] - shot.times[~present]) / SHORT_GAP).clip(0, 1) * shot.continuous
    shares = share[:, None] * (found(shot.keypoints[before]) & found(shot.keypoints[after]))
    for joints in _by_joint(shot.keypoints, shot.guesses, shot.depth):
        joints[~present] = joints[before] + (joints[after] - joints[before]) * shares[..., None]


def guess_anew(shot: Motion, known: np.ndarray) -> None:
    """Takes the guess and the depth of the (T, BODY) joints that are not `known` from other frames, in place."""
    for joints in _by_joint(shot.guesses, shot.depth):
        for track, seen in zip(joints.swapaxes(0, 1), known.T, strict=True):
            if seen.any():
                track[~seen] = resampled(shot.times[~seen], shot.times[seen], track[seen])


def _by_joint(*arrays: np.ndarray | None) -> list[np.ndarray]:
    """(T, BODY, channels) views."""
    return [np.atleast_3d(array) for array in arrays if array is not None]


def _bridge(track: np.ndarray, times: np.ndarray, longest: float) -> None:
    seen = track[:, -1] > 0
    if seen.all() or not seen.any():
        return
    before, after = _neighbours(seen)
    short = ~seen & (times[after] - times[before] <= longest) & (before < after)
    track[short, :-1] = resampled(times[short], times[seen], track[seen, :-1])
    track[short, -1] = np.minimum(track[before, -1], track[after, -1])[short]


def _neighbours(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the nearest seen one at or before it, and at or after it. At either end, both are the same."""
    frames = np.arange(len(seen))
    indices = np.flatnonzero(seen)
    before = np.searchsorted(indices, frames, 'right') - 1
    after = np.searchsorted(indices, frames)
    return indices[before.clip(0)], indices[after.clip(max=len(indices) - 1)]
