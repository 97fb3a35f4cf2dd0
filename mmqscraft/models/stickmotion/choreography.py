"""A long motion from the short pieces that the default model samples."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from mmqscraft.models.stickmotion.repertoire import ACTIONS, SIDED, Kind
from mmqscraft.models.stickmotion.sentences.plan import Step
from mmqscraft.models.stickmotion.timing import piece_seconds, repetitions, seconds_of
from mmqscraft.poses.mocap import reels
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.reels import FPS, STEP, TURN

# Lengths are in frames.
OPENING = 5  # Of stillness, before the first action and after the last.
FADE = 8
LEEWAY = 12  # What goes on may end up to so much early, where it is most like what follows.
MOST_PIECES = 3  # Of one repeated action. Further repetitions take these again.
SLIGHT_TURN = np.radians(30)
SETTLING = np.radians(7)  # A frame's share of the turn back to the front.
_LAYERS = {
    'head': ('neck',),
    'trunk': ('spine1', 'spine2', 'spine3', 'neck'),
    'arms': ('collar', 'shoulder', 'elbow'),
}

type Sampler = Callable[[list[str], list[int]], Sequence[np.ndarray]]  # Captions and lengths to reels.


def performed(steps: Sequence[Step], posture: str, sample: Sampler, frames: int | None = None) -> np.ndarray:
    """The reel of staged steps, from a `posture`. It is hurried or slowed to last any `frames`."""
    still = Step(ACTIONS[posture], '')
    ending = Step(ACTIONS[steps[-1].action.ends_in], '')
    wanted = [part for step in (still, ending, *steps) for part in (step, *step.layers) for _ in range(_pieces(part))]
    lengths = [round(step.action.seconds * FPS) + 1 for step in wanted]
    pieces = iter(sample([step.caption for step in wanted], lengths))
    reel, closing = (reels.held(next(pieces)[OPENING], OPENING) for _ in range(2))
    previous = still
    for place, step in enumerate(steps, 1):
        length = round(seconds_of(step) * FPS) + FADE
        if frames and place == len(steps) and step.action.goes_on and not (step.count or step.metres):
            length = max(frames - len(reel) + FADE, FPS)
        own = _reel(step, pieces, length, reel[-1])
        if place > 1 and previous.action.goes_on and not previous.degrees:
            reel = reel[: len(reel) - int(reels.unlikeness(reel[-LEEWAY - FADE // 2 :][LEEWAY::-1], own[0]).argmin())]
        reel = reels.joined(reel, own, (place > 1 and previous.action.goes_on, step.action.goes_on))
        previous = step
    if not previous.action.goes_on or previous.count or previous.metres:
        reel = reels.joined(reel, closing, (previous.action.goes_on, False))
    return reels.stretched(reel, frames) if frames else reel


def _pieces(step: Step) -> int:
    if step.action.kind is Kind.ONGOING:
        return math.ceil((seconds_of(step) + 1) / max(piece_seconds(step) - 1, 1))
    return min(repetitions(step), MOST_PIECES) if step.action.kind is Kind.ONCE else 1


def _reel(step: Step, pieces: Iterator[np.ndarray], frames: int, last: np.ndarray) -> np.ndarray:
    """It takes its own and its layers' pieces. `frames` is for what goes on, and `last` is the frame before."""
    own = [_paced(next(pieces), step.speed) for _ in range(_pieces(step))]
    if step.action.kind is Kind.CYCLIC:
        reel = _cycling(step, own[0], frames, last)
    elif step.action.kind is Kind.ONGOING:
        reel = _chained([_facing(piece, 0) for piece in own], goes_on=True)
        while len(reel) < frames:
            reel = reels.joined(reel, reel, (True, True))
        reel = reel[:frames]
    elif step.action.kind is Kind.HELD and step.seconds:
        reel = _chained(
            [_holding(_facing(own[0], 0), round(step.seconds * FPS / repetitions(step)))] * repetitions(step)
        )
    else:
        own = [_facing(piece, np.radians(step.degrees)) for piece in own]
        reel = _chained([own[turn % len(own)] for turn in range(repetitions(step))])
        if step.seconds:
            reel = reels.stretched(reel, max(round(step.seconds * FPS), 2 * OPENING))
    for layer in step.layers:
        reel = _layered(reel, layer, pieces)
    return reel


