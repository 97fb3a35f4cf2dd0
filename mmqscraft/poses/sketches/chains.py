"""All the ways in which two straight bones can lie along a drawing's ink."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mmqscraft.media.strokes import TOO_MUCH
from mmqscraft.poses.sketches.heads import Oval
from mmqscraft.poses.sketches.ink import Ink, as_pairs, heading

# As shares of the drawing's size:
JOINT_SPACING = 0.036
SLACK = 0.02  # How far ink may stray from its bone.
BONES = (0.05, 0.5)  # The shortest and the longest.
MAX_JOINTS = 260
MOST_BARE = 0.45  # The share of a bone that may have no ink.
BARE_COST = 1.2
LOOSE_END_COST = 0.03  # For a chain that stops in the middle of a line.


class Chains(NamedTuple):
    joints: np.ndarray  # (C, 3)
    lengths: np.ndarray
    longest: np.ndarray  # The length of the longer bone.
    costs: np.ndarray  # For bare paper, and for bones of unequal length.
    cover: np.ndarray  # (C, dots), from 0 to 1.


def odd(ratios: np.ndarray, proportions: tuple[float, float, float]) -> np.ndarray:
    """A cost that is slight between the least and the most of `proportions`, and steep beyond."""
    least, usual, most = np.log(proportions)
    logs = np.log(ratios)
    return 0.08 * (logs - usual) ** 2 + (logs - logs.clip(least, most)) ** 2


def coverage(starts: np.ndarray, ends: np.ndarray, ink: Ink) -> np.ndarray:
    """(bones, dots): 1 where a dot lies on a bone and runs its way."""
    steps = (ends - starts).astype(np.complex64)[:, None]
    back = heading(steps).conj()
    local = (ink.dots.astype(np.complex64) - starts.astype(np.complex64)[:, None]) * back
    beyond = local.real - local.real.clip(0, np.abs(steps))
    distances = (local.imag**2 + (2 * beyond) ** 2) / SLACK**2
    askew = (ink.tangents.astype(np.complex64) * back).imag ** 2
    return np.exp(-(0.5 * distances + 2.5 * askew).clip(max=20))


def chains_of(ink: Ink, head: Oval, worth: np.ndarray) -> Chains:
    """For each start and end, the one through the middle joint that covers the most of the dots' `worth`."""
    joints = _joints(ink, head)
    first, second, bare = _bones(joints, ink)
    cover = coverage(joints[first], joints[second], ink)
    gains = cover @ worth
    overlaps = (cover * worth) @ cover.T
    lengths = np.abs(joints[first] - joints[second])
    bones = np.full((len(joints), len(joints)), -1)
    bones[first, second] = bones[second, first] = np.arange(len(first))
    start, middle, end = np.nonzero((bones >= 0)[:, :, None] & (bones >= 0) & ~np.eye(len(joints), dtype=bool)[:, None])
    upper = bones[start, middle]
    lower = bones[middle, end]
    folded = np.abs(np.angle((joints[end] - joints[middle]) / (joints[middle] - joints[start]))) - 2.4
    costs = BARE_COST * (bare[upper] + bare[lower]) + 0.5 * odd(lengths[upper] / lengths[lower], (0.5, 1, 1.8))
    at_corner = np.abs(joints[:, None] - ink.corners).min(1) < 0.3 * JOINT_SPACING
    costs += folded.clip(0) ** 2 + LOOSE_END_COST * ~at_corner[end]
    ranked = np.argsort(costs - gains[upper] - gains[lower] + overlaps[upper, lower])
    best = ranked[np.unique((start * len(joints) + end)[ranked], return_index=True)[1]]
    best = best[costs[best] < 0.3]
    return Chains(
        joints[np.column_stack([start, middle, end])[best]],
        lengths[upper[best]] + lengths[lower[best]],
        np.maximum(lengths[upper[best]], lengths[lower[best]]),
        costs[best],
        np.maximum(cover[upper[best]], cover[lower[best]]),
    )


def _joints(ink: Ink, head: Oval) -> np.ndarray:
    """The corners, and points along the lines between them."""
    points = np.concatenate([ink.corners, ink.dots])
    spacings = np.repeat([0.6 * JOINT_SPACING, JOINT_SPACING], [len(ink.corners), len(ink.dots)])
    free = head.outside(points) > -0.25 * head.radius
    joints = []
    while free.any():
        joints.append(points[free.argmax()])
        free &= np.abs(points - joints[-1]) > spacings
    if len(joints) > MAX_JOINTS:
        raise ValueError(TOO_MUCH)
    return np.array(joints)


def _bones(joints: np.ndarray, ink: Ink) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of joints that have ink between them, and the length of each that has none."""
    spans = np.abs(joints[:, None] - joints)
    first, second = np.nonzero(np.triu((spans > BONES[0]) & (spans < BONES[1])))
    steps = (joints[second] - joints[first])[:, None]

    def placed(points: np.ndarray, tangents: np.ndarray) -> np.ndarray:
        """Nearness in this space needs the same direction too."""
        return np.concatenate(np.broadcast_arrays(as_pairs(points) / SLACK, as_pairs(tangents**2)), axis=-1)

    along = placed(joints[first, None] + steps * np.linspace(0.06, 0.94, 8), heading(steps))
    distances, _ = KDTree(placed(ink.dots, ink.tangents)).query(along, distance_upper_bound=2.5)
    bare = 1 - np.exp(-0.5 * (distances**2 - 0.2).clip(0)).mean(1)
    kept = bare < MOST_BARE
    return first[kept], second[kept], (bare * spans[first, second])[kept]
