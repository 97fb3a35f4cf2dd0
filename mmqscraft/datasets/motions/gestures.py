"""The key poses of the actions that no capture shows, by caption. Their mirror images give the other side."""

from itertools import accumulate

from mmqscraft.datasets.motions.keyframes import AT_EASE, Keys, Pose

ARMS_DOWN: Pose = {name: AT_EASE[name] for name in ('hand', 'elbow', 'shrug', 'nod', 'spine')}
HIGH = (0.1, 0.49, 0.1)
AHEAD = (0.06, -0.05, 0.42)
AT_CHEST = (-0.02, -0.2, 0.28)
ELBOW_OUT = (1, -0.1, -0.1)
ELBOW_DOWN = (0.3, -1, 0.1)


def _held(pose: Pose, via: Pose | None = None, seconds: float = 3.0) -> Keys:
    """Into a pose, and out of it again."""
    way_in = [(0.45, via), (0.9, pose)] if via else [(0.8, pose)]
    way_out = [(seconds - 0.9, {}), (seconds - 0.45, via)] if via else [(seconds - 0.8, {})]
    return [(0, {}), *way_in, *way_out, (seconds, AT_EASE)]


def _staying(keys: Keys) -> Keys:
    """The last pose of `keys`, kept."""
    return [(0, _poses(keys)[-1]), (2.0, {})]


def _undone(keys: Keys) -> Keys:
    return [(keys[-1][0] - time, pose) for (time, _), pose in zip(keys, _poses(keys), strict=True)][::-1]


def _poses(keys: Keys) -> list[Pose]:
    """Each key with all its channels."""

    def changed(pose: Pose, changes: Pose) -> Pose:
        return {name: value for name, value in pose.items() if name.partition('_')[2] not in changes} | dict(changes)

    return [*accumulate((changes for _, changes in keys), changed, initial=AT_EASE)][1:]


def _marching(stride: float) -> Keys:
    keys: list[tuple[float, Pose]] = [(0, {'right_foot': (0.1, 0.053, 0), 'left_foot': (0.1, 0.053, -stride)})]
    for step in range(8):
        side, other = ('left', 'right') if step % 2 == 0 else ('right', 'left')
        reach = step * stride
        passing = {
            'pelvis': (0.025 if side == 'right' else -0.025, 0.92, reach + 0.02),
            f'{side}_foot': (0.1, 0.4, reach + 0.18),
            f'{side}_sole': (25, 5),
            f'{side}_hand': (0.05, -0.44, -0.2),
            f'{other}_hand': (0, -0.26, 0.34),
        }
        landed = {
            'pelvis': (0, 0.905 - 0.09 * stride, reach + stride / 2 + 0.02),
            f'{side}_foot': (0.1, 0.053, reach + stride),
            f'{side}_sole': (0, 8),
            'hand': (0.04, -0.45, 0.12),
        }
        keys += [(0.6 * step + 0.3, passing), (0.6 * step + 0.6, landed)]
    return keys


def _sidestepping() -> Keys:
    """To the left, where the right foot's `outwards` is negative."""
    keys: list[tuple[float, Pose]] = [(0, {})]
    for step in range(4):
        x = 0.42 * step
        time = 1.1 * step
        keys += [
            (time + 0.25, {'pelvis': (x + 0.05, 0.9, 0.02), 'left_foot': (x + 0.31, 0.13, 0)}),
            (time + 0.5, {'pelvis': (x + 0.21, 0.875, 0.02), 'left_foot': (x + 0.52, 0.053, 0)}),
            (time + 0.8, {'pelvis': (x + 0.37, 0.9, 0.02), 'right_foot': (-x - 0.11, 0.13, 0)}),
            (time + 1.1, {'pelvis': (x + 0.43, 0.91, 0.02), 'right_foot': (-x - 0.32, 0.053, 0)}),
        ]
    return keys


