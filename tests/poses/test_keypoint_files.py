import json
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

from mmqscraft.apis.pose import find_poses
from mmqscraft.compat import require_extra
from mmqscraft.errors import UserError
from mmqscraft.poses.files.keypoints import read_keypoints
from mmqscraft.poses.files.penn_labels import read_penn_labels
from mmqscraft.poses.files.pose_file import write_pose_file
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import retarget
from mmqscraft.poses.skeleton import JOINT, body_size, found, is_person, pose_distance
from tests.footage import dance, detailed, true_poses, write_video
from tests.helpers import mmqscraft, real_data

TRUTH = true_poses()
# Each tool's order, as indices of COCO's 17 joints, our heels (17, 18) and our toes (19, 20). -1 is none of them.
OPENPOSE_18 = [0, -1, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3]
BODY_25 = [0, -1, 6, 8, 10, 5, 7, 9, -1, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3, 19, -1, 17, 20, -1, 18]
PENN = [0, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]


def dump(path, content):
    path.write_text(json.dumps(content))
    return path


def openpose(folder, order, key):
    for index, pose in enumerate(TRUTH):
        dump(folder / f'{index}_keypoints.json', {'people': [{key: pose[order].ravel().tolist()}]})
    return folder


def mmpose_frames():
    instances = [{'keypoints': pose[:17, :2].tolist(), 'keypoint_scores': [0.9] * 17} for pose in TRUTH]
    return [{'frame_id': index, 'instances': [instance]} for index, instance in enumerate(instances)]


def mmpose_demo(folder):
    require_extra(mmpose=True)
    from mmpose.datasets.datasets.utils import parse_pose_metainfo

    names = parse_pose_metainfo({'from_file': 'configs/_base_/datasets/coco.py'})['keypoint_id2name']
    return dump(folder / 'results.json', {'meta_info': {'keypoint_id2name': names}, 'instance_info': mmpose_frames()})


def coco_people(visibility):
    joints = TRUTH[:, :17] * (1, 1, visibility)
    return [{'image_id': index, 'keypoints': pose.ravel().tolist()} for index, pose in enumerate(joints)]


def coco(folder):
    images = [{'id': index, 'file_name': f'{index}.jpg', 'width': 320, 'height': 256} for index in range(12)]
    return dump(folder / 'coco.json', {'images': images[::-1], 'annotations': coco_people(2)})


def penn(path, train=1):
    x, y = (TRUTH[:, PENN, axis] + 0.5 for axis in range(2))
    savemat(path, dict(x=x, y=y, visibility=np.ones((12, 13)), dimensions=[256, 320, 12], train=train))
    return path


@pytest.mark.parametrize(
    ('write', 'joints', 'size'),
    [
        (lambda folder: openpose(folder, BODY_25, 'pose_keypoints_2d'), 21, None),
        (lambda folder: openpose(folder, OPENPOSE_18, 'pose_keypoints'), 17, None),
        (lambda folder: dump(folder / 'inferencer.json', mmpose_frames()), 17, None),
        (mmpose_demo, 17, None),
        (coco, 17, (320, 256)),
        (lambda folder: dump(folder / 'coco-results.json', coco_people(0.9)), 17, None),
        (lambda folder: penn(folder / '0001.mat'), 13, (320, 256)),
    ],
)
def test_each_format_gives_the_joints_and_drives_a_photo(tmp_path, avatar, dancer, write, joints, size):
    motion = read_keypoints(path := write(tmp_path), fps=12)
    seen = found(motion.keypoints)
    assert (motion.size, motion.duration, seen.sum()) == (size, 1, 12 * joints)
    np.testing.assert_allclose(motion.keypoints[seen][:, :2], TRUTH[seen][:, :2], atol=0.01)
    driven = np.dstack([dancer.renderer.joints(avatar.prepare_driver(path).motion, retarget=True), TRUTH[..., 2]])
    assert max(pose_distance(a, b) for a, b in zip(driven, TRUTH, strict=True)) < 0.04


@pytest.mark.parametrize('encoding', ['utf-8-sig', 'utf-16'])
def test_json_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / 'poses.json').write_text(json.dumps(mmpose_frames(), indent=2), encoding, newline='\r\n')
    np.testing.assert_allclose(
        read_keypoints(tmp_path / 'poses.json', 12).keypoints[:, :17, :2], TRUTH[:, :17, :2], 1e-6
    )


