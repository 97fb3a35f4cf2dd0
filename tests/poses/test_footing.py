import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmqscraft.datasets.motions.actions import performance
from mmqscraft.datasets.motions.gestures import GESTURES
from mmqscraft.datasets.motions.keyframes import performed
from mmqscraft.evaluation.motion_formulas import foot_sliding
from mmqscraft.poses.mocap import reels
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.build import rebuilt
from mmqscraft.poses.mocap.features import to_features
from mmqscraft.poses.mocap.footing import grounded
from mmqscraft.poses.mocap.rigid import fitted

TOES = HUMANML3D.both('toe')


def gesture(caption):
    return performed(GESTURES[caption], np.random.default_rng(0))


def reel_of(joints):
    return reels.reels_of([to_features(joints, HUMANML3D)])[0]


@settings(max_examples=15)
@given(st.integers(0, 43), st.floats(-0.1, 0.05))
def test_a_body_that_skates_sinks_or_hovers_is_put_on_the_floor(seed, height):
    joints = rebuilt(performance(seed)[1])
    joints += np.outer(np.arange(len(joints)), (0.008, 0, 0))[:, None] + (0, height, 0)
    assert foot_sliding(joints, HUMANML3D) > 0.05
    mended = grounded(fitted(joints, HUMANML3D)).joints
    assert foot_sliding(mended, HUMANML3D) < 0.02
    assert -1e-6 < mended[..., 1].min() < 0.01


def test_feet_that_drift_apart_take_a_step():
    spread = [(0, {}), (0.5, {}), (1.5, {'foot': (0.3, 0.053, 0), 'pelvis': (0, 0.88, 0)}), (2, {})]
    toes = grounded(fitted(performed(spread, np.random.default_rng(0)), HUMANML3D)).joints[:, TOES]
    assert toes[-1, 0, 0] - toes[-1, 1, 0] > 0.5
    is_down = np.maximum(toes[1:, :, 1], toes[:-1, :, 1]) < 0.015
    assert np.linalg.norm(np.diff(toes[..., ::2], axis=0), axis=-1)[is_down].max() < 0.002


def test_a_foot_under_the_floor_does_not_lift_a_seated_body():
    joints = gesture('sit on the floor')
    joints[:, HUMANML3D.index('left_ankle', 'left_toe'), 1] -= 0.15
    body = fitted(joints, HUMANML3D)
    assert np.abs(grounded(body).path - body.path)[:, 1].max() < 0.02


@pytest.mark.parametrize('caption', ['turn left', 'march', 'start to lie down'])
def test_a_reel_keeps_the_motion(caption):
    joints = gesture(caption)
    joints -= joints[0, 0] * (1, 0, 1)
    assert np.linalg.norm(reels.body_of(reel_of(joints)).joints - joints, axis=-1).mean() < 0.04


def test_a_fade_between_opposite_poses_goes_one_way_round():
    angles = np.radians(np.linspace(170, 190, 12))  # At 180 degrees, the shorter way changes sides.
    still, turning = np.zeros((2, 12, 1 + len(HUMANML3D), 4))
    still[:, 1:, 3] = 1
    turning[:, 1:, [0, 3]] = np.column_stack([np.sin(angles / 2), np.cos(angles / 2)])[:, None]
    fade = reels.mixed(still, turning, reels.eased(12)[:, None])
    assert np.abs(np.diff(fade[:, 1:], axis=0)).max() < 0.2