_TURN_LEFT: Keys = [
    (0, {}),
    (0.3, {'pelvis': (-0.04, 0.905, 0.01), 'hips': (0, 0, 10), 'spine': (3, 0, 12)}),
    (0.5, {'hips': (0, 0, 28), 'left_foot': (0.08, 0.12, -0.08), 'left_sole': (8, 50)}),
    (0.75, {'pelvis': (0, 0.9, -0.06), 'hips': (0, 0, 52), 'left_foot': (0.03, 0.053, -0.17), 'left_sole': (0, 98)}),
    (1.0, {'hips': (0, 0, 76), 'spine': (3, 0, 6), 'right_foot': (0.04, 0.12, 0.04), 'right_sole': (8, -40)}),
    (1.25, {'hips': (0, 0, 88), 'spine': (3, 0, 0), 'right_foot': (-0.03, 0.053, 0.03), 'right_sole': (0, -82)}),
    (1.6, {'pelvis': (0.05, 0.92, -0.07), 'hips': (0, 0, 90)}),
]
_ON_ONE_KNEE: Keys = [
    (0, {}),
    (0.25, {'pelvis': (0.04, 0.9, 0)}),
    (0.55, {'pelvis': (0.04, 0.85, -0.08), 'hips': (10, 0, 0), 'right_foot': (0.1, 0.2, -0.38), 'right_sole': (40, 0)}),
    (0.9, {'pelvis': (0.01, 0.72, -0.24), 'hips': (14, 0, 0), 'right_foot': (0.1, 0.13, -0.74), 'right_sole': (60, 0)}),
    (1.6, {'pelvis': (0, 0.51, -0.35), 'hips': (5, 0, 0), 'left_hand': (-0.04, -0.38, 0.27)}),
    (2.0, {'hips': (2, 0, 0)}),
]
_ON_BOTH_KNEES: Keys = [
    *_ON_ONE_KNEE[:-1],
    (2.0, {'pelvis': (-0.04, 0.51, -0.35), 'left_foot': (0.12, 0.16, -0.35), 'left_sole': (45, 0)}),
    (2.4, {'pelvis': (0, 0.51, -0.35), 'left_foot': (0.1, 0.13, -0.74), 'left_sole': (60, 0), **ARMS_DOWN}),
    (2.7, {'hips': (0, 0, 0)}),
]
_SEATED: Keys = [
    (0, {}),
    (0.5, {'pelvis': (0, 0.72, -0.13), 'hips': (22, 0, 0), 'spine': (15, 0, 0), 'hand': (0.05, -0.38, 0.25)}),
    (1.1, {'pelvis': (0, 0.38, -0.2), 'hips': (22, 0, 0), 'spine': (28, 0, -10), 'palm': (0.32, -0.55, 0)}),
    (1.5, {'pelvis': (0, 0.24, -0.34), 'hips': (-8, 0, 0), 'spine': (25, 8, -15), 'right_palm': (0.32, -0.55, 1)}),
    (1.9, {'pelvis': (0, 0.15, -0.47), 'hips': (-32, 0, 0), 'spine': (22, 0, 0), 'palm': (0.32, -0.62, 1)}),
]
_ON_THE_FLOOR: Keys = [
    *_SEATED,
    (2.5, {'hips': (-25, 0, 0), 'spine': (35, 0, 0), 'palm': (0.32, -0.62, 0), 'hand': (-0.02, -0.1, 0.42)}),
    (2.8, {}),
]
_LYING: Keys = [
    *_SEATED,
    (2.4, {'hips': (-52, 0, 0), 'pelvis': (0, 0.125, -0.49), 'left_foot': (0.1, 0.08, 0.2), 'left_sole': (-35, 8)}),
    (2.9, {'hips': (-75, 0, 0), 'spine': (12, 0, 0), 'nod': 25, 'palm': (0.3, -0.5, 1), 'foot': (0.11, 0.07, 0.28)}),
    (3.5, {'hips': (-90, 0, 0), 'pelvis': (0, 0.09, -0.5), 'spine': (1, 0, 0), 'nod': 8, 'palm': (0.28, -0.4, 1)}),
    (3.8, {'foot': (0.12, 0.05, 0.365), 'sole': (-65, 10), 'elbow': (1, 0, 0)}),
]
_PRONE: Keys = [
    (0, {'palm': (0.24, 0.42, 0)}),
    (0.5, {'pelvis': (0, 0.74, -0.14), 'hips': (40, 0, 0), 'spine': (20, 0, 0), 'hand': (0.04, -0.3, 0.36)}),
    (1.0, {'pelvis': (0, 0.48, -0.12), 'hips': (65, 0, 0), 'spine': (30, 0, 0), 'nod': -15, 'palm': (0.24, 0.42, 1)}),
    (1.3, {'pelvis': (0, 0.56, -0.06), 'hips': (85, 0, 0), 'right_foot': (0.1, 0.22, -0.4), 'right_sole': (50, 0)}),
    (1.6, {'pelvis': (0, 0.52, -0.04), 'spine': (10, 0, 0), 'right_foot': (0.1, 0.13, -0.83), 'right_sole': (65, 0)}),
    (1.9, {'left_foot': (0.1, 0.2, -0.45), 'left_sole': (50, 0)}),
    (2.2, {'pelvis': (0, 0.41, -0.01), 'hips': (72, 0, 0), 'spine': (3, 0, 0), 'foot': (0.1, 0.13, -0.83)}),
    (2.5, {'sole': (65, 0)}),
]
_SIT_UP: Keys = [
    (
        0,
        {
            **_poses(_LYING)[-1],
            'foot': (0.11, 0.053, 0.05),
            'sole': (0, 8),
            'palm': (0, 0, 0),
            'hand': (-0.1, 0.1, 0.1),
        },
    ),
    (0.45, {'hips': (-72, 0, 0), 'spine': (30, 0, 0), 'nod': 25}),
    (1.0, {'pelvis': (0, 0.14, -0.49), 'hips': (-28, 0, 0), 'spine': (45, 0, 0)}),
    (1.55, {'pelvis': (0, 0.1, -0.5), 'hips': (-70, 0, 0), 'spine': (28, 0, 0)}),
    (2.0, {'pelvis': (0, 0.09, -0.5), 'hips': (-90, 0, 0), 'spine': (1, 0, 0), 'nod': 8}),
]
_LUNGE: Keys = [
    (0, {}),
    (0.35, {'pelvis': (0.03, 0.9, 0.1), 'right_foot': (0.1, 0.2, 0.3)}),
    (0.7, {'pelvis': (0, 0.78, 0.38), 'right_foot': (0.1, 0.053, 0.85), 'left_foot': (0.1, 0.09, 0.02)}),
    (1.2, {'pelvis': (0, 0.56, 0.48), 'left_foot': (0.1, 0.13, 0.1), 'left_sole': (55, 0), 'hand': (0.02, -0.4, 0.1)}),
    (1.5, {}),
    (2.0, {'pelvis': (0, 0.78, 0.34), 'left_foot': (0.1, 0.053, 0), 'left_sole': (0, 8)}),
    (2.35, {'pelvis': (0.03, 0.9, 0.08), 'right_foot': (0.1, 0.18, 0.3)}),
    (2.7, AT_EASE),
]
_POSTURES = {
    'kneel': _ON_ONE_KNEE,
    'kneel on both knees': _ON_BOTH_KNEES,
    'sit on the floor': _ON_THE_FLOOR,
    'lie down': _LYING,
    'plank': _PRONE,
}
_APART = {'hand': (0.0, -0.17, 0.3)}
_TOGETHER = {'hand': (-0.16, -0.15, 0.31)}
_WAVING: list[Pose] = [
    {'right_hand': (0.34, 0.17, 0.13), 'right_elbow': (0.6, -1, 0.1), 'spine': (1, -3, -4)},
    {'right_hand': (0.11, 0.25, 0.15), 'spine': (1, -5, -2)},
]
_FOOD = {'right_hand': AT_CHEST}
_BITE: Pose = {'right_hand': (-0.14, 0.06, 0.17), 'right_elbow': ELBOW_DOWN, 'nod': 12}
_CALLING = {'right_hand': (-0.04, 0.03, 0.19), 'right_elbow': ELBOW_DOWN}
_OFFERING = {'right_hand': (0, -0.12, 0.45)}
_ON_LEFT_LEG = {'pelvis': (0.07, 0.908, 0.01), 'hand': (0.12, -0.47, 0.06)}

