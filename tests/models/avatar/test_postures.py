"""Where the avatar's joints go for a driver whose own are known. The avatar's lengths are in metres."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from mmqscraft.apis.motion import MotionMaker
from mmqscraft.datasets.bodies.dance import SIDES, Dance
from mmqscraft.models.avatar.skeleton import FINGERS
from mmqscraft.poses.cleaning import clean_motion
from mmqscraft.poses.mocap.camera import Camera
from mmqscraft.poses.skeleton import BODY, JOINT
from tests.acting import SIDE, USUAL, acted, filmed, joints_of, marks_of, raised_hands, standing
from tests.helpers import PROJECT

METRES = 1.8  # A standing height.
ENDS = 'hip', 'shoulder'  # Of the trunk.
LANKY = USUAL._replace(spine=0.25, shoulder=0.08, hip=0.04, upper_arm=0.2, forearm=0.18, thigh=0.29, shin=0.25)
STOCKY = USUAL._replace(spine=0.35, shoulder=0.135, hip=0.075, upper_arm=0.16, forearm=0.135, thigh=0.2, shin=0.2)


def apart(a, b):
    """As the camera sees it."""
    return np.linalg.norm((a - b)[..., :2], axis=-1)


def body_of(marks):
    return np.stack([marks[name] for name in BODY], axis=1)


def dancing(frames, seed=4):
    return [Dance(seed, turning=0.2).posture(frame / 30) for frame in range(frames)]


def exact(motion):
    return motion


def as_detected(motion, noise=1.5):
    """With a detector's noise, in pixels. Its depth is much worse."""
    random = np.random.default_rng(0)
    keypoints = motion.keypoints + random.normal(0, (noise, noise, 0), motion.keypoints.shape)
    depth = motion.depth + random.normal(0, 5 * noise, motion.depth.shape)
    return clean_motion(replace(motion, keypoints=keypoints, depth=depth, exact=False))


def flat(motion):
    return replace(motion, depth=None, exact=False)


@pytest.mark.parametrize('seen', [exact, as_detected, flat])
def test_the_limbs_point_as_the_drivers_do(dressed, seen):
    joints = joints_of(dancing(60))
    ours = body_of(marks_of(dressed, seen(filmed(joints))))
    bones = [('shoulder', 'elbow'), ('elbow', 'wrist'), ('hip', 'knee'), ('knee', 'ankle')]
    starts, ends = np.array([[JOINT[f'{side}_{end}'] for end in bone] for side, _ in SIDES for bone in bones]).T
    ours, theirs = ((points[:, ends] - points[:, starts])[..., :2] @ (1, 1j) for points in (ours, joints))
    assert np.degrees(np.average(np.abs(np.angle(ours / theirs)), weights=np.abs(theirs))) < 6


@pytest.mark.parametrize(('seen', 'direction'), [(exact, 1), (as_detected, -1), (flat, 1), (flat, -1)])
def test_a_full_turn_stays_a_full_turn(dressed, seen, direction):
    yaws = direction * 2 * np.pi * np.linspace(-0.1, 1.1, 120).clip(0, 1)  # More frames than are solved together.
    marks = marks_of(dressed, seen(acted([standing(yaw=yaw) for yaw in yaws])))
    across, _, away = (marks['left_shoulder'] - marks['right_shoulder']).T
    errors = np.degrees(np.abs(np.unwrap(np.arctan2(away, across)) - yaws))
    assert errors.mean() < 10
    assert errors.max() < 30


