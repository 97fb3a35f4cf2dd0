"""The actions that one clause names, and how each is to be done. Every word must be accounted for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from mmqscraft.models.stickmotion.sentences.phrases import OTHER_ACTIONS, PHRASES, PREPARING, WITH_AN_OBJECT
from mmqscraft.models.stickmotion.sentences.words import (
    BODY_PAIRS,
    FILLERS,
    LIGHT_VERBS,
    PREPOSITIONS,
    PRONOUNS,
    SUBJECTS,
    VERBS_WHEN_ALONE,
    Word,
    word_set,
)

SPEEDS = {
    **dict.fromkeys(word_set('slowly slow leisurely unhurriedly lazily sluggishly gradually'), 0.65),
    **dict.fromkeys(word_set('quickly quick fast faster rapidly rapid briskly brisk swiftly swift speedily'), 1.45),
    **dict.fromkeys(word_set('hurriedly hastily frantically vigorously energetically furiously'), 1.45),
}
WAYS_ROUND = {'clockwise': 'right', 'counterclockwise': 'left'}
UNITS = {'second': ('seconds', 1), 'minute': ('seconds', 60), 'degree': ('degrees', 1), 'metre': ('metres', 1)}
LIMBS = word_set('hand arm fist finger palm elbow leg foot knee')
PART_OF = {'crawl': 'get on all fours', 'wave': 'raise a hand', 'cheer': 'raise a hand', 'stretch': 'raise a hand'}
THINGS = word_set('box phone')  # As nouns, these are no actions.
SILENT = FILLERS | LIGHT_VERBS | SUBJECTS | PREPOSITIONS | BODY_PAIRS
_QUALIFIERS = FILLERS - LIGHT_VERBS - SUBJECTS
VOCABULARY = frozenset(
    re.findall('[a-z]{2,}', ' '.join([*PHRASES.values(), OTHER_ACTIONS, *SILENT, *SPEEDS, *UNITS, *LIMBS]))
)


class UnknownActionError(ValueError):
    """Its message is the words that ask for the action."""

    def __init__(self, words: Sequence[Word]) -> None:
        super().__init__(' '.join(word.with_article for word in words))


@dataclass
class Mention:
    """Args:
    phrase: A key of `PHRASES`. None if the clause only says how: "and then with the left".
    manner: Any of `limb`, `way`, `count`, `times`, `seconds`, `degrees`, `metres` and `speed`.
    words: Those of the phrase, and those that go with it.
    is_simultaneous: With the mention before it in the clause.
    """

    phrase: str | None
    manner: dict[str, str | float] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    is_simultaneous: bool = False


class _Span(NamedTuple):
    phrase: str
    start: int
    stop: int


def mentions_in(clause: Sequence[Word], follows: str | None) -> tuple[list[Mention], list[str]]:
    """And the words that are ignored. `follows` is the phrase that the sentence named last."""
    bare, styles = _without_styles(clause)
    words, manners = _without_manners(bare)
    text = ''.join(f'{word.plain} ' for word in words)
    spans = _spans(words, text)
    ignored = _ignored(words, spans, follows)
    is_passive = any(_is_passive(words, span) for span in spans)
    if ignored is None or is_passive or re.search(rf'\b({OTHER_ACTIONS})\b', text):
        raise UnknownActionError(clause)
    mentions = [Mention(span.phrase, is_simultaneous=_is_alongside(words, span)) for span in spans] or [Mention(None)]
    if len(spans) > 1 and words[spans[0].start].written.endswith('ing') and words[spans[0].stop].plain in SUBJECTS:
        mentions[1].is_simultaneous = True  # "A waving man walks".
    # A count stands before its noun's adjectives: "three deep bows".
    starts = [_phrase_start(words, span.start) if _is_noun(words, span.start) else span.start for span in spans[1:]]

    def owner(place: int) -> Mention:
        return mentions[sum(start <= place for start in starts)]

    for place, word in enumerate(words):
        owner(place).words.append(word.plain)
    for place, name, value in manners:
        owner(place).manner[name] = value
    return mentions, styles + ignored


def _without_styles(clause: Sequence[Word]) -> tuple[list[Word], list[str]]:
    """Without the adjectives and adverbs that no phrase has; and those of them that are not about the person."""
    words: list[Word] = []
    styles = []
    article = ''
    for word in clause:
        article = word.article or article
        if word.describes and word.plain not in VOCABULARY:
            styles += [word.written] * bool(words or not article)
        else:
            words.append(word._replace(article=article))
            article = ''
    return words, styles


def _without_manners(clause: Sequence[Word]) -> tuple[list[Word], list[tuple[int, str, str | float]]]:
    """The other words; and each manner, with its place among them. A direction leaves `sideways` behind."""
    pending = list(clause)
    words: list[Word] = []
    manners: list[tuple[int, str, str | float]] = []
    while pending:
        word = pending.pop(0)
        following = pending[0].plain if pending else ''
        place = len(words)
        starts_noun = word.is_owned
        if word.plain in ('be', 'go') and words and words[-1].plain in BODY_PAIRS:
            continue
        if word.plain == 'both' or (word.number == 2 and following in BODY_PAIRS):
            manners.append((place - 1, 'limb', 'both'))
        elif word.number is not None:
            starts_noun = following not in ('time', *UNITS)
            if not starts_noun:
                name, factor = UNITS.get(pending.pop(0).plain, ('times', 1))
                manners.append((place - 1, name, word.number * factor))
            elif word.number in (90, 180, 360) and following in ('', 'turn', 'spin'):
                manners.append((place, 'degrees', word.number))
            elif following not in LIMBS | SUBJECTS | {'place', 'spot'}:
                manners.append((place, 'count', word.number))
        elif word.plain in SPEEDS:
            is_stressed = bool(words) and words[-1].plain in ('very', 'really', 'extremely')
            manners.append((place - (not word.is_owned), 'speed', SPEEDS[word.plain] ** (1 + 0.5 * is_stressed)))
        elif word.plain in WAYS_ROUND:
            manners.append((place - 1, 'way', WAYS_ROUND[word.plain]))
        elif word.plain not in ('left', 'right'):
            words.append(word)
            continue
        elif following in LIMBS or following in ('jab', 'punch', 'kick') or (words and words[-1].plain == 'with'):
            manners.append((place, 'limb', word.plain))
        else:
            if words and words[-1].plain in ('to', 'toward', 'on'):
                words.pop()
            pending = pending[following == 'side' :]
            manners.append((len(words) + (following in ('turn', 'step')), 'way', word.plain))
            words.append(Word('sideways', word.written, word.article))
            starts_noun = False
        if starts_noun and pending:
            pending[0] = pending[0]._replace(article=word.article or word.written)
    return words, manners


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(phrase, re.compile(f'({form})(?= )')) for phrase, forms in PHRASES.items() for form in forms.split(' | ')]


def _spans(words: Sequence[Word], text: str) -> list[_Span]:
    spans: list[_Span] = []
    place = 0
    while place < len(words):
        offset = sum(len(word.plain) + 1 for word in words[:place])
        found = [(match[0], phrase) for phrase, pattern in _patterns() if (match := pattern.match(text, offset))]
        matched, phrase = max(found, key=lambda pair: len(pair[0]), default=('', ''))
        stop = place + matched.count(' ') + 1
        if not matched or not _is_action(words, place, stop):
            place += 1
            continue
        last = spans[-1] if spans else None
        if last and last.stop - last.start == 1 and words[last.start].plain in LIGHT_VERBS and _is_noun(words, place):
            spans.pop()  # "Throws a punch".
        if last and last.stop < place and _names_the_person(words, last):
            spans.clear()
        if not spans or phrase not in (spans[-1].phrase, PART_OF.get(spans[-1].phrase)):
            spans.append(_Span(phrase, place, stop))
        place = stop
    return spans


def _names_the_person(words: Sequence[Word], span: _Span) -> bool:
    """As "ballet" does in "a ballet dancer bows"."""
    first, following = words[span.start], words[span.stop]
    is_noun = following.plain not in SILENT - (SUBJECTS - PRONOUNS)
    return span.start == 0 and first.is_owned and is_noun and not first.written.endswith('ing')


def _phrase_start(words: Sequence[Word], place: int) -> int:
    """Of the noun phrase that the word may be in, over its adjectives."""
    while place and not words[place].is_owned and (words[place - 1].plain in _QUALIFIERS or words[place - 1].describes):
        place -= 1
    return place


def _is_noun(words: Sequence[Word], place: int) -> bool:
    return words[_phrase_start(words, place)].is_owned


def _is_action(words: Sequence[Word], start: int, stop: int) -> bool:
    """A noun is one after a verb such as "takes", but not in "climbs a box" or "stands by the drive"."""
    first = words[start]
    if stop - start == 1 and first.plain in THINGS and start and not first.written.endswith('ing'):
        return not _is_noun(words, start) and words[start - 1].plain not in PREPOSITIONS | {'throw', 'push', 'kick'}
    if not _is_noun(words, start) or first.plain in BODY_PAIRS | LIMBS:
        return True
    before = [word.plain for word in words[: _phrase_start(words, start)]]
    if before[-1:] == ['into']:  # "Runs into a cartwheel".
        return True
    while before and before[-1] in ('for', 'into', 'in', 'with', 'to', 'out', 'off', 'at', 'down', 'forward'):
        before.pop()
    return not before or before[-1] in LIGHT_VERBS | SUBJECTS | {'dance'}


def _is_passive(words: Sequence[Word], span: _Span) -> bool:
    """Whether it is done to the person: "gets punched"."""
    is_participle = words[span.start].written.endswith(('ed', 'thrown'))
    follows_auxiliary = any(word.plain in ('be', 'get') for word in words[max(span.start - 2, 0) : span.start])
    return span.phrase in WITH_AN_OBJECT and is_participle and follows_auxiliary


def _is_alongside(words: Sequence[Word], span: _Span) -> bool:
    first = words[span.start]
    return (first.written.endswith('ing') and not first.is_owned) or first.plain in BODY_PAIRS | LIMBS


def _ignored(words: Sequence[Word], spans: Sequence[_Span], follows: str | None) -> list[str] | None:
    """The words that only describe the person or the place. None if a word asks for some other action."""
    ignored = []
    phrase = None  # The last so far in this clause.
    role = 'subject'
    for place, word in enumerate(words):
        if span := next((span for span in spans if span.start <= place < span.stop), None):
            phrase = span.phrase
            role = 'setting' if word.plain in PREPOSITIONS - {'up', 'down', 'out'} else 'object'
        elif word.plain in PREPOSITIONS or word.plain in ('wear', 'dress', 'look'):
            role = 'setting'
        elif not spans and word.plain in VERBS_WHEN_ALONE and not word.is_owned:
            return None
        elif word.plain in LIGHT_VERBS and not word.is_owned:
            role = 'object'
        elif word.plain in SILENT:
            pass
        elif word.describes or (len(words) == 1 and follows is None and word.written.endswith('ed')):
            ignored += [word.written] * (role != 'subject' or not word.is_owned)
        elif place and words[place - 1].plain == 'to' and phrase and phrase not in PREPARING:
            ignored.append(word.written)  # A purpose: "runs to catch the bus".
        elif _is_verb(words, place, spans, role) or (role == 'object' and phrase not in WITH_AN_OBJECT):
            return None
        elif role == 'subject' and not spans and follows and follows not in WITH_AN_OBJECT:
            return None  # "Runs, then a handstand".
        elif role == 'setting':
            ignored.append(word.written)
    return ignored


def _is_verb(words: Sequence[Word], place: int, spans: Sequence[_Span], role: str) -> bool:
    """For a word that is in no phrase."""
    word = words[place]
    before = words[place - 1].plain if place else None
    after = words[place + 1].plain if place + 1 < len(words) else None
    if word.is_owned or after in SUBJECTS - {'him', 'them', 'me', 'us', 'it', 'someone', 'somebody'}:
        return False
    if before is None:  # A name, or an order.
        return word.is_inflected or not any(words[span.start].is_inflected for span in spans if span.start <= 2)
    if before in PREPOSITIONS:
        return before == 'to' or (word.written.endswith('ing') and not word.written.endswith('thing'))
    if role == 'subject':
        is_plural = any(span.start == place + 1 and not words[span.start].is_inflected for span in spans)
        return before in SUBJECTS or (word.is_inflected and not is_plural)
    return word.written.endswith('ing') and not _is_noun(words, place - 1)