def _paced(reel: np.ndarray, speed: float) -> np.ndarray:
    return reels.stretched(reel if speed > 0 else reels.backwards(reel), round(len(reel) / abs(speed)))


def _chained(pieces: Sequence[np.ndarray], goes_on: bool = False) -> np.ndarray:
    return reduce(lambda before, after: reels.joined(before, after, (goes_on, goes_on)), pieces)


def _facing(reel: np.ndarray, angle: float) -> np.ndarray:
    """It turns by just the angle. With none, it ends facing as it began, whichever way the performer ended."""
    reel = reel.copy()
    if angle:
        reel[TURN] += (angle - reel[TURN].sum()) * np.abs(reel[TURN]) / np.abs(reel[TURN]).sum()
        return reel
    excess = (reel[TURN].sum() + np.pi) % (2 * np.pi) - np.pi
    if abs(excess) < SLIGHT_TURN:
        reel[TURN] -= excess / len(reel)
        return reel
    # Turning back meanwhile would undo the twist of a kick or a throw.
    settling = reels.held(reel[-1], math.ceil(abs(excess) / SETTLING))
    settling[TURN] = -excess * np.diff(reels.eased(len(settling) - 1), prepend=0, append=1)
    return np.concatenate([reel, settling])


def _cycling(step: Step, piece: np.ndarray, frames: int, last: np.ndarray) -> np.ndarray:
    _, loop = reels.loop_in(piece, round(0.4 * len(piece)))
    loop[TURN] -= loop[TURN].mean()
    drift = loop[STEP].mean(0)
    loop[STEP] -= drift * ((np.abs(drift) < np.abs(drift).max()) if step.action.travels else 1)
    if step.metres:
        frames = round(step.metres / max(np.abs(drift).max(), 0.01)) + FADE
    elif step.count:  # A loop is one stride, or two. A sideways stride is one step.
        strides = max(round(len(loop) * abs(step.speed) / FPS / 1.25), 1)
        frames = round(step.count * len(loop) / strides / (1 if step.variant in SIDED else 2)) + FADE
    nearest = int(reels.unlikeness(loop, last).argmin()) - FADE // 2
    start = nearest if step.action.travels else int(step.phase * len(loop))
    reel = reels.repeated(loop, max(frames, LEEWAY + FADE), start)
    reel[TURN] += np.radians(step.degrees) / len(reel)
    return reel


def _holding(piece: np.ndarray, frames: int) -> np.ndarray:
    """The middle, where the pose is kept, is repeated until the whole lasts so long."""
    quarter = len(piece) // 4
    start, loop = reels.loop_in(piece[quarter:-quarter], quarter // 2)
    loop[reels.MOVES] -= loop[reels.MOVES].mean(0)
    rounds = max(round((frames - len(piece)) / len(loop)), 0)
    reel = np.concatenate([piece[: quarter + start], *[loop] * rounds, piece[quarter + start :]])
    return reels.stretched(reel, max(frames, 2 * OPENING))


def _layered(base: np.ndarray, layer: Step, pieces: Iterator[np.ndarray]) -> np.ndarray:
    """Unless the sentence counts or times it, the layer lasts as long as the base."""
    own = [next(pieces) for _ in range(_pieces(layer))]
    if not (layer.count or layer.seconds):
        layer = replace(layer, seconds=len(base) / FPS)
    supply = (own[turn % len(own)] for turn in range(_pieces(layer)))
    reel = _reel(layer, supply, round(seconds_of(layer) * FPS), base[0])
    reel = reels.stretched(reel, min(len(reel), len(base)))
    ramp = reels.eased(min(FADE, len(reel) // 3))
    shares = np.concatenate([ramp, np.ones(len(reel) - 2 * len(ramp)), ramp[::-1]])
    idle_side = {'left': 'right', 'right': 'left'}.get(layer.variant, 'neither')
    moved = [name.endswith(_LAYERS[layer.action.layer]) and idle_side not in name for name in HUMANML3D.joints]
    start = (len(base) - len(reel)) // 2
    span = slice(start, start + len(reel))
    layered = base.copy()
    layered[span] = reels.mixed(base[span], reel, np.outer(shares, [False, *moved]))
    return layered
