"""Retargeting frame by frame, for a driver who sits close to the camera and then steps back."""

from dataclasses import replace

import numpy as np
import pytest

from mmqscraft.models.avatar.following import Follower
from mmqscraft.models.avatar.marks import MARK
from mmqscraft.models.avatar.retarget import places_of
from mmqscraft.poses.skeleton import BODY
from tests.acting import acted, standing

GAP = 0.1
AHEAD, TURNED, WHOLE = 20, 20, 12  # Frames.
YAW = 0.6


@pytest.fixture(scope='module')
def places(dressed):
    """Their arms are out all along, but only the last frames show more than the head and shoulders."""
    motion = acted([standing(1.5)] * AHEAD + [standing(1.5, YAW)] * TURNED + [standing(1.5)] * WHOLE)
    keypoints = motion.keypoints.copy()
    keypoints[: AHEAD + TURNED, [not name.endswith(('nose', 'eye', 'ear', 'shoulder')) for name in BODY]] = 0
    motion = replace(motion, keypoints=keypoints)
    figure = dressed.renderer.figure
    follow = Follower(figure)
    postures = [follow(motion[frame : frame + 1], GAP if frame else np.inf) for frame in range(len(motion))]
    return places_of(figure.build, np.array(postures))


def test_a_bust_turns_the_head_for_as_long_as_theirs_is_turned_and_leaves_the_body(places, dressed):
    across, _, away = (places[:, MARK['left_ear']] - places[:, MARK['right_ear']]).T
    turns = np.abs(np.arctan2(away, across) - np.arctan2(away, across)[0])
    assert turns[AHEAD - 1] < 0.05
    assert turns[AHEAD + 3] == pytest.approx(YAW, abs=0.2)
    assert turns[AHEAD + TURNED - 1] > YAW / 2
    body = [MARK[name] for name in ('left_wrist', 'right_wrist', 'left_hip', 'right_ankle')]
    assert np.abs(places[: AHEAD + TURNED, body] - dressed.renderer.figure.places[body]).max() < 0.01


def test_the_arms_join_in_without_a_jump_when_the_driver_steps_back(places):
    wrist = places[:, MARK['left_wrist']]
    assert wrist[-1, 1] == pytest.approx(places[-1, MARK['left_shoulder'], 1], abs=0.15)
    assert np.abs(np.diff(wrist[:, 1])).max() < 0.5 * np.ptp(wrist[:, 1])
