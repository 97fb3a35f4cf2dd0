"""Joint layouts, and the one place that converts between them.

A pose is a (joints, 3) array of x, y and confidence, with confidence 0 for a missing joint. Left and right are
the person's own. Everything inside the project is in the `BODY` layout, but for the paper's model of faces.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

Layout = tuple[str, ...]


def _pairs(*parts: str) -> Layout:
    return tuple(f'{side}_{part}' for part in parts for side in ('left', 'right'))


def _side(side: str, *parts: str) -> Layout:
    return tuple(f'{side}_{part}' for part in parts)


def _across(part: str, count: int, *middle: str) -> Layout:
    """A row of points from the person's right to their left. Each side's are counted from the outside."""
    points = [f'{part}_{index}' for index in range(count)]
    return (*_side('right', *points), *middle, *_side('left', *points[::-1]))


_ARM = ('shoulder', 'elbow', 'wrist')
_LEG = ('hip', 'knee', 'ankle')
_FOOT = ('big_toe', 'small_toe', 'heel')
_OPENPOSE_TOP = ('nose', 'neck', *_side('right', *_ARM), *_side('left', *_ARM))
_OPENPOSE_REST = (*_side('right', *_LEG), *_side('left', *_LEG), 'right_eye', 'left_eye', 'right_ear', 'left_ear')

COCO_17 = ('nose', *_pairs('eye', 'ear', *_ARM, *_LEG))
BODY = (*COCO_17, *_pairs('heel', 'big_toe'))
# Penn Action's one head point stands in for the nose, and what it calls left is the person's right.
PENN_13 = ('nose', *(f'{side}_{part}' for part in (*_ARM, *_LEG) for side in ('right', 'left')))
OPENPOSE_18 = (*_OPENPOSE_TOP, *_OPENPOSE_REST)
BODY_25 = (*_OPENPOSE_TOP, 'mid_hip', *_OPENPOSE_REST, *_side('left', *_FOOT), *_side('right', *_FOOT))
BLAZEPOSE_33 = (
    'nose',
    *_side('left', 'eye_inner', 'eye', 'eye_outer'),
    *_side('right', 'eye_inner', 'eye', 'eye_outer'),
    *_pairs('ear', 'mouth', *_ARM, 'pinky', 'index', 'thumb', *_LEG, 'heel', 'big_toe'),
)
# For each of the 68 face points of OpenPose and dlib, the nearest vertex of MediaPipe's mesh.
FACE_68 = (
    *(127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356),  # Jaw.
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),  # Brows.
    *(168, 197, 5, 4, 75, 97, 2, 326, 305),  # Nose.
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # Eyes.
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),  # Lips, outside.
    *(78, 82, 13, 312, 308, 317, 14, 87),  # Lips, inside.
)
_JAW = _across('jaw', 8, 'chin')
_BROWS = _across('brow', 5)
_BRIDGE = tuple(f'bridge_{index}' for index in range(4))
_NOSTRILS = _across('nostril', 2, 'septum')
_RIGHT_LIDS = _side('right', *(f'lid_{index}' for index in range(6)))
_LEFT_LIDS = _side('left', *(f'lid_{index}' for index in (3, 2, 1, 0, 5, 4)))
_LIPS = (*_across('upper_lip', 3, 'upper_lip'), *_across('lower_lip', 2, 'lower_lip')[::-1])
_MOUTH = (*_across('upper_mouth', 2, 'upper_mouth'), *_across('lower_mouth', 1, 'lower_mouth')[::-1])
FACE = (*_JAW, *_BROWS, *_BRIDGE, *_NOSTRILS, *_RIGHT_LIDS, *_LEFT_LIDS, *_LIPS, *_MOUTH)  # Those 68, by name.

JOINT = {name: index for index, name in enumerate(BODY)}
_CHAINS = ((*_ARM[::-1], *_LEG, 'big_toe'), ('ankle', 'heel'), ('eye', 'ear'))
_BONES = (
    *(bone for side in ('left', 'right') for chain in _CHAINS for bone in pairwise(_side(side, *chain))),
    *(('nose', joint) for joint in _pairs('eye', 'shoulder')),
    _pairs('shoulder'),
    _pairs('hip'),
    *(bone for line in (_JAW, _BROWS[:5], _BROWS[5:], _BRIDGE, _NOSTRILS) for bone in pairwise(line)),
    *(bone for ring in (_RIGHT_LIDS, _LEFT_LIDS, _LIPS, _MOUTH) for bone in pairwise((*ring, ring[0]))),
)
# Other names that mmpose's data sets and MediaPipe use. A model's own `nose` wins over its `head`.
_ALIASES = {
    'nose': 'head',
    'left_ankle': 'left_foot',
    'right_ankle': 'right_foot',
    'left_big_toe': 'left_foot_index',
    'right_big_toe': 'right_foot_index',
}


def standard_names(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Joints' names as we spell them, from `leftElbow`, `Left_Elbow`, `LElbow` or `elbow.L`, and the unknown ones."""
    if isinstance(names, str) or not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise ValueError("the joints' names must be a list of strings")
    standard = [_SPELLINGS.get(re.sub(r'[\W_]', '', name).lower()) for name in names]
    unknown = [name for name, known in zip(names, standard, strict=True) if known is None]
    return [known or '' for known in standard], unknown


