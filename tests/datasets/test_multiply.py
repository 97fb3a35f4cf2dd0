import numpy as np

from mmqscraft.datasets.clip_file import Clip, encode_clip
from mmqscraft.poses.skeleton import pose_distance
from tests.figures import Figure
from tests.footage import difference
from tests.helpers import mmqscraft, refusal

SIDE = 256


def write_clip(path, figure, times):
    frames = [figure.draw(time, SIDE) for time in times]
    path.write_bytes(encode_clip(frames, np.stack([figure.keypoints(time) for time in times]), 'mediapipe'))


def test_a_persons_avatar_takes_another_clips_motion_and_its_joints_are_stored(tmp_path, detector, capfd):
    still, dancer = Figure(0, 3), Figure(1, 50)
    write_clip(tmp_path / 'still.clip', still, [0])
    assert 'needs two prepared clips or more' in refusal(capfd, 'multiply', tmp_path)
    write_clip(tmp_path / 'dancer.clip', dancer, np.arange(24) / 16)
    (tmp_path / 'dancer-avatars#0.clip').write_bytes(b'made by an earlier run')
    assert mmqscraft('multiply', tmp_path, '--frames', 4) == 0
    assert (tmp_path / 'dancer-avatars#0.clip').read_bytes() == b'made by an earlier run'

    made = Clip(tmp_path / 'still-avatars#0.clip')
    poses = made.keypoints * (SIDE, SIDE, 1)
    assert len(made) == 4
    assert pose_distance(poses[0], poses[-1]) > 0.05
    for index, pose in enumerate(poses):
        frame = made.frame(index, SIDE)
        assert pose_distance(detector.people(frame)[0], pose) < 0.04
        assert difference(frame, still.draw(0, SIDE)) < difference(frame, dancer.draw(0, SIDE)) / 2
