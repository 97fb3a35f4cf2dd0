"""The default motion model, through to an animated photo. No outside data is needed."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.sentences.judge import shows
from mmqscraft.apis.motion import MotionMaker
from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.evaluation.motion_formulas import foot_sliding
from mmqscraft.media.video import open_video
from mmqscraft.models.model_file import MOTION_STARTER, STARTER
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.poses.sketches.resting import LIMB_JOINTS
from tests.helpers import PROJECT, mmqscraft, refusal, run
from tests.sketching import TUNING, Sketch, limb_errors

EXAMPLES = PROJECT / 'examples/stickmen'
RELEASED = PROJECT / 'tests/fixtures/0.1/motion.safetensors'
LIMBS = [[JOINT[name] for name in limb] for limb in LIMB_JOINTS]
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


@pytest.mark.parametrize(
    ('text', 'label', 'unlike'),
    [
        ('walks forward, then sits down', 'walk > sit', 'sit > walk'),
        ('jumps three times', 'jump x3', 'jump x2'),
        ('picks something up', 'pick-up', 'bow'),
        ('walks forward, turns round, then waves', 'walk > turn 180 > wave', 'turn 90'),
        ('waves her left hand while walking', 'walk + wave left', 'wave right'),
        ('hurries, then kneels', 'walk fast > kneel', 'walk slow'),
        ('lies down, gets up and runs', 'lie > stand-up > run', 'walk'),
    ],
)
def test_the_joints_do_what_the_sentence_says_smoothly_and_on_the_floor(maker, text, label, unlike):
    joints = maker.make(text).body.joints
    assert shows(joints, label)
    assert not shows(joints, unlike)
    assert foot_sliding(joints, HUMANML3D) < 0.02
    assert joints[..., 1].min() > -1e-6
    assert np.linalg.norm(np.diff(joints[:, HEAD], 2, axis=0), axis=-1).max() < 0.1  # A cut would be far more.


def test_the_length_follows_from_the_sentence_unless_it_is_given(maker):
    once, thrice, minute = (maker.make(text).poses.duration for text in ('bow', 'bow 3 times', 'walk for a minute'))
    assert 2 * once < thrice < 3 * once
    assert minute == pytest.approx(60, abs=1)
    assert len(maker.make('bow 3 times, then walk', seconds=7).body.joints) == 140


def test_the_manual_lists_every_action(maker):
    table = (PROJECT / 'docs/motion.md').read_text().split('| Kind | Actions |\n|---|---|\n')[1].split('\n\n')[0]
    listed = [name for row in table.splitlines() for name in row.split('|')[2].strip().split(', ')]
    assert sorted(listed) == sorted(maker.actions)


@pytest.mark.parametrize('pose', ['sitting', 'lying', 'lunge', 'hands on hips'])
def test_a_drawn_pose_is_filmed_as_it_was_drawn(maker, pose):
    sketch = Sketch(TUNING[pose], 0)
    made = maker.make('a person walks', middle=[stroke.tolist() for stroke in sketch.strokes()])
    filmed = made.poses.keypoints[np.abs(made.poses.times - made.times['middle']).argmin(), LIMBS, :2]
    assert limb_errors(filmed, sketch.limbs).mean() < 12
    assert made.strikes['middle'].miss is None
    assert foot_sliding(made.body.joints, HUMANML3D) < 0.02
    assert made.body.joints[..., 1].min() > -1e-6


def test_a_pose_that_no_body_can_take_is_reported(tmp_path, capfd):
    # The person stands straight, yet both hands are on the floor.
    lines = 'M100 70V145M100 84L60 140L45 200M100 84L140 140L155 200M100 145L85 200M100 145L115 200'
    figure = f'<g fill="none" stroke="black"><circle cx="100" cy="52" r="18"/><path d="{lines}"/></g>'
    (drawing := tmp_path / 'pose.svg').write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{figure}</svg>')
    assert mmqscraft('motion', '--middle', drawing, '--out', tmp_path / 'motion.npy') == 0
    assert 'pose.svg: the pose is missed by' in capfd.readouterr().err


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
    assert (raised[0] > pose[JOINT['nose'], 0]) == (side == 'left')


def test_motion_imports_no_openmmlab():
    code = 'import sys, mmqscraft.apis.motion as api; api.MotionMaker().make("wave", seconds=1); print(*sys.modules)'
    assert not {'mmengine', 'mmagic', 'mmcv'} & set(run('python', '-c', code).stdout.split())


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        (['--seconds', 121], 'seconds 121.0: must be between 1 and 120'),
        (
            ['--text', 'walks, then does a handstand'],
            "no action for 'does a handstand'; the nearest that it knows are: ",
        ),
        (['--text', 'sits while running'], 'cannot run and sit at once'),
        (['--text', 'bows 100 times'], 'asks for 320 s of motion, but the limit is 120 s'),
        (['--text', 'bows 9 times', '--seconds', 2], 'too short for all that the text asks'),
        (['--seconds', 'nan'], 'must be between'),
        (['--camera', 'nan'], 'the limits are'),
        (['--text', 'wave ' * 201], 'longer than the limit of 1000 characters'),
        (['--model', RELEASED, '--seconds', 30], 'seconds 30.0: must be between 1 and 9.8'),
        (['--model', RELEASED, '--text', 'wave ' * 100], 'longer than the limit of 77 tokens'),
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
