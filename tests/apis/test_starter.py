"""The layered model that ships, on rendered people whom it has never seen."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_erosion

from mmqscraft.apis.animate import Animator
from mmqscraft.datasets.bodies.dance import Dance, rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.evaluation.formulas import l1
from mmqscraft.evaluation.puppet import puppet_frames
from mmqscraft.models.layered import canvas, painter
from mmqscraft.models.model_file import STARTER
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.tracking.portrait import Portrait
from tests.footage import psnr, read_video
from tests.helpers import real_data, refusal


@pytest.fixture(scope='module')
def starter(detector):
    return Animator('layered', detector, precision='fp32')


def frames(animator, photo, poses, **options):
    poses = np.asarray(poses, np.float32)
    image = photo if isinstance(photo, np.ndarray) else photo.portrait.image
    motion = Motion('poses', poses, np.arange(len(poses)) / 25, len(poses) / 25, image.shape[1::-1])
    motion = replace(motion, continuous=options.pop('continuous', False))
    return np.stack(list(animator.scene(photo, motion, retarget=False, **options).frames()))


def test_a_large_frame_made_in_blocks_and_bands_is_the_one_made_pixel_by_pixel(starter, monkeypatch):
    photo = Person(1).shoot(rest_posture(), 1100).image[:900]  # The legs run out of the picture.
    poses = [Person(1).shoot(Dance(1, turning=0.3).posture(0), 110).pose * (10, 10, 1)]
    monkeypatch.setattr(canvas, 'PIXELS_PER_BAND', 2**15)
    quick = frames(starter, photo, poses)
    monkeypatch.setattr(canvas, 'PIXELS_PER_BAND', 2**30)
    monkeypatch.setattr(painter, 'BLOCKS_PER_HEIGHT', 10**6)
    assert 45 < psnr(quick, frames(starter, photo, poses)) < 100


def test_a_large_person_can_walk_out_of_the_picture(starter):
    shot = Person(1).shoot(rest_posture(), 800)
    made = frames(starter, shot.image, [shot.pose + np.array([shift, 0, 0]) for shift in range(600, 760, 10)])
    assert not np.array_equal(made[0], made[-1])
    assert np.array_equal(made[-2], made[-1])


def test_it_is_small():
    assert STARTER.stat().st_size <= 15e6


def test_it_is_closer_to_the_truth_than_the_puppet_and_leaves_no_tears_or_ghosts(starter, detector):
    errors, torn, ghosts = [], [], []
    for look in range(3):
        photo = Person(look).shoot(rest_posture())
        shots = [Person(look).shoot(Dance(look, turning=0.3).posture(1.2 * key)) for key in range(3)]
        poses = np.stack([detector.people(shot.image)[0] for shot in shots])
        prepared = starter.prepare_photo(photo.image)
        made = frames(starter, prepared, poses)
        puppet = puppet_frames(Portrait(photo.image, detector.people(photo.image)[0]), poses)
        for shot, *results in zip(shots, made, puppet, strict=True):
            errors.append([l1(shot.image, result) for result in results])
            vacated = (photo.labels[..., 0] > 0) & (shot.labels[..., 0] == 0)
            ghosts.append([l1(picture[vacated], shot.image[vacated]) for picture in (results[0], photo.image)])
            inside = binary_erosion(shot.labels[..., 0] > 0, iterations=2)
            torn.append([(result == prepared.plate).all(-1)[inside].mean() for result in results])
            assert detector.first_person(results[0]) is not None
    ours, theirs = np.mean(errors, 0)
    assert ours < 0.9 * theirs
    left, whole = np.mean(ghosts, 0)
    assert left < 0.4 * whole
    ours, theirs = np.median(torn, 0)  # In two frames the detector misplaces a limb, and both miss it.
    assert ours < 0.01 < 0.03 < theirs


def test_the_photos_own_pose_gives_the_photo(starter):
    photo = Person(15).shoot(Dance(3, turning=0.3).posture(0)).image
    for retarget in (True, False):
        (frame,) = starter.scene(photo, photo, retarget).frames()
        assert psnr(frame, photo) >= 51


def test_a_still_pose_gives_a_still_picture_and_a_small_move_a_small_change(starter):
    person, dance = Person(15), Dance(5, turning=0.3)
    photo = person.shoot(rest_posture()).image
    still = frames(starter, photo, [person.shoot(dance.posture(0)).pose] * 11, continuous=True)
    assert np.abs(np.diff(still.astype(int), axis=0)).max() <= 1
    shots = [person.shoot(dance.posture(time)) for time in np.arange(30) / 25]
    made, real = frames(starter, photo, [shot.pose for shot in shots], continuous=True), [shot.image for shot in shots]
    ours, theirs = (np.array([l1(a, b) for a, b in pairwise(clip)]) for clip in (made, real))
    assert 0.3 * theirs.sum() < ours.sum() < 1.2 * theirs.sum()
    assert ours.max() < 1.5 * theirs.max()


def test_a_fine_print_stays_sharp_at_the_photos_resolution(starter):
    shot = Person(3).shoot(rest_posture(), 1024)
    chest = shot.pose[[JOINT[f'{side}_{joint}'] for side in ('left', 'right') for joint in ('shoulder', 'hip')], :2]
    x, y = chest.mean(0).astype(int)
    photo, stripes = shot.image.copy(), np.arange(48) // 3 % 2  # Five stripes to a cell of the model's grid.
    photo[y - 48 : y, x - 24 : x + 24] = (50 + 150 * stripes)[:, None, None]
    (frame,) = frames(starter, photo, [shot.pose + np.array([90, 0, 0])])
    assert frame[y - 38 : y - 10, x + 76 : x + 104].std(0).mean() > 0.7 * 75


def test_the_mirror_image_serves_a_turn_to_the_other_side(starter, detector, monkeypatch):
    postures = rest_posture(arms=0.3)[None].repeat(2, 0)
    postures[:, 0, 0] = 1.1, -1.1
    pairs = [[Person(look).shoot(posture, 256) for posture in postures] for look in (0, 5, 12)]

    def error():
        made = (frames(starter, photo.image, detector.people(turned.image)[:1])[0] for photo, turned in pairs)
        return np.mean([l1(frame, turned.image) for frame, (_, turned) in zip(made, pairs, strict=True)])

    with_mirror = error()
    monkeypatch.setattr('mmqscraft.models.layered.network.MIRROR_COST', 100)
    assert with_mirror < 0.97 * error()


def test_a_second_photo_gives_the_back(starter, detector):
    person, turned = Person(0), rest_posture(arms=0.5)
    turned[0, 0] = np.pi
    front, back = person.shoot(rest_posture()), person.shoot(turned)
    x, y = back.pose[[JOINT['left_shoulder'], JOINT['right_hip']], :2].mean(0).astype(int)
    marked = back.image.copy()
    marked[y - 12 : y + 4, x - 8 : x + 8] = 255, 220, 0

    def yellow(frame):
        return ((frame[..., 0] > 180) & (frame[..., 1] > 150) & (frame[..., 2] < 70)).sum()

    poses = [detector.people(shot.image)[0] + np.array([20, 0, 0]) for shot in (front, back)]
    assert [yellow(frame) for frame in frames(starter, front.image, poses)] == [0, 0]
    facing, away = (yellow(frame) for frame in frames(starter, front.image, poses, more_photos=[marked]))
    assert facing == 0
    assert away > 120


@pytest.mark.parametrize('rows', [slice(0, 330), slice(40, 200)])
def test_a_person_cut_off_by_the_frame_and_one_who_leaves_it_are_drawn(starter, detector, rows):
    photo = np.ascontiguousarray(Person(15).shoot(rest_posture(arms=0.3), 512).image[rows, 120:400])
    pose = detector.people(photo)[0]
    moved, gone = frames(starter, photo, [pose + np.array([30, 0, 0]), pose + np.array([5000, 0, 0])])
    assert detector.people(moved)[0][0, 0] == pytest.approx(pose[0, 0] + 30, abs=6)
    assert detector.first_person(gone) is None


def test_a_real_video_is_rebuilt_better_than_by_its_first_frame(starter):
    real = read_video(next(real_data('treadmill').glob('*.mp4')))[0][:24]
    made = np.stack(list(starter.scene(real[0], list(real), retarget=False).frames()))
    assert l1(made, real) < 0.8 * l1(real[:1], real)


def test_options_that_belong_to_the_other_recipe_are_refused(model, tmp_path, capfd):
    Image.fromarray(Person(0).shoot(rest_posture()).image).save(photo := tmp_path / 'photo.png')
    Image.new('RGB', (64, 64)).save(blank := tmp_path / 'blank.png')
    command = 'animate', photo, photo, '--out', tmp_path / 'out.png'
    assert 'the avatar does not sample' in refusal(capfd, *command, '--top-k', 3)
    assert 'a layered model does not sample' in refusal(capfd, *command, '--top-k', 3, '--model', 'layered')
    assert "the paper's model takes one photo" in refusal(capfd, *command, '--photo', photo, '--model', model)
    assert 'blank.png: no person found' in refusal(capfd, *command, '--photo', blank)
    assert '9 photos: the limit is 8' in refusal(capfd, *command, *['--photo', photo] * 8)
    assert 'also an input' in refusal(capfd, 'animate', photo, photo, '--photo', blank, '--out', blank)
    assert 'a layered model' in refusal(capfd, 'bags', photo, photo, '--model', STARTER, '--out', tmp_path / 'b.png')
