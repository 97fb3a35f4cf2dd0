"""What `qscraft_quick` adds so as to learn in a short run."""

from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import default_collate

from mmqscraft.datasets.clips import FramePairs
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import evaluate, train
from mmqscraft.engine.tables import row_recipes
from mmqscraft.errors import UserError
from mmqscraft.models.model_file import load_model
from mmqscraft.models.qscraft.condition import PoseOnTiles
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.poses.skeleton import COCO_17
from mmqscraft.registry import MODELS, VQAutoencoder
from tests.helpers import tiny

OPTIONS = tiny(200) | {
    'stages.craft.train_cfg.max_iters': 6,
    'stages.craft.model.windowed_steps': 3,
    'stages.craft.model.loss.perceptual_window': 16,
    'stages.scrabble.model.network.conditioner.grid': 8,
}


def test_stage_one_crafts_windows_and_then_whole_pictures(clips, tmp_path):
    with patch.object(VQAutoencoder, 'craft', autospec=True, side_effect=VQAutoencoder.craft) as craft:
        train(Recipe('qscraft_quick', tmp_path, clips, OPTIONS), 'craft')
    assert [call.args[1].shape[1] for call in craft.call_args_list[:6]] == [16, 16, 16, 64, 64, 64]


def test_stage_two_learns_to_follow_poses_and_its_sampler_spells_what_it_learned(trained, clips, tmp_path):
    options = OPTIONS | {'stages.scrabble.model.earlier.craft': str(trained / 'craft/final.pth')}
    recipe = Recipe('qscraft_quick', tmp_path, clips, options)
    network = load_model(train(recipe, 'scrabble')).network
    scores = evaluate(recipe)
    assert scores['result/person_L1'] < scores['repeat/person_L1']
    pair = default_collate([FramePairs(clips, size=32)[0]])
    bag = network.quantize(to_signed(pair['source'][0]))
    spelt = network.scrabble(bag, pair['source_pose'][0], pair['target_pose'])
    logits = network.transformer(bag[None], network.conditioner(pair['target_pose'], pair['source_pose']), spelt)
    assert torch.equal(logits.argmax(-1), spelt)


def test_a_conditioner_for_another_grid_is_refused(clips, tmp_path):
    with pytest.raises(UserError, match='the conditioner needs grid=8'):
        train(Recipe('qscraft_quick', tmp_path, clips, tiny()), 'scrabble')


@given(st.integers(0, 2**31))
def test_a_tiles_place_on_the_body_moves_with_the_body(seed):
    torch.manual_seed(seed)
    source = 0.3 + 0.3 * torch.rand(1, len(COCO_17), 2)
    target = source + torch.tensor([3, 1]) / 16
    target[0, seed % len(COCO_17)] = source[0, seed % len(COCO_17)] = -1
    before, after = PoseOnTiles(COCO_17, 8)(target, source).on_body[0].unflatten(1, (16, 16))
    torch.testing.assert_close(after, before.roll((1, 3), (0, 1)), atol=1e-4, rtol=0)
    assert not torch.allclose(after, before, atol=1e-2)


def test_a_window_of_codes_comes_with_its_own_pixels_and_holds_the_person():
    stage = MODELS.build(Recipe('qscraft_quick', options=OPTIONS).stage('craft').model)
    codes = torch.arange(64.0).view(1, 64, 1).expand(200, -1, -1)
    pictures = codes.view(200, 1, 8, 8).repeat_interleave(4, 2).repeat_interleave(4, 3)
    poses = torch.full((200, 17, 2), -1.0)
    poses[:, 5] = torch.tensor([6.5, 1.5]) / 8
    tiles, pixels = stage._windows(codes, pictures, poses)
    assert torch.equal(tiles.view(200, 4, 4), pixels[:, 0, ::4, ::4])
    assert (tiles == 8 * 1 + 6).any(1).float().mean() > 0.9


def test_each_ablation_differs_from_the_recipe_in_its_own_part_alone():
    def scrabble_stage(recipe):
        config = recipe.stage('scrabble').to_dict()
        del config['work_dir'], config['model']['earlier']
        return config

    whole, no_roi, no_scrabble = map(scrabble_stage, row_recipes(Recipe('tables/quick')).values())
    assert no_roi['model']['loss'].pop('weight') == 1
    assert no_scrabble['model']['network']['transformer'].pop('bag') is False
    assert no_scrabble['model']['scrabble'] is None
    no_roi['model']['loss']['weight'] = 5
    no_scrabble['model']['scrabble'] = whole['model']['scrabble']
    assert whole == no_roi == no_scrabble
