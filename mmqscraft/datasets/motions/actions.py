"""The everyday actions that the default model learns from, each with the ways to ask for it.

An action sets a performer's channels and returns its verb phrases, in which * stands for the owner.
"""

from collections.abc import Callable

import numpy as np

from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.datasets.motions.captions import sentences
from mmqscraft.datasets.motions.performer import SIGNS, Performer, eased
from mmqscraft.poses.mocap.armature import SIDES

BOTH = [0, 1]
BOW = 0
LEAN = 1
TWIST = 2
NOD = 4
TEMPOS = {'slowly': (0.6, 0.75), 'quickly': (1.3, 1.5), '': (0.85, 1.15)}


def _side(body: Performer) -> tuple[int, str]:
    side = int(body.random.integers(2))
    return side, SIDES[side]


def _hands(body: Performer, *forms: str) -> tuple[list[int], list[str]]:
    """One arm or both, and the phrases with their {} filled in to match."""
    side, name = _side(body)
    if body.random.random() < 0.35:
        return BOTH, [form.format(own) for form in forms for own in ('both hands', 'both arms', '* arms', '* hands')]
    return [side], [form.format(f'* {name} {part}') for form in forms for part in ('hand', 'arm')]


def stand(body: Performer) -> list[str]:
    body.place += body.wander(3, 0.008) * (1, 0, 0.5)
    return ['stand still', 'stand', 'wait', 'stand in place', 'do nothing', 'stand at ease', 'rest', 'stay still']


def walk(body: Performer) -> list[str]:
    body.travel((0, body.between(0.35, 0.55)), 0, body.between(1.05, 1.25), 0.6, body.between(0.04, 0.06))
    return ['walk', 'walk forward', 'stroll', 'walk straight ahead', 'take some steps forward', 'go for a walk']


def walk_back(body: Performer) -> list[str]:
    body.travel((0, -body.between(0.25, 0.4)), 0, body.between(1.1, 1.3), 0.62, 0.04)
    return ['walk backwards', 'walk backward', 'back away', 'step back', 'take some steps back', 'move backwards']


def sidestep(body: Performer) -> list[str]:
    side, name = _side(body)
    body.stance[:, 0] = SIGNS * 0.1
    body.feet[:] = body.stance
    body.travel((SIGNS[side] * body.between(0.14, 0.2), 0), 0, body.between(1, 1.2), 0.62, 0.035)
    forms = 'sidestep to the {}', 'step to the {}', 'walk sideways to * {}', 'move {}', 'shuffle to the {}'
    return [form.format(name) for form in forms]


def run(body: Performer) -> list[str]:
    body.travel((0, body.between(1.1, 1.6)), 0, body.between(0.72, 0.82), 0.36, body.between(0.14, 0.2))
    started = eased((body.time - 0.2) / 0.7)
    body.place[:, 1] = started * (0.2 * body.feet[..., 1].min(1) - 0.03)
    body.trunk[:, BOW] += 0.15 * started
    body.arms[..., 3] += 1.25 * started[:, None]
    return ['run', 'run forward', 'jog', 'sprint', 'go for a run', 'jog straight ahead', 'dash forward']


def march(body: Performer) -> list[str]:
    body.travel((0, 0), 0, body.between(1.2, 1.5), 0.55, body.between(0.14, 0.22))
    body.feet[..., 2] += 0.3 * body.feet[..., 1]
    return ['march in place', 'march', 'march on the spot', 'lift * knees in turn', 'do high knees', 'walk in place']


def turn(body: Performer) -> list[str]:
    side, name = _side(body)
    body.travel((0, 0), SIGNS[side] * body.between(1.1, 1.5), body.between(0.95, 1.1), 0.6, 0.035)
    return ['turn around', 'spin around', f'turn to the {name}', f'turn {name}', f'spin to * {name}', 'rotate in place']


def _hop(body: Performer, phase: np.ndarray, height: float, dip: float) -> np.ndarray:
    """Crouches, flies and lands in each beat. Returns how far through the flight it is."""
    flight = ((phase - 0.33) / 0.34).clip(0, 1)
    air = 4 * height * flight * (1 - flight)
    crouch = np.sin(np.pi * (np.minimum(phase, 1 - phase) / 0.33).clip(0, 1) ** 1.5) ** 1.5
    body.place[:, 1] = air - dip * crouch
    body.feet[..., 1] = air[:, None]
    body.trunk[:, BOW] += 3 * dip * crouch
    return flight


