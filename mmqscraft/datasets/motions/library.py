"""The default model's training pieces: labelled stretches of captures, and key-posed gestures where those have gaps."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy.interpolate import interp1d

from mmqscraft.datasets.motions.captions import mirrored
from mmqscraft.datasets.motions.gestures import GESTURES
from mmqscraft.datasets.motions.gltf import Character
from mmqscraft.datasets.motions.keyframes import performed
from mmqscraft.datasets.motions.labels import HELD_OUT, LABELS
from mmqscraft.files import existing
from mmqscraft.models.stickmotion.repertoire import CAPTIONS, Action, Kind
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.build import mirror_image, rebuilt
from mmqscraft.poses.mocap.captures import read_take
from mmqscraft.poses.mocap.features import to_features

FPS = HUMANML3D.fps
PERFORMANCES = 6
LOOPED_SECONDS = 7
# In training, a caption's pieces are repeated until they are about this many, or rare actions would hardly be drawn.
LEAST_PIECES = 40
_GAME_FILES = ('mesh2motion/human-addon-animations.glb', 'quaternius/AnimationLibrary_Godot_Standard.gltf')


def library_pieces(root: Path, split: str) -> Iterator[tuple[str, np.ndarray]]:
    """Captions and features. Only captures are held out, so the test split has no gestures."""
    stretches = [*captured_stretches(root, held_out=split != 'train')]
    if split == 'train':
        stretches += posed_stretches()
    pieces: dict[str, list[np.ndarray]] = defaultdict(list)
    for caption, joints in stretches:
        pieces[caption] += _cut(joints, CAPTIONS[caption])
        if not caption.endswith('kneel'):  # Going down, staying and rising must agree about the knee.
            pieces[mirrored(caption)] += _cut(mirror_image(joints), CAPTIONS[caption])
    for caption, own in pieces.items():
        repeats = max(round(LEAST_PIECES / len(own)), 1) if split == 'train' else 1
        yield from ((caption, features) for features in own * repeats)


def captured_stretches(root: Path, held_out: bool) -> Iterator[tuple[str, np.ndarray]]:
    """Captions and (T, HUMANML3D, 3) joints."""
    read = _reader(root)
    for caption, entries in LABELS.items():
        for entry in entries.split():
            place, *manners = entry.split('/')
            clip, _, span = place.partition(':')
            if (clip in HELD_OUT) != held_out:
                continue
            joints = read(clip.replace('+', ' '))
            if span:
                first, last = (round(float(time) * FPS) for time in span.split('-'))
                joints = joints[first : last + 1]
            for manner in manners:
                joints = _MANNERS[manner](joints)
            yield caption, rebuilt(joints)


def posed_stretches() -> Iterator[tuple[str, np.ndarray]]:
    for caption, keys in GESTURES.items():
        random = np.random.default_rng(zlib.crc32(caption.encode()))
        for _ in range(PERFORMANCES):
            yield caption, performed(keys, random)


def _reader(root: Path) -> Callable[[str], np.ndarray]:
    characters = [Character(existing(root / name)) for name in _GAME_FILES]

    @cache
    def read(clip: str) -> np.ndarray:
        for character in characters:
            if clip in character.animations:
                return character.joints(clip)
        path = root / 'cmu' / 'bvh' / f'{clip}.bvh'
        return read_take(path if path.exists() else root / 'cmu' / 'bvh-daz' / path.name).at(FPS)

    return read


def _looped(joints: np.ndarray) -> np.ndarray:
    """A loop's last frame is its first again, a stride further on."""
    stride = (joints[-1, 0] - joints[0, 0]) * (1, 0, 1)
    rounds = math.ceil(LOOPED_SECONDS * FPS / (len(joints) - 1))
    return np.concatenate([joints[:-1] + lap * stride for lap in range(rounds)])


def _off_the_treadmill(joints: np.ndarray) -> np.ndarray:
    """Moves forwards as fast as the lower foot goes back."""
    toes = joints[:, HUMANML3D.both('toe')]
    lower = toes[1:, :, 1].argmin(1)
    step = -np.median(np.diff(toes[..., 2], axis=0)[np.arange(len(lower)), lower])
    return joints + np.arange(len(joints))[:, None, None] * (0, 0, step)


def _lower(joints: np.ndarray) -> np.ndarray:
    return joints - 0.65 * joints.min(1, keepdims=True) * (0, 1, 0)


_MANNERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    'reversed': np.flipud,
    'looped': _looped,
    'lower': _lower,
    'treadmill': _off_the_treadmill,
}


def _cut(joints: np.ndarray, action: Action) -> list[np.ndarray]:
    """Features, as long as the model will be asked to make them. What goes on gives several pieces."""
    length = round(action.seconds * FPS) + 1
    if not action.goes_on:
        retimed = interp1d(np.linspace(0, 1, len(joints)), joints, axis=0)(np.linspace(0, 1, length))
        return [to_features(retimed, HUMANML3D)]
    features = to_features(joints, HUMANML3D)
    stride = length if action.kind is Kind.CYCLIC else length // 2
    return [features[start : start + length] for start in range(0, max(len(features) - length, 0) + 1, stride)]
