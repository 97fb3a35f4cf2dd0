"""Photos and drivers that are prepared once, and what a call may change."""

import sys
from concurrent.futures import CancelledError

import av
import numpy as np
import pytest
import torch
from PIL import Image
from torch.overrides import TorchFunctionMode

from mmqscraft.apis.animate import Animator
from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.errors import UserError
from mmqscraft.models.layered.renderer import LayeredRenderer
from mmqscraft.models.renderer import RenderOptions
from tests.footage import beep, beep_time, dance, read_video, write_video
from tests.helpers import PROJECT, mmqscraft, run

FILES = PROJECT / 'tests/fixtures/0.1'


@pytest.fixture(scope='module')
def layered(detector):
    return Animator('layered', detector, precision='fp32')


@pytest.fixture(scope='module')
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp('driver') / 'dance.mov', dance(), sound=(0, beep(0.2, 0.48)))


def has_sound(path):
    with av.open(str(path)) as container:
        return bool(container.streams.audio)


def test_a_prepared_avatar_is_not_changed_by_use(avatar, dressed, video):
    driver = avatar.prepare_driver(video)
    first = list(avatar.scene(dressed, driver).frames())
    other = avatar.scene(dressed, FILES / 'poses.json').frames()
    next(other)
    np.testing.assert_array_equal(list(avatar.scene(dressed, driver).frames()), first)


def test_a_prepared_pair_gives_the_same_video_again_and_again_with_its_sound(layered, video, tmp_path):
    expected = read_video(layered.animate(FILES / 'photo.png', video, tmp_path / 'direct.mp4'))[0]
    photo = layered.prepare_photo(FILES / 'photo.png')
    driver = layered.prepare_driver(video)
    layered.animate(photo, FILES / 'poses.json', tmp_path / 'another_driver.mp4')
    layered.animate(Person(3).shoot(rest_posture()).image, driver, tmp_path / 'another_photo.mp4')
    out = layered.animate(photo, driver, tmp_path / 'prepared.mp4')
    np.testing.assert_array_equal(read_video(out)[0], expected)
    assert beep_time(out) == pytest.approx(0.2, abs=0.01)
    assert not has_sound(layered.animate(photo, driver, tmp_path / 'silent.mp4', sound=False))

    with pytest.raises(UserError, match='the output is also an input'):
        layered.animate(photo, driver, video)
    with pytest.raises(TypeError, match='the photo is prepared'):
        layered.animate(photo, driver, out, size=100)
    with pytest.raises(TypeError, match='the driver is prepared'):
        layered.animate(photo, driver, out, person=1)


def test_no_sound(video, tmp_path):
    out = tmp_path / 'out.mp4'
    assert mmqscraft('animate', FILES / 'photo.png', video, '--model', 'layered', '--no-sound', '--out', out) == 0
    assert not has_sound(out)


@pytest.mark.parametrize('step', ['Finding poses', 'Animating'])
def test_progress_is_told_and_can_cancel(layered, video, tmp_path, step):
    told = []

    def progress(label, done, total):
        told.append((label, done, total))
        if (label, done) == (step, 5):
            raise CancelledError

    (tmp_path / 'out.mp4').write_text('An older one.')
    with pytest.raises(CancelledError):
        layered.animate(FILES / 'photo.png', video, tmp_path / 'out.mp4', progress=progress)
    assert told[-6:] == [(step, done, 12) for done in range(6)]
    assert [path.read_text() for path in tmp_path.iterdir()] == ['An older one.']


def test_a_calls_options_are_refused_before_the_driver_is_tracked_and_then_forgotten(layered, video):
    told = []
    with pytest.raises(UserError, match='does not sample'):
        layered.scene(
            FILES / 'photo.png', video, options=RenderOptions(top_k=2), progress=lambda *step: told.append(step)
        )
    assert not told
    assert len([*layered.scene(FILES / 'photo.png', dance(1)).frames()]) == 1


@pytest.mark.parametrize('details', [False, True])
def test_hands_and_faces_are_looked_for_only_if_the_renderer_uses_them(layered, monkeypatch, details):
    monkeypatch.setattr(LayeredRenderer, 'details', details)
    scene = layered.scene(FILES / 'photo.png', dance(2), size=100)
    portrait = scene.photo.portrait
    for motion in (portrait.landmarks, scene.driver.motion):
        assert (motion.hands is not None) == (motion.face is not None) == details
    np.testing.assert_allclose(portrait.landmarks.keypoints[0], portrait.keypoints, atol=1e-3)


class NoFloat64OnDevice(TorchFunctionMode):
    """As on Apple's GPUs."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if 'device' in (kwargs or {}) or function is torch.Tensor.to:
            assert getattr(result, 'dtype', None) != torch.float64, function
        return result


@pytest.mark.parametrize('model', ['layered', FILES / 'paper.safetensors'])
def test_no_float64_is_sent_to_the_device(detector, model):
    animator = Animator(model, detector, precision='fp32')
    with NoFloat64OnDevice():
        for retarget in (True, False):
            assert len([*animator.scene(Image.open(FILES / 'photo.png'), dance(2), retarget).frames()]) == 2


@pytest.mark.parametrize(('model', 'own'), [('layered', 'layered'), (FILES / 'paper.safetensors', 'qscraft')])
def test_animate_imports_no_other_models_network_and_nothing_for_training(tmp_path, model, own):
    program = 'import sys; from mmqscraft.cli import main; main(); print(*sys.modules)'
    inputs = FILES / 'photo.png', FILES / 'poses.json', '--photo-pose', FILES / 'photo_pose.json'
    done = run(sys.executable, '-c', program, 'animate', *inputs, '--model', model, '--out', tmp_path / 'out.mp4')
    modules = set(done.stdout.split())
    networks = {name for name in ('layered', 'qscraft', 'stickmotion') if f'mmqscraft.models.{name}.network' in modules}
    assert (tmp_path / 'out.mp4').exists()
    assert networks == {own}
    assert not modules & {'mmqscraft.engine', 'mmqscraft.datasets', 'mmengine', 'transformers', 'torchvision'}


def test_pose_does_not_import_torch(video, tmp_path):
    program = 'import sys; from mmqscraft.cli import main; assert main() == 0; print(*sys.modules)'
    assert 'torch' not in run(sys.executable, '-c', program, 'pose', video, '--out', tmp_path / 'a.json').stdout.split()
