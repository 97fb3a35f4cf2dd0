"""Undoing a detector's swaps of left and right, which it makes for a few frames on people seen from behind or aside."""

from dataclasses import replace

import numpy as np

from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, body_size, found, is_person, mirror_order

# Each group may be swapped without the others.
_PARTS = ('eye', 'ear'), ('shoulder', 'elbow', 'wrist'), ('hip', 'knee', 'ankle', 'heel', 'toe')
_GROUPS = [[index for index, name in enumerate(BODY) if name.endswith(parts)] for parts in _PARTS]
# In body sizes of travel: the price of overruling the detector for a second, and of starting or ceasing to.
PER_SECOND, PER_SWITCH = 0.06, 0.01


def unswapped(motion: Motion) -> Motion:
    """The choice of sides with the least travel of the joints, by Viterbi's algorithm."""
    frames = np.flatnonzero(is_person(motion.keypoints))
    if len(frames) < 3 or not motion.continuous:
        return motion
    keypoints, poses = motion.keypoints.copy(), motion.keypoints[frames]
    twins, size = poses[:, mirror_order(BODY)], np.median([body_size(pose) for pose in poses])
    price = PER_SECOND * np.median(np.diff(motion.times))
    for group in _GROUPS:
        same, crossed = (_travel(poses[:-1, group], after[1:, group]) / size for after in (poses, twins))
        extra = np.nan_to_num(crossed - same) + PER_SWITCH
        swapped = _cheapest(extra, price)
        keypoints[frames[swapped, None], group] = twins[swapped][:, group]
    return replace(motion, keypoints=keypoints)


def _travel(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The mean step of the joints that both poses have, or NaN if there are none."""
    shared = found(before) & found(after)
    steps = np.linalg.norm((after - before)[..., :2], axis=-1) * shared
    return steps.sum(-1) / np.where(shared.any(-1), shared.sum(-1), np.nan)


def _cheapest(switching: np.ndarray, price: float) -> np.ndarray:
    """Which frames to swap, given what each change of mind costs and what each swapped frame does."""
    kept, swapped, switches = 0.0, price, []
    for cost in switching:
        switches.append((swapped + cost < kept, kept + cost < swapped))
        kept, swapped = min(kept, swapped + cost), min(swapped, kept + cost) + price
    states = [bool(swapped < kept)]
    for switch in reversed(switches):
        states.append(states[-1] ^ bool(switch[states[-1]]))
    return np.array(states[::-1])
