"""A BVH file of any humanoid skeleton, as HumanML3D's joints in metres.

Only the hands, the feet and the head are found by name. Rigs disagree about the rest (a `LeftShoulder` may be the
collar or the upper arm), so those are found by their place in the tree.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.interpolate import interp1d

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, read_text
from mmqscraft.poses.mocap.armature import HUMANML3D, SIDES, Armature
from mmqscraft.poses.mocap.bvh import Capture, parse_bvh

MAX_BYTES = 500_000_000
MAX_SECONDS = 3600
LEG = 0.79  # Thigh and shin, in metres: HumanML3D's.
SPINE_SHARES = {'spine1': 0.22, 'spine2': 0.48, 'spine3': 0.62}
MAX_DISTANCE = 100_000  # In metres, from the origin.
# A first step of at least this many metres, and this many times any of the next few, is no movement of the person's.
CALIBRATION_JUMP = 0.1
CALIBRATION_RATIO = 4
ON_THE_FLOOR = (-0.02, 0.1)  # Heights of the lowest joint, in metres.
_HELPERS = {'twist', 'roll', 'ik', 'pole', 'target'}


class Take(NamedTuple):
    joints: np.ndarray  # (T, J, 3) in metres, over a floor at y = 0.
    fps: float
    armature: Armature = HUMANML3D

    def at(self, fps: float) -> np.ndarray:
        """The joints at another frame rate."""
        if len(self.joints) == 1:
            return self.joints
        frames = np.arange(0, len(self.joints) - 0.999, self.fps / fps).clip(0, len(self.joints) - 1)
        return interp1d(np.arange(len(self.joints)), self.joints, axis=0)(frames)


def read_take(path: PathLike) -> Take:
    try:
        capture = parse_bvh(read_text(path, MAX_BYTES))
        if len(capture.values) * capture.frame_time > MAX_SECONDS:
            raise ValueError(f'it is longer than the limit of {MAX_SECONDS // 60} minutes')
        return Take(_standard(_joints(capture), capture), round(1 / capture.frame_time, 2))
    except ValueError as error:
        raise UserError(f'{path}: cannot use this BVH file: {reason(error)}') from error


def fleshed_out(points: Mapping[str, np.ndarray], spine: np.ndarray) -> np.ndarray:
    """(T, HUMANML3D, 3) from the limbs' and the head's (T, 3) points, and the (T, n, 3) line from pelvis to neck."""
    along = np.append(0, np.linalg.norm(np.diff(spine, axis=1), axis=-1).mean(0).cumsum())
    places = np.interp([*SPINE_SHARES.values()], along / max(along[-1], 1e-9), range(len(along)))
    between = interp1d(range(len(along)), spine, axis=1)(places).swapaxes(0, 1)
    known = {**points, 'pelvis': spine[:, 0], 'neck': spine[:, -1], **dict(zip(SPINE_SHARES, between, strict=True))}
    for side in SIDES:
        known[f'{side}_collar'] = 0.3 * known['spine3'] + 0.3 * known['neck'] + 0.4 * known[f'{side}_shoulder']
    return np.stack([known[name] for name in HUMANML3D.joints], axis=1)


def _words(name: str) -> set[str]:
    """`mixamorig:LeftHand`, `hand.L`, `lHand` and `lhand` all give `hand` and a side."""
    words = re.findall('[A-Z]?[a-z]+|[A-Z]+(?![a-z])', name.rpartition(':')[2])
    return {part for word in words for part in re.split('^(left|right|l|r)(?=hand|wrist|foot|ankle)', word.lower())}


def _joints(capture: Capture) -> np.ndarray:
    words = [_words(node.name) for node in capture.nodes]

    def named(parts: set[str], side: str = '') -> int:
        for index, own in enumerate(words):
            if own & parts and not own & _HELPERS and (not side or own & {side, side[0]}):
                return index
        raise ValueError(f'no joint is named as the {f"{side} " * bool(side)}{" or ".join(sorted(parts))}')

    def limb(end: int, names: tuple[str, ...], side: str) -> dict[str, int]:
        line = [node for node in capture.lineage(end) if not words[node] & _HELPERS]
        if len(line) <= len(names):
            raise ValueError(f'{capture.nodes[end].name} is not at the end of a limb of two bones')
        return {f'{side}_{name}': node for name, node in zip(names, line, strict=False)}

    nodes = {'head': named({'head'})}
    for side in SIDES:
        nodes |= limb(named({'hand', 'wrist'}, side), ('wrist', 'elbow', 'shoulder'), side)
        nodes |= limb(ankle := named({'foot', 'ankle'}, side), ('ankle', 'knee', 'hip'), side)
        nodes[f'{side}_toe'] = ankle + (ankle + 1 < len(words) and capture.nodes[ankle + 1].parent == ankle)
    trunk = capture.lineage(nodes['head'])[:0:-1]
    # From where the legs branch off, to the first joint of the neck.
    shared = [node for node in trunk if node in capture.lineage(nodes['left_hip'])]
    necks = [place for place, node in enumerate(trunk) if 'neck' in words[node]] or [len(trunk) - 1]
    if not shared or len(spine := trunk[len(shared) - 1 : necks[0] + 1]) < 2:
        raise ValueError('no spine joins its legs to its head')
    positions = capture.positions([*nodes.values(), *spine])
    points = dict(zip(nodes, positions.swapaxes(0, 1), strict=False))
    line = positions[:, len(nodes) :]
    hips = (points['left_hip'] + points['right_hip']) / 2
    # Some rigs hang both legs from a root on the floor.
    if np.linalg.norm(line[0, 0] - hips[0]) > np.linalg.norm(points['left_knee'][0] - points['left_hip'][0]) / 2:
        line[:, 0] = hips
    return fleshed_out(points, line)


def _standard(joints: np.ndarray, capture: Capture) -> np.ndarray:
    """With y up, legs of the usual length, and the feet on the floor."""
    leg_bones = HUMANML3D.bones(joints)[:, HUMANML3D.both('knee') + HUMANML3D.both('ankle')]
    leg = 2 * np.linalg.norm(leg_bones, axis=-1).mean()
    if not leg > 0:
        raise ValueError('its legs have no length')
    joints = joints * LEG / leg
    if np.abs(joints).max() > MAX_DISTANCE:
        raise ValueError(f'the person is further from its origin than the limit of {MAX_DISTANCE // 1000} km')
    if _starts_with_calibration(joints):
        joints = joints[1:]
    if _has_z_up(joints, capture):
        joints = joints[..., [0, 2, 1]] * (1, 1, -1)
    floor = np.percentile(joints[..., 1].min(1), 10)
    return joints - (0, floor, 0)


def _has_z_up(joints: np.ndarray, capture: Capture) -> bool:
    """A trunk along z stands if the rest pose has z up too, as Blender writes it, or if the floor is across z."""
    trunk = (joints[:, HUMANML3D.joints.index('head')] - joints[:, 0]).mean(0)
    if np.abs(trunk).argmax() != 2:
        return False
    extent = np.ptp([node.offset for node in capture.nodes], axis=0)
    lowest = joints.min(1)
    off_the_floor = np.abs(lowest - lowest.clip(*ON_THE_FLOOR)).mean(0)
    return extent[2] > extent[1] or (trunk[2] > 0 and off_the_floor[2] < off_the_floor[1])


def _starts_with_calibration(joints: np.ndarray) -> bool:
    """Many converted captures have the rest pose, often at the origin, before their first real frame."""
    steps = np.linalg.norm(np.diff(joints[:7], axis=0), axis=-1).max(-1)
    return len(steps) > 1 and steps[0] > max(CALIBRATION_JUMP, CALIBRATION_RATIO * steps[1:].max())
