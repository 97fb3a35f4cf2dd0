"""Making avatars from videos, storing them, and animating with them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.demo import write_drawn_video
from mmqscraft.apis.fit import fit
from mmqscraft.errors import UserError
from mmqscraft.media.excerpt import Excerpt
from mmqscraft.media.video import open_video
from mmqscraft.models.avatar import people_file, selection
from mmqscraft.models.avatar.copies import no_finer, on_build
from mmqscraft.models.avatar.likeness import matching
from mmqscraft.models.avatar.people_file import load_people
from tests.fixtures.write_people import LOOKS, turned
from tests.helpers import mmqscraft, refusal

STORED = Path(__file__).parents[1] / 'fixtures/people.safetensors'
STRANGER = 3


@pytest.fixture(scope='module')
def stored():
    return load_people(STORED).figures


@pytest.fixture(scope='module')
def video(tmp_path_factory):
    """Someone who stands still."""
    path = tmp_path_factory.mktemp('videos') / 'still.mp4'
    image = turned(LOOKS[0], 0).image
    write_drawn_video(lambda time: image, path, seconds=0.6)
    return path


def error_on(model, detector, photo, shot):
    """Of the person's pixels, when the photo is put into the shot's pose."""
    frame = next(Animator(model, detector).scene(photo, [shot.image], retarget=False).frames())
    return np.abs(frame - shot.image.astype(float))[shot.labels[..., 0] > 0].mean()


def test_two_people_who_turn_side_by_side_are_both_fitted_and_drawn_better(tmp_path, detector, monkeypatch):
    monkeypatch.setattr(selection, 'MOST_VIEWS', 2)
    frames = [np.hstack([turned(look, yaw).image for look in LOOKS]) for yaw in np.linspace(0, 1.3, 14)]
    (folder := tmp_path / 'frames').mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f'{index}.png')
    done = fit(folder, tmp_path / 'model.safetensors', 10)
    assert [len(views) for views in load_people(done.path).figures] == [2, 2]
    photo, shot = turned(LOOKS[1], 0.1).image, turned(LOOKS[1], 1.1)
    assert error_on(done.path, detector, photo, shot) < 0.9 * error_on(None, detector, photo, shot)


def test_videos_that_add_nothing_leave_the_output_alone_and_show_one_person(video, tmp_path, capfd):
    (out := tmp_path / 'model.safetensors').write_bytes(b'earlier')
    (again := tmp_path / 'again.mp4').write_bytes(video.read_bytes())
    assert mmqscraft('fit', video, again, '--out', out) == 0
    report, last = capfd.readouterr().out.splitlines()
    assert 'no gain' in report
    assert last.startswith(f'Left {out} alone')
    assert out.read_bytes() == b'earlier'


def test_a_file_of_version_1_gives_a_photo_from_behind_its_face(detector):
    photo, shot = turned(LOOKS[0], np.pi).image, turned(LOOKS[0], 0)
    assert error_on(STORED, detector, photo, shot) < 0.8 * error_on(None, detector, photo, shot)


def test_a_stranger_is_drawn_from_the_photo_alone_with_a_warning(detector, caplog):
    renderer = Animator(STORED, detector).prepare_photo(turned(STRANGER, 0).image).renderer
    assert len(renderer.figures) == 1
    assert "nobody in it looks like the photo's person" in caplog.text


def test_people_are_told_apart_at_any_resolution(stored):
    for person, views in enumerate(stored):
        coarse = no_finer(views[0], 0.6 * views[0].canvas.photo_scale)
        assert len(coarse.matte.colours) < 0.7 * len(views[0].matte.colours)
        assert matching(coarse, stored) == person
        assert matching(coarse, [stored[1 - person]]) is None


def test_a_figure_on_another_build_covers_the_same_pixels(stored):
    figure, other = stored[0][1], stored[1][0]
    moved = on_build(figure, other.build)
    assert np.abs(moved.body.vertices - figure.body.vertices).max() > 0.01
    assert moved.points[:, :2] == pytest.approx(figure.points[:, :2], abs=1e-3)


def test_damaged_files_and_other_commands_refuse_in_one_line(tmp_path, capfd):
    with safe_open(STORED, 'np') as file:
        metadata = file.metadata()
    arrays = load_file(STORED)
    wild = arrays | {'0/0/faces': arrays['0/0/faces'] + np.uint16(30000)}
    short = {name: array for name, array in arrays.items() if name != '0/0/ease'}
    path = tmp_path / 'model.safetensors'
    for changed, notes, message in (
        (wild, {}, 'do not match their checksum'),
        (wild, {'crc32': people_file._checksum(wild)}, 'faces are out of range'),
        (short, {'crc32': people_file._checksum(short)}, 'damaged'),
        (arrays, {'version': '2'}, 'upgrade mmqscraft'),
        (arrays, {'format': 'other'}, 'not an mmqscraft model file'),
    ):
        save_file(changed, path, metadata | notes)
        with pytest.raises(UserError, match=message):
            Animator(path)
    path.write_bytes(STORED.read_bytes()[:-1000])
    assert 'truncated' in refusal(capfd, 'animate', 'a.png', 'b.mp4', '--out', 'c.mp4', '--model', path)
    assert 'holds avatars' in refusal(capfd, 'export', STORED, '--out', path)
    assert 'holds avatars' in refusal(capfd, 'motion', '--model', STORED, '--out', tmp_path / 'out.bvh')


def test_an_excerpt_is_spread_evenly_and_repeats_what_it_had_time_for():
    video = open_video([np.full((8, 8, 3), index, np.uint8) for index in range(41)])
    for count, deadline, expected in ((5, np.inf, [0, 10, 20, 30, 40]), (5, 0, [0, 10]), (3, np.inf, [0, 15, 30])):
        excerpt = Excerpt(video, count, least=2, deadline=deadline)
        assert [[image[0, 0, 0] for _, image in excerpt.frames()] for _ in range(2)] == [expected] * 2


def test_what_cannot_be_fitted_is_refused_and_nothing_is_written(video, tmp_path, capfd):
    write_drawn_video(lambda time: np.zeros((64, 64, 3), np.uint8), empty := tmp_path / 'empty.mp4', seconds=1)
    (broken := tmp_path / 'broken.mp4').write_bytes(video.read_bytes()[:1000])
    (folder := tmp_path / 'folder').mkdir()
    out = tmp_path / 'model.safetensors'
    for videos, minutes, message in (
        ([empty], 1, 'empty.mp4: no person found'),
        ([video, broken], 1, 'broken.mp4: '),
        ([folder], 1, 'folder: holds no videos'),
        ([tmp_path / 'gone.mp4'], 1, 'gone.mp4: no such'),
        ([video], 0, 'minutes 0.0: must be between'),
        ([video], 'nan', 'minutes nan: must be between'),
    ):
        assert message in refusal(capfd, 'fit', *videos, '--minutes', minutes, '--out', out)
    assert 'must end in .safetensors' in refusal(capfd, 'fit', video, '--minutes', 1, '--out', tmp_path / 'model.pth')
    assert 'trains no network' in refusal(capfd, 'fit', video, '--out', out, '--cfg-options', 'a=1')
    assert not out.exists()