def test_each_finger_follows_the_drivers(dressed):
    joints = joints_of([standing(arms=1.2)] * 60)
    for side, _ in SIDES:
        joints[:, JOINT[f'{side}_wrist']] = joints[:, JOINT[f'{side}_elbow']] - (0, USUAL.forearm, 0)
    # Both are open; then the left makes a V and the right a fist; then the left opens and the right points.
    signs = np.array([[[0] * 5, [0] * 5], [[0, 0, 0, 1, 1], [0, 1, 1, 1, 1]], [[0] * 5, [0, 0, 1, 1, 1]]])
    marks = marks_of(dressed, filmed(joints, raised_hands(joints, 1.3 * signs.repeat(20, axis=0))))
    reaches = np.array(
        [[apart(marks[f'{side}_{finger}4'], marks[f'{side}_palm']) for finger in FINGERS] for side, _ in SIDES]
    )
    shares = (reaches[..., 10::20] / reaches[..., [10]]).transpose(2, 0, 1)
    assert shares[signs == 0].min() > 0.9
    assert shares[signs == 1].max() < 0.6


@pytest.mark.parametrize('build', [LANKY, STOCKY], ids=['lanky', 'stocky'])
def test_a_planted_foot_stays_put_on_another_build(dressed, build):
    postures = np.stack([standing(stride=0.03)] * 45)
    kick = np.sin(np.linspace(0, np.pi, 45)) ** 2
    postures[:, 2, :3] += kick[:, None] * (0.2, 0.1, 0.2)
    postures[:, 1, 0] -= 0.08 * kick  # The hips move over the left foot.
    postures[:, 0, 7] = 0.05 * kick
    joints = joints_of(postures, build)
    joints -= joints[:, [JOINT['left_ankle']]] - joints[0, JOINT['left_ankle']]
    marks = marks_of(dressed, filmed(joints))
    assert apart(marks['right_ankle'], marks['right_ankle'][0]).max() > 0.25  # The other one kicks.
    for name in ('left_ankle', 'left_big_toe'):
        assert apart(marks[name], marks[name][0]).max() < 0.02, name


@pytest.mark.parametrize('build', [LANKY, STOCKY], ids=['lanky', 'stocky'])
def test_hands_that_touch_still_touch_on_another_build(dressed, build):
    joints = joints_of([standing()] * 10, build)
    for side, sign in SIDES:  # Side by side before the chest, with the elbows out.
        shoulder = joints[0, JOINT[f'{side}_shoulder']]
        wrist = np.array([sign * 0.025, shoulder[1] + 0.09, 0.15])
        span = np.linalg.norm(wrist - shoulder)
        along = (wrist - shoulder) / span
        out = np.array([sign, 1, 0]) - along * (along @ (sign, 1, 0))
        near = (span**2 + build.upper_arm**2 - build.forearm**2) / (2 * span)
        elbow = shoulder + near * along + np.sqrt(build.upper_arm**2 - near**2) * out / np.linalg.norm(out)
        joints[:, [JOINT[f'{side}_elbow'], JOINT[f'{side}_wrist']]] = elbow, wrist
    hands = raised_hands(joints, np.zeros((10, 2, 5)))
    marks = marks_of(dressed, filmed(joints, hands))
    theirs = METRES * apart(hands[:, 0, 9], hands[:, 1, 9])
    np.testing.assert_allclose(apart(marks['left_middle1'], marks['right_middle1']), theirs, atol=0.03)


def test_a_still_driver_with_a_detectors_noise_does_not_jitter(dressed):
    body = body_of(marks_of(dressed, as_detected(acted([standing()] * 110))))
    steps = apart(body[1:], body[:-1]) * dressed.renderer.scale
    assert steps.mean() < 0.5  # Pixels. The noise's own steps are 2.7.
    assert steps.max() < 2


@pytest.mark.parametrize('way', [(3, 0), (-3, 0), (0, -1)], ids=['right', 'left', 'up'])
def test_a_traveller_stays_in_the_picture(dressed, way):
    joints = joints_of([standing(arms=0.2)] * 60)
    joints[..., :2] += np.linspace(-1, 1, 60).clip(0)[:, None, None] * way
    body = body_of(marks_of(dressed, replace(filmed(joints), size=None)))[..., :2] * dressed.renderer.scale
    assert 0 < body.min() < body.max() < SIDE
    assert (body[-1] - body[0]).mean(0) @ np.sign(way) > 20


