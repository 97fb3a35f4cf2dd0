from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

from mmqscraft.apis.pose import find_poses
from mmqscraft.media.photo import resize
from mmqscraft.media.video import open_video
from mmqscraft.poses.cleaning import clean_motion
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.skeleton import BODY, FACE_68, JOINT, found, pose_distance
from mmqscraft.tracking import video as tracking
from mmqscraft.tracking.detectors.hands import HandTracker
from mmqscraft.tracking.photo import find_portrait, photo_landmarks
from tests.footage import DANCER, dance, on_wall, true_poses, write_video
from tests.helpers import PROJECT, real_data

TIMES = np.arange(75) / 25


def test_frames_taken_by_twos_give_poses_as_good_as_those_taken_singly(detector, monkeypatch):
    video, truth = open_video(dance(15), 25), true_poses(15)
    paired = tracking.track_video(video, detector).keypoints
    monkeypatch.setattr('mmqscraft.tracking.crowds.CLOSE', 0)
    single = tracking.track_video(video, detector).keypoints
    errors = [np.mean([*map(pose_distance, poses, truth, strict=True)]) for poses in (paired, single)]
    assert not np.array_equal(paired, single)
    assert errors[0] < 1.1 * errors[1] < 0.04


@pytest.mark.parametrize(('person', 'side', 'left'), [(None, 320, 280), (1, 240, 20)])
def test_either_of_two_people_in_real_frames_can_be_followed(detector, person, side, left):
    frames = np.stack([on_wall(DANCER.draw(time, 320), (600, 320), 280) for time in TIMES[:10]])
    frames[:, 80:, 20:260] = [DANCER.draw(time + 1, 240) for time in TIMES[:10]]
    poses = find_poses(frames, detector=detector, person=person).keypoints
    for time, pose in zip(TIMES, poses, strict=False):
        truth = DANCER.keypoints(time + (person or 0)) * (side, side, 1) + (left, 320 - side, 0)
        assert pose_distance(pose, truth) < 0.04


def test_a_cut_in_real_frames_is_followed_and_recorded(detector, caplog):
    lefts = [0] * 8 + [300] * 8
    frames = [on_wall(DANCER.draw(time, 256), (560, 256), left) for time, left in zip(TIMES, lefts, strict=False)]
    motion = find_poses(frames, detector=detector, fps=25)
    assert motion.cuts == (8,)
    assert not caplog.text
    for time, pose in zip(TIMES, joined_shots(motion).keypoints, strict=False):
        assert pose_distance(pose, DANCER.keypoints(time) * (256, 256, 1)) < 0.04


def test_a_driver_saved_another_way_gives_landmarks_of_the_same_size(detector, tmp_path):
    frames = dance(24)
    narrow = [resize(frame, (240, 256)) for frame in frames]
    videos = [
        write_video(tmp_path / 'plain.mp4', frames, rate=12),
        write_video(tmp_path / 'turned.mov', np.rot90(frames, -1, (1, 2)), rate=12, rotation=90),
        write_video(tmp_path / 'narrow.mp4', narrow, rate=12, aspect=Fraction(4, 3)),
        write_video(tmp_path / 'other.webm', frames, 'libvpx-vp9', rate=12),
    ]
    motions = [clean_motion(tracking.track_video(open_video(video), detector)) for video in videos]
    plain, *others = [np.ptp(motion.keypoints[..., 1], axis=1).mean() for motion in motions]
    assert others == pytest.approx([plain] * 3, rel=0.01)


def test_a_photo_and_a_video_that_starts_with_it_give_the_same_landmarks(detector):
    picture = data.astronaut()
    photo = photo_landmarks(picture, detector)
    video = tracking.track_video(open_video([picture, picture[:, ::-1]]), detector, person=0, details=True)
    assert photo.face.any()
    np.testing.assert_equal(video[:1].arrays, photo.arrays)


def test_only_the_person_followed_gives_the_face(detector):
    frames = [np.hstack([data.astronaut(), data.astronaut()[:, ::-1]])] * 2
    for person in range(2):
        motion = tracking.track_video(open_video(frames), detector, person, details=True)
        assert np.abs(motion.face[:, 1, :2] - motion.keypoints[:, JOINT['nose'], :2]).max() < 15


