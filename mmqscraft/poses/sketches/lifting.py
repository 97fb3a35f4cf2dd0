"""A stick figure's bones in 3D: where the person faces, which limb is which, and how far each leaves the page.

Of the poses that look like the drawing, the likeliest strains the joints least. x is to the right of the page, y up
it, and z towards the viewer. A limb is judged in its own side's coordinates: outwards, up the trunk and forwards.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from mmqscraft.poses.mocap.armature import unit
from mmqscraft.poses.sketches.figure import Figure

VIEWS = {
    0: 0.0,
    90: 0.7,
    -90: 0.7,
    45: 1.0,
    -45: 1.0,
}  # Degrees to the page's right that the person faces, and the cost.
DEPTHS = np.radians([0, 18, -18, 38, -38, 62, -62])
# How far the second bone of a limb may be turned in the page, where no joint bends as it is drawn.
LIBERTIES = np.radians([0, 15, -15, 35, -35, 60, -60, 90, -90])
MOST_BENT = np.radians(155)
SHORTEST = (0.42, 0.5)  # An arm's and a leg's bone over the spine. One that is drawn shorter points out of the page.
UP = np.array([0.0, 1.0, 0.0])
TOWARDS = np.array([0.0, 0.0, 1.0])
SHOULDER = np.array([0.65, 0.5, 0.05])  # From the middle of the trunk, in bones.
EASY_ARM = unit(np.array([0.7, -0.25, 0.65]))  # The middle of the upper arm's range.
ELBOW_BEND = unit(np.array([-0.5, 0.5, 0.73]))  # At right angles to it.

type Strain = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Lifting(NamedTuple):
    """Unit vectors. Limbs are the right arm, the left arm, the right leg and the left leg."""

    cost: float
    left: np.ndarray  # From the right hip to the left.
    spine: np.ndarray  # (3, 3), upwards: the lower back, the upper back and the neck.
    limbs: np.ndarray  # (4, 2, 3)
    drawn: np.ndarray  # (4, 3, 2): the figure's limbs in that order.


def liftings(figure: Figure) -> list[Lifting]:
    """One for each view, and in a profile for each way to name the sides."""
    trunk = unit(on_page(np.diff([*figure.spine[::-1], figure.head.mean(0)], axis=0)))
    up = unit(trunk[0] + trunk[1])
    bones = on_page(np.diff(figure.limbs, axis=1))
    shown = _shown(np.linalg.norm(bones, axis=-1) / np.linalg.norm(np.diff(figure.spine, axis=0), axis=-1).sum())
    found = []
    for view, cost in VIEWS.items():
        left = np.cos(np.radians(view)) * np.cross(up, TOWARDS) - np.sin(np.radians(view)) * TOWARDS
        front = np.cross(left, up)
        sides = [np.array([sign * left, up, front]) for sign in (-1, 1)]
        strains = [_arm_strain] * 2 + [_leg_strain] * 2
        limbs = [[_limb(*limb, axes) for axes in sides] for limb in zip(bones, shown, strains, strict=True)]
        bent_back = (trunk[0] - trunk[1]) @ front + 0.5 * (trunk[1] - trunk[2]) @ front
        own = []
        for arms, legs in product(([0, 1], [1, 0]), ([2, 3], [3, 2])):
            costs, directions = zip(*(limbs[limb][place % 2] for place, limb in enumerate(arms + legs)), strict=True)
            total = cost + sum(costs) + max(bent_back, 0) + (left @ UP) ** 2  # Few lie on their side.
            own.append(Lifting(total, left, trunk, np.array(directions), figure.limbs[arms + legs]))
        found += own if abs(view) == 90 else [min(own, key=lambda lifting: lifting.cost)]
    return found


def on_page(steps: np.ndarray) -> np.ndarray:
    """(..., 2) with y downwards, as (..., 3)."""
    return steps[..., [0, 1, 1]] * (1, -1, 0)


def knee_bend(thighs: np.ndarray) -> np.ndarray:
    """Where a shin folds to if the hip is not twisted, for (..., 3) thighs in the trunk's coordinates."""
    return _carried(-TOWARDS, -UP, thighs)


