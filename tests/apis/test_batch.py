import pytest
from PIL import Image

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.batch import animate_folder
from tests.footage import beep, beep_time, dance, read_video, write_video
from tests.helpers import mmqscraft


@pytest.fixture
def folder(tmp_path):
    (tmp_path / 'photos').mkdir()
    for name in ('a.png', 'c.jpg'):
        Image.fromarray(dance()[0]).save(tmp_path / 'photos' / name)
    (tmp_path / 'photos/b.jpg').write_text('No picture.')
    write_video(tmp_path / 'driver.mp4', dance(4), rate=10, sound=(0, beep(0.2, 0.4)))
    return tmp_path


def test_a_batch_goes_on_past_a_bad_photo_and_resumes(folder, capfd):
    out = folder / 'out'
    command = 'animate', folder / 'photos', folder / 'driver.mp4', '--out', out, '--model', 'layered'
    assert mmqscraft(*command) == 1
    assert 'b.jpg' in capfd.readouterr().err
    assert sorted(path.name for path in out.glob('[!.]*')) == ['a.mp4', 'c.mp4']
    assert len(read_video(out / 'c.mp4')[0]) == 4
    assert beep_time(out / 'c.mp4') == pytest.approx(0.2, abs=0.03)

    written = (out / 'a.mp4').stat().st_mtime_ns
    (out / 'c.mp4').unlink()
    (folder / 'photos/b.jpg').unlink()
    assert mmqscraft(*command) == 0
    assert (out / 'a.mp4').stat().st_mtime_ns == written
    assert (out / 'c.mp4').exists()


def test_a_batch_finds_poses_once_follows_new_choices_and_spares_a_users_file(folder, detector):
    animator = Animator('layered', detector)
    inputs = animator, folder / 'photos', folder / 'driver.mp4', folder / 'out'
    steps = []
    animate_folder(*inputs, progress=lambda *step: steps.append(step), end=0.2)
    assert steps.count(('Finding poses', 0, 2)) == 1

    (folder / 'out/c.mp4').write_text('Mine.')
    result = animate_folder(*inputs, end=0.1)
    assert [path.name for path in result.written] == ['a.mp4']
    assert 'did not write this file' in str(result.failures[folder / 'photos/c.jpg'])
    assert (folder / 'out/c.mp4').read_text() == 'Mine.'
