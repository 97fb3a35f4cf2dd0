"""Sentences to plans. None of them is among the benchmark's test sentences."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.models.stickmotion.repertoire import CAPTIONS, NAMES
from mmqscraft.models.stickmotion.sentences.clauses import VOCABULARY, UnknownActionError
from mmqscraft.models.stickmotion.sentences.reading import read_plan
from mmqscraft.models.stickmotion.timing import seconds_of, staged
from tests.helpers import PROJECT

LACKING = (PROJECT / 'benchmarks/sentences/development-refused.txt').read_text().splitlines()


@pytest.mark.parametrize(
    ('sentence', 'plan'),
    [
        ('walks forward, turns round, then waves', 'walk, then turn right by 180 degrees, then wave right'),
        ('Before bowing, she claps.', 'clap, then bow'),
        ('Before bowing she claps', 'clap, then bow'),
        ('After crouching the man stands up', 'crouch, then stand'),
        ('after punching the man she bows', 'punch right, then bow'),
        ('After waving, she bows.', 'wave right, then bow'),
        ('runs into a cartwheel', 'run, then cartwheel'),
        ('He sits down after jumping twice', 'jump 2 times, then sit'),
        ('The boxer throws two left jabs.', 'punch left 2 times'),
        ('twenty-one press-ups', 'push-up 21 times'),
        ('waves while walking', 'walk + wave right'),
        ('Waving her left hand, a girl runs.', 'run + wave left'),
        ('He walks backwards and drinks at the same time.', 'walk backward + drink right'),
        ('walking, jumping, bowing', 'walk, then jump, then bow'),
        ('He waves with his left hand and then with the other.', 'wave left, then wave right'),
        ('She points to the left with her right hand', 'point aside left'),
        ('He walks to the left and then to the right.', 'walk left, then walk right'),
        ('She takes four steps backwards.', 'walk backward 4 steps'),
        ('Slowly, she squats.', 'squat slowly'),
        ('jog for half a minute', 'run for 30 s'),
        ('squats twice, then picks up a box', 'squat 2 times, then pick up right'),
        ('raises her left hand and waves', 'wave left'),
        ('After a short walk she sits.', 'walk, then sit'),
        ('swings his arms in big circles', 'circle the arms'),
        ('jump 3x', 'jump 3 times'),
        ('spin around twice', 'turn right by 720 degrees'),
        ('kicks twice with each leg', 'kick right 2 times, then kick left 2 times'),
        ('points with both hands', 'point right + point left'),
        ('Repeat twice: squat, then bow', 'squat, then bow, then squat, then bow'),
        ('runs to the left, faces the camera', 'turn left by 90 degrees, then run, then turn right by 90 degrees'),
        ('A man gets up from the ground', 'stand'),
        ('a waving man walks', 'walk + wave right'),
        ('A ballet dancer twirls.', 'pirouette'),
        ('A man bends down and picks up a box', 'pick up right'),
        ('he doesn\N{RIGHT SINGLE QUOTATION MARK}t wave but he bows', 'bow'),
    ],
)
def test_a_sentence_is_read_as_it_is_meant(sentence, plan):
    assert str(read_plan(sentence)) == plan


def test_each_action_answers_to_its_name():
    assert [read_plan(name).steps[0].action.name for name in NAMES] == NAMES


@pytest.mark.parametrize('sentence', LACKING)
def test_an_action_that_it_lacks_is_not_taken_for_another(sentence):
    with pytest.raises(UnknownActionError):
        read_plan(sentence)


def test_words_that_change_nothing_are_told():
    assert read_plan('a man walks happily to the station').ignored == ('happily', 'station')
    assert read_plan('picks up a box with both hands').ignored == ('both',)


def test_a_person_gets_into_and_out_of_postures():
    steps = staged(read_plan('sits, waves, then does two push-ups'))
    assert [*map(str, steps)][:3] == ['start to sit', 'sit', 'sit for 3.1 s + wave right']
    assert [*map(str, steps)][3:] == ['rise from sit', 'start to plank', 'push-up 2 times']


@given(
    st.lists(st.sampled_from([*NAMES, *sorted(VOCABULARY)]) | st.sampled_from('a , then while and left 3 0.5'.split()))  # noqa: SIM905
)
def test_any_words_give_a_plan_that_the_model_can_sample_or_a_reason(words):
    with suppress(ValueError):
        steps = staged(read_plan(' '.join(words)))
        assert steps
        assert all(part.caption in CAPTIONS and seconds_of(part) > 0 for step in steps for part in (step, *step.layers))
