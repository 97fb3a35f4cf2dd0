"""The points by which a body is posed: a detector's joints, hands and face, in one array."""

from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar.skeleton import FINGERS, JOINT
from mmqscraft.poses.mocap.armature import SIDES
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, found

# The points of the face's mesh that expressions hardly move: eye corners, nose, forehead, cheekbones and temples.
STEADY_FACE = np.array([33, 133, 362, 263, 168, 6, 4, 2, 10, 151, 109, 338, 234, 454, 116, 345, 54, 284])
_HAND = ('palm', *(f'{finger}{number}' for finger in FINGERS for number in (1, 2, 3, 4)))
MARKS = (
    *BODY,
    *(f'{side}_rough_{finger}' for side in SIDES for finger in ('pinky', 'index', 'thumb')),
    *(f'{side}_{point}' for side in SIDES for point in _HAND),
    *(f'face_{point}' for point in STEADY_FACE),
)
MARK = {name: index for index, name in enumerate(MARKS)}
JOINTS = np.arange(len(BODY))
HEAD = JOINTS[:5]
PALMS = np.arange(6).reshape(2, 3) + len(BODY)
HANDS = np.arange(2 * len(_HAND)).reshape(2, -1) + MARK['left_palm']
KNUCKLES = HANDS[:, [0, 5, 9, 13, 17]]
FACE = np.arange(len(STEADY_FACE)) + MARK[f'face_{STEADY_FACE[0]}']
# Depths can be compared only within one of these.
DEPTH_GROUPS = (np.append(JOINTS, PALMS), *HANDS, FACE)

# A detector's usual error in metres, across the picture and in depth.
ERRORS = {
    'joint': (0.01, 0.07),
    'hip': (0.016, 0.04),
    'leg': (0.01, 0.12),
    'shoulder': (0.01, 0.04),
    'foot': (0.012, 0.12),
    'head': (0.01, 0.04),
    'palm': (0.025, 0.12),
    'hand': (0.003, 0.014),
    'face': (0.003, 0.008),
}
TRUNK_LEAN, LEG_LEAN = 0.3, 0.5  # As slopes.
GUESSED = 0.12  # The trust in a joint that the detector did not see, but placed.
TRUST = 3  # After x, y and z.
OVERRULED = 0.15  # The trust left in the body's rough head and hand points where finer ones were found.


def both(name: str) -> list[int]:
    return [MARK[f'{side}_{name}'] for side in SIDES]


def is_bust(seen: np.ndarray) -> bool:
    """Whether someone of whom these marks are seen shows only their head and shoulders."""
    return not seen[both('elbow') + both('knee')].any()


def carrier(name: str) -> int:
    """The joint on which a mark rides."""
    side, _, part = name.partition('_')
    if part in ('heel', 'big_toe'):
        return JOINT[f'{side}_ankle']
    if part == 'palm' or part.startswith('rough'):
        return JOINT[f'{side}_wrist']
    if side in SIDES and part.endswith('4'):
        return JOINT[f'{name[:-1]}3']
    return JOINT.get(name, JOINT['head'])


class Sightings(NamedTuple):
    """Where the marks are seen in T frames, in metres. `weights` is one over the error, and 0 for what is unknown."""

    points: np.ndarray  # (T, MARKS, 3)
    weights: np.ndarray  # (T, MARKS, 3)

    @classmethod
    def of(cls, motion: Motion, pixels_per_metre: float) -> Sightings:
        seen = _gathered(motion)
        if not motion.exact:
            _stand_up(seen)
            _drop_wild_guesses(seen)
        rough_hands = np.column_stack([PALMS, both('wrist')])
        for rough, fine in ((HEAD, FACE), *zip(rough_hands, HANDS, strict=True)):
            seen[:, rough, TRUST] *= np.where(seen[:, fine[:1], TRUST] > 0, OVERRULED, 1)
        errors = _errors()
        if motion.exact:
            errors[:, 2] = errors[:, 0]
        elif motion.depth is None:
            errors[DEPTH_GROUPS[0], 2] = np.inf
        for group in DEPTH_GROUPS[1:]:  # Other tools' hands and faces are flat.
            if not seen[:, group, 2].any():
                errors[group, 2] = np.inf
        return cls(seen[..., :3] / pixels_per_metre, seen[..., 3:] / errors)

    @property
    def seen(self) -> np.ndarray:
        """(T, MARKS) bool, without the guesses."""
        return self.weights[..., 0] * _errors()[:, 0] > 1.1 * GUESSED

    def frames(self, chosen: slice | np.ndarray) -> Sightings:
        return Sightings(self.points[chosen], self.weights[chosen])


