"""The default model's pictures."""

import json
import sys
import tracemalloc
from itertools import islice

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation, label
from skimage import data

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.choices import PhotoChoices
from mmqscraft.apis.portraits import read_cast, warn_if_faceless
from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.media.photo import read_photo
from mmqscraft.poses.skeleton import BODY, COCO_17, JOINT, OPENPOSE_18, convert
from mmqscraft.tracking.detectors.base import Detection, PoseDetector
from tests.acting import (
    GREEN,
    LOOK,
    RED,
    SIDE,
    YELLOW,
    acted,
    covered,
    filmed,
    joints_of,
    marks_of,
    photo_of,
    printed,
    standing,
)
from tests.footage import difference, psnr, read_video
from tests.helpers import real_data, run

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')

YAWS = np.radians(np.arange(0, 360, 15))
TURN = acted([standing(yaw=yaw) for yaw in YAWS], fps=5)
BEHIND = np.cos(YAWS) < -0.4
POSTURES = [Dance(4, turning=0.2).posture(time) for time in (0, 1.2, 2.4)]


def frames(animator, photo, driver, retarget=True):
    return np.stack(list(animator.scene(photo, driver, retarget).frames()))


def near(pictures, colour):
    """The pixels that have the colour, in any light."""
    pictures, colour = pictures + 1.0, np.asarray(colour)
    brightness = np.linalg.norm(pictures, axis=-1)
    return (pictures @ colour / brightness / np.linalg.norm(colour) > 0.985) & (brightness > 100)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.fixture(scope='module')
def turned(avatar, dressed):
    return frames(avatar, dressed, TURN)


@pytest.fixture(scope='module')
def skirted(avatar):
    return avatar.prepare_photo(photo_of(Person(27), standing())[0])


@pytest.fixture(scope='module')
def astronaut(avatar):
    return avatar.prepare_photo(data.astronaut())


@pytest.fixture(scope='module')
def shots():
    """The person of `dressed` in other poses."""
    return [Person(LOOK).shoot(posture, SIDE) for posture in POSTURES]


@pytest.mark.parametrize('retarget', [True, False])
@pytest.mark.parametrize('name', ['dressed', 'skirted', 'astronaut'])
def test_the_photos_own_pose_gives_the_photo(avatar, request, name, retarget):
    photo = request.getfixturevalue(name)
    (frame,) = frames(avatar, photo, photo.portrait.image, retarget)
    assert psnr(frame, photo.portrait.image) >= 35


def test_the_person_has_their_true_outline_in_other_poses(avatar, dressed, shots):
    for shot in shots:
        (ours,) = covered(dressed, avatar.prepare_driver(shot.image).motion, retarget=False)
        assert overlap(ours, shot.labels[..., 0] > 0) > 0.8


def test_nothing_of_the_old_pose_stays_and_the_rest_is_the_photos_own(avatar, dressed):
    person = Person(LOOK)
    photo = dressed.portrait.image
    was = person.shoot(standing(), SIDE).labels[..., 0] > 0
    (frame,) = frames(avatar, dressed, dressed.portrait.landmarks.transformed(1, (-170, 0)), retarget=False)
    vacated = was & (np.arange(SIDE) > 210)
    backdrop = 255 * person._backdrop(SIDE)
    assert (np.abs(frame - backdrop).max(-1)[vacated] > 60).mean() < 0.02
    away = ~binary_dilation(was, iterations=20) & (np.arange(SIDE) > 230)
    np.testing.assert_array_equal(frame[away], photo[away])


def test_a_hand_that_lay_on_the_clothes_leaves_no_skin_there(avatar):
    person = Person(LOOK)
    folded = standing(arms=0.25)
    folded[3, :4] = 0.35, 0.6, -1.3, 1.5
    photo = avatar.prepare_photo(photo_of(person, folded)[0])
    shots = [person.shoot(posture, SIDE) for posture in (folded, standing(arms=1.4))]
    (frame,) = frames(avatar, photo, shots[1].image, retarget=False)
    left, right = shots[1].pose[[JOINT['right_shoulder'], JOINT['left_shoulder']], 0].astype(int)
    top, bottom = shots[1].pose[[JOINT['left_shoulder'], JOINT['left_hip']], 1].astype(int)
    trunk = np.s_[top + 20 : bottom, left:right]
    before, after = (near(picture[trunk], person.outfit.skin).sum() for picture in (shots[0].image, frame))
    assert before > 200
    assert after < 0.05 * before