def jump(body: Performer) -> list[str]:
    phase = body.beats(body.between(1.3, 1.6))
    _hop(body, phase, body.between(0.1, 0.18), body.between(0.07, 0.12))
    body.reach(BOTH, np.sin(np.pi * phase) ** 4, body.between(0.6, 2.2), 0.6, 0, 0.5)
    return ['jump', 'jump up and down', 'jump in place', 'hop', 'leap into the air', 'jump up', 'bounce']


def jumping_jacks(body: Performer) -> list[str]:
    phase = body.beats(body.between(1.4, 1.7))
    flight = _hop(body, 2 * phase % 1, 0.04, 0.03)
    apart = np.where(phase < 0.5, eased(flight), 1 - eased(flight))
    body.feet[..., 0] += apart[:, None] * SIGNS * body.between(0.11, 0.16)
    body.reach(BOTH, np.sin(np.pi * phase) ** 2, body.between(2.5, 2.9), 1.5, 0, 0.3)
    return ['do jumping jacks', 'do star jumps', 'exercise with jumping jacks', 'perform jumping jacks']


def squat(body: Performer) -> list[str]:
    down = body.again(body.between(2.2, 3))
    body.feet[..., 0] += SIGNS * 0.04
    body.place += down[:, None] * (0, -body.between(0.15, 0.23), -0.07)
    body.trunk[:, BOW] += down * body.between(0.35, 0.6)
    body.reach(BOTH, down, body.between(1.2, 2), 0.15, 0, body.between(0.1, 0.9))
    return ['squat', 'do squats', 'squat down and up', 'crouch down', 'bend * knees', 'crouch', 'duck down']


def bow(body: Performer) -> list[str]:
    down = body.once(1.0)
    depth = body.between(0.6, 1.1)
    body.trunk[:, [BOW, NOD]] += down[:, None] * (depth, 0.6 * depth)
    body.place[:, 2] -= 0.06 * depth * down
    body.reach(BOTH, down, 0.6 * depth, 0.25, 0, 0.2)
    return ['bow', 'take a bow', 'bow politely', 'bend forward', 'bow down', 'bend over', 'lean forward']


def lean(body: Performer) -> list[str]:
    side, name = _side(body)
    over = body.once(1.1)
    body.feet[..., 0] += SIGNS * 0.04
    body.trunk[:, LEAN] += SIGNS[side] * over * body.between(0.3, 0.5)
    body.place[:, 0] -= SIGNS[side] * 0.03 * over
    body.reach([1 - side], over, body.between(2.3, 2.9), 1.5, 0, 0.6)
    forms = 'stretch to the {}', 'lean to the {}', 'bend sideways to * {}', 'lean {}', 'do a side bend to the {}'
    return ['stretch', *(form.format(name) for form in forms)]


def wave(body: Performer) -> list[str]:
    sides, phrases = _hands(body, 'wave {}', 'wave with {}', 'wave hello with {}', 'wave goodbye with {}')
    swing = np.sin(2 * np.pi * body.time / 0.85)
    body.reach(sides, body.once(0.6), body.between(1.3, 2) + 0.1 * swing, 1.3, 0.25, 1.15 + 0.45 * swing)
    return phrases + ['wave', 'wave hello', 'wave goodbye', 'greet a friend', 'say hi', 'wave a hand'] * (sides == [1])


def raise_hand(body: Performer) -> list[str]:
    sides, phrases = _hands(body, 'raise {}', 'lift {}', 'put {} up', 'reach up with {}', 'hold {} high')
    body.reach(sides, body.once(0.9), body.between(2.6, 2.95), body.between(0.8, 1.4), 0, 0.2)
    return phrases + (['cheer', 'celebrate'] if sides == BOTH else ['raise a hand'] * (sides == [1]))


def spread_arms(body: Performer) -> list[str]:
    body.reach(BOTH, body.once(0.9), body.between(1.4, 1.65), body.between(1.35, 1.55), 0, 0.1)
    return ['spread * arms', 'hold * arms out to the sides', 'do a t-pose', 'open * arms wide', 'stretch * arms out']