def test_a_driver_on_their_hands_stays_in_the_picture(dressed):
    joints = joints_of([standing(arms=2.9)] * 5) * (-1, -1, 1)
    joints[..., 1] -= joints[..., 1].max()
    marks = marks_of(dressed, filmed(joints))
    for name in ('nose', 'left_shoulder', 'left_hip', 'left_knee'):
        assert 0 < marks[name][0, 1] * dressed.renderer.scale < SIDE, name


def test_a_cut_changes_the_pose_at_once_but_not_the_size_or_the_place(dressed):
    joints = joints_of([standing(arms=0.3)] * 15 + [standing(arms=1.5)] * 15)
    joints[15:] = 0.5 * joints[15:] + (0.4, -0.2, 0)
    marks = marks_of(dressed, as_detected(filmed(joints), noise=0.3))
    for name in ('nose', 'left_ankle', 'right_ankle'):
        assert apart(marks[name], marks[name][0]).max() < 0.05, name
    wrist = marks['left_wrist']
    assert apart(wrist[14], wrist[15]) > 0.4
    assert apart(wrist[[14, 15]], wrist[[0, -1]]).max() < 0.03


@pytest.mark.parametrize('joint', ['left_ankle', 'right_wrist', 'nose'])
def test_a_wild_joint_counts_as_missing(avatar, dressed, joint):
    motion = acted(dancing(20))
    wild = motion.copy()
    wild.keypoints[7, JOINT[joint], :2] = 9999
    clean, mended = (body_of(marks_of(dressed, avatar.prepare_driver(each).motion)) for each in (motion, wild))
    assert apart(clean, mended).max() < 0.02


def test_a_capture_drives_it_in_3d_and_its_calibration_frame_changes_nothing(avatar, dressed, tmp_path):
    bow = PROJECT / 'examples/stickmen/bow.svg'
    made = MotionMaker().make(middle=bow, seconds=2, camera=Camera(0), out=tmp_path / 'bow.bvh')
    header, frames = (tmp_path / 'bow.bvh').read_text().split('Frames:')
    count, pace, *rows = frames.splitlines()
    zeros = ' '.join('0' * len(rows[0].split()))
    (tmp_path / 'calibrated.bvh').write_text('\n'.join([f'{header}Frames: {int(count) + 1}', pace, zeros, *rows]))
    motions = [avatar.prepare_driver(driver).motion for driver in (made.poses, *sorted(tmp_path.iterdir()))]
    direct, plain, calibrated = (body_of(marks_of(dressed, motion)) for motion in motions)
    assert apart(plain, calibrated).max() < 0.01

    def lean(points):
        """Towards the camera, in degrees."""
        hips, shoulders = (points[:, [JOINT[f'{side}_{end}'] for side, _ in SIDES]].mean(1) for end in ENDS)
        _, down, away = (hips - shoulders).T
        return np.degrees(np.arctan2(away, down))

    for ours, motion in zip((direct, plain), motions, strict=False):
        theirs = lean(np.dstack([motion.keypoints[..., :2], motion.depth]))
        assert theirs.max() > 30
        assert np.abs(lean(ours) - theirs).max() < 10


def test_memory_is_flat_in_the_drivers_length(dressed, monkeypatch):
    monkeypatch.setattr('mmqscraft.parallel.WORKERS', 1)  # With more, the peak depends on how the threads fall.

    def peak(frames):
        motion = filmed(joints_of(dancing(50))[np.abs(np.arange(frames) % 98 - 49)])
        tracemalloc.start()
        try:
            assert sum(map(len, dressed.renderer.postures(motion, True))) == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert (peak(400) - peak(200)) / 200 < 10_000  # Bytes a frame: what a face's landmarks take, and a little more.
