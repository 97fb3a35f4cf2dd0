"""Generated joints as a body: bones of one length, turned at the joints, and feet that stay where they are put."""

from typing import NamedTuple

import numpy as np
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from mmqscraft.poses.mocap.armature import Armature, unit
from mmqscraft.poses.mocap.features import CONTACTS, to_joints

SMOOTHED_FRAMES = 5
LIKELY_CONTACT = 0.3  # A running foot is down for a frame or two, and the denoiser hedges on those.
# Where the bone that ends at a joint points in a T-pose, for the left side. The others point up.
_AT_REST = {
    **dict.fromkeys(('shoulder', 'elbow', 'wrist'), (1.0, 0.0, 0.0)),
    **dict.fromkeys(('knee', 'ankle'), (0.0, -1.0, 0.0)),
    **dict.fromkeys(('ball', 'toe'), (0.0, -0.4, 0.9)),
}


class Body(NamedTuple):
    """In metres."""

    armature: Armature
    offsets: np.ndarray  # (J, 3): each joint from its parent, in a T-pose.
    path: np.ndarray  # (T, 3): the pelvis.
    turns: list[Rotation]  # Each joint's T rotations, against its parent's.

    @property
    def joints(self) -> np.ndarray:
        places = [self.path]
        frames = [self.turns[0]]
        for joint, parent in list(enumerate(self.armature.parents))[1:]:
            places.append(places[parent] + frames[parent].apply(self.offsets[joint]))
            frames.append(frames[parent] * self.turns[joint])
        return np.stack(places, axis=1)


def finished(features: np.ndarray, armature: Armature) -> Body:
    """What a user gets for (T, features) from the denoiser."""
    joints = to_joints(features, armature) * armature.metres
    joints = savgol_filter(joints, SMOOTHED_FRAMES, 2, axis=0)
    return planted(fitted(joints, armature), features[:, -CONTACTS:] > LIKELY_CONTACT)


def fitted(joints: np.ndarray, armature: Armature) -> Body:
    """The rigid body whose bones point as those of the (T, J, 3) joints do."""
    bones = armature.bones(joints)
    offsets = np.zeros((len(armature), 3))
    frames: list[Rotation] = []
    turns = []
    for joint, parent in enumerate(armature.parents):
        above = frames[parent] if joint else Rotation.identity(len(joints))
        children = {armature.joints[child]: child for child in armature.children(joint)}
        if len(children) > 1:
            sides = {name.partition('_')[0]: bones[:, child] for name, child in children.items()}
            frame = upright_frame(sides.pop('left') - sides.pop('right'), sides.popitem()[1])
            for child in children.values():
                offsets[child] = np.median(frame.inv().apply(bones[:, child]), axis=0)
        elif children:
            ((name, child),) = children.items()
            side, _, part = name.partition('_')
            rest = unit(np.multiply(_AT_REST.get(part, (0, 1, 0)), (-1 if side == 'right' else 1, 1, 1)))
            offsets[child] = rest * np.median(np.linalg.norm(bones[:, child], axis=-1))
            frame = above * _shortest_turn(rest, unit(above.inv().apply(bones[:, child])))
        else:
            frame = above
        frames.append(frame)
        turns.append(above.inv() * frame)
    return Body(armature, offsets, joints[:, 0], turns)


def planted(body: Body, contacts: np.ndarray) -> Body:
    """Moves the body over the floor so that the stillest of the feet in (T, 4) `contacts` stays put."""
    steps = np.diff(body.joints[:, body.armature.index(*body.armature.feet)], axis=0) * (1, 0, 1)
    weights = contacts[:-1] / (np.square(steps).sum(-1) + 1e-5)
    slips = (steps * weights[..., None]).sum(1) / weights.sum(1).clip(1e-9)[:, None]
    return body._replace(path=body.path - np.vstack([np.zeros(3), slips.cumsum(0)]))


def upright_frame(left: np.ndarray, up: np.ndarray) -> Rotation:
    """The rotations that take y to the (T, 3) `up`, and x as near to `left` as they then can."""
    up = unit(up)
    front = unit(np.cross(left, up))
    return Rotation.from_matrix(np.stack([np.cross(up, front), up, front], axis=-1))


def _shortest_turn(start: np.ndarray, ends: np.ndarray) -> Rotation:
    # The small term settles the axis where the two are opposite.
    axes = np.cross(start, ends) + 1e-12 * np.cross(start, (0.3, 0.5, 0.8))
    return Rotation.from_quat(np.column_stack([axes, 1 + ends @ start]))
