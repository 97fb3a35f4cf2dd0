"""Files that a release stored open in every later one, and give what they gave. `fixtures` has their scripts."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.motion import MotionMaker
from mmqscraft.apis.pose import find_poses
from mmqscraft.datasets import clip_file
from mmqscraft.errors import UserError
from mmqscraft.models import model_file
from mmqscraft.models.model_file import load_model
from tests.helpers import PROJECT
lazy from mmqscraft.engine.recipe import Recipe
lazy from mmqscraft.engine.running import train

FILES = Path(__file__).parent / 'fixtures' / '0.1'
MODELS = {
    'starter': 'layered',
    'layered': FILES / 'layered.safetensors',
    'layered_checkpoint': FILES / 'layered/iter_116.pth',
    'paper': FILES / 'paper.safetensors',
    'paper_checkpoint': FILES / 'paper/scrabble/iter_116.pth',
}


def stored_picture(name):
    return np.array(Image.open(FILES / name))


def is_rounding(error):
    """Release 0.1 rounded a soft edge once, where a layer's is rounded twice: that is one 8-bit level."""
    return error.mean() < 0.06 and (error > 1).mean() < 1e-3 and error.max() <= 4


def errors(animator, name):
    scene = animator.scene(FILES / 'photo.png', FILES / 'poses.json', photo_pose=FILES / 'photo_pose.json')
    frames = np.hstack(list(scene.frames())[::4])
    return np.abs(frames.astype(int) - stored_picture(f'{name}_frames.png'))


@pytest.fixture(autouse=True)
def _stored_plate(monkeypatch):
    """How the hole behind the person is filled is no part of a model file."""
    monkeypatch.setattr('mmqscraft.apis.prepared.filled', lambda *_: stored_picture('photo_plate.png'))


@pytest.fixture
def _stored_mask(monkeypatch):
    monkeypatch.setattr('mmqscraft.tracking.portrait.person_mask', lambda *_: stored_picture('photo_mask.png'))


@pytest.mark.usefixtures('_stored_mask')
@pytest.mark.parametrize('name', MODELS)
def test_a_model_gives_the_same_frames(name):
    error = errors(Animator(MODELS[name], precision='fp32', device='cpu'), name)
    assert is_rounding(error)


@pytest.mark.parametrize('name', ['starter', 'layered'])
def test_with_todays_mask_a_layered_model_gives_almost_the_same_frames(name):
    error = errors(Animator(MODELS[name], precision='fp32', device='cpu'), name)
    assert error.mean() < 0.1
    assert np.percentile(error, 99.9) <= 4


@pytest.mark.usefixtures('_stored_mask')
@pytest.mark.parametrize(
    ('name', 'part'),
    [
        *(('layered', part) for part in ('encoder', 'decoder', 'scrabble')),
        *(('paper', part) for part in ('autoencoder', 'conditioner', 'transformer')),
    ],
)
def test_the_stored_frames_depend_on_the_weights_of_every_part(name, part):
    animator = Animator(MODELS[name], precision='fp32', device='cpu')
    for weight in animator.model.network.get_submodule(part).parameters():
        weight.copy_(weight.flatten().flip(0).view(weight.shape))
    assert not is_rounding(errors(animator, name))


@pytest.mark.parametrize(
    ('name', 'condition'),
    [('stickman', dict(middle=PROJECT / 'examples/stickmen/star.svg')), ('sentence', dict(text='a person waves'))],
)
def test_a_motion_model_gives_the_same_joints(monkeypatch, name, condition):
    # The stored joints are the network's. Bending them through the drawing is a later step, and no part of the file.
    monkeypatch.setattr('mmqscraft.models.stickmotion.making.bend', lambda body, figures: (body, {}))
    maker = MotionMaker(FILES / 'motion.safetensors', 'cpu')
    stored = np.load(FILES / 'motion_joints.npz')[name]
    assert np.abs(maker.make(**condition, seconds=1).body.joints - stored).max() < 1e-5
    assert np.abs(maker.make(None, seconds=1).body.joints - stored).max() > 5e-4


@pytest.mark.parametrize('name', ['paper', 'layered'])
def test_training_resumes_from_a_checkpoint_and_ends_where_it_did(tmp_path, name):
    recipe = json.loads((FILES / 'recipes.json').read_text())[name]
    recipe['config'] = recipe['config'].replace('qscraft_small', 'qscraft_scratch')  # The changelog's upgrade step.
    shutil.copytree(FILES / name, tmp_path / name)
    final = train(Recipe(recipe['config'], tmp_path / name, FILES, recipe['options']), resume=True)

    def weights(model):
        return torch.cat([weight.flatten() for weight in load_model(model).network.parameters()])

    released = weights(MODELS[name])
    last_steps = (released - weights(MODELS[f'{name}_checkpoint'])).norm()
    assert (released - weights(final)).norm() < 0.1 * last_steps


def test_a_clip_holds_the_same_frames_masks_and_poses():
    clip = clip_file.Clip(FILES / 'train/dance.clip')
    stored = np.load(FILES / 'clip.npz')
    last = len(clip) - 1
    assert clip.detector == 'mediapipe'
    np.testing.assert_array_equal(clip.keypoints, stored['keypoints'])
    np.testing.assert_array_equal(clip.picture(last, 'masks'), stored['mask'])
    assert np.abs(np.array(clip.picture(last), int) - stored['frame']).max() <= 2  # JPEG decoders may round apart.


def test_a_pose_file_holds_the_same_motion():
    motion = find_poses(FILES / 'poses.json')
    stored = np.load(FILES / 'poses.npz')
    assert (motion.size, motion.duration, motion.continuous) == ((256, 256), pytest.approx(0.48), True)
    np.testing.assert_allclose(motion.times, stored['times'])
    np.testing.assert_allclose(motion.keypoints, stored['keypoints'], atol=1e-4)


@pytest.mark.parametrize(
    ('module', 'read', 'name'),
    [(model_file, load_model, 'layered.safetensors'), (clip_file, clip_file.Clip, 'train/dance.clip')],
)
def test_only_a_newer_format_version_is_refused(tmp_path, monkeypatch, module, read, name):
    monkeypatch.setattr(module, 'VERSION', 2)
    read(FILES / name)
    with safe_open(FILES / name, 'np') as file:
        save_file(load_file(FILES / name), tmp_path / 'newer', file.metadata() | {'version': '10'})
    with pytest.raises(UserError, match=r'newer: has format version 10.*upgrade'):
        read(tmp_path / 'newer')
