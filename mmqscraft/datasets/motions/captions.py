"""Sentences from verb phrases."""

import re
from collections.abc import Sequence

SUBJECTS = ('a person', 'someone', 'a man', 'a woman', 'the person', 'he', 'she', 'the figure')
_DOUBLING = ('run', 'jog', 'step', 'hop', 'clap', 'squat', 'spin', 'put', 'jab', 'dip', 'swivel')


def sentences(phrase: str, subjects: Sequence[str] = SUBJECTS, bare: bool = True) -> list[str]:
    """The ways to say `raise * left hand`, where * is the owner. `bare` adds those with no subject."""
    verb, space, rest = phrase.partition(' ')
    does = verb + ('es' if verb.endswith(('ch', 'sh', 'o')) else 's')
    doing = (verb + verb[-1] if verb.endswith(_DOUBLING) else verb.removesuffix('e')) + 'ing'
    said = []
    for subject in subjects:
        owner = {'man': 'his', 'he': 'his', 'woman': 'her', 'she': 'her'}.get(subject.split()[-1], 'their')
        said += [f'{subject} {form}{space}{rest}'.replace('*', owner) for form in (does, f'is {doing}')]
    if bare:
        said += [phrase.replace('*', 'your'), phrase.replace('*', 'the'), f'{doing}{space}{rest}'.replace('*', 'the')]
    return [sentence.capitalize() + '.' if index % 3 == 0 else sentence for index, sentence in enumerate(said)]


def mirrored(caption: str) -> str:
    """With left and right, and the ways round, swapped."""
    other = {'left': 'right', 'right': 'left', 'clockwise': 'counterclockwise'}
    pattern = r'\b(left|right|(?:counter|anti)?[- ]?clockwise)(?=\b|wards?\b)'

    def swap(match: re.Match[str]) -> str:
        lead = ' ' * match[0].startswith(' ')
        return lead + other.get(match[0].strip().lower(), 'clockwise')

    return re.sub(pattern, swap, caption, flags=re.IGNORECASE)
