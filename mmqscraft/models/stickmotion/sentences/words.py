"""A sentence's words in their plain forms, and what they say apart from actions: numbers, sides and speeds."""

import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = word_set('a an the his her their its my your our some this that these those each either')
SUBJECTS = word_set(
    'he she they it i you we someone somebody person people man woman boy girl child kid guy lady figure character '
    'human avatar stickman who him them me us everyone everybody'
)
PREPOSITIONS = word_set(
    'in on at to into onto from for with of by toward along across through past over under near beside behind '
    'against above below between up down round around off out about as upon like without'
)
# After these, an action may be a noun: "takes a bow".
LIGHT_VERBS = word_set(
    'do make take give perform go have throw land deliver execute try attempt practise practice break burst begin '
    'start get drop hold strike finish end complete offer turn sink let keep continue show demonstrate enjoy set '
    'bang crank manage launch dip tip'
)
# These say nothing that a motion could show.
FILLERS = word_set(
    'be will would can should please just now there here also still away ahead straight forward normally casually '
    'again more very really quite rather bit little way all same time row total spot place moment position pose '
    'set rep repetition single simple body front side air high low deep deeply wide hard something '
    'first last once use pace speed other both hand arm fist finger leg foot knee hands arms fists legs feet knees '
    'ground floor motion movement exercise back backward sideways circle step lap one own together not home '
    'look smile wear dress lower land return repeat meanwhile repeatedly alternately music school work wake line '
    'only distance length path direction degree turn outside inside onward few breath rhythm beat series round'
)
# These name an action of their own where the clause names no other: "then takes off his coat".
VERBS_WHEN_ALONE = word_set('work row take make give set dip tip launch break strike show practise practice beat sink')
PRONOUNS = word_set('he she they it i you we')
ADJECTIVES = word_set(
    'good nice long short huge tiny great large full tall flat sharp smart firm soft light strong gentle polite proud '
    'big small happy sad angry lazy easy heavy mighty hearty steady neat perfect formal casual military solemn '
    'silent calm quiet loud warm wild sudden brief broad proper elegant confident giant crisp clean overhand overarm '
    'barefoot'
)
BODY_PAIRS = word_set('hands arms fists palms legs feet knees toes hips shoulders eyes ankles heels elbows')
_UNITS = (
    'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen '
    'eighteen nineteen'
)
_TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'
NUMBERS = dict(zip(f'{_UNITS} {_TENS}'.split(), [*range(20), *range(20, 100, 10)], strict=True))
_FORMS = word_set(
    'is:be are:be was:be were:be am:be been:be being:be has:have had:have does:do did:do done:do went:go gone:go '
    'ran:run sat:sit stood:stand lay:lie lays:lie laid:lie laying:lie lying:lie lain:lie knelt:kneel fell:fall '
    'fallen:fall threw:throw thrown:throw took:take taken:take gave:give made:make got:get held:hold bent:bend '
    'spun:spin swung:swing swam:swim drank:drink ate:eat crept:creep leapt:leap slept:sleep swept:sweep '
    'rose:rise shook:shake shot:shoot drove:drive spoke:speak fought:fight sprang:spring strode:stride '
    'snuck:sneak leant:lean kept:keep came:come began:begin broke:break flung:fling dying:die said:say '
    'forwards:forward backwards:backward towards:toward upwards:upward downwards:downward sideward:sideways '
    'leftward:left leftwards:left rightward:right rightwards:right laterally:sideways aside:sideways '
    'meter:metre meters:metre m:metre yard:metre yards:metre sec:second secs:second s:second min:minute '
    'anticlockwise:counterclockwise whilst:while afterward:afterwards'
)
_IRREGULAR = dict(pair.split(':') for pair in _FORMS)
# Turns of phrase, as simpler words that mean the same.
_IDIOMS = {
    r"n't\b": ' not',
    r"'s\b": '',
    r'°': ' degrees',
    r'\b(\d+) ?[x\N{MULTIPLICATION SIGN}](?!\w)|(?<!\w)[x\N{MULTIPLICATION SIGN}] ?(\d+)\b': r'\1\2 times',
    r'\b(instead of|rather than)\b': 'without',
    r'\b(faster and faster|speed(s|ing)? up|pick\w* up (speed|the pace))\b': 'faster',
    r'\bfigure (of )?(eight|8)\b': 'zigzag',
    r'\b(each|either) (?=hand|arm|fist|leg|foot|knee|side)': 'alternately ',
    r'\b(kick\w*) (left|right)\b(?! (leg|foot))': r'\1 with \2',
    r'\b(him|her|them|it|my|your)sel(f|ves)\b|\bright (away|now|there|here|(?=after|before))': ' ',
    r'\b(on|to) (his|her|their|the) right (?=after|before)': ' right ',
    r'\b(anti|counter) clockwise': 'counterclockwise',
    r'\bhands and knees\b': 'all fours',
    r'\btip(py)? toe': 'tiptoe',
    r'\b(up and down|over and over|again and again|continuously|several times|a few times)\b': 'repeatedly',
    r'\b(a?round and a?round)\b': 'round repeatedly',
    r'\b(back and forth|to and fro|(from )?side to side)\b': 'alternately',
    r'\b(look|glanc)(\w*) (to the )?left and (to the )?right\b': r'\1\2 around',
    r'\b(alternat\w+ )?(left and right|right and left)(?= (punch|jab|kick|lunge))': 'alternately',
    r'\b(at the same time|at once|simultaneously|all the while|the whole time|as (he|she|they) go(es)?)\b': 'meanwhile',
    r'\b(after (that|this|which)|followed by|following that|only to|and then|afterwards?|subsequently)\b': ' then ',
    r'\b(finally|lastly|later|eventually|next(?! to))\b': ' then ',
    r'\b(once more|one more time|a second time)\b': 'again',
    r'\b(all the way|right|completely|fully) a?round\b|\b(in )?(a|one) (full|complete) (circle|rotation|revolution)\b': '360 degrees',  # noqa: E501
    r'\b(once)\b': '1 times',
    r'\btwice\b': '2 times',
    r'\bthrice\b': '3 times',
    r'\b(a )?(couple|pair)( of)?\b|\bdouble(?! over)\b': '2',
    r'\b(a few|several|triple)\b': '3',
    r'\bhalf a dozen\b': '6',
    r'\ba dozen\b': '12',
    r'\bhalf a minute\b': '30 seconds',
    r'\b(a|one) (whole |full )?minute\b': '60 seconds',
    r'\bfor a (second|moment)\b|\bbriefly\b': '1.5 seconds',
    r'\bfor a (while|bit|long time)\b': '6 seconds',
    r'\b(a single|a(?=( \w+)? step\b))': '1',
    r'\bone eighty\b': '180',
    r'\bthree sixty\b': '360',
    r'\b(to|from) (the|one|his|her|their) sides?\b': 'sideways',
    r'\bas (fast|quickly) as( \w+){1,2}?( can| could| possible)\b|\bat (full|top|high) speed\b|\bin a (hurry|rush)\b': 'fast',  # noqa: E501
    r'\bas (\w+) as (possible|\w+ (can|could))': r'\1',
    r'\bin slow motion\b|\btak\w+ \w+ time\b': 'slowly',
    r'\bas (if|though)\b[^,;.]*': '',
}


