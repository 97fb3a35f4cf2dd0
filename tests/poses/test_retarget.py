import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.errors import UserError
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import ANKLES, centred, poses_on_photo, retarget
from mmqscraft.poses.skeleton import JOINT, found
from tests.figures import Figure

TIMES = np.arange(40) / 10
LIMBS = [
    [JOINT[f'{side}_{name}'] for name in limb]
    for side in ('left', 'right')
    for limb in (('shoulder', 'elbow'), ('elbow', 'wrist'), ('hip', 'knee'), ('knee', 'ankle'))
]
seeds = st.integers(0, 1000)


def poses(figure, times=TIMES, scale=400, offset=(0, 0)):
    return np.stack([figure.keypoints(time) for time in times]) * (scale, scale, 1) + (*offset, 0)


def motion(keypoints, size=None):
    return Motion('clip', keypoints, TIMES[: len(keypoints)], 4.0, size)


def limbs(keypoints):
    return np.diff(keypoints[..., LIMBS, :2], axis=-2)[..., 0, :]


@given(seeds, st.floats(0.002, 10), st.floats(-500, 500))
def test_a_person_who_drives_their_own_photo_is_unchanged_at_any_scale_and_place(seed, scale, shift):
    truth = poses(Figure(seed, seed))
    driver = (truth + np.array([shift, -shift, 0])) * (scale, scale, 1)
    np.testing.assert_allclose(retarget(motion(driver), truth[0]), truth, atol=0.5)


@given(seeds)
def test_another_build_in_another_pose_gets_its_own_limbs_with_the_drivers_foreshortening(seed):
    driver, person = Figure(seed, seed), Figure(seed + 1, seed)
    driver.reach, person.reach = 0.85, 1.2
    photo = poses(person, [10], 900, (300, 50))[0]
    truth = limbs(poses(person, scale=900))  # What this body really looks like in the driver's dance.
    result = retarget(motion(poses(driver)), photo)
    errors = np.linalg.norm(limbs(result) - truth, axis=-1) / np.linalg.norm(truth, axis=-1)
    assert errors.mean() < 0.09
    np.testing.assert_allclose(result[:, ANKLES, 1].max(1), photo[ANKLES, 1].max(), atol=1)
    assert result[0, ANKLES, 0].mean() == pytest.approx(photo[ANKLES, 0].mean(), abs=1)


def test_a_jump_leaves_the_ground_in_proportion():
    figure = Figure(0, 0)
    driver = poses(figure)
    driver[20:25, :, 1] -= 50
    photo = poses(figure, [0], 800)[0]
    lift = photo[ANKLES, 1].max() - retarget(motion(driver), photo)[:, ANKLES, 1].max(1)
    np.testing.assert_allclose(lift, [100 * (20 <= frame < 25) for frame in range(40)], atol=2)


@pytest.mark.parametrize('way', [1, -1])
def test_travel_is_scaled_down_only_if_it_would_leave_the_picture(way):
    driver = poses(Figure(0, 0), [0] * 40)
    driver[..., 0] += np.linspace(0, 800 * way, 40)[:, None]
    for width, offset, least in ((400, 0, 80), (2400, 1000, 799)):
        photo_pose = poses(Figure(0, 0), [0], offset=(offset, 0))[0]
        result = poses_on_photo(motion(driver), np.zeros((400, width, 3)), photo_pose, retargeted=True)
        trunk = result[:, [JOINT[name] for name in ('nose', 'left_shoulder', 'right_shoulder', 'left_hip')], 0]
        assert 0 < trunk.min() < trunk.max() < width
        assert way * (trunk[-1] - trunk[0]).mean() > least
        np.testing.assert_allclose(limbs(result), limbs(driver), atol=0.5)


def test_a_driver_seen_from_the_waist_up_leaves_the_feet_where_they_are():
    driver, photo = poses(Figure(0, 0)), poses(Figure(1, 1), [0], 700)[0]
    driver[:, JOINT['left_knee'] :] = 0
    result = retarget(motion(driver), photo)
    assert found(result).all()
    assert np.abs(result[:, ANKLES] - photo[ANKLES]).max() < 15
    assert np.ptp(result[:, JOINT['left_wrist'], 1]) > 100


def test_without_retargeting_joints_keep_their_place_in_the_frame():
    driver = poses(Figure(0, 0), scale=100, offset=(50, 0))
    placed = centred(motion(driver, (200, 100)), (400, 400))
    np.testing.assert_allclose(placed.keypoints, poses(Figure(0, 0)), atol=1e-3)
    with pytest.raises(UserError, match='clip: these keypoints have no frame size'):
        centred(motion(driver), (400, 400))
