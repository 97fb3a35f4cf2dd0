import multiprocessing
import shutil
import time
from threading import Thread

import numpy as np
import pytest
from PIL import Image

from mmqscraft.apis.prepare import prepare
from mmqscraft.datasets.clip_file import Clip, encode_clip
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, found, mirror_order, pose_distance
from tests.footage import dance, difference, true_poses, write_video
from tests.helpers import mmqscraft, refusal
from tests.poses.test_keypoint_files import penn

SQUARE = 256, 256


def write_frames(folder, frames, name):
    folder.mkdir(parents=True)
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / name(index), quality=95)


def clips_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob('*') if path.is_file())


@pytest.fixture
def videos(tmp_path):
    (folder := tmp_path / 'videos').mkdir()
    write_video(folder / 'a.mp4', dance(4))
    for name in 'bc':
        shutil.copy(folder / 'a.mp4', folder / f'{name}.mp4')
    return folder


def test_both_layouts_of_tai_chi_hd_give_the_frames_and_their_joints(tmp_path):
    write_frames(tmp_path / 'raw/test/_b.c#000010#000022.mp4', dance(12, SQUARE), '{:07d}.png'.format)
    (tmp_path / 'raw/train').mkdir()
    write_video(tmp_path / 'raw/train/-a#000000#000012.mp4', dance(12, SQUARE))
    assert prepare(tmp_path / 'raw', tmp_path / 'data').written == 2
    assert clips_in(tmp_path / 'data') == ['test/_b.c#000010#000022.clip', 'train/-a#000000#000012.clip']
    for clip in map(Clip, tmp_path.rglob('*.clip')):
        assert difference([clip.frame(index, 256) for index in range(len(clip))], dance(12, SQUARE)) < 2
        truth = true_poses(12, SQUARE) / (256, 256, 1)
        assert max(pose_distance(a, b) for a, b in zip(clip.keypoints, truth, strict=True)) < 0.04


def test_a_large_wide_video_is_stored_with_its_joints_on_the_person(tmp_path, detector):
    write_video(tmp_path / 'wide.mp4', dance(2, (2000, 1100)))
    prepare(tmp_path / 'wide.mp4', tmp_path / 'data')
    clip = Clip(tmp_path / 'data/wide.clip')
    assert pose_distance(detector.people(clip.frame(0, 256))[0], clip.keypoints[0] * (256, 256, 1)) < 0.02


def test_penn_action_keeps_its_labels_and_its_split(tmp_path, detector):
    (tmp_path / 'raw/labels').mkdir(parents=True)
    for name, train in (('0001', 1), ('0002', -1)):
        penn(tmp_path / f'raw/labels/{name}.mat', train)
        write_frames(tmp_path / 'raw/frames' / name, dance(), lambda index: f'{index + 1:06d}.jpg')
    prepare(tmp_path / 'raw', tmp_path / 'data')
    assert clips_in(tmp_path / 'data') == ['test/0002.clip', 'train/0001.clip']
    clip = Clip(tmp_path / 'data/test/0002.clip')
    assert (clip.detector, found(clip.keypoints).sum()) == ('labels', 12 * 13)
    assert pose_distance(clip.keypoints[5] * (256, 256, 1), detector.first_person(clip.frame(5, 256))) < 0.04


def test_bad_clips_are_reported_and_the_rest_go_on(videos, tmp_path, capfd):
    (videos / 'b.mp4').write_bytes((videos / 'b.mp4').read_bytes()[:2000])
    write_video(videos / 'a wall.mp4', np.zeros((3, 64, 64, 3), np.uint8))
    (videos / 'failed#0#1.mp4').mkdir()
    assert mmqscraft('prepare', videos, '--out', tmp_path / 'data') == 1
    report = capfd.readouterr().err
    for line in ('b.mp4: not a video, or a truncated', 'a wall.mp4: no person', '#1.mp4: holds no frames', '3 of its'):
        assert line in report
    assert clips_in(tmp_path / 'data') == ['a.clip', 'c.clip']


def test_a_second_run_redoes_only_what_changed_or_broke(videos, tmp_path):
    prepare(videos, out := tmp_path / 'data')
    write_video(videos / 'b.mp4', dance(6))
    (out / 'c.clip').write_bytes((out / 'c.clip').read_bytes()[:-10])
    again = prepare(videos, out)
    assert (again.written, again.kept) == (2, 1)
    assert [len(Clip(out / f'{name}.clip')) for name in 'abc'] == [4, 6, 4]


def test_a_clip_from_before_tone_mapping_is_prepared_again(videos, tmp_path):
    origin = f'1 files, {(videos / "a.mp4").stat().st_size} bytes, 256 px, mediapipe'
    (tmp_path / 'a.clip').write_bytes(encode_clip(dance(1, SQUARE), true_poses(1) / 320, 'mediapipe', origin))
    assert prepare(videos / 'a.mp4', tmp_path).written == 1
    assert Clip(tmp_path / 'a.clip').origin.startswith(origin)


def test_shards_and_workers_share_the_clips_out(videos, tmp_path):
    assert prepare(videos, tmp_path / 'data', shard=(1, 2)).written == 1
    assert clips_in(tmp_path / 'data') == ['b.clip']
    assert prepare(videos, tmp_path / 'data', shard=(0, 2), workers=2).written == 2
    np.testing.assert_array_equal(*(Clip(tmp_path / f'data/{name}.clip').keypoints for name in 'ab'))


def test_a_folder_without_videos_is_refused(tmp_path, capfd):
    assert 'holds no videos' in refusal(capfd, 'prepare', tmp_path, '--out', tmp_path / 'data')


def test_a_killed_worker_ends_the_run_with_one_line(videos, tmp_path, capfd):
    others = set(multiprocessing.active_children())  # An earlier test's loader may still have some.

    def kill_a_worker():
        while not (workers := set(multiprocessing.active_children()) - others):
            time.sleep(0.01)
        workers.pop().kill()

    Thread(target=kill_a_worker, daemon=True).start()
    assert 'a worker was killed' in refusal(capfd, 'prepare', videos, '--out', tmp_path / 'data', '--workers', 2)


def test_frames_in_which_the_detector_took_left_for_right_are_stored_mended(tmp_path, monkeypatch):
    truth = true_poses(12, SQUARE)
    seen = truth.copy()
    seen[5:7] = truth[5:7, mirror_order(BODY)]
    motion = Motion('dance', seen, np.arange(12) / 25, 0.48, SQUARE)
    monkeypatch.setattr('mmqscraft.apis.prepare.track_video', lambda *arguments, **options: motion)
    prepare(write_video(tmp_path / 'dance.mp4', dance(12, SQUARE)), tmp_path)
    assert Clip(tmp_path / 'dance.clip').keypoints[..., :2] * 256 == pytest.approx(truth[..., :2], abs=0.01)
