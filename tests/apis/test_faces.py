"""Faces: each result is read back by the detector, or by its pixels, and compared with what the driver did."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from skimage import data

from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.models.avatar.body import FACE_SHAPES, template
from mmqscraft.models.avatar.face import aligned
from mmqscraft.models.avatar.skull import slip
from mmqscraft.poses.cleaning import clean_motion
from mmqscraft.poses.face_mesh import MOUTH
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.tracking.chest import ChestTracker
from mmqscraft.tracking.photo import photo_landmarks
from tests.acting import acted, marks_of, standing
from tests.footage import psnr, read_video
from tests.helpers import real_data

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')

SIDE = 384
SHAPES = dict(zip(FACE_SHAPES, template().face_shapes, strict=True))
NEUTRAL = template().face_points.copy()
NEUTRAL[MOUTH] = NEUTRAL[MOUTH].mean(0)  # The plain body's lips are parted.
BLINK = SHAPES['eyeBlinkLeft'] + SHAPES['eyeBlinkRight']
IRIS = 0.006 * np.array([(0, 0, 0), (1, 0, 0), (0, -1, 0), (-1, 0, 0), (0, 1, 0)])
LIPS, LIDS, CHEEKS = (13, 14), (159, 145), (234, 454)
SHOULDERS = [JOINT['left_shoulder'], JOINT['right_shoulder']]


@pytest.fixture(scope='module')
def photo():
    """A close-up of someone who shows her teeth."""
    return cv2.resize(data.astronaut()[:240, 105:345], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope='module')
def portrait(avatar, photo):
    return avatar.prepare_photo(photo)


def talker(portrait, changes, build=(1, 1, 1), roll=0, gazes=0, fps=30):
    """Someone else, framed as the portrait is, whose face makes these (T, 468, 3) changes in metres."""
    own = portrait.portrait.landmarks
    count = len(changes)
    arrays = {name: array.repeat(count, 0) for name, array in own.arrays.items()}
    scale = np.ptp(own.face[0, :, 1]) / np.ptp(NEUTRAL[:, 1])
    rest = (NEUTRAL - NEUTRAL.mean(0)) * build
    irises = rest[[[33, 133], [362, 263]]].mean(1)[:, None] + IRIS
    irises = irises + np.multiply.outer(np.broadcast_to(gazes, count), (1, 0, 0))[:, None, None]
    turns = Rotation.from_euler('z', np.broadcast_to(roll, count)[:, None], degrees=True).as_matrix()
    centre = own.face[0, :, :3].mean(0)
    arrays['face'][..., :3] = centre + scale * (rest + changes) @ turns.mT
    arrays['irises'][..., :3] = centre + scale * irises @ turns.mT[:, None]
    return replace(own.with_arrays(arrays), times=np.arange(count) / fps, duration=count / fps)


def frames(avatar, photo, driver, **choices):
    return list(avatar.scene(photo, driver, **choices).frames())


def span(face, ends):
    """In the distances between the eyes' outer corners."""
    return np.linalg.norm(np.subtract(*face[list(ends), :2])) / np.linalg.norm(face[33, :2] - face[263, :2])


@pytest.fixture(scope='module')
def performance(avatar, detector, portrait):
    """By name, a frame and its landmarks. The driver starts open-mouthed, and has a wide face."""
    still = np.zeros_like(NEUTRAL)
    changes = {'open': 0.7 * SHAPES['jawOpen'], 'shut': still, 'blink': BLINK, 'left': still, 'right': still}
    driver = talker(portrait, np.array([*changes.values()]), (1.25, 1, 1), gazes=[0, 0, 0, 0.004, -0.004], fps=2)
    made = frames(avatar, portrait, driver)
    return {name: (frame, photo_landmarks(frame, detector)) for name, frame in zip(changes, made, strict=True)}


def inside_of_mouth(frame, landmarks):
    """The colours down its middle."""
    x, y = np.linspace(*landmarks.face[0, list(LIPS), :2], 20).round().astype(int).T
    return frame[y, x].astype(float)


def test_a_photo_that_shows_teeth_shuts_its_mouth(portrait, performance):
    assert span(portrait.portrait.landmarks.face[0], LIPS) > 0.06
    assert span(performance['shut'][1].face[0], LIPS) < 0.02


def test_an_open_mouth_has_teeth_above_darkness(performance):
    frame, landmarks = performance['open']
    assert span(landmarks.face[0], LIPS) > 0.15
    green = inside_of_mouth(frame, landmarks)[:, 1]
    assert green[:8].max() > 150
    assert green[8:].min() < 70


def test_a_shut_eye_has_a_lid_of_the_persons_own_skin(performance):
    (before, opened), (frame, shut) = performance['shut'], performance['blink']
    assert span(shut.face[0], LIDS) < 0.5 * span(opened.face[0], LIDS)
    (x, y), (cheek_x, cheek_y) = opened.face[0, list(LIDS), :2].mean(0).astype(int), opened.face[0, 118, :2].astype(int)
    cheek = before[cheek_y, cheek_x].astype(float)
    assert np.abs(before[y - 1, x] - cheek).max() > 70
    assert np.abs(frame[y - 1, x] - cheek).max() < 45


def test_the_eyes_look_where_the_drivers_do(performance):
    left, ahead, right = (performance[name][1].irises[0, :, 0, 0] for name in ('left', 'shut', 'right'))
    assert (left > ahead + 1.5).all()
    assert (right < ahead - 1.5).all()


def test_a_wide_driver_leaves_the_face_as_narrow_as_it_was(portrait, performance):
    own = portrait.portrait.landmarks.face[0, :, :3]
    made = aligned(performance['shut'][1].face[..., :3], own)[0]
    ratios = [span(face, CHEEKS) / span(face, (10, 2)) for face in (own, made)]
    assert ratios[1] == pytest.approx(ratios[0], rel=0.05)  # The driver's is a quarter larger than is usual.


