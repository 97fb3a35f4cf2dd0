"""Puts a body on the floor: nothing sinks in, and a foot that is down stays where it was put."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d, label, maximum_filter1d, minimum_filter1d

from mmqscraft.poses.mocap.armature import SIDES, Armature, middle_joint, unit
from mmqscraft.poses.mocap.rigid import Body, fitted

# Lengths are in metres, speeds in metres a second, and times in frames.
FLESH = 0.03  # Between the floor and any joint but the foot's own.
HOVER = 0.06  # A body that stays this near the floor is meant to be on it.
TOE_DOWN = 0.055
TOE_FLAT = 0.04
HEEL_DOWN = 0.075
STILL = 0.3
BEARING = 1.5  # The foot that bears the weight is taken for planted up to this speed.
ON_THE_FEET = 0.3  # With the pelvis lower than this, the feet bear nothing and may drag.
DRIFT = 0.12  # A planted foot that would have to go further takes a step.
STEP_FRAMES = 6
STEP_HEIGHT = 0.07
STRAIGHT = 0.998  # The share of its length that a leg may be stretched to.
FLAT = (1, 0, 1)


def grounded(body: Body, keep: Sequence[int] = ()) -> Body:
    """The legs change as little as they can at the frames to `keep`."""
    armature = body.armature
    joints = body.joints
    floor = minimum_filter1d(_lowest(joints, armature), 7).clip(max=HOVER)
    joints[..., 1] -= _smooth(floor)[:, None]
    joints -= _slips(joints, armature)[:, None]
    planted = _planted(joints, armature)
    toes = joints[:, armature.both('toe')]
    for side in range(2):
        _add_steps(toes[:, side], planted[:, side], planted[:, 1 - side], keep)
    goals = [_pinned(toes[:, side], planted[:, side], keep) for side in range(2)]
    is_flat = np.maximum(toes[1:, :, 1], toes[:-1, :, 1]) < TOE_FLAT
    borne = (planted & is_flat).any(1)
    goals = [_lifted(goal, planted[:, side], borne, keep) for side, goal in enumerate(goals)]
    # The pelvis sinks as far as it must for both feet to reach their places.
    shortfall = np.maximum(*(_reach(joints.copy(), armature, *leg) for leg in zip(SIDES, goals, strict=True)))
    joints[..., 1] -= _envelope(shortfall.clip(0, HOVER))[:, None]
    for leg in zip(SIDES, goals, strict=True):
        _reach(joints, armature, *leg)
    body = fitted(joints, armature)
    sunk = (-body.joints[..., 1].min(1)).clip(0)
    return body._replace(path=body.path + np.outer(_envelope(sunk), (0, 1, 0)))


def _smooth(values: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(values, 1.2, axis=0, mode='nearest', radius=2)


def _envelope(values: np.ndarray) -> np.ndarray:
    """A smooth curve that is nowhere under the values."""
    return _smooth(maximum_filter1d(values, 5))


def _lowest(joints: np.ndarray, armature: Armature) -> np.ndarray:
    flesh = [0 if name.endswith(('toe', 'ball')) else FLESH for name in armature.joints]
    heights = joints[..., 1] - flesh
    # Feet that bear nothing do not lift the body; the legs bend instead.
    feet = np.ix_(joints[:, 0, 1] < ON_THE_FEET, armature.index(*armature.feet))
    heights[feet] = heights[feet].clip(0)
    return heights.min(1)


def _planted(joints: np.ndarray, armature: Armature) -> np.ndarray:
    """(T - 1, 2): whether each foot is to stay put from a frame to the next."""
    toes = joints[:, armature.both('toe')]
    toe_down = toes[..., 1] < TOE_DOWN
    down = toe_down | (joints[:, armature.both('ankle'), 1] < HEEL_DOWN)
    speeds = np.linalg.norm(np.diff(toes, axis=0) * FLAT, axis=-1) * armature.fps
    speeds[~(down[1:] & down[:-1])] = np.inf
    bearing = (speeds == speeds.min(1, keepdims=True)) & (speeds < BEARING) & (joints[1:, :1, 1] > ON_THE_FEET)
    return (speeds < STILL) | bearing


def _slips(joints: np.ndarray, armature: Armature) -> np.ndarray:
    """(T, 3): how far the stillest planted foot has slid by each frame."""
    steps = np.diff(joints[:, armature.both('toe')], axis=0) * FLAT
    weights = _planted(joints, armature) / (np.square(steps).sum(-1) + 1e-5)
    slips = (steps * weights[..., None]).sum(1) / weights.sum(1).clip(1e-9)[:, None]
    return np.vstack([np.zeros(3), _smooth(slips).cumsum(0)])


def _stances(planted: np.ndarray) -> Iterator[slice]:
    """The frames of each time that a foot is planted."""
    return (slice(run.start, run.stop + 1) for (run,) in find_objects(label(planted)[0]))


def _add_steps(toe: np.ndarray, planted: np.ndarray, other: np.ndarray, keep: Sequence[int]) -> None:
    """Frees a foot that drifts, for one step, where it moves most and the other foot is planted."""
    window = np.ones(STEP_FRAMES)
    free = planted & other
    for frame in keep:
        free[max(frame - 1, 0) : frame + 1] = False
    travel = np.convolve(np.linalg.norm(np.diff(toe, axis=0) * FLAT, axis=-1), window)[STEP_FRAMES - 1 :]
    travel *= np.convolve(free, window)[STEP_FRAMES - 1 :] == STEP_FRAMES
    pending = [*_stances(planted)]
    while pending:
        stance = pending.pop()
        starts = travel[stance][1 : -STEP_FRAMES - 1]
        if starts.any() and np.linalg.norm(np.ptp(toe[stance], axis=0) * FLAT) > DRIFT:
            start = stance.start + 1 + int(starts.argmax())
            planted[start : start + STEP_FRAMES] = False
            pending += [slice(stance.start, start + 1), slice(start + STEP_FRAMES, stance.stop)]


def _pinned(toe: np.ndarray, planted: np.ndarray, keep: Sequence[int]) -> np.ndarray:
    """The (T, 3) path of a toe that stands still in each stance, and is lifted between them."""
    stances = [*_stances(planted)]
    goal = toe.copy()
    for stance in stances:
        kept = [frame for frame in keep if stance.start <= frame < stance.stop]
        goal[stance, ::2] = toe[kept or stance, ::2].mean(0)
    if stances:
        frames = np.r_[*stances]
        shifts = (goal - toe)[frames]
        goal = toe + np.column_stack([np.interp(range(len(toe)), frames, column) for column in shifts.T])
    for before, after in pairwise(stances):
        swing = slice(before.stop - 1, after.start + 1)
        stride = np.linalg.norm((goal[after.start] - goal[swing.start]) * FLAT)
        phase = np.linspace(0, np.pi, swing.stop - swing.start)
        if not any(swing.start < frame < after.start for frame in keep):
            goal[swing, 1] = np.maximum(goal[swing, 1], min(STEP_HEIGHT, stride / 2) * np.sin(phase))
    goal[:, 1] = goal[:, 1].clip(0)
    return goal


def _lifted(toe: np.ndarray, planted: np.ndarray, borne: np.ndarray, keep: Sequence[int]) -> np.ndarray:
    """While the body is not `borne` on a planted toe, as in a run or when lying, a free toe clears the floor."""
    drags = np.convolve(~(borne | planted), (1, 1)) > 0
    lift = _envelope(drags * (STEP_HEIGHT - toe[:, 1]).clip(0))
    lift[np.convolve(planted, (1, 1)) > 0] = 0
    lift[[*keep]] = 0
    return toe + np.outer(lift, (0, 1, 0))


def _reach(joints: np.ndarray, armature: Armature, side: str, goal: np.ndarray) -> np.ndarray:
    """Bends a leg, in place, so that its toe is at the (T, 3) goal. Returns how far short it falls."""
    places = armature.index(*(f'{side}_{part}' for part in ('hip', 'knee', 'ankle', 'toe')))
    hip, knee, ankle, toe = joints[:, places].swapaxes(0, 1)
    thigh, shin, foot = np.linalg.norm(np.diff(joints[0, places], axis=0), axis=-1)
    span = np.linalg.norm(ankle - hip, axis=-1, keepdims=True)
    # Near its full length a knee snaps, so a leg is stretched only half the way there.
    longest = np.maximum(span, (span + STRAIGHT * (thigh + shin)) / 2)

    def within_reach(point: np.ndarray) -> np.ndarray:
        return hip + unit(point - hip) * np.minimum(np.linalg.norm(point - hip, axis=-1, keepdims=True), longest)

    moved = ankle + goal - toe
    for _ in range(4):  # Out of reach, the heel rises.
        moved = goal + foot * unit(within_reach(moved) - goal)
    reached = within_reach(moved)
    # A straight knee says nothing of where it bends to, but the foot does.
    towards = knee - (hip + ankle) / 2 + 0.1 * (toe - ankle)
    joints[:, places[1]] = middle_joint(hip, reached, towards, thigh, shin)
    joints[:, armature.ancestry[:, places[2]] > 0] += (reached - ankle)[:, None]
    joints[:, places[3]] = reached + foot * unit(goal - reached)
    return np.linalg.norm(moved - reached, axis=-1)
