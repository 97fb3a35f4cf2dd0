"""A lifted pose as a body's joints, with all that is drawn at the bottom resting on the floor."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from mmqscraft.poses.mocap.armature import SIDES, Armature, unit
from mmqscraft.poses.mocap.rigid import Body, upright_frame
from mmqscraft.poses.sketches.figure import Figure
from mmqscraft.poses.sketches.lifting import UP, Lifting, directed, knee_bend

LIMB_JOINTS = [
    [f'{side}_{part}' for part in parts]
    for parts in (('shoulder', 'elbow', 'wrist'), ('hip', 'knee', 'ankle'))
    for side in SIDES[::-1]
]
# The flesh between a joint and the floor, in metres.
FLESH = {
    'pelvis': 0.1,
    'head': 0.11,
    'hip': 0.07,
    'shoulder': 0.07,
    'knee': 0.05,
    'elbow': 0.04,
    'wrist': 0.03,
    'ankle': 0.04,
}
TOUCHING = 0.11  # What is drawn within this share of the spine's length from the bottom is on the floor.
GIVE = 0.01  # A gap of so many metres to the floor is worth a degree's departure from the drawing.
MOST_NOD = np.radians(55)
FOOT_SLOPE = 0.4 / 0.9  # From the ankle to the toe, when standing.


def clearances(joints: np.ndarray, armature: Armature) -> np.ndarray:
    """(..., J): how far the flesh round each joint is above the floor."""
    return joints[..., 1] - np.array([FLESH.get(name.rpartition('_')[2], 0) for name in armature.joints])


def resting(lifting: Lifting, figure: Figure, body: Body) -> np.ndarray:
    """(J, 3) joints. A drawing's proportions are not the body's, so the bones turn a little to reach the floor."""
    armature = body.armature
    touching = _touching(lifting, figure)
    supports = [_lowest_of(name, armature) for name in touching]
    bones = _bones(lifting, touching, body)
    moved = [joint for limb in LIMB_JOINTS for joint in armature.index(*limb[1:])]
    lengths = np.linalg.norm(bones[moved], axis=-1, keepdims=True)
    x, y, z = unit(bones[moved]).T
    start = np.array([np.arctan2(y, x), np.arcsin(z)])
    # Feet keep their slope when the trunk tips.
    trunk = np.flatnonzero(~armature.ancestry[:, moved].any(1))

    def posed(turns: np.ndarray) -> np.ndarray:
        """For degrees: the trunk's in the page, then the limbs' in it and out of it."""
        tip, *limbs = np.radians(turns)
        turned = bones.copy()
        turned[trunk, :2] = bones[trunk, :2] @ [[np.cos(tip), np.sin(tip)], [-np.sin(tip), np.cos(tip)]]
        turned[moved] = lengths * directed(*start + np.reshape(limbs, (2, -1)))
        return armature.ancestry @ turned

    def misfit(unknowns: np.ndarray) -> np.ndarray:
        heights = clearances(posed(unknowns[1:]), armature) / GIVE + unknowns[0]
        gaps = [heights[joints].min() for joints in supports]
        return np.concatenate([2 * np.array(gaps), 2 * heights.clip(max=0), unknowns[1:] * stiffness])

    stiffness = np.repeat([1, 0.8, 0.3], [1, len(moved), len(moved)])
    guess = np.zeros(1 + len(stiffness))
    guess[0] = -clearances(posed(guess[1:]), armature).min() / GIVE
    joints = posed(least_squares(misfit, guess, max_nfev=12).x[1:])
    return joints - clearances(joints, armature).min() * UP


def _touching(lifting: Lifting, figure: Figure) -> list[str]:
    torso = np.linalg.norm(figure.spine[0] - figure.spine[2])
    depths = {
        name: y
        for names, limb in zip(LIMB_JOINTS, lifting.drawn, strict=True)
        for name, y in zip(names[1:], limb[1:, 1], strict=True)
    }
    depths['pelvis'] = figure.spine[2, 1]
    depths['left_shoulder'] = figure.spine[0, 1]
    depths['head'] = figure.head[:, 1].max() - 0.4 * torso  # Heads are drawn large, and so dip below a lying spine.
    return [name for name, depth in depths.items() if depth > max(depths.values()) - TOUCHING * torso]


def _lowest_of(name: str, armature: Armature) -> list[int]:
    """The joints of which the lowest touches the floor, if the named one is drawn on it."""
    if name.endswith('ankle'):
        return [*np.flatnonzero(armature.ancestry[:, armature.joints.index(name)])]
    if name == 'pelvis':
        return [0, *armature.both('hip')]
    return armature.both('shoulder') if name.endswith('shoulder') else armature.index(name)


def _bones(lifting: Lifting, touching: list[str], body: Body) -> np.ndarray:
    """(J, 3): each joint from its parent."""
    armature = body.armature
    lower, upper, neck = lifting.spine
    hips, chest = (upright_frame(lifting.left, up) for up in (lower, upper))
    nod = Rotation.align_vectors(neck, upper)[0]
    nod **= MOST_NOD / max(nod.magnitude(), MOST_NOD)
    frames = {'head': nod * chest, 'spine1': hips, 'spine2': upright_frame(lifting.left, lower + upper), 'hip': hips}
    bones = np.array(
        [
            frames.get(name.rpartition('_')[2], chest).apply(offset)
            for name, offset in zip(armature.joints, body.offsets, strict=True)
        ]
    )
    lengths = np.linalg.norm(body.offsets, axis=-1, keepdims=True)
    for names, directions in zip(LIMB_JOINTS, lifting.limbs, strict=True):
        joints = armature.index(*names[1:])
        bones[joints] = lengths[joints] * directions
    for (_, knee, ankle), (thigh, shin) in zip(LIMB_JOINTS[2:], lifting.limbs[2:], strict=True):
        foot = _lowest_of(ankle, armature)[1:]
        bones[foot] = lengths[foot] * _foot(thigh, shin, hips, ankle in touching, knee in touching)
    return bones


def _foot(thigh: np.ndarray, shin: np.ndarray, hips: Rotation, is_down: bool, is_kneeling: bool) -> np.ndarray:
    """From the ankle to the toe. Drawn feet are too small to tell."""
    hinge = unit(np.cross(thigh, shin) + 0.3 * np.cross(thigh, hips.apply(knee_bend(hips.inv().apply(thigh)))))
    instep = unit(np.cross(shin, hinge))
    if is_down and shin @ UP < -0.6:
        return unit(unit(instep * (1, 0, 1)) - FOOT_SLOPE * UP)
    if is_down and is_kneeling and instep @ UP < 0:
        return unit(shin + 0.25 * instep)
    return unit(instep + (FOOT_SLOPE if is_down else 1) * shin)
