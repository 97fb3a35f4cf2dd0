import numpy as np
import pytest
from PIL import Image

from mmqscraft.evaluation.formulas import l1
from mmqscraft.poses.skeleton import JOINT
from tests.footage import read_video
from tests.helpers import PROJECT, mmqscraft, refusal, run

SHOULDERS = [JOINT['left_shoulder'], JOINT['right_shoulder']]


def test_the_demo_shows_a_full_turn(tmp_path, detector):
    assert mmqscraft('demo', '--out', tmp_path) == 0
    animation = read_video(tmp_path / 'animation.mp4')[0]
    assert animation.shape == (150, 512, 512, 3)
    assert l1(animation[0], animation[60]) > 0.005
    # The detector takes a back for a front in one frame of ten, so each moment is the median of five.
    moments = [animation[start : start + 5] for start in (48, 100, 145)]
    sides = np.median([[detector.first_person(frame)[SHOULDERS, 0] for frame in each] for each in moments], axis=1)
    assert (sides[:, 0] > sides[:, 1]).tolist() == [True, False, True]  # She turns her back, and comes round.


def test_make_takes_any_file_names(tmp_path):
    (tmp_path / 'mmqscraft').write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    (tmp_path / 'mmqscraft').chmod(0o755)
    names = "it's $HOME `id`.jpg", 'my "dance" $(pwd).mp4'
    command = 'make', '-s', '-o', '.venv/plain', 'demo', f'BIN={tmp_path}', f'PHOTO={names[0]}'
    assert tuple(run(*command, f'VIDEO={names[1]}', cwd=PROJECT).stdout.splitlines()[-2:]) == names
    assert 'VIDEO' in run(*command, status=2, cwd=PROJECT).stderr


@pytest.mark.parametrize(
    ('name', 'flags'),
    [
        *((name, []) for name in ('photo.png', 'driver.mp4', 'animation.mp4', 'comparison.mp4')),
        *((name, ['--train']) for name in ('model.safetensors', 'data', 'craft')),
    ],
)
def test_the_demo_does_not_replace_a_users_file(tmp_path, capfd, name, flags):
    (tmp_path / name).write_text('Mine.')
    assert f'{name}: the demo did not write this' in refusal(capfd, 'demo', '--out', tmp_path, *flags)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['Mine.']


def test_the_demo_replaces_its_own_files_until_they_are_changed(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr('mmqscraft.apis.demo.SECONDS', 0.08)
    monkeypatch.setattr('mmqscraft.apis.animate.DEFAULT_MODEL', 'layered')  # It starts sooner.
    for _ in range(2):
        assert mmqscraft('demo', '--out', tmp_path) == 0
    Image.new('RGB', (8, 8)).save(tmp_path / 'photo.png')
    assert 'photo.png: the demo did not write this file' in refusal(capfd, 'demo', '--out', tmp_path)