class Word(NamedTuple):
    plain: str
    written: str
    article: str  # The article, possessive or number before it.

    @property
    def is_owned(self) -> bool:
        """It begins a noun phrase."""
        return bool(self.article)

    @property
    def with_article(self) -> str:
        return f'{self.article} {self.written}'.strip()

    @property
    def is_inflected(self) -> bool:
        return self.written in _IRREGULAR or bool(re.search(r'\w\w(ing|ed|[^su]s)$', self.written))

    @property
    def describes(self) -> bool:
        """It is an adjective or an adverb."""
        return self.plain in ADJECTIVES or bool(re.search(r'\w{4}(ly|ful|ous|ive|tic)$', self.plain))

    @property
    def number(self) -> float | None:
        return float(self.plain) if re.fullmatch(r'[0-9]+(\.[0-9]+)?', self.plain) else None


def words_of(sentence: str, vocabulary: Container[str]) -> list[Word]:
    """Determiners are left out. Each punctuation mark is `,`, or `then` where it ends a sentence."""
    text = unicodedata.normalize('NFKC', sentence).casefold().replace('\N{RIGHT SINGLE QUOTATION MARK}', "'")
    text = re.sub(r'[^\S\n]+|(?<=\w)[-\N{HYPHEN}_](?=\w)', ' ', text)
    text = re.sub(r'[;!?\n>]|\.(?!\d)', ' then ', text).replace('&', ' and ')
    for idiom, meaning in _IDIOMS.items():
        text = re.sub(idiom, meaning, text)
    words: list[Word] = []
    article = ''
    for written in re.findall(r'[0-9]+(?:\.[0-9]+)?|[^\W0-9]+|[,:]', text):
        if written in DETERMINERS:
            article = written
            continue
        plain = str(NUMBERS.get(written, _plain(written.replace(':', ','), vocabulary)))
        if written in NUMBERS and words and words[-1].written.endswith('ty') and words[-1].written in NUMBERS:
            plain = str(NUMBERS[words.pop().written] + NUMBERS[written])
        words.append(Word(plain, written, article))
        article = ''
    return words


def _plain(written: str, vocabulary: Container[str]) -> str:
    if written in _IRREGULAR or written in vocabulary:
        return _IRREGULAR.get(written, written)
    stem = re.sub(r'(ing|ed|es|s)$', '', written)
    doubled = stem[:-1] if stem[-2:] == 2 * stem[-1:] else stem
    # A short stem keeps its vowel short only by doubling: "hoping" is not "hopping".
    is_short = re.fullmatch(r'[^aeiou]+[aeiou][^aeiouwxy]', stem) and not written.endswith(f'{stem}s')
    forms = [written.removesuffix('s'), f'{stem}e', *([] if is_short else [stem, doubled]), re.sub('i$', 'y', stem)]
    return next((form for form in forms if form in vocabulary and not (is_short and form == stem)), written)
