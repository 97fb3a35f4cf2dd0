import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.apis.drawings import understand
from mmqscraft.datasets.motions.actions import performance
from mmqscraft.models.stickmotion.drawings import stickman_of
from mmqscraft.models.stickmotion.stickmen import LIMBS, Hand, resampled
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.features import local_poses, to_features

seeds = st.integers(0, 2**31)


@pytest.fixture(scope='module')
def poses():
    clips = [
        local_poses(to_features(performance(seed)[1], HUMANML3D), HUMANML3D) for seed in (0, 7, 8, 11, 12, 13, 14, 19)
    ]
    return torch.tensor(np.concatenate([clip[:: len(clip) // 8][:8] for clip in clips]))


def drawn(poses, seed, **options):
    return Hand(generator=torch.Generator().manual_seed(seed), **options).draw(poses, HUMANML3D)


def test_the_same_seed_draws_the_same_at_any_scale_and_place(poses):
    assert drawn(poses, 1).shape == (len(poses), 6, 64, 2)
    torch.testing.assert_close(drawn(1000 * poses + 7, 1), drawn(poses, 1), atol=1e-3, rtol=0)
    assert (drawn(poses, 1) - drawn(poses, 2)).abs().mean() > 0.02


@given(seeds)
def test_strokes_follow_their_limbs_and_the_head_sits_on_the_spine(poses, seed):
    stickmen = drawn(poses, seed)
    ends = poses[:, [HUMANML3D.index(limb[0], limb[-1]) for limb in LIMBS], :2]
    agreement = torch.cosine_similarity(stickmen[:, 2:, -1] - stickmen[:, 2:, 0], ends.diff(dim=2)[:, :, 0], dim=-1)
    assert agreement.median() > 0.97
    assert (stickmen[:, 0, :, 1].mean(1) > stickmen[:, 1, 0, 1]).all()
    assert torch.cdist(stickmen[:, 0], stickmen[:, 1, :1]).amin(1).max() < 0.15
    points = stickmen.flatten(1, 2)
    torch.testing.assert_close(points.mean(1), torch.zeros(len(poses), 2), atol=1e-5, rtol=0)
    torch.testing.assert_close((points.amax(1) - points.amin(1)).mean(1), torch.ones(len(poses)))


@given(seeds)
def test_resampling_is_interpolation_by_arc_length(seed):
    line = np.random.default_rng(seed).normal(size=(7, 2))
    along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
    expected = [np.interp(np.linspace(0, along[-1], 64), along, axis) for axis in line.T]
    np.testing.assert_allclose(resampled(torch.tensor(line)).T, expected, atol=1e-5)


def test_shaky_drawings_get_their_strokes_back_in_order(poses):
    random = np.random.default_rng(0)
    stickmen = drawn(poses[::3], 0, head=(0.3, 0.8))
    right = 0
    for stickman in stickmen:
        mixed = [stickman[index].numpy()[:: random.choice([1, -1])] * (1, -1) for index in random.permutation(6)]
        found = stickman_of(understand(mixed))
        nearest = torch.cdist(found[1:].flatten(1), stickman[1:].flatten(1)).argmin(1)
        right += [(index + 1) // 2 for index in nearest.tolist()] == [0, 1, 1, 2, 2]
    assert right >= 0.9 * len(stickmen)
