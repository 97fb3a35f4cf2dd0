"""From a sentence's clauses to a plan: their order, what is done at once, and each action's variant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mmqscraft.models.stickmotion.repertoire import ACTIONS, CAPTIONS, SIDED, STANDING, Action
from mmqscraft.models.stickmotion.sentences.clauses import (
    LIMBS,
    SPEEDS,
    VOCABULARY,
    Mention,
    UnknownActionError,
    mentions_in,
)
from mmqscraft.models.stickmotion.sentences.plan import Plan, Step
from mmqscraft.models.stickmotion.sentences.words import PRONOUNS, SUBJECTS, Word, word_set, words_of

LINKS = word_set(', then and but before after until while when')
ALONGSIDE = word_set('while as')
SUBORDINATE = word_set('before after while when')
MOST_TIMES = 100
MOST_ACTIONS = 200
REPEATEDLY = 4
LAP_SECONDS = 8
STEPPING_SECONDS = 2
TURNS = {'turn': 90, 'turn round': 180, 'spin': 360}
# "Bends down and picks it up" is one action.
LEADS_INTO = {name: ['bend over', 'crouch', 'squat'] for name in ('pick up', 'put down')}
LEADS_INTO |= {'touch the toes': ['bend over'], 'bow': ['bend over']}
LEADS_INTO |= {'fall': ['fall', 'stagger'], 'wave': ['raise a hand']}
# Two at once that are an action of their own.
COMBINED = {('walk', 'crouch'): 'walk crouched', ('sneak', 'crouch'): 'walk crouched', ('walk', 'dribble'): 'dribble'}
COMBINED |= {('run', 'dribble'): 'dribble', ('walk', 'push'): 'push', ('walk', 'stand on tiptoe'): 'sneak'}


@dataclass
class _Clause:
    links: set[str] = field(default_factory=set)  # The words that join it to the one before.
    words: list[Word] = field(default_factory=list)


type _Group = list[Mention]  # What is done at once.


def read_plan(sentence: str) -> Plan:
    """Raises `UnknownActionError`, or `ValueError` for known actions that cannot be done as it says."""
    words = words_of(sentence, VOCABULARY)
    groups, ignored = _groups(_clauses(words))
    if not groups:
        raise UnknownActionError([])
    steps: list[Step] = []
    for group, following in zip(groups, [*groups[1:], None], strict=True):
        if following and len(group) == 1 and _leads_into(group[0], following[0]):
            following[0].manner = group[0].manner | following[0].manner
            continue
        own = [_steps(mention, steps) for mention in group]
        ignored += ['both' for mention, made in zip(group, own, strict=True) if _is_one_sided(mention, made)]
        steps += _together(own)
    if not steps:  # It only turns to where it faces already.
        steps = [Step(ACTIONS[STANDING], '')]
    return Plan(tuple(steps), _first_posture(groups[0][0]), tuple(dict.fromkeys(ignored)))


def _leads_into(mention: Mention, following: Mention) -> bool:
    is_its_own = mention.manner.keys() & {'count', 'times', 'seconds'}
    sides = {one.manner['limb'] for one in (mention, following) if 'limb' in one.manner}
    return mention.phrase in LEADS_INTO.get(following.phrase or '', ()) and not is_its_own and len(sides) < 2


def _is_one_sided(mention: Mention, steps: Sequence[Step]) -> bool:
    """Whether one limb does what both were asked to."""
    sides = {part.variant for step in steps for part in (step, *step.layers)}
    return mention.manner.get('limb') == 'both' and len(sides & {*SIDED}) == 1


def _clauses(words: Sequence[Word]) -> list[_Clause]:
    clauses = [_Clause()]
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word.plain in LINKS or (word.plain == 'as' and following and following.plain in SUBJECTS):
            if clauses[-1].words:
                clauses.append(_Clause())
            clauses[-1].links.add(word.plain)
        elif _may_be_subject(word, following) and clauses[-1].words and clauses[-1].links & SUBORDINATE:
            clauses.append(_Clause({','}, [word]))  # "After bowing she sits" lacks its comma.
        else:
            clauses[-1].words.append(word)
    return [clause for clause in clauses if clause.words]


def _may_be_subject(word: Word, following: Word | None) -> bool:
    if word.plain in SUBJECTS and word.is_owned:
        return following is not None and following.plain not in SUBJECTS  # Else it is an object.
    return word.plain in PRONOUNS - {'it', 'you'}


def _groups(clauses: Sequence[_Clause]) -> tuple[list[_Group], list[str]]:
    """In the order of time; and the ignored words."""
    groups: list[_Group] = []
    ignored: list[str] = []
    last: Mention | None = None
    early = Mention(None)  # What is said before any action: "Slowly, she bows".
    opening: set[str] = set()  # The links of a clause that waits for its main one: "While walking, ...".
    dangles = False
    rounds = 1  # Of the whole: "Repeat three times: squat, then jump".
    for clause in clauses:
        plain = [word.plain for word in clause.words]
        if {'not', 'never'} & {*plain} or plain[0] == 'without':
            continue
        kept = plain.index('without') if 'without' in plain else None
        mentions, unused = mentions_in(clause.words[:kept], last.phrase if last else None)
        ignored += unused
        first = mentions[0]
        if first.phrase is None and 'repeat' in first.words and not first.manner.keys() - {'times'}:
            times = _whole(float(first.manner.get('times', 2)))
            rounds = rounds if groups else times
            groups *= times
            if len(groups) > MOST_ACTIONS:
                raise ValueError(f'it may ask for {MOST_ACTIONS} actions at most')
            continue
        if first.phrase is None:
            if last is None or not _is_another(first, clause.links):
                (last or early).manner |= first.manner
                (last or early).words += first.words
                if 'meanwhile' in first.words and len(groups) > 1:
                    groups[-2:] = [groups[-2] + groups[-1]]
                continue
            first = mentions[0] = _again(last, first)
        elif last is None:
            first.manner = early.manner | first.manner
        opens = last is None or 'then' in clause.links
        # "Runs, waving" or "Waving, she runs".
        is_participle = clause.links == {','} and last and (first.is_simultaneous, dangles).count(True) == 1
        is_participle = is_participle and any(_is_light(mention) for mention in (first, last))
        dangles = opens and first.is_simultaneous and (plain[0] == 'with' or clause.words[0].written.endswith('ing'))
        dangles = dangles and not clause.links & {'before', 'after'}
        first.is_simultaneous = bool(
            opening & ALONGSIDE or (not opens and (clause.links & ALONGSIDE or is_participle)) or 'meanwhile' in plain
        )
        comes_first = 'before' in opening or ('after' in clause.links and not opens)
        place = len(groups) - comes_first
        for mention in mentions:
            if mention.is_simultaneous and place:
                groups[place - 1].append(mention)
            else:
                groups.insert(place, [mention])
                place += 1
        opening = clause.links if opens else set()
        last = mentions[-1]
    return groups * rounds, ignored


def _whole(times: float) -> int:
    if times % 1 or not 1 <= times <= MOST_TIMES:
        raise ValueError(f'a count must be a whole number from 1 to {MOST_TIMES}')
    return int(times)


def _is_light(mention: Mention | None) -> bool:
    """Whether it leaves the legs free."""
    return mention is not None and mention.phrase in ACTIONS and bool(ACTIONS[mention.phrase].layer)


def _is_another(mention: Mention, links: set[str]) -> bool:
    """For a clause that names no action: whether it asks for the last one anew."""
    changes = {'limb', 'way', 'speed'} & {*mention.manner} or {'forward', 'backward', 'other'} & {*mention.words}
    returns = 'back' in mention.words and len(mention.words) == 1
    return bool({'again', 'repeat'} & {*mention.words} and not {'lower', 'down'} & {*mention.words}) or bool(
        links & {'then', 'and'} and (changes or returns) and not {'lower', 'land', 'drop'} & {*mention.words}
    )


def _again(last: Mention, changes: Mention) -> Mention:
    manner = dict(last.manner)
    if {'forward', 'backward', 'back'} & {*changes.words}:
        manner.pop('way', None)
    for name in ('limb', 'way'):
        if 'other' in changes.words and manner.get(name, 'right') in SIDED and (name == 'limb' or name in manner):
            manner[name] = 'right' if manner.get(name) == 'left' else 'left'
    if 'way' in changes.manner and 'limb' in manner:
        manner['limb'] = changes.manner['way']
    kept = last.words if {'again', 'repeat'} & {*changes.words} else []
    return Mention(last.phrase, manner | changes.manner, kept + changes.words)


def _first_posture(mention: Mention) -> str:
    if mention.phrase != 'stand up':
        return STANDING
    clues = {'kneel': 'kneel knees', 'lie down': 'lie bed wake', 'sit on the floor': 'floor ground'}
    return next((posture for posture, words in clues.items() if word_set(words) & {*mention.words}), 'sit')


def _steps(mention: Mention, earlier: Sequence[Step]) -> list[Step]:
    previous = earlier[-1] if earlier else None
    words = set(mention.words)
    manner = {name: float(value) for name, value in mention.manner.items() if not isinstance(value, str)}
    way = str(mention.manner.get('way', ''))
    limb = str(mention.manner.get('limb', 'both' if words & {'hands', 'arms', 'fists'} else ''))
    times = manner.get('times', manner.get('count'))
    times = times if times is None else _whole(times)
    if 0 in manner.values():
        raise ValueError('a time, a distance or an angle must be above 0')
    speed = manner.get('speed', 1.0)
    phrase = mention.phrase or STANDING
    if phrase == 'face the front':
        degrees = (180 - sum(step.degrees for step in earlier)) % 360 - 180
        return _turning(abs(degrees), SIDED[degrees > 0], speed, set()) if degrees else []
    if phrase in TURNS:
        return _turning(manner.get('degrees', TURNS[phrase]) * (times or 1), way or SIDED[0], speed, words)
    if phrase in ('stand up', 'stay'):
        posture = previous.action.ends_in if previous and phrase == 'stay' else STANDING
        return [Step(ACTIONS[posture], '', seconds=manner.get('seconds'), speed=speed)]
    has_turned = previous is not None and previous.action.name == 'turn' and abs(previous.degrees) == 180
    is_backward = 'backward' in words or ('back' in words and not has_turned and not words & {'hands', 'circle'})
    action, variant = _action(phrase, limb, way, is_backward, words)
    step = Step(action, variant, seconds=manner.get('seconds'), speed=speed)
    if action.travels:
        return _travelling(step, manner, way, is_backward, words)
    if 'backward' in words and variant not in ('back', 'backward') and action.name not in ('fall', 'backflip'):
        raise ValueError(f'it cannot {action.name} backward')
    if variant in SIDED and 'alternately' in words and words & LIMBS:  # "Twice with each leg".
        return [replace(step, variant=side, count=times) for side in SIDED]
    if times is None and words & {'repeatedly', 'alternately', 'keep'} and not action.goes_on:
        times = max(REPEATEDLY, int(action.usual or 0))
    if times and action.posture == action.name != STANDING:  # "Sits down three times".
        return [step, Step(ACTIONS[STANDING], '')] * times if times > 1 else [step]
    if 'alternately' in words and variant in SIDED and times:
        return [replace(step, variant=SIDED[turn % 2], count=1) for turn in range(times)]
    step = replace(step, count=None if action.goes_on else times)
    if mention.manner.get('limb') == 'both' and variant in SIDED and action.layer:
        other = replace(step, variant=SIDED[variant == SIDED[0]])
        return [step, other] if action.name == 'punch' else [replace(step, layers=(other,))]
    return [*_turning(90, way, speed, set()), step] if action.name == 'jump' and way else [step]


def _action(phrase: str, limb: str, way: str, is_backward: bool, words: set[str]) -> tuple[Action, str]:
    """With its variant."""
    if phrase == 'point' and (way or 'sideways' in words):
        phrase, limb = 'point aside', way or limb
    if phrase == 'hop' and (way or is_backward or 'forward' in words) and not words & {'leg', 'foot'}:
        phrase = 'jump'
    if phrase == 'kneel' and limb == 'both':
        phrase = 'kneel on both knees'
    if phrase == 'walk sideways' or (phrase == 'walk' and 'sideways' in words and 'circle' not in words):
        phrase = f'walk {way or "left"}'
    action = ACTIONS.get(phrase) or CAPTIONS[phrase]
    wanted = [phrase.removeprefix(action.name).strip(), limb, way]
    wanted += ['backward', 'back'] * is_backward + ['forward'] * bool(way or words & {'forward', 'ahead'})
    if action.travels:  # Its left and right are no sides.
        wanted[1:3] = []
    return action, next((variant for variant in wanted if variant and variant in action.variants), action.variants[0])


def _turning(degrees: float, way: str, speed: float, words: set[str]) -> list[Step]:
    degrees *= 2 if 'repeatedly' in words else 1
    if degrees > MOST_TIMES * 180:
        raise ValueError(f'a turn may be of {MOST_TIMES * 180} degrees at most')
    return [Step(ACTIONS['turn'], way, speed=speed, degrees=degrees if way == 'left' else -degrees)]


def _travelling(step: Step, manner: dict[str, float], way: str, is_backward: bool, words: set[str]) -> list[Step]:
    if step.speed == 1 and step.variant in SPEEDS:  # "Hurries" is "walks quickly".
        step = replace(step, speed=SPEEDS[step.variant])
    pace = 'quickly' if step.speed > 1 else 'slowly'
    if is_backward and step.variant != 'backward':
        own = 'backward' in step.action.variants
        step = replace(step, variant='backward') if own else replace(step, speed=-step.speed)
    elif step.speed != 1 and pace in step.action.variants and step.variant in ('', pace):
        step = replace(step, variant=pace, speed=step.speed**0.5)  # Captured at that pace, it needs less.
    if words & {'circle', 'lap'} or 'degrees' in manner:
        degrees = manner.get('degrees', 360) * manner.get('times', manner.get('count', 1))
        seconds = step.seconds or LAP_SECONDS * degrees / 360
        return [replace(step, degrees=-degrees if way == 'right' else degrees, seconds=seconds)]
    if (
        'step' in words
        and not words & {'walk', 'alternately'}
        and step.action.name == 'walk'
        and not manner.keys() & {'count', 'metres', 'seconds'}
    ):  # "Steps back" is no long walk.
        return [
            replace(step, count=int(manner['times'])) if 'times' in manner else replace(step, seconds=STEPPING_SECONDS)
        ]
    step = replace(step, count=int(manner['count']) if 'count' in manner else None, metres=manner.get('metres'))
    if 'alternately' in words:
        if step.variant in SIDED:
            return [replace(step, variant=side) for side in SIDED]
        return [step, *_turning(180, SIDED[0], 1, set()), step]
    turn = _turning(90, way, 1, set()) if way and step.variant not in SIDED else []
    return [*turn, *[step] * int(manner.get('times', 1))]


def _together(mentions: list[list[Step]]) -> Iterator[Step]:
    """Each mention's steps, all at once. One of them has the legs, and the others are laid over it."""
    if not (mentions := [steps for steps in mentions if steps]):
        return
    if len(mentions) > 1:
        mentions = [steps for steps in mentions if steps[0].action.name != STANDING] or mentions[:1]
    bases, *others = sorted(mentions, key=lambda steps: (bool(steps[0].action.layer), not steps[0].action.travels))
    for steps in others:
        base, other = bases[-1], steps[0]
        names = base.action.name, other.action.name
        if other.action.layer:
            bases[-1] = replace(base, layers=(*base.layers, other))
        elif base.action.travels and other.degrees:
            bases[-1] = replace(base, degrees=sum(step.degrees for step in steps))
        elif names in COMBINED:
            bases[-1] = replace(base, action=ACTIONS[COMBINED[names]], variant='')
        elif other.action.posture == base.action.name:  # "Lies there doing sit-ups".
            bases = steps
        elif base.action.posture != other.action.name and names[0] != names[1]:
            raise ValueError(f'it cannot {names[0]} and {names[1]} at once, as both need the legs')
    yield from bases
