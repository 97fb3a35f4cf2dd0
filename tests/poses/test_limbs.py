"""Whole poses from partial ones, the square that follows them, and the rendered people that they are tried on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmqscraft.datasets.bodies.dance import Dance, rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.models.layered.framing import Crop, cutout
from mmqscraft.poses.limbs import LIMBS, body_heights, completed
from mmqscraft.poses.skeleton import BODY, JOINT, body_size, pose_distance
from mmqscraft.tracking.portrait import Portrait

seeds = st.integers(0, 10**6)


@given(seeds, st.lists(st.booleans(), min_size=len(BODY), max_size=len(BODY)).filter(lambda seen: sum(seen) >= 4))
def test_seen_joints_stay_and_hidden_ones_land_near_the_body(seed, seen):
    true = Person(0).shoot(Dance(seed).posture(0), 32).pose
    pose = completed((true * np.array(seen)[:, None])[None])[0]
    assert np.allclose(pose[seen], true[seen], atol=1e-4)
    assert np.array_equal(pose[:, 2], seen)
    assert np.abs(pose - true)[:, :2].max() < 3 * body_size(true)
    assert np.abs(Crop.around(pose[None], body_heights(pose[None])).joints[..., :2]).max() <= 1


def test_a_joint_that_goes_out_of_sight_does_not_jump():
    poses = Person(0).shoot(rest_posture(arms=2.0), 256).pose[None].repeat(90, 0)
    poses[15:75, [JOINT['left_elbow'], JOINT['left_wrist']]] = 0
    steps = [np.abs(np.diff(completed(poses, times)[..., :2], axis=0)).max() for times in (np.arange(90) / 30, None)]
    assert steps[0] < 4 < 60 < steps[1]


@pytest.mark.parametrize('side', [64, 2000])
def test_a_cutout_has_none_of_the_backgrounds_colour(side):
    mask = np.hypot(*(np.mgrid[:side, :side] - side / 2)) < side / 4
    picture = Image.fromarray(np.where(mask[..., None], (255, 0, 0), (0, 0, 255)).astype(np.uint8))
    cut = cutout(picture, Image.fromarray(255 * mask.astype(np.uint8)), np.full(3, side / 2 + 0.3), 16)
    assert cut[3].mean() == pytest.approx(np.pi / 16, abs=0.01)
    assert np.allclose(cut[:3, cut[3] > 0.1].T, (1, -1, -1), atol=0.05)


@pytest.mark.parametrize('look', range(4))
def test_a_rendered_person_looks_like_one_to_mediapipe_and_has_true_labels(look, detector):
    shot = Person(look).shoot(rest_posture(), 256)
    assert np.array_equal(shot.image, Person(look).shoot(rest_posture(), 256).image)
    assert pose_distance(detector.people(shot.image)[0], shot.pose) < 0.04
    for joint, limb in (('nose', 'head'), ('left_wrist', 'left_forearm'), ('right_big_toe', 'right_foot')):
        x, y = shot.pose[JOINT[joint], :2].astype(int)
        assert LIMBS[shot.labels[y - 1, x, 0] - 1] == limb
    portrait, body = Portrait(shot.image, shot.pose), shot.labels[..., 0] > 0
    mask = np.array(portrait.mask) > 127
    assert (mask & body).sum() > 0.85 * (mask | body).sum()
    assert portrait.hole[body].mean() > 0.995