def test_our_pose_file_keeps_the_motion_and_its_timing(tmp_path, detector):
    video = write_video(tmp_path / 'dance.mp4', dance(), times=np.arange(12) ** 1.2 / 25)
    assert mmqscraft('pose', video, '--out', tmp_path / 'poses.json') == 0
    direct, saved = find_poses(video, detector=detector), read_keypoints(tmp_path / 'poses.json', 30)
    np.testing.assert_allclose(saved.keypoints, direct.keypoints, atol=1e-3)
    assert (saved.times.tolist(), saved.duration, saved.size) == (direct.times.tolist(), direct.duration, (320, 256))


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        ({'version': 3}, 'it has format version 3'),
        ({'times': [0] * 12}, '`times` must rise'),
        ({'keypoints': [[[1, 2]]]}, '`keypoints` must hold'),
        ({'size': [0, 0]}, '`size` must be'),
        ({'size': [1e999, 1e999]}, '`size` must be'),
        ({'version': 'one'}, '`version` must be'),
        ({'duration': 86400}, '`times` and `duration` make one frame last over an hour'),
        ({'duration': None}, '`duration` must be a number'),
        ({'duration': 'long'}, '`duration` must hold numbers'),
        ({'times': ['soon'] * 12}, '`times` must hold numbers'),
        ({'times': []}, '`times` must be a list'),
        ({'joints': None}, "the joints' names must be"),
        ({'cuts': [12]}, '`cuts` must list frames'),
        ({'depth': [[0] * 21]}, '`depth` must hold 12 x 21 finite numbers'),
        ({'face': {'steps': 1, 'changes': 'AAAA'}}, '`face` is damaged'),
    ],
)
def test_a_broken_pose_file_is_refused(tmp_path, change, message):
    find_poses(coco(tmp_path), out := tmp_path / 'poses.json')
    with pytest.raises(UserError, match=f'poses.json: cannot use these keypoints: {message}'):
        read_keypoints(dump(out, json.loads(out.read_text()) | change), 30)


@pytest.fixture
def edited(tmp_path):
    """Reads a version 1 pose file of the dance, with some entries changed."""
    content = dict(format='mmqscraft-poses', version=1, joints=list(JOINT), keypoints=TRUTH.tolist())
    content |= dict(times=(np.arange(12) / 12).tolist(), duration=1)
    return lambda **changes: read_keypoints(dump(tmp_path / 'poses.json', content | changes), 30)


def test_depth_hands_face_and_cuts_are_stored_compactly(tmp_path):
    motion = replace(detailed(Motion('dance', TRUTH, np.arange(12) / 12, 1, (320, 256))), cuts=(5,), exact=True)
    motion.hands[3:9, 1] = 0
    write_pose_file(motion, tmp_path / 'poses.json')
    saved = read_keypoints(tmp_path / 'poses.json', 30)
    assert (saved.cuts, saved.exact) == ((5,), True)
    for name, array in motion.arrays.items():
        np.testing.assert_allclose(saved.arrays[name], array, atol=0.02)
    assert (tmp_path / 'poses.json').stat().st_size < sum(array.nbytes for array in motion.arrays.values()) / 2


def test_the_optional_arrays_may_be_plain_lists_in_the_files_own_order_of_joints(edited):
    depth = np.arange(21.0) * np.ones((12, 1))
    hands = np.ones((12, 2, 21, 4))
    backwards = dict(joints=list(JOINT)[::-1], keypoints=TRUTH[:, ::-1].tolist(), depth=depth[:, ::-1].tolist())
    motion = edited(version=2, hands=hands.tolist(), **backwards)
    assert np.array_equal(motion.depth, depth)
    assert np.array_equal(motion.hands, hands)


@pytest.mark.parametrize(
    'change',
    [
        dict(version=1.0),
        dict(version='1'),
        dict(keypoints=TRUTH.astype(str).tolist(), duration='1'),
        dict(joints=[name.title() for name in JOINT]),
        dict(joints=[name.title().replace('_', '') for name in JOINT]),
        dict(joints=[name.replace('left_', 'L ').replace('right_', 'R ') for name in JOINT]),
    ],
)
def test_a_pose_file_spelt_another_way_gives_the_same_motion(edited, caplog, change):
    np.testing.assert_allclose(edited(**change).keypoints, TRUTH, atol=1e-3)
    assert not caplog.text


def test_an_unknown_joint_is_named(edited, caplog):
    motion = edited(joints=[name.replace('left_elbow', 'left_elbo') for name in JOINT])
    assert not found(motion.keypoints[:, JOINT['left_elbow']]).any()
    assert "ignoring joints that we do not know: 'left_elbo'" in caplog.text


