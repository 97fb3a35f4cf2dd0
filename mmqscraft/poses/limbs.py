"""The body as twelve rigid limbs, and whole poses for them from the joints that a detector saw."""

import numpy as np

from mmqscraft.poses.proportions import NECK, PELVIS, heights, visible_lengths, with_spine
from mmqscraft.poses.skeleton import BODY, JOINT, found
from mmqscraft.poses.smoothing import interpolated

# Each limb runs between two points, and a point is the mean of some joints.
_SHOULDERS = ('left_shoulder', 'right_shoulder')
_HIPS = ('left_hip', 'right_hip')
_PAIRED = {
    'upper_arm': ('shoulder', 'elbow'),
    'forearm': ('elbow', 'wrist'),
    'thigh': ('hip', 'knee'),
    'shin': ('knee', 'ankle'),
    'foot': ('ankle', 'big_toe'),
}
ENDS: dict[str, tuple[tuple[str, ...], ...]] = {
    'head': (_SHOULDERS, ('nose', 'nose', 'left_ear', 'right_ear')),
    'torso': (_SHOULDERS, _HIPS),
} | {
    f'{side}_{limb}': tuple((f'{side}_{joint}',) for joint in joints)
    for limb, joints in _PAIRED.items()
    for side in ('left', 'right')
}
LIMBS = tuple(ENDS)
SAME_SIZE = 0.1
FADING = 0.25  # Seconds in which the last sight of a joint loses its say.
# For a joint that is hidden: its parent, and its usual offset in heights, to the body's left and down its spine.
_USUAL = {
    'hip': (PELVIS, 0.055, 0.0),
    'elbow': ('shoulder', 0.02, 0.16),
    'wrist': ('elbow', 0.0, 0.14),
    'knee': ('hip', 0.0, 0.23),
    'ankle': ('knee', 0.0, 0.22),
    'heel': ('ankle', 0.0, 0.025),
    'big_toe': ('ankle', 0.015, 0.05),
    'eye': (JOINT['nose'], 0.018, -0.016),
    'ear': (JOINT['nose'], 0.04, -0.008),
}


def completed(keypoints: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
    """(T, BODY, 3) poses with a place for every joint. The last number is 1 for a joint seen, and 0 for a guess.

    A hidden joint copies its other side, or hangs down. With `times`, guesses fade in and out, so nothing jumps.
    """
    poses = with_spine(keypoints)
    seen = found(poses)
    size = heights(visible_lengths(poses))[:, None]
    points = poses[..., :2].copy()
    trust = np.zeros(seen.shape)

    def settle(joint: int, guess: np.ndarray) -> None:
        known = seen[:, joint]
        trust[:, joint] = known
        error = (points[:, joint] - guess) * known[:, None]
        if times is not None and known.any():
            edges = np.concatenate([[-np.inf], times[known], [np.inf]])
            after = np.searchsorted(edges, times)
            trust[:, joint] = np.exp(-np.minimum(edges[after] - times, times - edges[after - 1]) / FADING)
            error = interpolated(times, times[known], error[known]) * trust[:, [joint]] ** 0.25
        points[:, joint] = guess + error

    centre = (points * seen[..., None]).sum(1) / seen.sum(1, keepdims=True).clip(1)
    settle(NECK, centre)
    for name in _SHOULDERS:
        settle(JOINT[name], points[:, NECK])
    settle(PELVIS, points[:, NECK] + size * (0, 0.3))
    down = points[:, PELVIS] - points[:, NECK]
    down /= np.linalg.norm(down, axis=-1, keepdims=True).clip(1e-9)
    left = (points[:, JOINT['left_shoulder']] - points[:, JOINT['right_shoulder']]) / 0.21
    settle(JOINT['nose'], points[:, NECK] - 0.11 * size * down)
    for name, (parent, outwards, downwards) in _USUAL.items():
        pair = [JOINT[f'{side}_{name}'] for side in ('left', 'right')]
        parents = [parent if isinstance(parent, int) else JOINT[f'{side}_{parent}'] for side in ('left', 'right')]
        usual = [
            points[:, up] + sign * outwards * left + downwards * size * down
            for up, sign in zip(parents, (1, -1), strict=True)
        ]
        for joint, guess in zip(pair, usual, strict=True):
            settle(joint, guess)
        others = [points[:, joint] - guess for joint, guess in zip(pair, usual, strict=True)][::-1]
        # Seen from the side, the far limb hides behind the near one.
        side_on = (1 - np.linalg.norm(left, axis=-1, keepdims=True) / size).clip(0, 1)
        for joint, guess, other in zip(pair, usual, others, strict=True):
            settle(joint, guess + side_on * other)
    return np.concatenate([points, trust[..., None]], axis=-1)[:, : len(BODY)].astype(np.float32)


def body_heights(poses: np.ndarray) -> np.ndarray:
    """(T,) standing heights of `completed` poses. Turning only shortens a bone, so the longer ones count for more."""
    lengths = visible_lengths(with_spine(np.dstack([poses[..., :2], np.ones(poses.shape[:2])])))
    guesses = lengths[:, [0, 0, 3, 5, 6]] / (0.3, 0.3, 0.165, 0.23, 0.22)
    return ((guesses**4).mean(-1) ** 0.25).clip(1e-6)


def steadied(sizes: np.ndarray, photo: float | np.ndarray) -> np.ndarray:
    """Heights near the photo's become the photo's: a difference that small is the detector's, or the posture's."""
    change = np.log(sizes / photo)
    return photo * np.exp(change - SAME_SIZE * np.tanh(change / SAME_SIZE))
