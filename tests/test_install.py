"""The package as pip installs it, and the workarounds that the stack needs."""

import importlib.util
import shutil
import sys
import zipfile
from pathlib import Path

import cv2
import pytest
import torch
from PIL import Image

from mmqscraft.errors import UserError
from mmqscraft.registry import PARTS
from tests.helpers import PROJECT, flags, run, tiny


def test_the_wheel_has_every_file_and_trains_a_shipped_recipe_outside_the_checkout(clips, tmp_path):
    shutil.copytree(
        PROJECT, source := tmp_path / 'source', ignore=shutil.ignore_patterns('.*', 'work_dirs', 'data', 'checkpoints')
    )
    run(sys.executable, '-m', 'build', '--wheel', '--outdir', tmp_path, source)
    with zipfile.ZipFile(next(tmp_path.glob('*.whl'))) as wheel:
        wheel.extractall(site := tmp_path / 'site')
    for folder, place in (('mmqscraft', 'mmqscraft'), ('configs', 'mmqscraft/configs')):
        assert all(
            (site / place / file.relative_to(source / folder)).is_file() for file in (source / folder).rglob('*.py')
        )
    assert (site / 'mmqscraft/starter.safetensors').is_file()
    assert (site / 'mmqscraft/motion_starter.safetensors').is_file()
    shutil.rmtree(source)
    command = sys.executable, '-m', 'mmqscraft', 'train', 'configs/qscraft_small.py', '--data', clips, *flags(tiny(1))
    run(*command, cwd=tmp_path, env={'PYTHONPATH': str(site)})
    assert (tmp_path / 'work_dirs/qscraft_small/scrabble/final.pth').is_file()


@pytest.mark.skipif(sys.platform != 'linux', reason='needs ldd')
def test_opencv_needs_no_screen():
    assert 'libGL' not in run('ldd', next(Path(cv2.__file__).parent.glob('*.so'))).stdout


@pytest.mark.parametrize('command', ['demo', 'pose photo.png --out poses.json'])
def test_an_opencv_that_cannot_load_is_told_in_one_line(tmp_path, command):
    (tmp_path / 'cv2.py').write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    Image.new('RGB', (64, 64)).save(tmp_path / 'photo.png')
    (line,) = run(sys.executable, '-m', 'mmqscraft', *command.split(), status=1, cwd=tmp_path).stderr.splitlines()
    assert 'libGL.so.1' in line
    assert 'pip install --no-deps --force-reinstall "opencv-contrib-python-headless' in line


def test_help_imports_nothing_heavy():
    imports = run(sys.executable, '-X', 'importtime', '-m', 'mmqscraft', '--help').stderr
    assert 'argparse' in imports
    assert 'numpy' not in imports


def test_every_part_has_its_name_in_mmagics_registries():
    for registry, parts in PARTS:
        assert [registry.get(f'mmagic.{part.__name__}') for part in parts] == parts


def test_nms_works_with_or_without_compiled_ops():
    from mmcv.ops import nms

    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
    assert nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.5)[1].tolist() == [1, 2]


def test_another_compiled_op_says_what_to_install():
    from mmcv.ops import roi_align

    if importlib.util.find_spec('mmcv._ext').origin:
        pytest.skip('this mmcv has its compiled ops')
    with pytest.raises(UserError, match='roi_align_forward; install the full mmcv'):
        roi_align(torch.zeros(1, 1, 4, 4), torch.zeros(1, 5), 2)