def test_no_expression_keeps_the_photos_own(avatar, photo, portrait):
    driver = talker(portrait, np.array([BLINK + SHAPES['jawOpen'], 0 * BLINK]), fps=2)
    assert psnr(frames(avatar, portrait, driver, expression=False)[0], photo) > 30
    assert psnr(frames(avatar, portrait, driver)[0], photo) < 27


def test_smoothing_swallows_neither_a_blink_nor_a_syllable(portrait):
    changes = np.zeros((20, *NEUTRAL.shape))
    changes[6] = BLINK
    changes[12] = 0.15 * SHAPES['jawOpen']
    driver = talker(portrait, changes)
    smoothed = clean_motion(driver)
    for frame, ends in ((6, LIDS), (12, LIPS)):
        before, after = (span(motion.face[frame], ends) - span(motion.face[0], ends) for motion in (driver, smoothed))
        assert after == pytest.approx(before, rel=0.1)


def test_a_talking_head_turns_the_head_of_a_full_length_photo_and_leaves_its_body(portrait, dressed):
    rolls = np.linspace(-20, 20, 21)
    marks = marks_of(dressed, talker(portrait, np.zeros((21, *NEUTRAL.shape)), roll=rolls, fps=10))
    across = marks['left_ear'] - marks['right_ear']
    assert np.ptp(np.degrees(np.arctan2(across[:, 1], across[:, 0]))) == pytest.approx(40, abs=8)
    for name in ('left_wrist', 'right_shoulder', 'left_ankle'):
        assert np.abs(marks[name][:, :2] * dressed.renderer.scale - dressed.portrait.pose[JOINT[name], :2]).max() < 6
        assert np.ptp(marks[name], axis=0).max() < 1e-4


def test_a_driver_whose_arms_are_hidden_still_moves_the_legs(dressed):
    motion = acted([standing(stride=stride) for stride in np.linspace(0, 0.16, 10)], fps=10)
    motion.keypoints[:, JOINT['left_elbow'] : JOINT['left_hip']] = 0
    assert np.ptp(marks_of(dressed, motion)['left_ankle'][:, 0]) > 0.1


def test_a_dancer_moves_a_portraits_head_and_keeps_it_in_the_picture(portrait):
    marks = marks_of(portrait, acted([Dance(4, turning=0.2).posture(frame / 10) for frame in range(40)], fps=10))
    nose = marks['nose'][:, :2] * portrait.renderer.scale
    assert np.ptp(nose[:, 0]) > 20
    assert 0.15 * SIDE < nose.min() < nose.max() < 0.85 * SIDE
    assert (marks['left_wrist'][:, 1] * portrait.renderer.scale > SIDE).all()


def test_a_portrait_follows_a_full_turn_to_each_profile_but_never_shows_its_back(portrait):
    marks = marks_of(portrait, acted([standing(yaw=yaw) for yaw in np.linspace(0, 2 * np.pi, 41)], fps=10))
    across, _, away = (marks['left_ear'] - marks['right_ear']).T
    yaws = np.degrees(np.arctan2(away, across))
    assert 60 < yaws.max() < 100
    assert -100 < yaws.min() < -60
    assert np.abs(np.diff(yaws)).max() < 15


@given(st.floats(-1, 1), st.floats(-0.6, 0.6), st.floats(-1, 1))
def test_hair_on_the_heads_outline_stays_on_it(yaw, pitch, roll):
    """Against the outline of the body's own scalp, which a rigid turn would leave by up to 5 cm."""
    scalp = template().body.vertices[template().body.scalp > 0.9]
    head = np.column_stack([Rotation.from_euler('YXZ', (yaw, pitch, roll)).as_matrix(), np.zeros(3)])
    outline = scalp[cv2.convexHull(scalp[:, :2].copy(), returnPoints=False)[:, 0]]
    outline = outline[outline[:, 1] < np.percentile(outline[:, 1], 50)]
    slid = (head + slip(head, np.eye(3, 4)))[:2] @ np.column_stack([outline, np.ones(len(outline))]).T
    true_outline = cv2.convexHull((scalp @ head[:2, :3].T).astype(np.float32))
    assert max(abs(cv2.pointPolygonTest(true_outline, point, True)) for point in slid.T.tolist()) < 0.02


def test_the_shoulders_of_a_close_up_go_with_its_chest_and_not_with_the_networks_noise(photo, portrait):
    body = {name: array[0] for name, array in portrait.portrait.landmarks.arrays.items()}
    random = np.random.default_rng(0)
    follow = ChestTracker()
    for shift in np.arange(8)[:, None] * (1.5, -0.5):
        picture = cv2.warpAffine(photo, np.column_stack([np.eye(2), shift]), (SIDE, SIDE), None, 1, cv2.BORDER_REFLECT)
        noisy = body['guesses'] + shift + shift.any() * random.normal(0, 8, body['guesses'].shape)
        shoulders = follow(picture, body | {'guesses': noisy}, has_face=True)[SHOULDERS]
        assert np.abs(shoulders - body['guesses'][SHOULDERS] - shift).max() < 1.5


def test_a_real_talker_moves_another_persons_lips_and_lids_in_time(avatar, detector, portrait):
    real = list(read_video(real_data('people/dev/face-locs-man.mp4'))[0][:80:4])
    driver = avatar.prepare_driver(real, fps=6)
    made = avatar.prepare_driver(frames(avatar, portrait, driver), fps=6)
    for ends in (LIPS, LIDS):
        theirs, ours = ([span(face, ends) for face in each.motion.face] for each in (driver, made))
        assert np.corrcoef(theirs, ours)[0, 1] > 0.85
