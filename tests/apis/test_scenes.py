"""Backgrounds, framing, several people, trimming, and taking the driver's place."""

import cv2
import numpy as np
import pytest
from PIL import Image

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.prepared import PreparedDriver
from mmqscraft.compositing.erasing import without_people
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.errors import UserError
from mmqscraft.media.video import open_video
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.tracking.portrait import Portrait
from tests.acting import LOOK, acted, filmed, joints_of, standing
from tests.footage import beep, beep_time, difference, read_video, write_video

RAISING = acted([standing(arms) for arms in (0.45, 1.0, 1.6)])
PAN = 5  # Pixels a frame.
FRAMES = 14


def wall(width, height=256):
    """Dim and warm, with corners for a camera to follow."""
    tiles = np.random.default_rng(0).uniform(0.6, 1, (height // 16, width // 16, 1)) * (170, 140, 100)
    return cv2.GaussianBlur(np.kron(tiles, np.ones((16, 16, 1))).astype(np.uint8), (0, 0), 1)


def pasted(picture, shot, left, top=0):
    """Changes the picture, and gives the person's mask."""
    mask = np.zeros(picture.shape[:2], bool)
    rows, columns = np.nonzero(shot.labels[..., 0])
    mask[rows + top, columns + left] = True
    picture[rows + top, columns + left] = shot.image[rows, columns]
    return mask


@pytest.fixture(scope='module')
def cut_outs(avatar, dressed):
    return np.stack(list(avatar.scene(dressed, RAISING, background='transparent').frames()))


@pytest.mark.parametrize('kind', ['name', 'hex', 'picture', 'video'])
def test_a_background_is_behind_the_same_person(avatar, dressed, cut_outs, tmp_path, kind):
    colours = np.array(
        [(0, 128, 0), (0, 128, 0), (0, 128, 0)] if kind != 'video' else [(200, 0, 0), (0, 0, 200), (200, 0, 0)]
    )
    pictures = np.broadcast_to(colours[:2, None, None], (2, 32, 64, 3)).astype(np.uint8)
    Image.fromarray(pictures[0]).save(tmp_path / 'picture.png')
    video = write_video(tmp_path / 'video.mp4', pictures, rate=30)  # It is too short, so it loops.
    choice = {'name': 'green', 'hex': '#008000', 'picture': str(tmp_path / 'picture.png'), 'video': video}[kind]
    frames = np.stack(list(avatar.scene(dressed, RAISING, background=choice).frames()))
    alpha = cut_outs[..., 3:] / 255
    assert np.abs(frames - (alpha * cut_outs[..., :3] + (1 - alpha) * colours[:, None, None])).max() < 5


def test_a_cut_out_has_no_fringe_of_the_old_background(dressed, cut_outs):
    frame = cut_outs[-1]
    old = dressed.plate[dressed.hole].mean(0)
    edge = frame[(frame[..., 3] > 50) & (frame[..., 3] < 205), :3]
    assert 0.03 < (frame[..., 3] == 255).mean() < 0.2
    assert len(edge) > 300
    assert (np.abs(edge - old).max(-1) < 15).mean() < 0.02


def test_blur_softens_only_the_background(avatar, dressed, cut_outs):
    sharp, soft = (list(avatar.scene(dressed, RAISING, background=each).frames())[-1] for each in (None, 'blur'))
    alpha = cut_outs[-1, ..., 3]
    assert difference(soft[alpha == 255], cut_outs[-1, alpha == 255, :3]) == 0
    clear = cv2.erode((alpha == 0).view(np.uint8), np.ones((3, 3))) > 0
    steepest = [np.abs(np.gradient(each.astype(int), axis=0))[clear].max() for each in (sharp, soft)]
    assert steepest[1] < steepest[0] / 2


@pytest.mark.parametrize(('frame', 'ratio'), [('9:16', 9 / 16), ('21:9', 21 / 9)])
def test_a_frame_has_its_shape_and_holds_the_whole_person(avatar, dressed, frame, ratio):
    for picture in avatar.scene(dressed, RAISING, frame=frame, background='transparent').frames():
        alpha = picture[..., 3]
        assert alpha.shape[1] / alpha.shape[0] == pytest.approx(ratio, rel=0.01)
        assert alpha.sum() == alpha[1:-1, 1:-1].sum() > 0


@pytest.fixture(scope='module')
def panning(avatar, tmp_path_factory):
    """A driver who walks past a wall as the camera pans the other way; the wall as each frame has it; their masks."""
    walls = np.stack([wall(400)[:, PAN * index :][:, :320] for index in range(FRAMES)])
    frames = walls.copy()
    person = Person(27)
    shots = [person.shoot(standing(0.3 + 0.03 * index)) for index in range(FRAMES)]
    masks = [pasted(frames[index], shot, 8 * index - 20) for index, shot in enumerate(shots)]
    path = tmp_path_factory.mktemp('panning') / 'driver.mp4'
    return avatar.prepare_driver(write_video(path, frames, rate=10, sound=(0, beep(0.9, 1.4)))), walls, masks


def test_the_driver_is_removed_by_what_other_frames_show(panning):
    driver, walls, masks = panning
    for (_, erased), truth, mask in zip(without_people(driver.survey(False), [0], 320), walls, masks, strict=True):
        errors = np.abs(erased.astype(int) - truth).max(-1)
        assert errors[mask].mean() < 8  # A guess at the tiles would be off by 17.
        assert (errors > 50).sum() < 5


def test_the_stand_in_has_the_drivers_place_size_and_sound(avatar, dressed, panning, detector, tmp_path):
    driver = panning[0]
    out = avatar.animate(dressed, driver, tmp_path / 'out.mp4', background='driver')
    frames = read_video(out)[0]
    assert frames.shape == (FRAMES, 256, 320, 3)
    joints = [JOINT[name] for name in ('nose', 'left_ankle', 'right_ankle')]
    for index in (0, FRAMES - 1):
        misses = detector.first_person(frames[index]) - driver.motion.keypoints[index]
        assert np.abs(misses[joints, :2]).max() < 9
    assert beep_time(out) == pytest.approx(0.9, abs=0.03)


def test_the_stand_in_has_the_drivers_light(avatar, dressed, panning):
    driver, _, masks = panning
    ((_, picture),) = driver.video.frames(only={0})
    trunk = cv2.erode(masks[0].view(np.uint8), np.ones((11, 11))) > 0
    colours = []
    for light in ((1, 1, 1), (0.3, 0.4, 0.8), (1, 0.6, 1)):
        lit = PreparedDriver([driver.motion[:1]], open_video((picture * light).astype(np.uint8)))
        (frame,) = avatar.scene(dressed, lit, background='driver').frames()
        colours.append(frame[trunk].mean(0))
    red, _, blue = colours[1] / colours[0]
    assert red < 0.75
    assert blue > 1.15 * red
    red, green, blue = colours[2] / colours[0]
    assert green < 0.8 * min(red, blue)


def test_a_trim_cuts_the_driver_and_its_sound(avatar, dressed, panning, tmp_path):
    out = avatar.animate(dressed, panning[0].files[0], tmp_path / 'out.mp4', start='0:00.8', end=1.1)
    assert len(read_video(out)[0]) == 3
    assert beep_time(out) == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    ('choices', 'cause'),
    [
        (dict(background='sky.png'), 'no such file; nor is it a colour'),
        (dict(background='driver'), 'holds only poses'),
        (dict(background='transparent'), 'cannot be transparent'),
        (dict(frame='9:0'), 'give the width and the height'),
        (dict(start=5), 'nothing is left'),
        (dict(start='1:70'), 'give seconds'),
    ],
)
def test_a_bad_choice_is_refused(avatar, dressed, tmp_path, choices, cause):
    with pytest.raises(UserError, match=cause):
        avatar.animate(dressed, RAISING, tmp_path / 'out.mp4', **choices)
    assert not any(tmp_path.iterdir())


@pytest.fixture(scope='module')
def layered(detector):
    """It prepares a photo sooner, and is staged by the same code."""
    return Animator('layered', detector)


@pytest.fixture(scope='module')
def couple():
    """The one on the right is nearer."""
    photo = wall(400, 288)
    masks = [
        pasted(photo, Person(look).shoot(standing(0.2)), *place) for look, place in ((LOOK, (20, 0)), (27, (110, 28)))
    ]
    return photo, masks


def moved(frame, photo, mask):
    return (np.abs(frame.astype(int) - photo).max(-1) > 20)[mask].mean()


@pytest.mark.parametrize('chosen', [0, 1])
def test_one_person_is_chosen_and_the_other_stays(layered, couple, chosen):
    photo, masks = couple
    *_, frame = layered.scene(photo, acted([standing(0.2), standing(2.8)]), photo_person=chosen).frames()
    assert moved(frame, photo, masks[chosen]) > 0.08
    assert moved(frame, photo, masks[1 - chosen]) < 0.01


def test_a_neighbour_who_touches_the_person_is_left_whole():
    photo = wall(400)
    shots = [Person(LOOK).shoot(standing(arms)) for arms in (0.15, 0.3)]  # Dressed alike.
    own, theirs = (pasted(photo, shot, left) for shot, left in zip(shots, (20, 75), strict=True))
    poses = [np.add(shot.pose, (left, 0, 0)) for shot, left in zip(shots, (20, 75), strict=True)]
    mask = np.array(Portrait(photo, poses[0], neighbours=poses[1:]).mask) > 127
    assert mask[own & ~theirs].mean() > 0.85
    assert mask[theirs & ~own].mean() < 0.01


def test_all_are_driven_from_left_to_right_with_the_nearer_in_front(layered, couple):
    photo, masks = couple
    everyone = layered.prepare_photo(photo, person='all')
    still = joints_of([standing(0.2)] * 2)
    reaching = joints_of([standing(0.2), standing(1.2)]) - (0.3, 0, 0)
    *_, frame = layered.scene(everyone, PreparedDriver([filmed(still), filmed(reaching)])).frames()
    *_, alone = layered.scene(everyone, filmed(still)).frames()
    *_, both = layered.scene(everyone, filmed(reaching)).frames()
    assert moved(frame, alone, masks[0]) > 0.08
    assert moved(frame, alone, cv2.erode(masks[1].view(np.uint8), np.ones((5, 5))) > 0) < 0.01
    assert min(moved(both, alone, mask) for mask in masks) > 0.08