def _spellings(name: str) -> list[str]:
    """In lower case, without separators."""
    side, _, part = name.partition('_')
    if side not in ('left', 'right'):
        return [name.replace('_', '')]
    part = part.replace('_', '')
    return [side + part, side[0] + part, part + side, part + side[0]]


_SPELLINGS = {spelling: name for name in (*BODY_25, *BLAZEPOSE_33, *_ALIASES.values()) for spelling in _spellings(name)}


def convert(keypoints: np.ndarray, source: Sequence[str], target: Sequence[str] = BODY) -> np.ndarray:
    """(..., len(source), 3) to (..., len(target), 3), by name. Joints that the source lacks come out missing."""
    index = {name: position for position, name in enumerate(source)}
    chosen = [index.get(name, index.get(_ALIASES.get(name, name), -1)) for name in target]
    missing = np.zeros((*keypoints.shape[:-2], 1, keypoints.shape[-1]))
    return np.concatenate([keypoints, missing], axis=-2)[..., chosen, :].astype(np.float32)


def whole_layout(joints: Sequence[str]) -> Layout:
    """`FACE` or `BODY`: the one that these joints are a part of."""
    return FACE if set(joints) <= set(FACE) else BODY


def bones(layout: Sequence[str]) -> list[tuple[int, int]]:
    """Index pairs of the joints that a drawing of the skeleton connects."""
    return [(layout.index(a), layout.index(b)) for a, b in _BONES if a in layout and b in layout]


def mirror_order(layout: Sequence[str]) -> list[int]:
    """The order that swaps left and right."""
    other = {'left': 'right', 'right': 'left'}
    return [layout.index('_'.join(other.get(word, word) for word in name.split('_'))) for name in layout]


def found(keypoints: np.ndarray) -> np.ndarray:
    return keypoints[..., 2] > 0


def thresholded(keypoints: np.ndarray, threshold: float) -> np.ndarray:
    """Marks doubtful and non-finite joints as missing."""
    trusted = (keypoints[..., 2] > threshold) & np.isfinite(keypoints).all(-1)
    return np.where(trusted[..., None], keypoints, 0).astype(np.float32)


def found_points(keypoints: np.ndarray) -> np.ndarray:
    """(N, 2) positions of all the joints that are not missing."""
    return keypoints[found(keypoints)][:, :2]


def is_close_up(pose: np.ndarray) -> bool:
    """Whether the picture ends above the elbows."""
    return not found(pose[[JOINT['left_elbow'], JOINT['right_elbow']]]).any()


def is_person(keypoints: np.ndarray) -> np.ndarray:
    """Whether each (..., joints, 3) pose has enough joints to work with."""
    return found(keypoints).sum(-1) >= 4


def body_size(pose: np.ndarray) -> float:
    """The diagonal of the box around a pose."""
    return max(float(np.hypot(*np.ptp(found_points(pose), axis=0))), 1e-6)


def pose_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance between the joints that two poses share, in body sizes."""
    shared = found(a) & found(b)
    if not shared.any():
        return np.inf
    return float(np.hypot(*(a - b)[shared, :2].T).mean()) / max(body_size(a), body_size(b))


def person_box(pose: np.ndarray, margin: float = 0.1) -> np.ndarray:
    """x0, y0, x1, y1 around the joints, widened on each side by `margin` of the longer side."""
    points = found_points(pose)
    room = margin * np.ptp(points, axis=0).max()
    return np.concatenate([points.min(0) - room, points.max(0) + room])


def coordinates(unit_keypoints: np.ndarray) -> np.ndarray:
    """The (..., joints, 2) input of Eq. 4: x and y in [0, 1], or -1 for a joint missing or out of the frame."""
    points = unit_keypoints[..., :2]
    visible = found(unit_keypoints) & ((points >= 0) & (points <= 1)).all(-1)
    return np.where(visible[..., None], points, -1).astype(np.float32)
