"""The package as it is installed."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import cv2
import pytest
import yaml
from PIL import Image

from mmqscraft.media.video import open_video
from tests.footage import dance
from tests.helpers import PROJECT, flags, run, tiny
from tests.web.serving import serving

UV = sys.executable, '-m', 'uv'
NOT_SOURCE = shutil.ignore_patterns('__pycache__')


@pytest.fixture(scope='module')
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp('source')
    for name in ('pyproject.toml', 'setup.cfg', 'README.md', 'LICENSE'):
        shutil.copy(PROJECT / name, source)
    for name in ('mmqscraft', 'configs'):
        shutil.copytree(PROJECT / name, source / name, ignore=NOT_SOURCE)
    run(*UV, 'build', '--wheel', source)
    return next(source.glob('dist/*.whl'))


@pytest.fixture(scope='module')
def unpacked(wheel, tmp_path_factory):
    site = tmp_path_factory.mktemp('site')
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    return site


def files_in(folder):
    return {
        path.relative_to(folder) for path in folder.rglob('*') if path.is_file() and path.parent.name != '__pycache__'
    }


def test_the_wheel_has_every_file(unpacked):
    configs = {'configs' / path for path in files_in(PROJECT / 'configs')}
    assert files_in(unpacked / 'mmqscraft') == files_in(PROJECT / 'mmqscraft') | configs


def test_the_model_index_names_files_that_ship(unpacked):
    package = unpacked / 'mmqscraft'
    (metafile,) = yaml.safe_load((package / '.mim/model-index.yml').read_text())['Import']
    models = yaml.safe_load((package / '.mim' / metafile).read_text())['Models']
    assert len(models) == 2
    for model in models:
        assert (package / model['Config']).is_file()
        assert (package / model['Weights']).is_file()


def test_the_wheel_trains_a_shipped_recipe_outside_the_checkout(unpacked, clips, tmp_path):
    command = sys.executable, '-m', 'mmqscraft', 'train', 'configs/qscraft_scratch.py', '--data', clips, *flags(tiny(1))
    run(*command, cwd=tmp_path, env={'PYTHONPATH': str(unpacked)})
    assert (tmp_path / 'work_dirs/qscraft_scratch/scrabble/final.pth').is_file()


def test_the_wheel_in_an_empty_environment_animates_and_says_how_to_get_training(wheel, tmp_path):
    environment = tmp_path / 'environment'
    run(*UV, 'venv', '--python', sys.executable, environment)
    pinned = '--constraint', PROJECT / 'constraints.txt'
    run(*UV, 'pip', 'install', '--no-config', '--no-build', '--python', environment, *pinned, wheel)
    listed = json.loads(run(*UV, 'pip', 'list', '--format', 'json', '--python', environment).stdout)
    training = {'mmagic', 'mmengine', 'diffusers', 'tensorboard', 'transformers'}
    assert not {package['name'] for package in listed} & training

    program = environment / ('Scripts' if os.name == 'nt' else 'bin') / 'mmqscraft'

    def mmqscraft(arguments, status=0):
        return run(program, *arguments.split(), status=status, cwd=tmp_path, env={'PYTHONPATH': ''})

    (tmp_path / 'driver').mkdir()
    for index, frame in enumerate(dance(3)):
        Image.fromarray(frame).save(tmp_path / f'driver/{index}.png')
    mmqscraft('animate driver/0.png driver --out animation.mp4')
    assert open_video(tmp_path / 'animation.mp4').length == 3
    mmqscraft('motion --text waving --seconds 1 --out wave.bvh')
    assert (tmp_path / 'wave.bvh').read_text().startswith('HIERARCHY')
    with serving(tmp_path / 'web', '--no-browser', env=os.environ | {'PYTHONPATH': ''}, program=[program]) as server:
        assert server.ask('GET', '/main.js').status == 200
        assert 'standing' in server.ask('GET', '/api/poses').json

    for arguments in (
        'train qscraft_scratch',
        'test qscraft_scratch',
        'reproduce tables/small',
        'run train.py',
        'demo --train',
        'starter --out model.safetensors',
        'bags a.png b.png --model model.safetensors --out bags.png',
        'pose driver --detector rtmpose-m --out poses.json',
    ):
        (line,) = mmqscraft(arguments, status=1).stderr.splitlines()
        assert 'run: pip install "mmqscraft[lite' in line


@pytest.mark.skipif(sys.platform != 'linux', reason='needs ldd')
def test_opencv_needs_no_screen():
    assert 'libGL' not in run('ldd', next(Path(cv2.__file__).parent.glob('*.so'))).stdout


@pytest.mark.parametrize('command', ['demo', 'pose photo.png --out poses.json'])
def test_an_opencv_that_cannot_load_is_told_in_one_line(tmp_path, command):
    (tmp_path / 'cv2.py').write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    Image.new('RGB', (64, 64)).save(tmp_path / 'photo.png')
    (line,) = run(sys.executable, '-m', 'mmqscraft', *command.split(), status=1, cwd=tmp_path).stderr.splitlines()
    assert 'libGL.so.1' in line
    assert 'pip install --no-deps --force-reinstall opencv-python-headless' in line


def test_help_imports_nothing_heavy():
    imports = run(sys.executable, '-X', 'importtime', '-m', 'mmqscraft', '--help').stderr
    assert 'argparse' in imports
    assert 'numpy' not in imports
