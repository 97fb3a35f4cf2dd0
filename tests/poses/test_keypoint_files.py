import json
import tarfile

import numpy as np
import pytest
from scipy.io import savemat

from mmqscraft.apis.pose import find_poses
from mmqscraft.compat import require_extra
from mmqscraft.errors import UserError
from mmqscraft.poses.files.keypoints import read_keypoints
from mmqscraft.poses.files.penn_labels import read_penn_labels
from mmqscraft.poses.retarget import retarget
from mmqscraft.poses.skeleton import JOINT, body_size, found, is_person, pose_distance
from tests.footage import dance, true_poses, write_video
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
def test_each_format_gives_the_joints_and_drives_a_photo(tmp_path, animator, write, joints, size):
    motion = read_keypoints(path := write(tmp_path), fps=12)
    seen = found(motion.keypoints)
    assert (motion.size, motion.duration, seen.sum()) == (size, 1, 12 * joints)
    np.testing.assert_allclose(motion.keypoints[seen][:, :2], TRUTH[seen][:, :2], atol=0.01)
    driven = animator.scene(dance()[0], path).poses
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
    ],
)
def test_a_broken_pose_file_is_refused(tmp_path, change, message):
    find_poses(coco(tmp_path), out := tmp_path / 'poses.json')
    with pytest.raises(UserError, match=f'poses.json: cannot use these keypoints: {message}'):
        read_keypoints(dump(out, json.loads(out.read_text()) | change), 30)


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
