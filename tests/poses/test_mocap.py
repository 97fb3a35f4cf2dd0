import re
from unittest.mock import patch

import bvhio
import glm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mmqscraft.datasets.motions.actions import performance
from mmqscraft.errors import UserError
from mmqscraft.evaluation.motion_formulas import bone_variation, foot_sliding
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.bvh import bvh_text, parse_bvh
from mmqscraft.poses.mocap.camera import PIXELS_PER_METRE, SIDE, Camera
from mmqscraft.poses.mocap.captures import Take, read_take
from mmqscraft.poses.mocap.features import headings, to_features, to_joints, turned
from mmqscraft.poses.mocap.rigid import finished, fitted
from mmqscraft.poses.skeleton import BODY, JOINT
from tests.helpers import real_data, real_mocap

LIMBS = [joint for part in ('shoulder', 'elbow', 'wrist', 'hip', 'knee', 'ankle') for joint in HUMANML3D.both(part)]
WALK, SIDESTEP, TURN, KICK = 1, 3, 6, 17
RIGS = {
    'mixamo': (
        'mixamorig:',
        'Hips Spine Spine1 Spine2 Neck Head',
        '{Side}Shoulder {Side}Arm {Side}ForeArm {Side}Hand {Side}UpLeg {Side}Leg {Side}Foot {Side}ToeBase',
    ),
    'biovision': (
        '',
        'Hips Chest Chest2 Chest3 Neck Head',
        '{Side}Collar {Side}Shoulder {Side}Elbow {Side}Wrist {Side}Hip {Side}Knee {Side}Ankle {Side}Toe',
    ),
    'blender': (
        '',
        'spine spine.001 spine.002 spine.003 neck head',
        'shoulder.{S} upper_arm.{S} forearm.{S} hand.{S} thigh.{S} shin.{S} foot.{S} toe.{S}',
    ),
    'daz': (
        '',
        'hip abdomen abdomen2 chest neck head',
        '{s}Collar {s}Shldr {s}ForeArm {s}Hand {s}Thigh {s}Shin {s}Foot {s}Toe',
    ),
    'cmu': (
        '',
        'root lowerback upperback thorax lowerneck head',
        '{s}clavicle {s}humerus {s}radius {s}wrist {s}femur {s}tibia {s}foot {s}toes',
    ),
    'biped': (
        'Bip01 ',
        'Pelvis Spine Spine1 Spine2 Neck Head',
        '{S}_Clavicle {S}_UpperArm {S}_Forearm {S}_Hand {S}_Thigh {S}_Calf {S}_Foot {S}_Toe0',
    ),
}


@pytest.fixture(scope='module')
def kick():
    return fitted(performance(KICK)[1], HUMANML3D)


def written(folder, text):
    (folder / 'take.bvh').write_text(text)
    return folder / 'take.bvh'


def positions_by_bvhio(path, names, frame):
    # In pyglm 2.8.5, which bvhio needs, `rotate` gives a quaternion's z the wrong sign.
    with patch.object(glm, 'rotate', lambda turn, angle, axis: turn * glm.angleAxis(angle, glm.vec3(axis))):
        root = bvhio.readAsHierarchy(str(path))
    root.loadPose(frame)
    return np.array([list(root.filter(name, isEqual=True)[0].PositionWorld) for name in names])


@pytest.mark.parametrize('name', ['000000', '012314'])
def test_joints_from_real_humanml3d_features_match_its_joint_files(name):
    features, joints = (
        np.load(real_data(f'humanml3d-samples/{kind}/{name}.npy')) for kind in ('new_joint_vecs', 'new_joints')
    )
    np.testing.assert_allclose(to_joints(features, HUMANML3D), joints, atol=1e-4, rtol=0)


@given(st.integers(0, 43), st.floats(-3, 3))
def test_features_keep_all_but_the_starting_place_and_heading(seed, angle):
    joints = performance(seed)[1][:60]
    moved = turned(joints, angle) + np.array([3, 0, -2])
    expected = turned(joints - joints[0, 0] * (1, 0, 1), -headings(joints, HUMANML3D)[0])
    np.testing.assert_allclose(to_joints(to_features(moved, HUMANML3D), HUMANML3D), expected, atol=1e-4)


def test_a_rigid_body_keeps_close_to_real_joints():
    joints = np.load(real_data('humanml3d-samples/new_joints/012314.npy'))
    assert np.linalg.norm(fitted(joints, HUMANML3D).joints - joints, axis=-1).mean() < 0.02


def test_finishing_takes_out_stretching_and_drift():
    features = to_features(performance(WALK)[1], HUMANML3D)
    features[:, 1] += 0.015
    features[:, 4:-4] += np.random.default_rng(0).normal(0, 0.003, features[:, 4:-4].shape)
    rough, done = to_joints(features, HUMANML3D), finished(features, HUMANML3D).joints
    assert bone_variation(rough, HUMANML3D) > 0.01 > 1e-9 > bone_variation(done, HUMANML3D)
    assert foot_sliding(rough, HUMANML3D) > 0.25 > 0.08 > foot_sliding(done, HUMANML3D)