def test_y_upwards_gets_a_message(edited, caplog):
    edited(keypoints=(TRUTH * (1, -1, 1) + (0, 256, 0)).tolist())
    assert 'poses.json: the person is upside down throughout; y must grow downwards' in caplog.text


@pytest.mark.parametrize('value', [9999, 1e300, None])
def test_a_wild_or_null_joint_in_a_pose_file_is_bridged(edited, value):
    keypoints = TRUTH.tolist()
    keypoints[7][15][:2] = value, value
    assert np.abs(edited(keypoints=keypoints).keypoints - TRUTH).max() < 5


def test_openpose_with_a_wild_joint_and_swapped_sides_is_mended(tmp_path):
    seen = TRUTH[:, OPENPOSE_18]
    seen[7, 10, :2] = 9999
    seen[4, 2:8] = seen[4, [5, 6, 7, 2, 3, 4]]
    frames = [{'people': [{'pose_keypoints_2d': pose.ravel().tolist()}]} for pose in seen]
    motion = read_keypoints(dump(tmp_path / 'frames.json', frames), 12)
    assert np.abs(motion.keypoints - TRUTH)[:, :17].max() < 5


@pytest.mark.parametrize('unit', [(320, 256, 1), 1])
def test_controlnets_openpose_with_hands_and_face(tmp_path, unit):
    random = np.random.default_rng(0)
    hand, face = (np.column_stack([random.uniform(100, 130, (count, 2)), np.ones(count)]) for count in (21, 70))

    def frame(pose):
        parts = dict(pose=pose[OPENPOSE_18], hand_right=hand, face=face)
        person = {f'{part}_keypoints_2d': (points / unit).ravel().tolist() for part, points in parts.items()}
        people = [{'pose_keypoints_2d': None}, person | {'hand_left_keypoints_2d': None}]
        return {'people': people, 'canvas_width': 320, 'canvas_height': 256}

    motion = read_keypoints(dump(tmp_path / 'frames.json', [frame(pose) for pose in TRUTH]), 12)
    assert motion.size == (320, 256)
    np.testing.assert_allclose(motion.keypoints[:, :17], TRUTH[:, :17], atol=0.01)
    assert not motion.hands[:, 0].any()
    np.testing.assert_allclose(motion.hands[5, 1][:, [0, 1, 3]], hand, atol=0.01)
    np.testing.assert_allclose(motion.face[5, 152, :2], face[8, :2], atol=0.01)  # The chin.


@pytest.mark.parametrize(
    'name', ['openpose-body25/model', 'openpose-body25/workout_march', 'openpose-coco18', 'coco/test_coco.json']
)
def test_real_files_give_upright_people(name):
    motion = read_keypoints(real_data(f'keypoints/{name}'), 30)
    assert is_person(motion.keypoints).all()
    poses = retarget(motion, TRUTH[0])
    assert np.median(poses[:, JOINT['left_hip'], 1] - poses[:, JOINT['left_shoulder'], 1]) > 40


def test_real_3d_results_are_refused():
    with pytest.raises(UserError, match='it holds 3D keypoints'):
        read_keypoints(real_data('keypoints/mmpose-results-3d/results_demo.json'), 30)


def test_the_treadmill_gives_one_motion_from_its_video_and_from_openpose(detector):
    folder = real_data('treadmill')
    filmed = find_poses(next(folder.glob('*.mp4')), detector=detector).keypoints[3:]
    listed = read_keypoints(folder / 'walk-openpose', 30).keypoints
    pairs = list(zip(filmed, listed, strict=False))
    distance = np.mean([pose_distance(a, b) for a, b in pairs])
    print(f'{len(pairs)} frames, {distance:.4f} body sizes of {body_size(listed[0]):.0f} px')
    assert distance < 0.03
    assert distance < np.mean([pose_distance(a, listed[0]) for a, _ in pairs]) / 2


def test_every_real_penn_action_label_has_its_split_and_sides(tmp_path):
    with tarfile.open(real_data('penn-action-labels.tar.xz')) as archive:
        archive.extractall(tmp_path, filter='data')
    labels = {int(path.stem): read_penn_labels(path) for path in tmp_path.rglob('*.mat')}
    assert [sum(label.split == split for label in labels.values()) for split in ('train', 'test')] == [1258, 1068]
    # Guitarists mostly face the camera, which puts their left shoulder on the picture's right.
    guitarists = [labels[number].keypoints[0] for number in range(1890, 1984)]
    assert np.mean([pose[JOINT['left_shoulder'], 0] > pose[JOINT['right_shoulder'], 0] for pose in guitarists]) > 0.9
