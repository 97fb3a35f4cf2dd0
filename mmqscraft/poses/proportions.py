"""The skeleton as a tree, and the true lengths of its bones, which pictures show foreshortened."""

from typing import NamedTuple

import numpy as np

from mmqscraft.poses.skeleton import BODY, JOINT, found

NECK = len(BODY)
PELVIS = len(BODY) + 1
LEAST_SIZE = 1e-9


class Bone(NamedTuple):
    """A bone, or a left and a right one that are as long as each other."""

    parents: tuple[int, ...]
    children: tuple[int, ...]
    usual: float | None = None  # Its length in body heights, for those that pictures can measure.
    plausible: float = 0.7  # A bone that looks shorter than this share of its usual length is taken to be turned.


def _both(name: str) -> tuple[int, int]:
    return JOINT[f'left_{name}'], JOINT[f'right_{name}']


_NOSE = JOINT['nose']
# Parents come before their children.
TREE = (
    Bone((NECK,), (PELVIS,), 0.30),
    Bone((NECK, NECK), _both('shoulder'), 0.105, 0.85),
    Bone((PELVIS, PELVIS), _both('hip'), 0.057, 0.85),
    Bone(_both('shoulder'), _both('elbow'), 0.165),
    Bone(_both('elbow'), _both('wrist'), 0.145),
    Bone(_both('hip'), _both('knee'), 0.23),
    Bone(_both('knee'), _both('ankle'), 0.22),
    Bone((NECK,), (_NOSE,), 0.11, 0.85),
    Bone((_NOSE, _NOSE), _both('eye')),
    Bone((_NOSE, _NOSE), _both('ear')),
    Bone(_both('ankle'), _both('heel')),
    Bone(_both('ankle'), _both('big_toe')),
)
USUAL = np.array([bone.usual or np.nan for bone in TREE])
_LONG = USUAL > 0.14


def with_spine(keypoints: np.ndarray) -> np.ndarray:
    """(..., BODY + 2, 3): adds the neck and the pelvis, each amid those of its two joints that were found."""
    pairs = keypoints[..., [_both('shoulder'), _both('hip')], :].astype(np.float64)
    seen = found(pairs)[..., None]
    return np.concatenate([keypoints, (pairs * seen).sum(-2) / seen.sum(-2).clip(1)], axis=-2)


def visible_lengths(poses: np.ndarray) -> np.ndarray:
    """(T, bones) lengths in `with_spine` poses: the longer of left and right, or 0 if neither is seen."""
    lengths = []
    for bone in TREE:
        start, end = poses[:, bone.parents], poses[:, bone.children]
        lengths.append((np.linalg.norm((end - start)[..., :2], axis=-1) * (found(start) & found(end))).max(-1))
    return np.stack(lengths, axis=-1)


def heights(lengths: np.ndarray) -> np.ndarray:
    """(T,) standing heights from `visible_lengths`. Turning only shortens a bone, so the longer ones tell."""
    guesses = np.sort(lengths[:, _LONG] / USUAL[_LONG], axis=-1)
    from_limbs = np.where(guesses[:, -2] > 0.6 * guesses[:, -1], guesses[:, -2], guesses[:, -1])
    return np.where(from_limbs > 0, from_limbs, np.nanmax(lengths / USUAL, axis=-1)).clip(LEAST_SIZE)


def standing_height(pose: np.ndarray) -> float:
    return float(heights(visible_lengths(with_spine(pose[None])))[0])


def true_lengths(poses: np.ndarray) -> tuple[np.ndarray, float]:
    """Each bone's length when it lies flat to the camera, and the standing height, from `with_spine` poses."""
    lengths = visible_lengths(poses)
    sizes = heights(lengths)
    height = float(np.median(sizes[sizes > LEAST_SIZE])) if (sizes > LEAST_SIZE).any() else LEAST_SIZE
    true: list[float] = []
    for bone, shares in zip(TREE, (lengths / sizes[:, None]).T, strict=True):
        if bone.usual is None or not shares.any():
            true.append(bone.usual or 1.0)
            continue
        longest = float(np.percentile(shares[shares > 0], 80))
        trust = float(np.interp(longest / bone.usual, (bone.plausible - 0.15, bone.plausible), (0, 1)))
        true.append(trust * min(longest, 1.6 * bone.usual) + (1 - trust) * bone.usual)
    return np.array(true) * height, height