def test_another_library_reads_our_bvh_as_the_same_joints(tmp_path):
    body = fitted(performance(TURN)[1], HUMANML3D)
    path = written(tmp_path, bvh_text(*body))
    for frame in (0, 40, len(body.path) - 1):
        np.testing.assert_allclose(positions_by_bvhio(path, HUMANML3D.joints, frame), body.joints[frame], atol=0.0002)


def test_a_real_capture_is_read_as_another_library_reads_it(tmp_path):
    path = real_mocap(tmp_path, 'dataset-2_raise-up-left-hand_active')
    capture = parse_bvh(path.read_text())
    named = [index for index, node in enumerate(capture.nodes) if node.name]
    theirs = positions_by_bvhio(path, [capture.nodes[index].name for index in named], 20)
    np.testing.assert_allclose(capture.positions(named)[20], theirs, atol=0.02)
    take = read_take(path)
    left, right = take.joints[:, HUMANML3D.both('wrist'), 1].max(0)
    assert take.fps == 30
    assert 2.1 > left > 1.6 > 1.3 > right


@pytest.mark.parametrize('rig', RIGS)
def test_joints_are_found_whatever_the_rig_calls_them(tmp_path, kick, rig):
    prefix, trunk, limbs = RIGS[rig]
    names = dict(zip(['pelvis', 'spine1', 'spine2', 'spine3', 'neck', 'head'], trunk.split(), strict=True))
    for side in ('left', 'right'):
        own = limbs.format(Side=side.title(), S=side[0].upper(), s=side[0]).split()
        parts = 'collar', 'shoulder', 'elbow', 'wrist', 'hip', 'knee', 'ankle', 'toe'
        names |= {f'{side}_{part}': name for part, name in zip(parts, own, strict=True)}
    text = re.sub(r'(ROOT|JOINT) (\w+)', lambda line: f'{line[1]} {prefix}{names[line[2]]}', bvh_text(*kick))
    np.testing.assert_allclose(read_take(written(tmp_path, text)).joints[:, LIMBS], kick.joints[:, LIMBS], atol=0.03)


def test_units_the_up_axis_and_the_texts_form_do_not_matter(tmp_path, kick):
    clean = read_take(written(tmp_path, bvh_text(*kick))).joints
    tip = Rotation.from_euler('x', 90, degrees=True)
    turns = [tip * turn * tip.inv() for turn in kick.turns]
    z_up = bvh_text(HUMANML3D, tip.apply(kick.offsets) / 2.54, tip.apply(kick.path) / 2.54, turns)
    windows = '\ufeff' + re.sub(r'\n\s*\{', ' {', bvh_text(*kick)).replace('\n', ' \r\n') + '\r\n\r\n'
    centimetres = bvh_text(HUMANML3D, 100 * kick.offsets, 100 * kick.path, kick.turns)  # As release 0.1.0 wrote it.
    for text in (z_up, windows, centimetres):
        np.testing.assert_allclose(read_take(written(tmp_path, text)).joints, clean, atol=1e-3)


@pytest.mark.parametrize('seed', [0, WALK, SIDESTEP, KICK])
def test_a_motion_with_z_up_stands_though_its_rest_pose_has_y_up(tmp_path, seed):
    body = fitted(performance(seed)[1], HUMANML3D)
    clean = read_take(written(tmp_path, bvh_text(*body))).joints
    tip = Rotation.from_euler('x', 90, degrees=True)
    text = bvh_text(HUMANML3D, body.offsets, tip.apply(body.path), [tip * body.turns[0], *body.turns[1:]])
    np.testing.assert_allclose(read_take(written(tmp_path, text)).joints, clean, atol=1e-3)


@pytest.mark.parametrize('degrees', [90, -90])
@pytest.mark.parametrize('feet', [-1, 0, 2])
def test_a_person_who_lies_on_the_floor_is_left_lying(tmp_path, degrees, feet):
    joints = performance(0)[1] @ Rotation.from_euler('x', degrees, degrees=True).as_matrix().T
    joints += (0, 0.03 - joints[..., 1].min(), feet)
    assert read_take(written(tmp_path, bvh_text(*fitted(joints, HUMANML3D)))).joints[..., 1].max() < 0.5


@pytest.mark.parametrize('miscount', [-1, 1])
def test_a_count_of_frames_that_is_off_by_one_does_not_matter(tmp_path, kick, miscount):
    text = re.sub(r'Frames: \d+', f'Frames: {len(kick.path) + miscount}', bvh_text(*kick))
    assert len(read_take(written(tmp_path, text)).joints) == len(kick.path)


