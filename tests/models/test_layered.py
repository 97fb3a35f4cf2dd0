"""The layered model's parts, against slow and obvious versions."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.compositing.plate import filled
from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.engine.muon import Muon, orthogonalised
from mmqscraft.models.layered.rig import Maps, Rig, cell_steps
from mmqscraft.models.layered.scrabble import TileScrabble
from mmqscraft.models.layered.sheets import cut_sheets, sample, stacked
from mmqscraft.models.qscraft.quantize import Quantizer
from mmqscraft.poses.limbs import LIMBS
from mmqscraft.poses.skeleton import JOINT

seeds = st.integers(0, 10**6)


def joints(seed):
    pose = Person(0).shoot(Dance(seed).posture(0), 16).pose
    return torch.tensor(pose * (1 / 8, 1 / 8, 1) - (1, 1, 0)).float()


def rig(points, body_height=1.5):
    return Rig.of(points[None, None], torch.tensor([[body_height]]))


@given(seeds, seeds)
def test_a_joint_is_fetched_from_the_same_joint_and_in_the_mirror_from_its_twin(first, second):
    pose, photo = joints(first), joints(second)
    maps = Maps.between(rig(pose), rig(photo), 0.5)
    for limb, joint in (('left_forearm', 'wrist'), ('left_thigh', 'knee'), ('left_shin', 'knee')):
        index = LIMBS.index(limb)
        places, _ = maps.places(torch.tensor([index]), pose[[JOINT[f'left_{joint}']], :2])
        assert torch.allclose(places[0], photo[[JOINT[f'left_{joint}'], JOINT[f'right_{joint}']], :2], atol=2e-3)
        assert [LIMBS[sheet] for sheet in maps.sheets[index]] == [limb, limb.replace('left', 'right')]


@given(seeds, st.floats(0.5, 2), st.floats(-0.5, 0.5))
def test_a_moved_and_scaled_pose_maps_every_point_back_and_prefers_the_photo(seed, scale, shift):
    photo, points = joints(seed), torch.rand(len(LIMBS), 2) - 0.5
    moved = photo * torch.tensor([scale, scale, 1]) + torch.tensor([shift, shift, 0])
    places, costs = Maps.between(rig(moved, 1.5 * scale), rig(photo), 0.5).places(torch.arange(len(LIMBS)), points)
    assert torch.allclose(places[:, 0], (points - shift) / scale, atol=1e-3)
    assert (costs[:, 0] + 0.4 < costs[:, 1]).all()


def test_the_distance_fields_equal_a_search_along_each_bone():
    body = rig(joints(1))
    line = body.start[0, 0, :, None] + torch.linspace(0, 1, 400)[:, None] * body.bone[0, 0, :, None]
    cells = torch.cartesian_prod(*[cell_steps(16, 'cpu')] * 2).flip(-1)
    nearest = (cells[:, None, None] - line).norm(dim=-1).amin(-1).T / 1.5
    assert torch.allclose(body.fields(16)[0][0, 0].flatten(1), nearest, atol=2e-3)


def test_a_limbs_sheet_holds_no_colour_of_another_limb_or_of_the_background():
    owner = torch.arange(32).expand(32, 32) // 2  # Columns past the twelfth limb are background.
    shares = (owner == torch.arange(len(LIMBS))[:, None, None]).float()[None]
    sheets = cut_sheets(owner.float().expand(1, 3, 32, 32), (owner < len(LIMBS)).float()[None, None], shares)
    assert torch.allclose(sheets[:, :3], torch.arange(len(LIMBS)).float().view(-1, 1, 1, 1), atol=1e-3)
    assert torch.equal(sheets[:, 3], shares[0])


def test_sampling_a_stack_equals_sampling_each_picture():
    pictures, places, indices = torch.rand(5, 2, 6, 9), 2.4 * torch.rand(40, 1, 2) - 1.2, torch.randint(5, (40, 1))
    each = torch.nn.functional.grid_sample(
        pictures[indices[:, 0]], places[:, None], padding_mode='border', align_corners=False
    )
    assert torch.allclose(sample(stacked(pictures), 6, indices, places)[..., 0].T, each[..., 0, 0], atol=1e-5)


def test_every_tile_takes_its_colours_from_the_persons_tiles_in_the_pooled_bag():
    scrabble = TileScrabble(Quantizer(16, 4, normalize=True), features=8, photo_features=8, places=2, tiles=32).eval()
    cutouts = torch.zeros(2, 4, 8, 8)
    cutouts[:, 2] = 1  # A blue background, behind a person who is red in one photo and green in the other.
    cutouts[:, :, :3] = torch.tensor([[1.0, 0, 0, 1], [0, 1, 0, 1]])[..., None, None]
    with torch.no_grad():
        bag = scrabble.quantize(torch.randn(2, 8, 8, 8), torch.randn(2, 2, 8, 8), cutouts, photos=2)
        red, green, blue = scrabble(bag, torch.randn(3, 8, 4, 4))[1].unflatten(1, (-1, 3)).unbind(2)
    assert torch.allclose(red + green, torch.ones(()), atol=1e-4)
    assert blue.max() < 1e-4
    assert min(red.mean(), green.mean()) > 0.1


@pytest.mark.parametrize('scale', [1, 5])
def test_the_plate_carries_a_pattern_and_a_horizon_across_the_hole(scale):
    y, x = np.mgrid[: 128 * scale, : 128 * scale] / scale
    wall = np.stack([150 + 60 * np.sin(x * np.pi / 8), 120 + 40 * np.sin(y * np.pi / 4), 90 + 0 * x], -1)
    scene = np.where(y[..., None] < 80, wall, (30, 110, 40)).astype(np.uint8)
    hole = (abs(x - 60) < 11) & (abs(y - 64) < 45)
    photo = np.where(hole[..., None], (255, 0, 255), scene).astype(np.uint8)
    plate, blot = filled(photo, hole), cv2.inpaint(photo, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    assert np.array_equal(plate[~hole], photo[~hole])
    ours, theirs = (np.abs(picture.astype(int) - scene)[hole].mean() for picture in (plate, blot))
    assert ours < 0.5 * theirs


@given(seeds, st.integers(1, 40), st.integers(1, 40), st.floats(0, 0.95))
def test_any_hole_in_a_plain_picture_is_filled_with_its_colour(seed, height, width, share):
    hole = np.random.default_rng(seed).random((height, width)) < share
    hole[0, 0] = False
    assert (
        abs(filled(np.where(hole[..., None], 255, [10, 90, 40]).astype(np.uint8), hole) - np.array([10, 90, 40])) <= 1
    ).all()


@pytest.mark.parametrize('shape', [(8, 40), (40, 8)])
def test_muons_step_is_close_to_the_polar_factor(shape):
    matrix = torch.randn(shape)
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrix) - u @ v, 2) < 0.35


def test_muon_is_adam_for_biases():
    ours, theirs = (torch.nn.Parameter(torch.ones(5)) for _ in range(2))
    optimisers = Muon([ours], 0.1), torch.optim.Adam([theirs], 0.1, (0.9, 0.99))
    for gradient in torch.randn(6, 5):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert torch.allclose(ours, theirs, atol=1e-5)
