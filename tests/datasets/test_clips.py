from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.datasets.clip_file import encode_clip
from mmqscraft.datasets.clips import FramePairs, PosePairs, ReconstructionClips
from mmqscraft.poses.skeleton import JOINT

NAMES = 'a#0#1', 'a#1#2', 'a#2#3', 'b#0#1'


@pytest.fixture(scope='module')
def root(tmp_path_factory):
    """Green tells the frame and blue the clip. A red dot marks the left wrist, and frame 3 has nobody."""
    root, random = tmp_path_factory.mktemp('marked'), np.random.default_rng(0)
    (root / 'train').mkdir()
    for number, name in enumerate(NAMES):
        frames, keypoints = np.zeros((10, 64, 64, 3), np.uint8), np.ones((10, 21, 3))
        keypoints[..., :2] = random.integers(20, 44, (10, 21, 2)) / 64
        for index, (x, y) in enumerate((keypoints[:, JOINT['left_wrist'], :2] * 64).astype(int)):
            frames[index] = 0, 20 * index, 60 * number
            frames[index, y - 2 : y + 2, x - 2 : x + 2, 0] = 255
        keypoints[3] = 0
        (root / 'train' / f'{name}.clip').write_bytes(encode_clip(frames, keypoints, 'labels'))
    return root


def frame_and_clip(image):
    return round(int(image[0, 0, 1]) / 20), round(int(image[0, 0, 2]) / 60)


@given(st.integers(0, 2**60))
def test_a_pair_is_two_frames_of_one_clip_whose_joints_follow_the_augmentation(root, index):
    sample = FramePairs(root, size=64, span=(0, 0.8), flip=True, zoom=0.2)[index]
    (source, clip), (target, other) = (frame_and_clip(sample[name]) for name in ('source', 'target'))
    assert clip == other
    assert source != target
    assert {source, target} <= {0, 1, 2, 4, 5, 6, 7}
    dot = ((sample['target'][..., 0] > 128).nonzero().float().mean(0).flip(0) + 0.5) / 64
    wrists = sample['target_pose'][[JOINT['left_wrist'], JOINT['right_wrist']]]
    assert (wrists - dot).abs().amax(1).min() < 0.012


def test_a_mirrored_left_wrist_is_a_right_wrist(root):
    plain, flipping = FramePairs(root, size=64), FramePairs(root, size=64, flip=True)
    index = next(i for i in range(99) if not torch.equal(plain[i]['source'], flipping[i]['source']))
    x, y = plain[index]['source_pose'][JOINT['left_wrist']].tolist()
    assert flipping[index]['source_pose'][JOINT['right_wrist']].tolist() == pytest.approx([1 - x, y])


def test_each_video_is_drawn_as_often_however_many_clips_it_has(root):
    pairs = FramePairs(root, size=16)
    assert Counter(frame_and_clip(pairs[index]['source'])[1] for index in range(400))[3] == pytest.approx(200, abs=30)


def test_test_clips(root):
    clip = ReconstructionClips(root, 'train', 64, stride=4)[1]
    assert [frame_and_clip(image) for image in (clip['source'], *clip['frames'])] == [(0, 1), (0, 1), (4, 1), (8, 1)]
    pairs = [
        [frame_and_clip(pair[key].squeeze())[0] for key in ('source', 'frames')] for pair in PosePairs(root, 'train')
    ]
    assert all(source != target and 3 not in (source, target) for source, target in pairs)
