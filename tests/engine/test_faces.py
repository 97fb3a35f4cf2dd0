"""The paper's model with a face's landmarks as the pose."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mmqscraft.apis.animate import Animator
from mmqscraft.datasets.clip_file import Clip
from mmqscraft.errors import UserError
from mmqscraft.media.video import open_video
from mmqscraft.poses.face_poses import face_pose, retarget_face
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, FACE, FACE_68, mirror_order
from mmqscraft.tracking.detectors.face import find_face
from tests.footage import write_video
from tests.helpers import flags, mmqscraft, real_data, tiny


@pytest.fixture(scope='module')
def talk():
    video = open_video(real_data('people/dev/face-locs-man.mp4'))
    return np.stack([image for _, image in video.frames(512, only={0, 2, 4, 6})])


def test_a_mirrored_face_has_its_landmarks_in_mirror_order(talk):
    pose, mirrored = (face_pose(find_face(np.ascontiguousarray(image)))[:, :2] for image in (talk[0], talk[0, :, ::-1]))
    mirrored[:, 0] = talk.shape[2] - mirrored[:, 0]
    nearest = np.linalg.norm(pose[:, None] - mirrored, axis=-1)[range(len(FACE)), mirror_order(FACE)]
    assert nearest.max() < 0.03 * np.ptp(pose[:, 0])


def test_a_retargeted_face_keeps_its_shape_and_takes_the_drivers_change():
    random = np.random.default_rng(0)
    photo = np.column_stack([random.normal(300, 20, (68, 2)), np.ones(68)])
    mesh = np.ones((2, 468, 4), np.float32)
    mesh[:, FACE_68, :2] = 2 * (photo[:, :2] + random.normal(0, 1, (68, 2))) - 100  # Twice as large, and someone else.
    mesh[1, FACE_68[FACE.index('chin')], 1] += 40
    motion = Motion('talk', np.ones((2, len(BODY), 3)), np.arange(2) / 25, 0.08, None)
    moved = (retarget_face(replace(motion, face=mesh), photo) - photo)[..., :2]
    assert moved[1, FACE.index('chin')] == pytest.approx([0, 20], abs=0.5)
    assert (np.abs(moved) > 1e-3).sum() == 1


def test_the_voxceleb_recipe_prepares_trains_scores_and_repaints_only_the_head(talk, tmp_path, detector):
    for split in ('train', 'test'):
        (tmp_path / 'raw' / split).mkdir(parents=True)
        write_video(tmp_path / 'raw' / split / 'id1#a#0#4.mp4', talk)
    assert mmqscraft('prepare', tmp_path / 'raw', '--out', tmp_path / 'data', '--faces') == 0
    clip = Clip(next(tmp_path.glob('data/train/*.clip')))
    seen = face_pose(find_face(clip.frame(3, 256)))[:, :2] / 256
    assert np.abs(clip.keypoints[3, :, :2] - seen).mean() < 0.01
    assert 0.4 < np.ptp(seen[:, 1]) < 0.7

    options = {key: value for key, value in tiny(2).items() if 'flip' not in key}
    options |= {f'{split}_dataloader.num_workers': 0 for split in ('train', 'test')}
    options |= {f'stages.craft.model.{key}': None for key in ('taming', 'loss.discriminator', 'loss.gan_loss')}
    for part in ('craft.model', 'scrabble.model.network'):
        options |= {f'stages.{part}.autoencoder.{half}.patch': 2 for half in ('encoder', 'decoder')}
    run = tmp_path / 'run'
    assert mmqscraft('train', 'qscraft_voxceleb', '--data', tmp_path / 'data', '--work-dir', run, *flags(options)) == 0
    scoring = flags({'test_evaluator.measures': ['keypoints'], 'test_dataloader.dataset.size': 128})
    assert mmqscraft('test', run, '--out', tmp_path / 'scores.json', *scoring) == 0
    scores = json.loads((tmp_path / 'scores.json').read_text())
    assert (scores['repeat/MKR'], scores['result/MKR']) == (0, 1)  # Two steps make no face.

    animator = Animator(run, detector)
    photo, driver = animator.prepare_photo(talk[0]), animator.prepare_driver(talk[2:])
    face = face_pose(find_face(talk[0]))[:, :2]
    for retarget in (True, False):
        changed = np.argwhere((next(animator.scene(photo, driver, retarget).frames()) != talk[0]).any(-1))[:, ::-1]
        assert np.abs(changed.mean(0) - face.mean(0)).max() < 0.3 * np.ptp(face[:, 1])
        assert np.ptp(face[:, 0]) < np.ptp(changed[:, 0]) < 2 * np.ptp(face[:, 1])
    with pytest.raises(UserError, match='no face found'):
        next(animator.scene(photo, replace(driver.motion, face=None)).frames())
    with pytest.raises(UserError, match='only the avatar is 3D'):
        animator.animate(photo, driver, tmp_path / 'face.glb')
