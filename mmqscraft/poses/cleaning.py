"""The one clean-up that a motion gets, whatever its source."""

import logging
from dataclasses import replace

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.poses.cuts import find_cuts
from mmqscraft.poses.gaps import SHORT_GAP, bridge_gaps, guess_anew, hold_pose
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.outliers import spikes, strays
from mmqscraft.poses.proportions import heights, visible_lengths, with_spine
from mmqscraft.poses.sides import unswap
from mmqscraft.poses.skeleton import body_size, found, is_person
from mmqscraft.poses.smoothing import JITTER, smooth

logger = logging.getLogger(__name__)


def clean_motion(motion: Motion, detected: bool = True) -> Motion:
    """`corrected`, with short gaps bridged and the pose held through long ones. Nothing reaches across a cut.

    A motion that was not `detected`, such as a pose file's or a capture's, keeps its sides and is not smoothed.
    """
    motion = corrected(motion, detected)
    for shot in motion.shots() if motion.continuous else ():
        bridge_gaps(shot)
    _warn_of_absence(motion)
    for shot in motion.shots():
        hold_pose(shot)
        if detected and motion.continuous:
            smooth(shot)
    if motion.guesses is not None:
        # They are smoothed less than the keypoints. One that is further off than that explains is out of date.
        apart = np.linalg.norm(motion.guesses - motion.keypoints[..., :2], axis=-1) > 2 * JITTER * _height(motion)
        outdated = apart & found(motion.keypoints)
        motion.guesses[outdated] = motion.keypoints[outdated, :2]
    return motion


def corrected(motion: Motion, detected: bool = True) -> Motion:
    """With cuts found, swaps of left and right undone, and wild joints missing. The rest still fit their frames."""
    motion = motion.copy()
    _drop(motion, strays(motion.keypoints))
    for hand in motion.hands.swapaxes(0, 1) if motion.hands is not None else ():
        hand[strays(hand)] = 0
    if not is_person(motion.keypoints).any():
        raise UserError(f'{motion.name}: no person found')
    motion = _with_cuts(motion, find_cuts(motion) if detected else ())
    for shot in motion.shots() if motion.continuous else ():
        if detected:
            unswap(shot)
        _drop(shot, spikes(shot.keypoints, shot.times, _height(shot)))
    return _with_cuts(motion, ())


def _with_cuts(motion: Motion, more: tuple[int, ...]) -> Motion:
    """Every shot must show the person: one that does not becomes part of another."""
    present = np.flatnonzero(is_person(motion.keypoints))
    cuts = np.array(sorted({*motion.cuts, *more}), int)
    seen_before = np.searchsorted(present, cuts)
    kept = (seen_before > 0) & (np.diff(seen_before, append=len(present)) > 0)
    return replace(motion, cuts=tuple(cuts[kept].tolist()))


def _drop(shot: Motion, wild: np.ndarray) -> None:
    shot.keypoints[wild] = 0
    guess_anew(shot, is_person(shot.keypoints)[:, None] & ~wild)


def _height(shot: Motion) -> float:
    poses = shot.keypoints[is_person(shot.keypoints)]
    standing = np.median(heights(visible_lengths(with_spine(poses))))
    return float(max(standing, np.median([body_size(pose) for pose in poses])))


def _warn_of_absence(motion: Motion) -> None:
    absent = ~is_person(motion.keypoints)
    seconds = np.diff(motion.times, append=motion.duration)[absent].sum()
    if seconds > SHORT_GAP:
        logger.warning(
            '%s: the person is out of sight for %.1f s in all, first at %.1f s; their pose is held there',
            motion.name,
            seconds,
            motion.times[absent][0],
        )
