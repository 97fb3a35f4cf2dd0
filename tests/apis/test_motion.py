"""The default motion model, through to an animated photo. No outside data is needed."""

import numpy as np
import pytest
from PIL import Image

from mmqscraft.apis.motion import MotionMaker
from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.media.video import open_video
from mmqscraft.models.model_file import MOTION_STARTER, STARTER
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.skeleton import JOINT
from tests.helpers import PROJECT, mmqscraft, refusal, run

EXAMPLES = PROJECT / 'examples/stickmen'
(HEAD,) = HUMANML3D.index('head')


@pytest.fixture(scope='module')
def maker():
    return MotionMaker()


def test_the_default_model_is_small():
    assert MOTION_STARTER.stat().st_size <= 10**7


@pytest.mark.parametrize(
    ('text', 'holds'),
    [
        ('a person bows', lambda joints: joints[:, HEAD, 1].min() < joints[0, HEAD, 1] - 0.15),
        ('somebody strolls forwards', lambda joints: joints[-1, 0, 2] > 1.2),
        ('a girl walks backwards', lambda joints: joints[-1, 0, 2] < -0.8),
        ('the girl steps to her left', lambda joints: joints[-1, 0, 0] > 0.5),
        ('Jump!', lambda joints: joints[:, :, 1].min(1).max() > 0.1),
        ('a boy stands still', lambda joints: np.ptp(joints, axis=0).max() < 0.2),
    ],
)
def test_a_sentence_steers_the_motion(maker, text, holds):
    assert holds(maker.make(text).body.joints)


@pytest.mark.parametrize(('slot', 'window'), [('start', (0, 1)), ('middle', (1.5, 2.5)), ('end', (3, 4))])
def test_a_stickman_is_struck_in_its_window_on_the_side_that_it_was_drawn(maker, slot, window):
    made = maker.make(**{slot: EXAMPLES / 'left-arm-up.svg'})
    assert list(made.times) == [slot]
    assert window[0] <= made.times[slot] <= window[1]
    pose = made.poses.keypoints[np.abs(made.poses.times - made.times[slot]).argmin()]
    (x, y, _), nose = pose[JOINT['left_wrist']], pose[JOINT['nose']]
    assert x > nose[0]
    assert y < nose[1] < pose[JOINT['right_wrist'], 1]


def test_every_condition_may_be_none(maker):
    assert maker.make(None, None, None, None, seconds=1).body.joints.shape == (20, 22, 3)


def test_the_seed_alone_tells_motions_apart(maker):
    first, again, other = (maker.make('a person dances', seconds=2, seed=seed).body.joints for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.1


@pytest.mark.parametrize(('side', 'other', 'kind'), [('left', 'right', 'json'), ('right', 'left', 'bvh')])
def test_two_commands_make_a_photo_raise_the_hand_that_the_sentence_names(tmp_path, detector, side, other, kind):
    Image.fromarray(Person(12).shoot(rest_posture(arms=0.45), 768).image).reduce(3).save(
        photo := tmp_path / 'photo.png'
    )
    driver, preview, out = tmp_path / f'motion.{kind}', tmp_path / 'preview.mp4', tmp_path / 'out.mp4'
    text = f'a person raises their {side} hand'
    assert mmqscraft('motion', '--text', text, '--seconds', 3, '--out', driver, '--out', preview) == 0
    assert mmqscraft('animate', photo, driver, '--out', out) == 0
    video = open_video(out)
    assert (video.length, video.duration) == (open_video(preview).length, pytest.approx(3, abs=0.06))
    pose = detector.first_person(next(video.frames(only={video.length // 2}))[1])
    raised, shoulder = pose[JOINT[f'{side}_elbow']], pose[JOINT[f'{side}_shoulder']]
    assert raised[1] < shoulder[1] < pose[JOINT[f'{other}_elbow'], 1]
    assert (raised[0] > 128) == (side == 'left')


def test_motion_imports_no_openmmlab():
    code = 'import sys, mmqscraft.apis.motion as api; api.MotionMaker().make("wave", seconds=1); print(*sys.modules)'
    assert not {'mmengine', 'mmagic', 'mmcv'} & set(run('python', '-c', code).stdout.split())


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        (['--seconds', 30], 'seconds 30.0: must be between 1 and 9.8'),
        (['--seconds', 'nan'], 'must be between'),
        (['--camera', 'nan'], 'the limits are'),
        (['--text', 'wave ' * 100], 'longer than the limit of 77 tokens'),
        (['--middle', 'five.json'], 'five.json: nothing in it is round enough for a head'),
        (['--end', 'absent.svg'], 'absent.svg: no such file'),
        (['--start', 'five.json', '--out', 'five.json'], 'the output is also an input'),
        (['--out', 'motion.fbx'], 'must end in one of .json, .bvh, .npy'),
        (['--model', STARTER], 'makes pictures, not motions'),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, monkeypatch, capfd, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'five.json').write_text(str([[[0, 0], [x, 9]] for x in range(5)]))
    assert message in refusal(capfd, 'motion', '--out', 'motion.npy', *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ['five.json']


def test_animate_tells_a_motion_model_from_its_own(tmp_path, capfd):
    line = refusal(
        capfd, 'animate', 'photo.png', 'driver.mp4', '--model', MOTION_STARTER, '--out', tmp_path / 'out.mp4'
    )
    assert 'makes motions, not pictures' in line