def _gathered(motion: Motion) -> np.ndarray:
    """(T, MARKS, 4): x, y, z and the trust in each mark."""
    seen = np.zeros((len(motion), len(MARKS), 4))
    joints = seen[:, : len(BODY)]
    joints[..., :2] = motion.keypoints[..., :2]
    known = found(motion.keypoints)
    sure = known & (_in_frame(joints[..., :2], motion.size) | motion.exact)
    if motion.guesses is not None:
        # In a close-up, the shoulders are all that holds the trunk, so they count even out of the picture.
        close_up = has_face(motion) & ~sure[:, both('elbow')].any(1)
        sure[np.ix_(close_up, both('shoulder'))] = True
        guessed = motion.guesses.any(-1)
        joints[guessed, :2] = motion.guesses[guessed]
        known |= guessed
    joints[..., TRUST] = np.where(
        sure, 1, known * np.where(_in_frame(joints[..., :2], motion.size), GUESSED, GUESSED / 2)
    )
    if motion.depth is not None:
        joints[..., 2] = motion.depth
    if motion.palms is not None:
        seen[:, PALMS] = motion.palms
        seen[:, PALMS, TRUST] = np.where(motion.palms[..., 3] > 0.5, 1, GUESSED * (motion.palms[..., 3] > 0))
    if motion.hands is not None:
        seen[:, HANDS] = motion.hands
        seen[:, HANDS, TRUST] = motion.hands[..., 3] > 0
    if motion.face is not None:
        seen[:, FACE] = motion.face[:, STEADY_FACE]
        seen[:, FACE, TRUST] = has_face(motion)[:, None]
    return seen


def has_face(motion: Motion) -> np.ndarray:
    """(T,) bool. The faces of other tools have too few points to count."""
    return np.zeros(len(motion), bool) if motion.face is None else (motion.face[:, STEADY_FACE, 3] > 0).all(1)


def _drop_wild_guesses(seen: np.ndarray) -> None:
    """In a close-up, the detector's guesses at the limbs are anywhere. The limbs hang at ease instead."""
    close_up = (seen[:, both('hip'), TRUST] < 1).all(1)
    seen[np.ix_(close_up, range(MARK['left_knee'], len(BODY)), [TRUST])] = 0
    for elbow, wrist, palm, hand in zip(both('elbow'), both('wrist'), PALMS, HANDS, strict=True):
        unseen = (seen[:, [elbow, wrist, hand[0]], TRUST] < 1).all(1)
        seen[np.ix_(close_up & unseen, [elbow, wrist, *palm], [TRUST])] = 0


def _stand_up(seen: np.ndarray) -> None:
    """The detector leans everyone towards the camera. Takes that much of any lean out of the body's depths."""
    body = DEPTH_GROUPS[0]
    shoulders, hips, ankles = (seen[:, both(name)].mean(1) for name in ('shoulder', 'hip', 'ankle'))
    below_hips = seen[:, body, 1] - hips[:, 1:2]
    is_leg = (body >= MARK['left_knee']) & (body < len(BODY))
    for top, bottom, most, chosen in ((shoulders, hips, TRUNK_LEAN, ~is_leg), (hips, ankles, LEG_LEAN, is_leg)):
        _, down, away, _ = (bottom - top).T
        slope = (away / down.clip(1e-6)).clip(0, most) * (down > 0)
        seen[:, body, 2] -= slope[:, None] * below_hips * chosen


def _errors() -> np.ndarray:
    errors = np.tile(ERRORS['joint'], (len(MARKS), 1))
    kinds: dict[str, list[int] | np.ndarray] = {
        'hip': both('hip'),
        'leg': both('knee') + both('ankle'),
        'shoulder': both('shoulder'),
        'foot': both('heel') + both('big_toe'),
        'head': HEAD,
        'palm': PALMS,
        'hand': HANDS,
        'face': FACE,
    }
    for kind, marks in kinds.items():
        errors[marks] = ERRORS[kind]
    return errors[:, [0, 0, 1]]


def _in_frame(points: np.ndarray, size: tuple[int, int] | None) -> np.ndarray:
    if size is None:
        return np.ones(points.shape[:-1], bool)
    return ((points >= 0) & (points <= size)).all(-1)
