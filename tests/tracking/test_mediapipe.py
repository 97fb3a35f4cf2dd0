import sys
from unittest.mock import patch

import numpy as np
import pytest
from skimage import data

from mmqscraft.media.photo import read_photo
from mmqscraft.poses.face_mesh import EYELIDS, LIPS
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.skeleton import JOINT, found, pose_distance
from mmqscraft.tracking.detectors import networks
from mmqscraft.tracking.detectors.face import FaceTracker
from mmqscraft.tracking.masks import segmenter
from mmqscraft.tracking.photo import photo_landmarks
from tests.figures import Figure
from tests.footage import on_wall
from tests.helpers import PROJECT, run

THEIRS = np.load(PROJECT / 'tests/fixtures/mediapipe.npz')
OUR_JOINTS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, *range(23, 33)]
THEIR_BODY = THEIRS['body'][OUR_JOINTS]
SEEN = THEIR_BODY[:, 2] > 0.5


@pytest.mark.parametrize('seed', range(4))
def test_joints_land_on_a_figure_even_a_small_one_in_a_wide_picture(detector, seed):
    figure = Figure(seed, seed)
    (pose,) = detector.people(on_wall(figure.draw(1, 256), (960, 540), 600))
    assert pose_distance(pose, figure.keypoints(1) * (256, 256, 1) + (600, 284, 0)) < 0.04


def test_the_metrics_see_what_mediapipes_own_pipeline_sees(detector):
    ours = detector.first_person(data.astronaut())
    assert found(ours).tolist() == SEEN.tolist()
    assert np.abs(ours - THEIR_BODY)[SEEN].max() < 0.005 * standing_height(ours)


def test_the_mask_is_mediapipes():
    ours = segmenter().look_at(data.astronaut(), THEIR_BODY * SEEN[:, None]).mask > 0.5
    assert (ours & THEIRS['mask']).sum() > 0.9 * (ours | THEIRS['mask']).sum()


def test_the_face_and_the_depth_are_mediapipes_in_pixels(detector):
    ours = photo_landmarks(data.astronaut(), detector)
    assert np.abs(ours.face[0, :, :3] - THEIRS['face']).mean() < 0.02 * np.ptp(THEIRS['face'][:, 1])
    metres = THEIRS['metres'][OUR_JOINTS]
    shoulders = [JOINT['left_shoulder'], JOINT['right_shoulder']]
    pixels_per_metre = np.ptp(THEIR_BODY[shoulders, 0]) / np.ptp(metres[shoulders, 0])
    assert np.abs(ours.depth[0] / pixels_per_metre - metres[:, 2])[SEEN].mean() < 0.06


def test_lips_lids_and_irises_are_those_of_mediapipes_attention_network(detector):
    theirs = np.load(PROJECT / 'tests/fixtures/mediapipe_refined.npy')
    ours = photo_landmarks(data.astronaut(), detector)
    ours = np.vstack([ours.face[0], *ours.irises[0]])[:, :2]
    refined = [*LIPS, *EYELIDS.ravel(), *range(468, 478)]
    assert np.linalg.norm(ours - theirs, axis=1)[refined].mean() < 0.004 * np.ptp(theirs[:, 1])


def test_hidden_joints_have_guesses(detector):
    ours = photo_landmarks(data.astronaut(), detector, details=False)
    assert not found(ours.keypoints[0, JOINT['left_ankle']])
    assert ours.guesses[0, JOINT['left_ankle'], 1] > 512
    assert ours.hands is ours.face is None


WATCHED = """
import os, sys

def stop_at_once(event, arguments):
    if event.startswith('socket.') or (event == 'import' and 'telemetry' in arguments[0]):
        print(event, arguments[0], flush=True)
        os._exit(1)

sys.addaudithook(stop_at_once)
import numpy as np
from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector
from mmqscraft.tracking.photo import photo_landmarks
assert photo_landmarks(np.load(sys.argv[1]), MediaPipeDetector()).face.any()
"""


def test_openvino_opens_no_socket_and_leaves_no_file_at_home(tmp_path):
    np.save(tmp_path / 'photo.npy', data.astronaut())
    (home := tmp_path / 'home').mkdir()
    folders = dict.fromkeys(['HOME', 'LOCALAPPDATA', 'XDG_CACHE_HOME', 'TMPDIR'], str(home))
    run(sys.executable, '-c', WATCHED, tmp_path / 'photo.npy', env=folders, cwd=home)
    assert not list(home.iterdir())


def test_a_network_is_compiled_once_and_again_only_if_it_must_be(tmp_path, monkeypatch):
    monkeypatch.setattr(networks, 'COMPILED', tmp_path)
    pixels = np.ascontiguousarray(data.astronaut()[::2, ::2])

    def result(signed=False):
        network = networks.Network('hand_recrop', ['output_crop'], signed)
        with patch.object(network, '_model', wraps=network._model) as read:
            return network(pixels)[0].tolist(), read.called

    fresh, _ = result()
    assert result() == (fresh, False)
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert result() == (fresh, True)
    assert result(signed=True)[0] != fresh
    monkeypatch.setattr(networks, 'COMPILED', kept / 'no folder can be here')
    assert result() == (fresh, True)


@pytest.mark.parametrize('name', ['cell', 'logo', 'coffee', 'chelsea', 'rocket', 'brick', 'coins', 'colorwheel'])
def test_real_pictures_of_other_things_have_nobody(detector, name):
    assert detector.people(read_photo(getattr(data, name)())) == []


@pytest.mark.parametrize('name', ['astronaut', 'camera'])
def test_real_pictures_of_a_person_have_one(detector, name):
    assert len(detector.people(read_photo(getattr(data, name)()))) == 1


def test_a_face_that_is_upside_down_on_its_shoulders_is_not_taken(detector):
    pose = detector.first_person(data.astronaut())
    assert FaceTracker()(data.astronaut(), {'keypoints': pose}) is not None
    shoulders = [JOINT['left_shoulder'], JOINT['right_shoulder']]
    pose[shoulders, 1] = 2 * pose[JOINT['nose'], 1] - pose[shoulders, 1]
    assert FaceTracker()(data.astronaut(), {'keypoints': pose}) is None
