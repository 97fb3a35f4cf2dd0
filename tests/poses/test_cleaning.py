from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.poses.cleaning import clean_motion, corrected
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.linking import follow
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, JOINT, found, mirror_order
from tests.figures import Figure
from tests.footage import detailed

TIMES = np.arange(75) / 25
DANCES = [np.stack([Figure(look, look).keypoints(time) for time in TIMES]) for look in range(2)]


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


def test_a_swap_of_the_arms_is_undone_in_every_array():
    truth = detailed(motion(placed(DANCES[0], 300, 0, 100)))
    seen = truth.copy()
    for array in (seen.keypoints, seen.depth, seen.guesses):
        array[30:34] = array[30:34, mirror_order(BODY)]
    for array in (seen.hands, seen.palms):
        array[30:34] = array[30:34, ::-1]
    np.testing.assert_equal(corrected(seen).arrays, truth.arrays)


@given(st.integers(0, 73), st.integers(0, 20), st.sampled_from([(9999, 9999), (-400, 300)]), st.booleans())
def test_a_wild_joint_counts_as_missing(frame, joint, place, detected):
    truth = detailed(motion(placed(DANCES[0], 300, 0, 100)))
    wild = truth.copy()
    wild.keypoints[frame, joint, :2] = wild.guesses[frame, joint] = place
    missing = truth.copy()
    missing.keypoints[frame, joint] = 0
    cleaned = clean_motion(wild, detected)
    np.testing.assert_allclose(cleaned.keypoints, clean_motion(missing, detected).keypoints, atol=1e-3)
    assert np.abs(cleaned.guesses - truth.guesses).max() < 10


def test_a_joint_that_stays_wild_and_one_in_a_still_count_as_missing():
    poses = placed(DANCES[0], 300, 0, 100)
    poses[20:60, JOINT['left_ankle'], :2] = 9999
    for continuous in (True, False):
        seen = found(clean_motion(replace(motion(poses), continuous=continuous)).keypoints)
        assert np.argwhere(~seen).tolist() == [[frame, JOINT['left_ankle']] for frame in range(20, 60)]


def test_a_punch_is_no_wild_joint():
    poses = placed(DANCES[0], 300, 0, 0)[:1].repeat(75, 0)
    poses[30:35, JOINT['left_wrist'], 0] += [40, 80, 100, 70, 30]
    assert found(corrected(motion(poses)).keypoints).all()


@pytest.mark.parametrize(('scale', 'shift'), [(1, 500), (0.5, 300), (1, 70), (1.8, -100)])
def test_the_only_person_is_followed_across_cuts_at_one_size_and_place(caplog, scale, shift):
    truth = placed(DANCES[0], 300, 0, 0)
    seen = truth.copy()
    seen[25:50] = truth[25:50] * (scale, scale, 1) + (shift, 0, 0)
    crowds = [(time, crowd_of(pose)) for time, pose in zip(TIMES, seen, strict=True)]
    cleaned = clean_motion(follow(crowds, 'clip', 3.0, None))
    assert cleaned.cuts == (25, 50)
    assert np.abs(cleaned.keypoints - seen).max() < 3
    assert np.abs(joined_shots(cleaned).keypoints - truth).max() < 0.05 * 300
    assert not caplog.text


def test_a_gap_is_not_bridged_across_a_cut():
    seen = placed(DANCES[0][[0] * 75], 300, 0, 0)
    seen[40:] += (500, 0, 0)
    truth = seen.copy()
    seen[37:40] = 0
    np.testing.assert_allclose(clean_motion(motion(seen)).keypoints, truth, atol=1e-2)


def test_a_blink_and_a_tap_of_one_frame_survive_while_jitter_shrinks():
    truth = detailed(motion(placed(DANCES[0][[0] * 75], 300, 0, 0)))
    face_size = np.ptp(truth.face[0, :, 1])
    noisy = truth.copy()
    noisy.face[..., :3] += np.random.default_rng(0).normal(0, 0.001 * face_size, (75, 468, 3))
    noisy.face[30, 159, 1] += 0.04 * face_size
    noisy.hands[30, 0, 8, 1] += 8
    cleaned = clean_motion(noisy)
    assert (cleaned.face - truth.face)[30, 159, 1] > 0.9 * 0.04 * face_size
    assert (cleaned.hands - truth.hands)[30, 0, 8, 1] > 0.9 * 8
    assert (cleaned.face - truth.face)[:25].std() < 0.75 * (noisy.face - truth.face)[:25].std()


def test_a_hand_is_bridged_over_a_short_gap_only():
    truth = detailed(motion(placed(DANCES[0][[0] * 75], 300, 0, 100)))
    seen = truth.copy()
    seen.hands[10:13, 0] = seen.hands[30:45, 0] = 0
    hands = clean_motion(seen, detected=False).hands
    np.testing.assert_allclose(hands[:30], truth.hands[:30], atol=1e-3)
    assert not hands[30:45, 0].any()


def test_slices_keep_their_timing_and_cuts():
    whole = replace(detailed(motion(placed(DANCES[0], 300, 0, 100))), cuts=(10, 31))
    part = whole[10:50:2]
    assert (len(part), part.cuts, part.times[0], part.duration) == (20, (11,), 0, pytest.approx(1.6))
    assert np.array_equal(part.face, whole.face[10:50:2])
    assert [len(shot) for shot in whole.shots()] == [10, 21, 44]


def test_all_coordinates_move_together():
    poses = placed(DANCES[0], 300, 0, 100)
    moved = detailed(motion(poses)).transformed(2, (5, 7))
    expected = detailed(motion(poses * (2, 2, 1) + (5, 7, 0)), unit=2)
    for name, array in moved.arrays.items():
        np.testing.assert_allclose(array, expected.arrays[name], atol=1e-3)