@pytest.mark.parametrize('margin', [0, 15, 45])
def test_a_close_up_gives_a_face_shoulders_and_a_mask(detector, margin):
    theirs = np.load(PROJECT / 'tests/fixtures/mediapipe.npz')['face'][:, :2]
    left, top = theirs.min(0).astype(int) - margin
    side = int(np.ptp(theirs[:, 1])) + 2 * margin
    close_up = resize(data.astronaut()[top : top + side, left : left + side], (4 * side, 4 * side))
    portrait = find_portrait(close_up, detector)
    assert np.abs(portrait.landmarks.face[0, :, :2] / 4 + (left, top) - theirs).mean() < 2
    x, y = portrait.keypoints[JOINT['nose'], :2]
    assert portrait.landmarks.guesses[0, JOINT['left_shoulder'], 1] > y
    assert found(portrait.keypoints[[JOINT['left_shoulder'], JOINT['right_shoulder']]]).any()
    assert portrait.mask.getpixel((int(x), int(y))) == 255


def test_openposes_face_points_have_their_places_on_the_mesh():
    x, y, _ = np.load(PROJECT / 'tests/fixtures/mediapipe.npz')['face'][list(FACE_68)].T
    assert len(set(FACE_68)) == 68
    for left_to_right in (range(2, 15), range(17, 27), range(31, 36), (36, 37, 38, 39, 42, 43, 44, 45), range(48, 55)):
        assert (np.diff(x[list(left_to_right)]) > 0).all()
    assert (np.diff(y[[19, 37, 41, 29, 33, 51, 62, 66, 57, 8]]) > 0).all()


def drawn_hand(wrist, angle):
    """An open hand on an arm, its 21 points, and its elbow."""
    fingers = [
        [(-22, -14), (-42, -36), (-56, -58), (-70, -76)],
        [(-26, -84), (-33, -120), (-37, -143), (-40, -164)],
        [(-5, -88), (-6, -128), (-6, -154), (-6, -177)],
        [(14, -83), (19, -120), (22, -144), (25, -165)],
        [(31, -72), (42, -99), (49, -116), (55, -134)],
    ]
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    *points, elbow = np.vstack([(0, 0), *fingers, (0, 220)]) @ turn + wrist
    picture = Image.new('RGB', (640, 640), (60, 90, 110))
    pen = ImageDraw.Draw(picture)
    skin = (226, 172, 140)
    pen.line([*wrist, *elbow], skin, 54)
    pen.polygon([tuple(points[index]) for index in (0, 1, 2, 5, 9, 13, 17)], skin)
    for first in range(1, 21, 4):
        pen.line([tuple(point) for point in (wrist, *points[first : first + 4])], skin, 20, 'curve')
        pen.circle(tuple(points[first + 3]), 9, skin)
    return np.array(picture), np.array(points), elbow


@pytest.mark.parametrize('side', ['left', 'right'])
def test_a_drawn_hand_is_found_from_the_arm_alone_and_then_followed(side):
    tracker = HandTracker(['left', 'right'].index(side))
    for step in range(4):
        wrist = np.array([300 + 10 * step, 380])
        image, points, elbow = drawn_hand(wrist, 0.6 + 0.1 * step)
        pose = np.zeros((len(BODY), 3))
        pose[JOINT[f'{side}_elbow']] = *elbow, 1
        pose[JOINT[f'{side}_wrist']] = *wrist, 1
        assert np.hypot(*(tracker(image, {'keypoints': pose})[:, :2] - points).T).mean() < 12
    assert tracker(np.full_like(image, 100), {'keypoints': pose}) is None


def test_real_hands_are_at_their_own_wrists(detector):
    video = open_video(real_data('people/dev/upper-black-vneck-man.mp4'))
    frames = [image for _, image in video.frames(only=range(20, 30))]
    motion = tracking.track_video(open_video(frames), detector, details=True)
    wrists = motion.keypoints[:, [JOINT['left_wrist'], JOINT['right_wrist']], :2]
    assert (motion.hands[..., 3] > 0.5).all()
    assert np.abs(motion.hands[:, :, 0, :2] - wrists).max() < 0.5 * np.ptp(wrists[..., 0], axis=1).min()
