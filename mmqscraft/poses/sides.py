"""Undoing a detector's swaps of left and right, which it makes for a few frames on people seen from behind or aside."""

import numpy as np

from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, body_size, found, is_person, mirror_order

# Each group may be swapped without the others.
_HEAD, _ARMS, _LEGS = (
    [index for index, name in enumerate(BODY) if name.endswith(parts)]
    for parts in (('eye', 'ear'), ('shoulder', 'elbow', 'wrist'), ('hip', 'knee', 'ankle', 'heel', 'toe'))
)
_MIRRORED = np.array(mirror_order(BODY))
# In body sizes of travel: the price of overruling the detector for a second, and of starting or ceasing to.
PER_SECOND = 0.06
PER_SWITCH = 0.01


def unswap(shot: Motion) -> None:
    """Chooses, in place, the sides with the least travel of the joints, by Viterbi's algorithm."""
    frames = np.flatnonzero(is_person(shot.keypoints))
    if len(frames) < 3:
        return
    poses = shot.keypoints[frames]
    size = np.median([body_size(pose) for pose in poses])
    price = PER_SECOND * np.median(np.diff(shot.times))
    for group in (_HEAD, _ARMS, _LEGS):
        twins = _MIRRORED[group]
        same = _travel(poses[:-1, group], poses[1:, group]) / size
        crossed = _travel(poses[:-1, group], poses[1:, twins]) / size
        swapped = frames[_cheapest(np.nan_to_num(crossed - same) + PER_SWITCH, price)]
        for joints in (shot.keypoints, shot.depth, shot.guesses):
            if joints is not None:
                joints[swapped[:, None], group] = joints[swapped[:, None], twins]
        for pair in (shot.palms, shot.hands):
            if pair is not None and group is _ARMS:
                pair[swapped] = pair[swapped, ::-1]


def _travel(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The mean step of the joints that both poses have, or NaN if there are none."""
    shared = found(before) & found(after)
    steps = np.linalg.norm((after - before)[..., :2], axis=-1) * shared
    return steps.sum(-1) / np.where(shared.any(-1), shared.sum(-1), np.nan)


def _cheapest(switching: np.ndarray, price: float) -> np.ndarray:
    """Which frames to swap, given what each change of mind costs and what each swapped frame does."""
    kept = 0.0
    swapped = price
    switches = []
    for cost in switching:
        switches.append((swapped + cost < kept, kept + cost < swapped))
        kept, swapped = min(kept, swapped + cost), min(swapped, kept + cost) + price
    states = [bool(swapped < kept)]
    for switch in reversed(switches):
        states.append(states[-1] ^ bool(switch[states[-1]]))
    return np.array(states[::-1])