@pytest.mark.parametrize('rest_height', [0, 0.95])
def test_a_calibration_frame_sets_neither_the_floor_nor_the_camera(tmp_path, rest_height):
    joints = turned(performance(KICK)[1][:8], 1.5) + np.array([2, 0, -1])
    text = bvh_text(*fitted(joints, HUMANML3D))
    clean = read_take(written(tmp_path, text)).joints
    calibrated = re.sub(r'(Frame Time.*\n)', rf'\g<1>0 {rest_height}{" 0" * 67}\n', text)
    np.testing.assert_allclose(read_take(written(tmp_path, calibrated)).joints, clean, atol=1e-6)


@given(st.integers(0, 43), st.integers(0, 40))
def test_no_real_first_frame_is_taken_for_a_calibration(tmp_path_factory, seed, start):
    joints = performance(seed)[1][start : start + 10]
    path = written(tmp_path_factory.mktemp('take'), bvh_text(*fitted(joints, HUMANML3D)))
    assert len(read_take(path).joints) == len(joints)


@pytest.mark.parametrize(
    ('damage', 'message'),
    [
        (lambda text: text[:-200], 'cut short'),
        (lambda text: text.rsplit('\n', 3)[0], r'declares \d+ frames'),
        (lambda text: text[:900], 'needs a HIERARCHY, then MOTION'),
        (lambda text: text.replace('0.050000', '0'), 'Frame Time'),
        (lambda text: text.replace('left_wrist', 'paw'), 'no joint is named as the left hand or wrist'),
        (lambda text: text.replace('Xrotation', 'Wrotation'), 'cannot read the line'),
        (lambda text: text.replace('}', '', 1), 'incomplete'),
        (lambda text: re.sub(r'\S+\n$', 'nan\n', text), 'not finite'),
        (lambda text: text[: text.rindex('\n', 0, -1) + 1] + '1e300 ' * 69, 'far too large'),
        (lambda text: text[: text.rindex('\n', 0, -1) + 1] + '1e10 ' * 69, 'further from its origin'),
    ],
)
def test_a_bad_bvh_file_is_refused_with_its_cause(tmp_path, kick, damage, message):
    with pytest.raises(UserError, match=f'take.bvh: .*{message}'):
        read_take(written(tmp_path, damage(bvh_text(*kick))))


@pytest.mark.parametrize(('azimuth', 'left', 'front'), [(0, 1, 0), (90, 0, -1), (180, -1, 0), (-90, 0, 1)])
def test_the_camera_has_left_and_right_as_a_real_one_does(azimuth, left, front):
    joints = turned(performance(0)[1], 2.0)
    x = Camera(azimuth).film(Take(joints, 20), 'standing').keypoints[0, :, 0]
    assert np.sign(round((x[JOINT['left_shoulder']] - x[JOINT['right_shoulder']]) / 50)) == left
    assert np.sign(round((x[JOINT['nose']] - (x[JOINT['left_ear']] + x[JOINT['right_ear']]) / 2) / 20)) == front


@given(st.integers(0, 43), st.floats(-180, 180), st.floats(-80, 80))
def test_the_camera_keeps_depth_so_that_the_body_is_only_turned(seed, azimuth, elevation):
    joints = performance(seed)[1][30:31]
    motion = Camera(azimuth, elevation).film(Take(joints, 30), 'still')
    seen = np.column_stack([motion.keypoints[0, :, :2], motion.depth[0]]) / PIXELS_PER_METRE
    hips = seen[[JOINT['left_hip'], JOINT['right_hip']]].mean(0)
    limbs = seen[[BODY.index(HUMANML3D.joints[joint]) for joint in LIMBS]] - hips
    true = joints[0, LIMBS] - joints[0, HUMANML3D.both('hip')].mean(0)
    _, misfit = Rotation.align_vectors(limbs, true)  # With z towards the camera, they would be mirror images.
    assert misfit < 1e-2
    assert hips[2] == pytest.approx(0, abs=1e-6)
    assert motion.exact


def test_the_camera_centres_a_walker_who_goes_on():
    joints = performance(0)[1][:1] + np.outer(np.arange(100) * 0.07, (0, 0, 1))[:, None]
    x = Camera(90).film(Take(joints, 20), 'walk').keypoints[:, JOINT['left_hip'], 0]
    assert np.abs(x[len(x) // 2 :] - SIDE / 2).max() < 0.05 * PIXELS_PER_METRE


def test_the_camera_keeps_a_walker_in_the_frame():
    joints = performance(SIDESTEP)[1]
    motion = Camera().film(Take(joints, 20), 'sidestep')
    assert abs(joints[-1, 0, 0]) > 1.5
    assert 0 < motion.keypoints[..., :2].min() < motion.keypoints[..., :2].max() < SIDE
    assert motion.duration == pytest.approx(len(joints) / 20, abs=0.06)