def test_a_back_has_no_front_print_and_lettering_never_reads_backwards(turned):
    yellow, red = near(turned, YELLOW), near(turned, RED)
    assert min(yellow[0].sum(), red[0].sum()) > 150
    assert not (yellow | red)[BEHIND].any()
    for first, second in zip(yellow, red, strict=True):
        if min(first.sum(), second.sum()) > 10:
            assert first.nonzero()[1].mean() < second.nonzero()[1].mean()


def test_a_back_has_no_face(dressed, turned):
    nose = round(dressed.portrait.keypoints[JOINT['nose'], 1])
    skin = near(turned[:, nose - 14 : nose + 4], Person(LOOK).outfit.skin).sum((1, 2))
    assert skin[0] > 200
    assert skin[len(YAWS) // 2] < 0.25 * skin[0]  # The ears show.


def test_a_second_photo_from_behind_replaces_the_guess(avatar, dressed, turned):
    back = printed(*photo_of(Person(LOOK), standing(yaw=np.pi)), GREEN, RED)
    made = frames(avatar, avatar.prepare_photo(dressed.portrait.image, more_photos=[back]), TURN)
    assert not near(turned, GREEN).any()
    assert not near(made[~BEHIND & (np.cos(YAWS) > 0.4)], GREEN).any()
    green, red = (near(made[len(YAWS) // 2], colour) for colour in (GREEN, RED))
    assert green.sum() == pytest.approx(near(back, GREEN).sum(), rel=0.3)
    assert green.nonzero()[1].mean() < red.nonzero()[1].mean()
    assert not near(made[BEHIND], YELLOW).any()


def test_photos_that_are_all_from_behind_get_a_warning(detector, caplog):
    front, back = (Person(LOOK).shoot(standing(yaw=yaw)).image for yaw in (0, np.pi))
    for photos in ([front], [back, front], [back]):
        assert not caplog.messages
        cast = read_cast(photos[0], PhotoChoices(more_photos=photos[1:]), lambda: detector, details=True)
        warn_if_faceless(photos[0], cast.actors + cast.other_sides)
    assert 'the photo: seen from behind, so the person will have no face' in caplog.text


def test_a_skirt_spans_the_legs_and_trousers_do_not(dressed, skirted):
    motion = acted([standing(stride=0.16)])

    def pieces_above_the_knees(photo):
        marks = marks_of(photo, motion)
        row = (marks['left_knee'][0, 1] - 0.05) * photo.renderer.scale
        return label(covered(photo, motion)[0, round(row)])[1]

    assert pieces_above_the_knees(skirted) == 1
    assert pieces_above_the_knees(dressed) == 2


def test_a_hem_trails_a_little_and_comes_to_rest(skirted):
    joints = joints_of([standing()] * 45)
    joints[..., 0] += np.linspace(-0.4, 4, 45).clip(0, 1)[:, None] * 0.25  # A quick step to the right.
    motion = filmed(joints)
    knees = marks_of(skirted, motion)['left_knee'] * skirted.renderer.scale
    rows = covered(skirted, motion)[:, round(knees[0, 1])]
    lags = np.array([row.nonzero()[0].mean() for row in rows]) - knees[:, 0]
    lags = (lags - lags[0]) / skirted.renderer.scale
    assert -0.15 < lags[:14].min() < -0.01
    assert abs(lags[-1]) < 0.005


def test_a_body_is_solid_from_every_side(dressed):
    for mask in covered(dressed, TURN):
        areas = np.bincount(label(mask)[0].ravel())[1:]
        assert (areas > 4).sum() == 1  # The threshold leaves specks along a soft edge. A fingertip is larger.


def test_someone_may_leave_the_picture_when_the_joints_are_used_as_they_lie(avatar, dressed):
    joints = joints_of([standing()] * 12)
    joints[..., 0] += np.linspace(0, 1.5, 12)[:, None]
    made = frames(avatar, dressed, filmed(joints), retarget=False)
    assert difference(made[0], dressed.plate) > 1
    np.testing.assert_array_equal(made[-1], dressed.plate)


def test_frames_are_not_kept(avatar, dressed):
    made = avatar.scene(dressed, acted([standing(arms=arms) for arms in np.linspace(0.3, 1.5, 40)])).frames()
    tracemalloc.start()
    try:
        held = [tracemalloc.get_traced_memory()[0] for _ in islice(made, 39)]
    finally:
        tracemalloc.stop()
    # Any one reading may include a frame that another thread is drawing.
    assert min(held[-10:]) - min(held[5:15]) < 2 * dressed.plate.nbytes


def test_flat_keypoint_files_stand_in_for_the_detector(shots, tmp_path):
    def openpose(path, poses):
        people = [[{'pose_keypoints_2d': convert(pose, BODY, OPENPOSE_18).ravel().tolist()}] for pose in poses]
        path.write_text(json.dumps([dict(people=each, canvas_width=SIDE, canvas_height=SIDE) for each in people]))
        return path

    first = Person(LOOK).shoot(standing(), SIDE)
    animator = Animator(detector='none that exists')
    photo = animator.prepare_photo(first.image, photo_pose=openpose(tmp_path / 'photo.json', [first.pose]))
    for shot in shots:
        driver = animator.prepare_driver(openpose(tmp_path / 'driver.json', [shot.pose] * 3))
        assert overlap(covered(photo, driver.motion, retarget=False)[0], shot.labels[..., 0] > 0) > 0.8


class Coco17(PoseDetector):
    """Gives what mmpose's detectors do: 17 flat joints."""

    name = 'coco'
    threshold = 0.3

    def __init__(self, detector):
        self.detector = detector

    def search(self, image, known):
        return self.reduced(self.detector.search(image, known))

    def estimate(self, image, regions):
        return self.reduced(self.detector.estimate(image, regions))

    def reduced(self, people):
        return [Detection(convert(convert(each.pose, BODY, COCO_17), COCO_17), each.region) for each in people]


def test_a_detector_of_17_flat_joints_drives_it(detector, dressed, shots):
    animator = Animator(detector=Coco17(detector))
    photo = animator.prepare_photo(dressed.portrait.image)
    for shot in shots:
        motion = animator.prepare_driver([shot.image] * 2).motion
        assert motion.depth is None
        assert overlap(covered(photo, motion, retarget=False)[0], shot.labels[..., 0] > 0) > 0.8


def test_without_sam_it_says_so_and_still_works(avatar, dressed, shots, tmp_path):
    Image.fromarray(dressed.portrait.image).save(tmp_path / 'photo.png')
    Image.fromarray(shots[1].image).save(tmp_path / 'pose.png')
    offline = {'HF_HOME': str(tmp_path / 'empty'), 'HF_HUB_CACHE': str(tmp_path / 'empty'), 'HF_HUB_OFFLINE': '1'}
    command = sys.executable, '-m', 'mmqscraft', 'animate', 'photo.png', 'pose.png', '--out', 'out.png'
    (line,) = run(*command, cwd=tmp_path, env=offline).stderr.splitlines()
    assert 'sam2.1-hiera-tiny: cannot download it' in line
    (with_sam,) = frames(avatar, dressed, shots[1].image)
    assert difference(read_photo(tmp_path / 'out.png'), with_sam) < 0.3 * difference(dressed.portrait.image, with_sam)


def test_a_real_turn_is_rebuilt_better_than_by_its_first_frame(avatar):
    real = read_video(real_data('people/dev/turn-red-anorak-man.mp4'))[0][:75:3, ::2, ::2]
    scene = avatar.scene(real[0], list(real), retarget=False, fps=10)
    assert difference(list(scene.frames()), real) < 0.7 * difference(real[[0] * len(real)], real)
