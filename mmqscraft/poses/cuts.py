"""Cuts in an edited driver: finding them, and hiding the jump in the person's size and place."""

from itertools import pairwise

import numpy as np

from mmqscraft.poses.motion import Motion, transform
from mmqscraft.poses.proportions import LEAST_SIZE, NECK, heights, visible_lengths, with_spine
from mmqscraft.poses.skeleton import BODY, JOINT, body_size, found, is_person, mirror_order

JUMP = 0.1  # In body sizes: the least that most joints move at a cut.
MAX_SPEED = 1.0  # In body sizes a second: how far someone who is out of sight can walk.
SUDDEN = 4  # Times the steps before and after.
NEAR = 1.0  # Seconds on each side of a cut in which the person's size is measured.
_MIRRORED = mirror_order(BODY)
_ANKLES = [JOINT['left_ankle'], JOINT['right_ankle']]


def find_cuts(motion: Motion) -> tuple[int, ...]:
    """The frames at which the whole body jumps, and stays there."""
    frames = np.flatnonzero(is_person(motion.keypoints))
    if len(frames) < 2 or not motion.continuous:
        return ()
    poses = motion.keypoints[frames]
    steps = np.array([_step(before, after) for before, after in pairwise(poses)])
    unseen = motion.times[frames[1:]] - motion.times[frames[:-1] + 1]
    around = np.pad(steps, 2)
    neighbours = np.max([around[:-4], around[1:-3], around[3:-1], around[4:]], axis=0)
    jumps = (steps > JUMP + MAX_SPEED * unseen) & (steps > SUDDEN * neighbours)
    return tuple(frames[1:][jumps].tolist())


def joined_shots(motion: Motion) -> Motion:
    """Each shot scaled and shifted so that the person starts it as large as they ended the last, and in that place."""
    if not motion.cuts:
        return motion
    joined = motion.copy()
    for cut, shot in zip(motion.cuts, joined.shots()[1:], strict=True):
        earlier = joined.keypoints[:cut][motion.times[:cut] >= motion.times[cut - 1] - NEAR]
        before = with_spine(earlier[is_person(earlier)])
        after = with_spine(shot.keypoints[(shot.times <= NEAR) & is_person(shot.keypoints)])
        if len(before) and len(after):
            scale = _size_ratio(before, after)
            end, start = _anchors(before[-1], after[0])
            transform(shot.arrays, scale, end - scale * start)
    return joined


def _step(before: np.ndarray, after: np.ndarray) -> float:
    """How far the median joint moves, in body sizes. A swap of left and right is no movement."""
    steps = []
    for pose in (after, after[_MIRRORED]):
        if (shared := found(before) & found(pose)).any():
            steps.append(np.median(np.hypot(*(pose - before)[shared, :2].T)))
    return min(steps, default=np.inf) / min(body_size(before), body_size(after))


def _size_ratio(before: np.ndarray, after: np.ndarray) -> float:
    """By the bones that both shots show, since one may be a close-up."""
    lengths = [visible_lengths(poses) for poses in (before, after)]
    shared = (np.median(lengths[0], axis=0) > 0) & (np.median(lengths[1], axis=0) > 0)
    old, new = (float(np.median(heights(each * shared))) for each in lengths)
    return old / new if min(old, new) > LEAST_SIZE else 1.0


def _anchors(*poses: np.ndarray) -> list[np.ndarray]:
    """The same point of two `with_spine` poses: the ground between the feet, or else the neck or the middle."""
    shared = np.logical_and(*map(found, poses))
    if shared[_ANKLES].all():
        return [np.array([pose[_ANKLES, 0].mean(), pose[_ANKLES, 1].max()]) for pose in poses]
    if shared[NECK]:
        return [pose[NECK, :2] for pose in poses]
    return [pose[shared if shared.any() else found(pose), :2].mean(0) for pose in poses]