GESTURES: dict[str, Keys] = {
    **{f'start to {name}': keys for name, keys in _POSTURES.items()},
    **{name: _staying(keys) for name, keys in _POSTURES.items()},
    **{f'rise from {name}': _undone(keys) for name, keys in _POSTURES.items()},
    'turn left': _TURN_LEFT,
    'walk left': _sidestepping(),
    'march': _marching(0.45),
    'march in place': _marching(0),
    'sit-up': _SIT_UP,
    'lunge right': _LUNGE,
    'clap': [(0, _APART), (0.3, _TOGETHER), (0.36, {}), (0.7, _APART)],
    'nod': [(0, {}), (0.35, {'nod': 42, 'spine': (7, 0, 0)}), (0.8, AT_EASE)],
    'shrug': _held({'shrug': 38, 'hand': (0.2, -0.27, 0.2), 'elbow': (-0.2, -1, -0.3)}, seconds=1.8),
    'wave right': [  # In the captures only the palm waves, and no joint shows that.
        *[(0, {}), (0.3, {'right_hand': (0.12, -0.15, 0.3)})],
        *[(0.62 + 0.28 * beat, _WAVING[beat % 2]) for beat in range(6)],
        *[(2.3, {'right_hand': (0.12, -0.2, 0.28)}), (2.6, AT_EASE)],
    ],
    'raise a hand both': _held({'hand': HIGH, 'spine': (-3, 0, 0)}, {'hand': AHEAD}),
    'spread the arms': _held({'hand': (0.515, 0, 0.03)}),
    'hold the arms forward': _held({'hand': (0, 0, 0.515)}),
    'cross the arms': _held(
        {'left_hand': (-0.29, -0.17, 0.15), 'right_hand': (-0.28, -0.21, 0.18), 'elbow': (0.6, -0.6, 0.5)},
        {'hand': AT_CHEST},
    ),
    'hands on hips': _held({'hand': (0, -0.35, 0.02), 'elbow': (1, 0, -0.35)}),
    'hands behind the head': _held({'hand': (-0.12, 0.17, -0.08), 'elbow': (1, 0.3, 0.2)}, {'hand': (0.05, 0.05, 0.3)}),
    'hands behind the back': _held(
        {'hand': (-0.14, -0.42, -0.15), 'elbow': (1, 0, -0.6)}, {'hand': (0.05, -0.47, -0.1)}
    ),
    'salute right': _held({'right_hand': (-0.04, 0.15, 0.12), 'right_elbow': ELBOW_OUT}, {'right_hand': AT_CHEST}),
    'point right': _held({'right_hand': (-0.02, 0.03, 0.515), 'spine': (3, 0, 8)}, {'right_hand': AT_CHEST}),
    'point aside right': _held(
        {'right_hand': (0.5, 0.03, 0.12), 'spine': (2, 0, -14)}, {'right_hand': (0.2, -0.2, 0.22)}
    ),
    'point up right': _held({'right_hand': (0.05, 0.43, 0.28), 'nod': -22}, {'right_hand': AT_CHEST}),
    'point down right': _held({'right_hand': (0, -0.36, 0.37), 'nod': 32}, {'right_hand': AT_CHEST}),
    'phone right': _held({'right_hand': (-0.07, 0.08, 0.08), 'right_elbow': (0.3, -0.6, 1)}, {'right_hand': AT_CHEST}),
    'check a watch left': _held({'left_hand': (-0.16, -0.13, 0.29), 'left_elbow': ELBOW_OUT, 'nod': 35}),
    'cover the face': _held({'hand': (-0.13, 0.07, 0.17), 'elbow': ELBOW_DOWN, 'nod': 30}, {'hand': AT_CHEST}),
    'pray': _held({'hand': (-0.165, -0.11, 0.19), 'nod': 28}),
    'flex': _held({'hand': (0.19, 0.21, 0.03), 'elbow': (1, -0.6, 0)}, {'hand': (0.4, -0.1, 0.15)}),
    'look up': _held({'nod': -38, 'spine': (-10, 0, 0)}),
    'look down': _held({'nod': 45, 'spine': (12, 0, 0)}),
    'look around': [
        (0, {}),
        (0.8, {'spine': (3, 0, 45)}),
        (1.1, {}),
        (2.1, {'spine': (3, 0, -45)}),
        (2.4, {}),
        (3, AT_EASE),
    ],
    'eat right': [
        (0, {}),
        (0.5, _FOOD),
        (0.95, _BITE),
        (1.2, {}),
        (1.65, _FOOD),
        (2.1, _BITE),
        (2.3, {}),
        (3, AT_EASE),
    ],
    'beckon right': [(0, {}), (0.5, _OFFERING), (0.85, _CALLING), (1.2, _OFFERING), (1.55, _CALLING), (2.3, AT_EASE)],
    'shake hands right': [
        *[(0, {}), (0.7, {'right_hand': (-0.1, -0.27, 0.38), 'spine': (9, 0, 8)})],
        *[(0.9 + 0.18 * beat, {'right_hand': (-0.1, -0.31 + 0.09 * (beat % 2), 0.38)}) for beat in range(6)],
        (2.6, AT_EASE),
    ],
    'stretch': [
        (0, {}),
        (0.6, {'hand': (0.03, 0, 0.25)}),
        (1.3, {'hand': (0.05, 0.5, 0.02), 'spine': (-12, 0, 0), 'nod': -18, 'pelvis': (0, 0.92, 0.05)}),
        (2.2, {'hand': (0.16, 0.485, -0.07), 'spine': (-20, 4, 0)}),
        (2.9, {'hand': (0.48, 0.08, -0.06), 'spine': (-6, 0, 0), 'nod': 0}),
        (3.6, AT_EASE),
    ],
    'lean right': _held({'pelvis': (0.05, 0.905, 0.02), 'hips': (0, 8, 0), 'spine': (3, 30, 0)}),
    'lean back': _held({'pelvis': (0, 0.895, 0.11), 'hips': (-12, 0, 0), 'spine': (-24, 0, 0)}),
    'bend over': _held({'pelvis': (0, 0.86, -0.08), 'hips': (50, 0, 0), 'spine': (28, 0, 0), 'hand': (0, -0.22, 0.45)}),
    'lift a leg right': _held(
        {'right_foot': (0.1, 0.46, 0.3), 'right_sole': (20, 5)}, {**_ON_LEFT_LEG, 'right_foot': (0.1, 0.1, 0.03)}
    ),
    'stamp right': [
        (0, {}),
        (0.45, {**_ON_LEFT_LEG, 'right_foot': (0.11, 0.36, 0.14)}),
        (0.65, {'pelvis': (0.01, 0.88, 0.02), 'right_foot': AT_EASE['foot'], 'spine': (12, 0, 0)}),
        (1.1, AT_EASE),
    ],
    'stand on tiptoe': _held({'pelvis': (0, 0.978, 0.08), 'foot': (0.105, 0.118, 0.06), 'sole': (40, 8)}),
}
