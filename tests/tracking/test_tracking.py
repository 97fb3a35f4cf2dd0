import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.apis.pose import find_poses
from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.media.video import open_video
from mmqscraft.poses.cleaning import clean_motion, corrected
from mmqscraft.poses.linking import follow
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, JOINT, found, mirror_order, pose_distance
from mmqscraft.tracking import video as tracking
from tests.figures import Figure
from tests.footage import DANCER, dance, on_wall, true_poses

TIMES = np.arange(75) / 25
DANCES = [np.stack([Figure(look, look).keypoints(time) for time in TIMES]) for look in range(2)]


def test_frames_taken_by_twos_give_poses_as_good_as_those_taken_singly(detector, monkeypatch):
    video, truth = open_video(dance(15), 25), true_poses(15)
    paired = tracking.track_video(video, detector).keypoints
    monkeypatch.setattr('mmqscraft.tracking.crowds.CLOSE', 0)
    single = tracking.track_video(video, detector).keypoints
    errors = [np.mean([*map(pose_distance, poses, truth, strict=True)]) for poses in (paired, single)]
    assert not np.array_equal(paired, single)
    assert errors[0] < 1.1 * errors[1] < 0.04


def placed(dance, height, start, end):
    """The dance on a way from x = start to x = end."""
    return dance * (height, height, 1) + np.linspace((start, 400 - height, 0), (end, 400 - height, 0), 75)[:, None]


def crowd_of(*poses):
    return [{'keypoints': pose} for pose in poses]


def motion(keypoints):
    return Motion('clip', keypoints, TIMES, 3.0, None)


@given(st.integers(0, 1000))
def test_two_people_who_cross_keep_their_tracks_whatever_the_detectors_order(seed):
    random = np.random.default_rng(seed)
    people = placed(DANCES[0], 300, 0, 400), placed(DANCES[1], 270, 400, 0)
    seen = np.stack(people, 1) + random.normal(0, (2, 2, 0), (75, 2, 21, 3))
    crowds = [(time, crowd_of(*random.permutation(crowd))) for time, crowd in zip(TIMES, seen, strict=True)]
    for person, truth in enumerate(people):
        assert np.abs(follow(crowds, 'clip', 3.0, None, person).keypoints - truth).max() < 12


def test_a_bystander_does_not_stand_in_for_a_person_out_of_sight(caplog):
    main, bystander = placed(DANCES[0], 300, 0, 0), placed(DANCES[1], 200, 250, 250)
    crowds = [
        (TIMES[i], crowd_of(bystander[i]) if 20 <= i < 45 else crowd_of(bystander[i], main[i])) for i in range(75)
    ]
    followed = follow(crowds, 'clip', 3.0, None)
    assert not found(followed.keypoints[20:45]).any()
    np.testing.assert_allclose(followed.keypoints[45:], main[45:], atol=1e-3)
    assert 'clip: several people' in caplog.text


def test_a_short_gap_is_bridged_without_a_word(caplog):
    truth = placed(DANCES[0][[0] * 75], 300, 0, 400)
    seen = truth.copy()
    seen[30:36] = seen[50:54, JOINT['left_wrist']] = 0
    np.testing.assert_allclose(clean_motion(motion(seen), detected=False).keypoints, truth, atol=1e-3)
    assert not caplog.text


def test_a_long_gap_holds_the_pose_and_says_so(caplog):
    seen = placed(DANCES[0], 300, 0, 100)
    seen[20:60] = 0
    filled = clean_motion(motion(seen), detected=False).keypoints
    np.testing.assert_allclose(filled[20:46], seen[[19] * 26], atol=1e-3)
    assert np.abs(np.diff(filled[45:61], axis=0)).max() < np.abs(seen[60] - seen[19]).max() / 8
    assert 'clip: the person is out of sight for 1.6 s in all, first at 0.8 s' in caplog.text


@given(st.integers(0, 1000))
def test_smoothing_takes_out_jitter_and_does_not_lag(seed):
    truth = placed(DANCES[0], 300, 0, 100)
    noisy = truth + np.random.default_rng(seed).normal(0, (3, 3, 0), truth.shape)
    smoothed = clean_motion(motion(noisy)).keypoints
    assert np.abs(np.diff(smoothed - truth, axis=0)).mean() < 0.4 * np.abs(np.diff(noisy - truth, axis=0)).mean()

    def misfits(poses):
        return [np.abs(poses[1:-1] - truth[shift : shift + 73]).mean() for shift in range(3)]

    early, on_time, late = misfits(smoothed)
    assert on_time < 0.8 * min(early, late)
    # Again without the noise, which favours one side by chance.
    early, _, late = misfits(clean_motion(motion(truth)).keypoints)
    assert early == pytest.approx(late, rel=0.1)


def test_smoothing_keeps_a_quick_wave():
    truth = placed(DANCES[0], 300, 0, 100)[:1].repeat(75, 0)
    truth[:, JOINT['left_wrist'], 0] += 20 * np.sin(2 * np.pi * 2.5 * np.arange(75) / 25)
    assert (
        np.ptp(clean_motion(motion(truth)).keypoints[10:-10, JOINT['left_wrist'], 0])
        > 0.9 * np.ptp(truth[..., 0], 0).max()
    )


@given(st.lists(st.tuples(st.integers(5, 60), st.integers(1, 8), st.sampled_from([0, 11])), max_size=3))
def test_brief_swaps_of_left_and_right_are_undone(swaps):
    truth = placed(DANCES[0], 300, 0, 100)
    seen = truth.copy()
    for start, length, first_joint in swaps:  # The whole body, or the legs alone.
        seen[start : start + length, first_joint:] = truth[start : start + length, mirror_order(BODY)[first_joint:]]
    assert np.array_equal(corrected(motion(seen)).keypoints, truth.astype(np.float32))


@pytest.mark.parametrize('frames', [6, 25])
def test_a_real_turn_is_not_taken_for_a_swap(frames):
    postures = rest_posture()[None].repeat(75, 0)
    postures[:, 0, 0] = np.interp(np.arange(75), (25, 25 + frames), (0, np.pi))
    truth = np.stack([Person(0).shoot(posture, 16).pose for posture in postures])
    assert np.array_equal(corrected(motion(truth)).keypoints, truth)


@pytest.mark.parametrize(('person', 'side', 'left'), [(None, 320, 280), (1, 240, 20)])
def test_either_of_two_people_in_real_frames_can_be_followed(detector, person, side, left):
    frames = np.stack([on_wall(DANCER.draw(time, 320), (600, 320), 280) for time in TIMES[:10]])
    frames[:, 80:, 20:260] = [DANCER.draw(time + 1, 240) for time in TIMES[:10]]
    poses = find_poses(frames, detector=detector, person=person).keypoints
    for time, pose in zip(TIMES, poses, strict=False):
        truth = DANCER.keypoints(time + (person or 0)) * (side, side, 1) + (left, 320 - side, 0)
        assert pose_distance(pose, truth) < 0.04