def clap(body: Performer) -> list[str]:
    roll = -0.4 + 0.3 * np.cos(2 * np.pi * body.time / 0.6)
    body.reach(BOTH, body.once(0.5), body.between(0.45, 0.7), 0.3, roll, body.between(1.3, 1.6))
    return ['clap', 'clap * hands', 'applaud', 'give a round of applause', 'clap along']


def punch(body: Performer) -> list[str]:
    side, name = _side(body)
    out = body.again(body.between(1.2, 1.6), 0.6)
    body.feet += SIGNS[:, None] * (0.03, 0, -0.05 * SIGNS[side])
    body.reach(BOTH, eased(body.time / 0.4), 0.55, 0.4, -0.3, 2.1)
    body.reach([side], out, 1.5, 0.35, -0.3, 0.1)
    body.trunk[:, TWIST] -= SIGNS[side] * 0.45 * out
    forms = 'punch with * {} hand', 'throw a {} punch', 'jab with * {} fist', 'punch with * {} arm'
    return ['punch', 'box', 'throw punches', *(form.format(name) for form in forms)]


def kick(body: Performer) -> list[str]:
    side, name = _side(body)
    out = body.again(body.between(1.8, 2.4), 0.6)
    body.feet[:, side] += np.column_stack([0.05 * SIGNS[side] * out, body.between(0.25, 0.4) * out, 0.42 * out**2])
    body.place[:, 0] -= SIGNS[side] * 0.04 * np.sqrt(out)
    body.trunk[:, BOW] -= 0.2 * out
    body.reach(BOTH, out, 0.7, 1.3, 0, 0.8)
    forms = 'kick with * {} leg', 'kick with * {} foot', 'do a front kick with * {} leg', 'kick * {} leg out'
    return ['kick', 'kick a ball', 'do a kick', *(form.format(name) for form in forms)]


def dance(body: Performer) -> list[str]:
    moves = Dance(int(body.random.integers(2**31)), turning=0)
    postures = np.array([moves.posture(time) for time in body.time])
    started = eased(body.time / 0.8)
    body.trunk += started[:, None] * postures[:, 0, 1:7]
    body.arms += started[:, None, None] * (postures[:, 3:, :4] - body.arms)
    body.feet[..., 0] += SIGNS * body.between(0, 0.14)
    beat = 2 * np.pi * body.time / 1.2
    body.place += started[:, None] * np.column_stack([0.04 * np.sin(beat), -0.04 * np.sin(beat) ** 2, 0 * beat])
    return ['dance', 'dance around', 'strike poses', 'dance to music', 'move to the beat', 'do a dance']


def balance(body: Performer) -> list[str]:
    side, name = _side(body)
    up = body.once(0.9)
    body.feet[:, side] += (
        up[:, None] * body.random.uniform((-0.04, 0.08, -0.2), (0.33, 0.26, 0.15)) * (SIGNS[side], 1, 1)
    )
    body.place[:, 0] -= SIGNS[side] * 0.05 * np.sqrt(up)
    body.reach(BOTH, up, body.between(0.3, 1.6), 1.5, 0, 0.3)
    forms = 'lift * {} leg', 'raise * {} leg', 'lift * {} foot', 'hold * {} leg up'
    return ['stand on one leg', 'balance on one foot', *(form.format(name) for form in forms)]


ACTIONS: tuple[Callable[[Performer], list[str]], ...] = (
    *(stand, walk, walk_back, sidestep, run, march, turn, jump, jumping_jacks, squat, bow, lean),
    *(wave, raise_hand, spread_arms, clap, punch, kick, dance, balance),
)
# Those with a left, a right and a two-handed form come up twice as often.
_TURNS = (*ACTIONS, wave, raise_hand)


def performance(seed: int) -> tuple[str, np.ndarray, list[str]]:
    """An action's name, the (T, HUMANML3D, 3) joints of someone who does it, and their captions."""
    random = np.random.default_rng([7, seed])
    action = _TURNS[seed % len(_TURNS)]
    adverb = str(random.choice([*TEMPOS], p=[0.15, 0.15, 0.7]))
    body = Performer(random, round(40 * (196 / 40) ** random.random()), random.uniform(*TEMPOS[adverb]))
    captions = [caption for phrase in action(body) for caption in sentences(f'{phrase} {adverb}'.strip())]
    return action.__name__, body.joints(), captions
