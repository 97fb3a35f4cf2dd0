"""A plan's steps as the model performs them: with the ways into and out of postures, and each with its length."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mmqscraft.models.stickmotion.repertoire import ACTIONS, STANDING, Kind
from mmqscraft.models.stickmotion.sentences.plan import Plan, Step

USUAL_SECONDS = 4.0  # Of what goes on.
SHORTEST_SECONDS = 1.0
FOOTSTEP_SECONDS = 0.55
METRES_A_SECOND = 1.2  # The piece's own pace replaces this guess.
MOST_HURRY = 4
_POSTURES = {action.posture for action in ACTIONS.values()}
# A person goes from one of these postures to the other without standing up.
NEIGHBOURS = ({'sit on the floor', 'lie down'}, {'kneel', 'kneel on both knees'})


def staged(plan: Plan) -> list[Step]:
    steps: list[Step] = []
    posture = plan.posture
    for step in plan.steps:
        if step.action.layer and posture not in (STANDING, 'plank'):  # Who sits and then waves stays seated.
            step = Step(ACTIONS[posture], '', seconds=seconds_of(step) + 0.5, layers=(step, *step.layers))
        speed = step.speed if step.action.name in _POSTURES else 1  # "Sits down slowly".
        steps += _between(posture, step.action.posture, speed)
        steps += _half_turns(step) if step.action.name == 'turn' else [step]
        posture = step.action.ends_in
    return steps


def _between(posture: str, wanted: str, speed: float) -> Iterator[Step]:
    if posture != wanted and {posture, wanted} not in NEIGHBOURS:
        names = f'rise from {posture}', f'start to {wanted}'
        yield from (Step(ACTIONS[name], '', speed=speed) for name in names if name in ACTIONS)


def _half_turns(step: Step) -> list[Step]:
    """And what is left over."""
    halves, rest = divmod(abs(step.degrees), 180)
    parts = [180.0] * int(halves) + [rest] * bool(rest)
    return [
        replace(step, action=ACTIONS['turn round' if part > 135 else 'turn'], degrees=math.copysign(part, step.degrees))
        for part in parts
    ]


def piece_seconds(step: Step) -> float:
    return step.action.seconds / abs(step.speed)


def repetitions(step: Step) -> int:
    """Of an action that does not go on."""
    if step.count or step.action.kind is Kind.HELD:
        return step.count or 1
    if step.seconds:
        return max(round(step.seconds / piece_seconds(step)), 1)
    return int(step.action.usual or 1)


def seconds_of(step: Step) -> float:
    """Fades apart."""
    action = step.action
    if step.seconds:
        return step.seconds
    if not action.goes_on:
        return repetitions(step) * piece_seconds(step)
    if step.count:
        return step.count * FOOTSTEP_SECONDS / abs(step.speed)
    if step.metres:
        return step.metres / METRES_A_SECOND / abs(step.speed)
    return max([action.usual or USUAL_SECONDS, *(seconds_of(layer) + 0.5 for layer in step.layers)])


def lasting(steps: Sequence[Step], seconds: float) -> list[Step]:
    """Steps that take about so long. What goes on gives or takes the difference; else a lone action is repeated."""
    total = sum(map(seconds_of, steps))
    free = [step for step in steps if is_open_ended(step) and step.action.goes_on]
    last = steps[-1]
    if not free and is_open_ended(last) and total < seconds and (last.action.kind is Kind.HELD or last.action.usual):
        free = [last]
    given = sum(map(seconds_of, free))
    if (least := total - given + SHORTEST_SECONDS * len(free)) > MOST_HURRY * seconds:
        raise ValueError(f'too short for all that the text asks, which takes {least:.0f} s')
    if free:
        scale = (seconds - total + given) / given
        return [
            replace(step, seconds=max(scale * seconds_of(step), SHORTEST_SECONDS)) if step in free else step
            for step in steps
        ]
    if len(steps) == 1 and is_open_ended(last) and not last.action.leaves and seconds > 2 * total:
        return [replace(last, count=int(seconds / total))]
    if seconds - total > SHORTEST_SECONDS:
        return [*steps, Step(ACTIONS[last.action.ends_in], '', seconds=seconds - total)]
    return list(steps)


def is_open_ended(step: Step) -> bool:
    return not (step.count or step.seconds or step.metres or step.degrees)
