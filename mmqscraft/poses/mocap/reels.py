"""Cutting, looping and joining motions of the default body.

A reel is (T, 1 + J, 4). A frame's first row holds its turn to the left in radians, its step leftwards and forwards,
and the pelvis's height. The others are the joints' rotations, as quaternions. No frame says where the person is, so
any two reels can be joined.
"""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import interp1d
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.build import OFFSETS
from mmqscraft.poses.mocap.features import ROOT, local_poses, turned
from mmqscraft.poses.mocap.rigid import SMOOTHED_FRAMES, Body, fitted

TURN = np.s_[:, 0, 0]
STEP = np.s_[:, 0, 1:3]
MOVES = np.s_[:, 0, :3]
FPS = int(HUMANML3D.fps)
FADE_FRAMES = (4, 18)  # Between like poses, and between unlike ones.
SPARED_FRAMES = 3  # At most so many of an action's own frames are lost in a fade.
# What each joint's turn counts for in the likeness of two poses.
_WEIGHTS = np.array([3 if name.endswith(('pelvis', 'hip', 'knee')) else 1 for name in HUMANML3D.joints])


def reels_of(pieces: Sequence[np.ndarray]) -> list[np.ndarray]:
    """From (T, features) of the denoiser."""
    features = np.concatenate([savgol_filter(piece, SMOOTHED_FRAMES, 2, axis=0) for piece in pieces]).astype(float)
    turns = [turn.as_quat() for turn in _with_hinged_knees(fitted(local_poses(features, HUMANML3D), HUMANML3D).turns)]
    frames = np.stack([features[:, :ROOT] * (-2, 1, 1, 1), *turns], axis=1)
    return [_unbroken(reel) for reel in np.split(frames, np.cumsum([len(piece) for piece in pieces[:-1]]))]


def _with_hinged_knees(turns: Sequence[Rotation]) -> list[Rotation]:
    """The same pose, with each thigh twisted so that its shin folds backwards. A fade then bends it as a knee does."""
    turns = list(turns)
    for hip, knee, ankle in zip(*map(HUMANML3D.both, ('hip', 'knee', 'ankle')), strict=True):
        x, y, z = turns[knee].apply((0, -1, 0)).T
        straightness = 0.15 * (1 - y)  # A straight knee says nothing of the twist.
        twist = Rotation.from_rotvec(np.outer(np.arctan2(-x, straightness - z), (0, 1, 0)))
        turns[hip] *= twist
        turns[knee] = twist.inv() * turns[knee] * twist
        turns[ankle] = twist.inv() * turns[ankle]
    return turns


def body_of(reel: np.ndarray) -> Body:
    """It starts over the origin, facing +z."""
    turn, left, forward = np.vstack([np.zeros(3), reel[:-1][MOVES]]).T
    angles = turn.cumsum()
    path = turned(np.column_stack([left, np.zeros_like(left), forward]), angles).cumsum(0)
    path[:, 1] = reel[:, 0, 3]
    turns = [Rotation.from_quat(joint) for joint in reel[:, 1:].swapaxes(0, 1)]
    turns[0] = Rotation.from_rotvec(np.outer(angles, (0, 1, 0))) * turns[0]
    return Body(HUMANML3D, OFFSETS, path, turns)


def stretched(reel: np.ndarray, frames: int) -> np.ndarray:
    """The same way, gone in another time."""
    played = interp1d(np.linspace(0, 1, len(reel)), _unbroken(reel), axis=0)(np.linspace(0, 1, frames))
    played[MOVES] *= len(reel) / frames
    return played


def backwards(reel: np.ndarray) -> np.ndarray:
    played = reel[::-1].copy()
    played[MOVES] *= -1
    return played


def held(frame: np.ndarray, frames: int) -> np.ndarray:
    still = np.repeat(frame[None], frames, axis=0)
    still[MOVES] = 0
    return still


def mixed(own: np.ndarray, other: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """With (T, 1 + J) or (T, 1) `shares` of the other."""
    own, other = _unbroken(own), _unbroken(other)
    # A joint goes the same way round throughout. The shorter way can change sides from one frame to the next.
    is_opposite = ((own * other).sum(-1) * shares * (1 - shares)).sum(0) < 0
    is_opposite[0] = False
    return own + shares[..., None] * (np.where(is_opposite[:, None], -other, other) - own)


def eased(frames: int) -> np.ndarray:
    """From 0 to 1, both left out."""
    return np.sin(np.linspace(0, np.pi / 2, frames + 2)[1:-1]) ** 2


def unlikeness(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of (..., 1 + J, 4) frames."""
    return _angles(own, other) ** 2 @ _WEIGHTS


def loop_in(reel: np.ndarray, shortest: int) -> tuple[int, np.ndarray]:
    """Where the stretch starts that best repeats, and that stretch with its end led back to its start."""
    costs = unlikeness(reel[:, None], reel)
    costs = costs[:-2, :-2] + costs[1:-1, 1:-1] + costs[2:, 2:]  # Three frames, so that it goes the same way too.
    costs[np.tril_indices(len(costs), shortest - 1)] = np.inf
    start, stop = np.add(np.unravel_index(costs.argmin(), costs.shape), 1)
    shares = np.linspace(0, 1, stop - start, endpoint=False)[:, None, None]
    return start, reel[start:stop] + shares * (reel[start] - reel[stop])


def repeated(loop: np.ndarray, frames: int, start: int = 0) -> np.ndarray:
    return loop[(start + np.arange(frames)) % len(loop)]


def fade_frames(last: np.ndarray, first: np.ndarray) -> int:
    """How long a body takes from one frame's pose and pace to another's."""
    _, *step, drop = np.abs(last[0] - first[0])
    return int(np.clip(3 + 5 * _angles(last, first).max() + 10 * drop + 2 * FPS * np.hypot(*step), *FADE_FRAMES))


def joined(before: np.ndarray, after: np.ndarray, go_on: tuple[bool, bool]) -> np.ndarray:
    """The fade is taken from those that `go_on`. The others wait through most of it, and so lose nothing."""
    frames = fade_frames(before[-1], after[0])
    spared = min(SPARED_FRAMES, frames)
    waits = [
        max(frames - min(len(reel) // 2, frames if goes_on else spared), 0)
        for reel, goes_on in zip((before, after), go_on, strict=True)
    ]
    before = np.concatenate([before, held(before[-1], waits[0])])
    after = np.concatenate([held(after[0], waits[1]), after])
    fade = mixed(before[-frames:], after[:frames], eased(frames)[:, None])
    fade[TURN] = before[-frames:][TURN] + after[:frames][TURN]  # Each ends facing where it should.
    return np.concatenate([before[:-frames], fade, after[frames:]])


def _angles(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    own, other = (reel[..., 1:, :] / np.linalg.norm(reel[..., 1:, :], axis=-1, keepdims=True) for reel in (own, other))
    return 2 * np.arccos(np.abs(np.einsum('...i,...i', own, other)).clip(max=1))


def _unbroken(reel: np.ndarray) -> np.ndarray:
    """A quaternion and its negative are one rotation. Here each is on the side of the frame before."""
    signs = np.ones(reel.shape[:2])
    signs[1:, 1:] = np.where((reel[1:, 1:] * reel[:-1, 1:]).sum(-1) < 0, -1, 1).cumprod(0)
    return reel * signs[..., None]
