"""Bad input gets one line that names the file and the cause, and leaves every file as it was."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from skimage import data

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.pose import find_poses
from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.errors import UserError, is_out_of_memory
from tests.footage import dance, write_video
from tests.helpers import environment, refusal, run


def halved(source, name):
    source.with_name(name).write_bytes(source.read_bytes()[: source.stat().st_size * 6 // 10])


def with_metadata(model, name, **changes):
    with safe_open(model, 'pt') as file:
        save_file(load_file(model), model.with_name(name), file.metadata() | changes)


@pytest.fixture(scope='module')
def folder(tmp_path_factory, model, trained):
    folder = tmp_path_factory.mktemp('bad')
    Image.fromarray(dance()[0]).save(folder / 'photo.jpg')
    Image.fromarray(dance()[0]).save(folder / 'photo.png')
    person = Image.fromarray(Person(0).shoot(rest_posture(), 384).image)
    person.rotate(90).save(folder / 'lying.png')
    person.rotate(180).save(folder / 'upside-down.png')
    person.reduce(6).save(folder / 'tiny.png')
    Image.fromarray(data.astronaut()[10:150, 150:300]).save(folder / 'face.png')
    Image.new('RGB', (300, 200), 'tan').save(folder / 'wall.png')
    Image.new('1', (13_000, 12_000)).save(folder / 'huge.png')
    Image.new('1', (20_000, 20_000)).save(folder / 'vast.png')
    write_video(folder / 'dance.mp4', dance())
    write_video(folder / 'streamed.mp4', dance(), muxing={'movflags': '+faststart'})
    write_video(folder / 'dance.webm', dance(50), 'libvpx-vp9')
    write_video(folder / 'dance.avi', dance(50), 'mpeg4')
    write_video(folder / 'dance.gif', dance(), 'gif', 'rgb8')
    write_video(folder / 'wall.mp4', np.full((6, 64, 64, 3), 180, np.uint8))
    write_video(folder / 'wide.mp4', np.zeros((1, 16, 8200, 3), np.uint8))
    model = shutil.copy(model, folder / 'model.safetensors')
    for name in (
        'photo.jpg',
        'photo.png',
        'streamed.mp4',
        'model.safetensors',
        *(p.name for p in folder.glob('dance.*')),
    ):
        halved(folder / name, f'cut-{name}')
    for name in ('empty.jpg', 'empty.mp4', 'empty.json', 'empty.safetensors'):
        (folder / name).touch()
    for name in ('text.jpg', 'text.mp4', 'text.json', 'text.mat', 'text.pth', 'out.mp4'):
        (folder / name).write_text('Some words.')
    (folder / '3d.json').write_text(json.dumps([{'keypoints': [[0, 0, 1]] * 17, 'keypoint_scores': [1] * 17}]))
    (folder / 'other.json').write_text('{"name": "a package"}')
    (folder / 'rotten.safetensors').write_bytes(model.read_bytes()[:-4] + b'\1\2\3\4')
    save_file({'weight': torch.ones(1)}, folder / 'foreign.safetensors')
    with_metadata(model, 'newer.safetensors', version='2')
    with_metadata(model, 'code.safetensors', network=json.dumps({'type': 'os.mkdir', 'path': str(folder / 'ran')}))
    shutil.copy(trained / 'craft' / 'final.pth', folder / 'craft.pth')
    (folder / 'link.mp4').symlink_to('dance.mp4')
    (folder / 'nothing').mkdir()
    (folder / 'full').mkdir()
    (folder / 'full' / 'diary.txt').write_text('Some words.')
    find_poses(folder / 'dance.webm', folder / 'poses.json')
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob('*')}


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        ('wall.png dance.mp4', 'wall.png: no person found'),
        ('lying.png dance.mp4', 'lying.png: the person is lying or upside down; turn the picture'),
        ('upside-down.png dance.mp4', 'upside-down.png: the person is lying or upside down'),
        ('photo.jpg dance.mp4 --photo lying.png', 'lying.png: the person is lying'),
        ('tiny.png dance.mp4', 'pixels tall; 64 or more are needed'),
        ('face.png dance.mp4', "face.png: the person's whole face must be in the picture"),
        ('photo.png wall.mp4', 'wall.mp4: no person found'),
        # These are found as late as that one. The layered model prepares its photo sooner.
        ('photo.jpg wall.png --model layered', 'wall.png: no person found'),
        ('photo.jpg dance.mp4 --person 3 --model layered', 'dance.mp4: there is no person 3'),
        ('absent.jpg dance.mp4', 'absent.jpg: no such file'),
        ('photo.jpg absent.mp4', 'absent.mp4: no such file'),
        ('empty.jpg dance.mp4', 'empty.jpg: the file is empty'),
        ('photo.jpg empty.mp4', 'empty.mp4: the file is empty'),
        ('photo.jpg empty.json', 'empty.json: the file is empty'),
        ('photo.jpg nothing', 'nothing: holds no frames'),
        ('text.jpg dance.mp4', 'text.jpg: not a picture'),
        ('photo.jpg text.mp4', 'text.mp4: not a video'),
        ('photo.jpg text.json', 'text.json: not valid JSON'),
        ('photo.jpg text.mat', 'text.mat: not a Penn Action label file'),
        ('photo.jpg other.json', 'other.json: cannot use these keypoints: it is none of'),
        ('photo.jpg 3d.json', '3d.json: cannot use these keypoints: it holds 3D keypoints'),
        ('cut-photo.jpg dance.mp4', 'cut-photo.jpg: cannot read the picture: image file is truncated'),
        ('cut-photo.png dance.mp4', 'cut-photo.png: cannot read the picture: image file is truncated'),
        ('photo.jpg cut-dance.mp4', 'cut-dance.mp4: not a video, or a truncated'),
        ('photo.jpg cut-streamed.mp4', 'cut-streamed.mp4: the video is truncated'),
        ('photo.jpg cut-dance.webm', 'cut-dance.webm: the video is truncated'),
        ('photo.jpg cut-dance.avi', 'cut-dance.avi: the video is truncated'),
        ('photo.jpg cut-dance.gif', 'cut-dance.gif: the video is truncated'),
        ('dance.mp4 photo.jpg', 'dance.mp4: this is a driver, not a photo; the arguments look swapped'),
        ('dance.gif photo.jpg', 'dance.gif: this is a driver, not a photo; the arguments look swapped'),
        ('poses.json photo.jpg', 'poses.json: this is a driver, not a photo; the arguments look swapped'),
        ('huge.png dance.mp4', 'huge.png: larger than the limit of 150 megapixels'),
        ('vast.png dance.mp4', 'vast.png: larger than the limit of 150 megapixels'),
        ('photo.jpg wide.mp4', 'wide.mp4: larger than the limit of 8192 pixels'),
        ('photo.jpg dance.mp4 --size 4', 'size 4: must be between'),
        ('photo.jpg dance.mp4 --fps 0', 'fps 0.0: must be between'),
        ('photo.jpg dance.mp4 --detector openpose', 'openpose: no such detector'),
        ('photo.jpg dance.mp4 --device abacus', 'device abacus: '),
        ('photo.jpg dance.mp4 --model absent.safetensors', 'absent.safetensors: no such model; make one with'),
        ('photo.jpg dance.mp4 --model empty.safetensors', 'empty.safetensors: the file is empty'),
        ('photo.jpg dance.mp4 --model dance.mp4', 'dance.mp4: not a model file'),
        ('photo.jpg dance.mp4 --model cut-model.safetensors', 'cut-model.safetensors: not a model file, or a trunc'),
        ('photo.jpg dance.mp4 --model rotten.safetensors', 'rotten.safetensors: the model file is damaged'),
        ('photo.jpg dance.mp4 --model foreign.safetensors', 'foreign.safetensors: not an mmqscraft model file'),
        ('photo.jpg dance.mp4 --model newer.safetensors', 'newer.safetensors: has format version 2'),
        ('photo.jpg dance.mp4 --model code.safetensors', "'os.mkdir' is not one of the networks"),
        ('photo.jpg dance.mp4 --model text.pth', 'text.pth: not a checkpoint'),
        ('photo.jpg dance.mp4 --model craft.pth', 'craft.pth: not a checkpoint of the scrabble stage'),
        # With a driver that shows nobody, these prove that the output is checked before the search for poses.
        ('photo.jpg wall.mp4 --out text.jpg/out.mp4', 'text.jpg/out.mp4: cannot be written'),
        ('photo.jpg wall.mp4 --out wall.mp4', 'wall.mp4: the output is also an input'),
        ('photo.jpg wall.mp4 --out out.xyz', 'out.xyz: cannot write .xyz files'),
        ('photo.jpg wall.mp4 --out out.png', 'out.png: a picture holds one frame'),
        ('photo.jpg wall.mp4 --out full', 'full: the folder is not empty'),
        ('photo.jpg wall.mp4 --comparison out.mp4', 'out.mp4: the comparison needs a place apart'),
        ('photo.jpg dance.mp4 --out link.mp4', 'link.mp4: the output is also an input'),
        ('photo.jpg photo.png --out photo.jpg', 'photo.jpg: the output is also an input'),
    ],
)
def test_refusal(folder, capfd, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    before = contents(folder)
    assert message in refusal(capfd, 'animate', '--out', 'out.mp4', *arguments.split())
    assert contents(folder) == before


def test_a_missing_model_is_told_with_how_to_get_one(capfd):
    assert 'mmqscraft fit' in refusal(capfd, 'animate', 'photo.jpg', 'dance.mp4', '--out', 'out.mp4', '--model', 'gone')


def test_a_detector_is_never_swapped_for_the_one_that_the_model_knows(folder, tmp_path):
    with_metadata(folder / 'model.safetensors', 'hrnet.safetensors', detector='mmpose hrnet')
    with pytest.raises(UserError, match='was trained on poses from mmpose hrnet; name a detector'):
        Animator(folder / 'hrnet.safetensors').animate(folder / 'photo.jpg', folder / 'dance.mp4', tmp_path / 'a.mp4')


COMMAND = [sys.executable, '-m', 'mmqscraft', 'animate', '--out', 'out.mp4']


@pytest.mark.parametrize(('stop', 'name'), [(signal.SIGINT, 'avatar'), (signal.SIGTERM, 'model.safetensors')])
def test_an_interruption_leaves_the_old_output_and_nothing_else(folder, stop, name):
    before = contents(folder)
    with subprocess.Popen(
        [*COMMAND, 'photo.jpg', 'poses.json', '--model', name, '--size', '1500', '--comparison', 'new.gif'],
        cwd=folder,
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background jobs ignore it.
    ) as process:
        while process.poll() is None and not any(folder.glob('.partial-*/new.gif')):
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.communicate()[1] == 'mmqscraft: interrupted\n'
    assert process.returncode == 130
    assert contents(folder) == before


@pytest.mark.parametrize(
    ('name', 'message'), [('layered', 'out.mp4: cannot be written'), ('avatar', 'the disk is full')]
)
def test_a_full_disk_leaves_the_old_output_and_nothing_else(folder, tmp_path, name, message):
    before = contents(folder)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    first_run = {'NUMBA_CACHE_DIR': str(tmp_path)}
    done = run(
        *COMMAND, 'photo.jpg', 'dance.mp4', '--model', name, status=1, cwd=folder, env=first_run, preexec_fn=limit
    )
    assert done.stderr == f'mmqscraft: error: {message}: File too large\n'
    assert contents(folder) == before


@pytest.mark.skipif(sys.platform != 'linux', reason='needs a limit on memory that holds')
def test_running_out_of_memory_is_told_in_one_line(folder):
    before = contents(folder)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)

    done = run(*COMMAND, 'photo.jpg', 'poses.json', '--size', 8192, status=1, cwd=folder, preexec_fn=limit)
    assert done.stderr == 'mmqscraft: error: out of memory; a smaller --size needs less\n'
    assert contents(folder) == before


@pytest.mark.parametrize(
    'allocate',
    [lambda: torch.empty(2**58), lambda: cv2.resize(np.zeros((2, 2, 4)), (2**26, 2**26))],
    ids=['torch', 'cv2'],
)
def test_a_librarys_own_way_to_run_out_of_memory_is_known(allocate):
    with pytest.raises((RuntimeError, cv2.error), check=is_out_of_memory):
        allocate()
    assert not is_out_of_memory(RuntimeError('anything else'))
