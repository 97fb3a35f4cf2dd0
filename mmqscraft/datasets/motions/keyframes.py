"""Motion from key poses, for the actions that no capture shows.

A key is a time in seconds and the channels that change by then. Lengths are in metres and angles in degrees. The
person faces +z, and their left is +x. A channel without a side, such as `hand`, sets both, the right one mirrored.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from mmqscraft.poses.mocap.armature import HUMANML3D, SIDES, middle_joint, unit
from mmqscraft.poses.mocap.build import OFFSETS

type Pose = Mapping[str, float | Sequence[float]]
type Keys = Sequence[tuple[float, Pose]]

AT_EASE: Pose = {
    'pelvis': (0, 0.92, 0.02),
    'hips': (0, 0, 0),  # Forwards, to the right, and round to the left.
    'spine': (3, 0, 0),  # The same, against the hips.
    'nod': 5,
    'shrug': 8,
    'hand': (0.04, -0.5, 0.06),  # From the shoulder, as the chest sees it: outwards, up and forwards.
    'elbow': (0.5, -0.6, -0.6),  # The side that it bends to, seen likewise.
    'palm': (0.25, 0, 0),  # Outwards and forwards on the floor, and how far the hand has gone there.
    'foot': (0.1, 0.053, 0),  # The ankle: outwards, up and forwards.
    'sole': (0, 8),  # Toes down, and toes outwards.
}
_PAIRED = ('hand', 'elbow', 'palm', 'foot', 'sole')
# How far one performance is from another, and how far each drifts.
_SPREAD = {'pelvis': (0.008, 0, 0.008), 'hips': 1.0, 'spine': 1.5, 'nod': 2.5, 'shrug': 2.0, 'hand': 0.007}
_OFFSET = dict(zip(HUMANML3D.joints, OFFSETS, strict=True))
_LENGTH = {name: float(np.linalg.norm(offset)) for name, offset in _OFFSET.items()}


def performed(keys: Keys, random: np.random.Generator) -> np.ndarray:
    """(T, HUMANML3D, 3) joints, a little different each time."""
    channels = _channels(keys, random)
    points, hips, chest = _trunk(channels)
    for side, sign in zip(SIDES, (1, -1), strict=True):
        own = {name: channels[f'{side}_{name}'] for name in _PAIRED}
        points |= _arm(side, sign, own, points['spine3'], chest, channels['shrug'])
        points |= _leg(side, sign, own, points['pelvis'], hips)
    return np.stack([points[name] for name in HUMANML3D.joints], axis=1)


def _sided(pose: Pose) -> dict[str, np.ndarray]:
    both = {f'{side}_{name}': pose[name] for name in _PAIRED if name in pose for side in SIDES}
    rest = {name: value for name, value in pose.items() if name not in _PAIRED}
    return {name: np.atleast_1d(value).astype(float) for name, value in (both | rest).items()}


def _channels(keys: Keys, random: np.random.Generator) -> dict[str, np.ndarray]:
    poses = [_sided(AT_EASE)]
    for _, changes in keys:
        poses.append(poses[-1] | _sided(changes))
    # The first and the last pose are doubled, so that the motion eases in and out.
    poses = [poses[1], *poses[1:], poses[-1]]
    moments = [-1, *(time for time, _ in keys), keys[-1][0] + 1]
    times = np.arange(round(keys[-1][0] * HUMANML3D.fps) + 1) / HUMANML3D.fps
    channels = {}
    for name in poses[0]:
        values = np.array([pose[name] for pose in poses])
        curve = PchipInterpolator(moments, values)(times)
        if name.endswith('hand'):  # A hand swings round the shoulder.
            curve = unit(curve) * PchipInterpolator(moments, np.linalg.norm(values, axis=1, keepdims=True))(times)
        drift = 3 * gaussian_filter1d(random.normal(size=curve.shape), 12, axis=0) + random.normal(size=curve.shape[1])
        curve = curve + drift * _SPREAD.get(name.split('_')[-1], 0)
        channels[name] = gaussian_filter1d(curve, 0.7, axis=0, mode='nearest')
    return channels


def _turn(angles: np.ndarray) -> Rotation:
    return Rotation.from_euler('YXZ', angles[:, [2, 0, 1]], degrees=True)


def _trunk(channels: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], Rotation, Rotation]:
    hips = _turn(channels['hips'])
    chest = hips * _turn(channels['spine'])
    frames = {
        'spine1': hips,
        'spine2': hips * _turn(0.4 * channels['spine']),
        'spine3': hips * _turn(0.7 * channels['spine']),
        'neck': chest,
        'head': chest * _turn(channels['nod'] * (1, 0, 0)),
    }
    points = {'pelvis': channels['pelvis']}
    for name, frame in frames.items():
        points[name] = [*points.values()][-1] + frame.apply(_OFFSET[name])
    return points, hips, chest


def _arm(
    side: str, sign: int, own: Mapping[str, np.ndarray], root: np.ndarray, chest: Rotation, shrug: np.ndarray
) -> dict[str, np.ndarray]:
    mirror = (sign, 1, 1)
    collar = root + chest.apply(_OFFSET[f'{side}_collar'])
    rise = shrug + 40 * own['hand'][:, 1:2].clip(0)  # A raised arm takes its shoulder along.
    shoulder = collar + (chest * _turn(rise * (0, sign, 0))).apply(_OFFSET[f'{side}_shoulder'])
    free = shoulder + chest.apply(own['hand'] * mirror)
    outwards, forwards, weight = own['palm'].T
    goal = free + weight[:, None] * (np.column_stack([sign * outwards, np.full_like(weight, 0.03), forwards]) - free)
    upper, lower = _LENGTH[f'{side}_elbow'], _LENGTH[f'{side}_wrist']
    elbow = middle_joint(shoulder, goal, chest.apply(own['elbow'] * mirror), upper, lower)
    points = {'collar': collar, 'shoulder': shoulder, 'elbow': elbow, 'wrist': elbow + lower * unit(goal - elbow)}
    return {f'{side}_{name}': point for name, point in points.items()}


def _leg(
    side: str, sign: int, own: Mapping[str, np.ndarray], root: np.ndarray, hips: Rotation
) -> dict[str, np.ndarray]:
    hip = root + hips.apply(_OFFSET[f'{side}_hip'])
    goal = own['foot'] * (sign, 1, 1)
    down, outwards = own['sole'].T
    sole = _turn(np.column_stack([down, np.zeros_like(down), sign * outwards]))
    upper, lower = _LENGTH[f'{side}_knee'], _LENGTH[f'{side}_ankle']
    knee = middle_joint(hip, goal, np.cross(goal - hip, sole.apply((1, 0, 0))), upper, lower)
    ankle = knee + lower * unit(goal - knee)
    points = {'hip': hip, 'knee': knee, 'ankle': ankle, 'toe': ankle + sole.apply(_OFFSET[f'{side}_toe'])}
    return {f'{side}_{name}': point for name, point in points.items()}