def _shown(lengths: np.ndarray) -> np.ndarray:
    """The share of each of the (4, 2) bones that shows. People draw carelessly, so a little short is whole."""
    whole = np.maximum(np.sort(lengths.reshape(2, 4))[:, -2], SHORTEST)
    return (lengths / whole.repeat(2)[:, None] / 0.85).clip(max=1)


def _limb(bones: np.ndarray, shown: np.ndarray, strain: Strain, axes: np.ndarray) -> tuple[float, np.ndarray]:
    """The least cost of a limb's (2, 3) drawn bones, and their directions then."""
    first_depth, second_depth, liberty = (grid.ravel() for grid in np.meshgrid(DEPTHS, DEPTHS, LIBERTIES))
    depths = np.column_stack([first_depth, second_depth])
    directions = directed(np.arctan2(bones[:, 1], bones[:, 0]) + liberty[:, None] * (0, 1), depths)
    lengths = 0.6 * np.sin(depths) ** 2 + 6 * (np.cos(depths) - shown) ** 2
    costs = lengths.sum(1) + 8 * np.abs(liberty) + strain(*(directions @ axes.T).swapaxes(0, 1))
    return costs.min(), directions[costs.argmin()]


def directed(angles: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Unit vectors at `angles` in the page and `depths` out of it."""
    return np.stack([np.cos(angles) * np.cos(depths), np.sin(angles) * np.cos(depths), np.sin(depths)], axis=-1)


def _arm_strain(upper: np.ndarray, fore: np.ndarray) -> np.ndarray:
    swing = np.arccos((upper @ EASY_ARM).clip(-1, 1))
    bend = _carried(ELBOW_BEND, EASY_ARM, upper)
    # The elbow and the wrist must pass by the trunk.
    places = SHOULDER + np.array([upper, upper + fore])
    inside = (1 - np.linalg.norm(places / (0.6, 1.6, 0.6), axis=-1)).clip(0).sum(0)
    return 5 * inside + 0.6 * _strain(swing / np.radians(135)) + _hinge_strain(upper, fore, bend, np.radians(135))


def _leg_strain(thigh: np.ndarray, shin: np.ndarray) -> np.ndarray:
    outwards, forwards = unit(thigh[:, ::2]).T
    limits = np.hypot(outwards / np.where(outwards > 0, 120, 50), forwards / np.where(forwards > 0, 175, 85))
    swing = np.degrees(np.arccos(-thigh[:, 1].clip(-1, 1))) * limits
    bend = _carried(unit(np.array([-0.3, 0, -1])), -UP, thigh)  # Knees turn out more easily than in.
    return _strain(swing) + 1.5 * _hinge_strain(thigh, shin, bend, np.radians(80))


def _hinge_strain(first: np.ndarray, second: np.ndarray, bend: np.ndarray, most_twist: float) -> np.ndarray:
    """An elbow or a knee folds one way, towards `bend`, unless the first bone is twisted."""
    along = (first * second).sum(-1).clip(-1, 1)
    fold = np.arccos(along)
    twist = np.arccos((unit(second - along[:, None] * first) * bend).sum(-1).clip(-1, 1))
    clearly_bent = np.interp(np.degrees(fold), (12, 45), (0, 1))
    return clearly_bent * _strain(twist / most_twist) + 30 * (fold - MOST_BENT).clip(0) ** 2


def _strain(share: np.ndarray) -> np.ndarray:
    """For a joint at this share of its range."""
    return share**2 + 20 * (share - 1).clip(0) ** 2


def _carried(vector: np.ndarray, start: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A vector at right angles to `start`, after the shortest turn from there to each of `ends`."""
    halfway = unit(start + ends)
    return vector - 2 * (halfway @ vector)[..., None] * halfway
