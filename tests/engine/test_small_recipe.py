"""What `qscraft_small` adds so as to learn on a CPU: a frozen autoencoder, kept latents, and tiles on the body."""

from unittest.mock import patch

import pytest
import torch
from diffusers import AutoencoderKL
from hypothesis import given
from hypothesis import strategies as st
from skimage import data
from torch.utils.data import default_collate

from mmqscraft.datasets.clips import FramePairs
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import evaluate, train
from mmqscraft.engine.tables import row_recipes
from mmqscraft.errors import UserError
from mmqscraft.models.model_file import export, load_model
from mmqscraft.models.qscraft.condition import PoseOnTiles
from mmqscraft.models.qscraft.latents import LatentCache
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.models.stage import build
from mmqscraft.poses.drawing import cell_centres
from mmqscraft.poses.skeleton import COCO_17
from mmqscraft.registry import MODELS, Disguise, VQEncoder
from mmqscraft.weights import under
from tests.helpers import tiny, weights_of

FRAMES = 30  # Of each clip.


@pytest.fixture(scope='module')
def recipe(clips, trained, tmp_path_factory):
    """The tiny recipe's trained autoencoder stands in for Stable Diffusion's."""
    folder = tmp_path_factory.mktemp('small')
    parts = {'quantizer.code_dim': 8, 'quantizer.normalize': True, 'mender.code_dim': 8, 'mender.spread': 0.3}
    for side in ('encoder', 'decoder'):
        parts |= {f'{side}.patch': 2, f'{side}.attention': False, f'{side}.blocks': int(side == 'encoder')}
    options = {key: value for key, value in tiny(200).items() if 'perceptual' not in key} | {
        'train_dataloader.dataset.frames_per_clip': FRAMES,
        'model.cache': str(folder / 'latents'),
        'stages.craft.train_cfg.max_iters': 80,
        'stages.craft.model.autoencoder.mender.width': 16,
        'stages.scrabble.model.network.autoencoder.mender.width': 16,
        'stages.scrabble.model.network.conditioner.grid': 8,
    }
    for owner in ('stages.craft.model.autoencoder', 'stages.scrabble.model.network.autoencoder'):
        options |= {f'{owner}.{key}': value for key, value in parts.items()}
    return Recipe('qscraft_small', folder, clips, options)


@pytest.fixture(scope='module')
def pretrained(trained):
    weights = under('autoencoder.', weights_of(trained / 'craft/final.pth'))
    return {name: weight for name, weight in weights.items() if not name.startswith('quantize')}


@pytest.fixture(scope='module')
def encoded(recipe, pretrained):
    """Trains both stages, and gives the number of pictures that went through the encoder."""

    def load(autoencoder, repository):
        autoencoder.load_state_dict(pretrained, strict=False)

    with (
        patch('mmqscraft.models.qscraft.stages.load_stable_diffusion', load),
        patch.object(VQEncoder, 'forward', autospec=True, side_effect=VQEncoder.forward) as encode,
    ):
        train(recipe)
    return sum(len(call.args[1]) for call in encode.call_args_list)


def test_the_pretrained_autoencoder_is_diffusers_own():
    config = Recipe('qscraft_small').stage('craft').model
    stage = MODELS.build(config).eval().requires_grad_(False)
    stage.init_weights()
    stage.autoencoder.mender.conv_out.bias.zero_()  # Then it changes nothing.
    theirs = AutoencoderKL.from_pretrained(config.stable_diffusion, low_cpu_mem_usage=False).requires_grad_(False)
    picture = to_signed(torch.tensor(data.astronaut()[80:144:2, 190:254:2].copy()))[None]
    latents = stage.autoencoder.latents(picture)
    expected = theirs.encode(picture).latent_dist.mean
    torch.testing.assert_close(latents, expected.flatten(2).mT, atol=2e-3, rtol=0)
    torch.testing.assert_close(stage.autoencoder.craft(latents), theirs.decode(expected).sample, atol=2e-3, rtol=0)


def test_each_picture_is_encoded_once_and_the_pretrained_weights_stay(recipe, pretrained, encoded):
    kept = len(list((recipe.work_dir / 'latents').iterdir()))
    assert 3 * FRAMES < kept <= 4 * FRAMES
    assert encoded < 2 * kept  # Validation encodes a few too; the steps draw 2,240.
    final = under('network.autoencoder.', weights_of(recipe.work_dir / 'scrabble/final.pth'))
    assert all(torch.equal(final[name], weight) for name, weight in pretrained.items())
    assert final['mender.conv_out.weight'].any()


@pytest.mark.usefixtures('encoded')
def test_it_learns_to_follow_poses_and_its_sampler_spells_what_it_learned(recipe, clips, tmp_path):
    scores = evaluate(recipe)
    assert scores['result/person_L1'] < scores['repeat/person_L1']
    network = load_model(export(recipe.work_dir, tmp_path / 'model.safetensors')).network
    pair = default_collate([FramePairs(clips, size=32)[0]])
    bag = network.quantize(to_signed(pair['source'][0]))
    spelt = network.scrabble(bag, pair['source_pose'][0], pair['target_pose'])
    logits = network.transformer(bag[None], network.conditioner(pair['target_pose'], pair['source_pose']), spelt)
    assert torch.equal(logits.argmax(-1), spelt)


def test_kept_latents_are_the_encoders_and_never_another_encoders(recipe, tmp_path):
    pictures = torch.rand(3, 3, 32, 32)[[0, 1, 0, 2]]
    for _ in range(2):
        autoencoder = build(recipe.stage('craft').model.autoencoder)
        for _ in range(2):
            torch.testing.assert_close(LatentCache(autoencoder, tmp_path)(pictures), autoencoder.latents(pictures))
    assert len(list(tmp_path.iterdir())) == 6


def test_a_conditioner_for_another_grid_is_refused(recipe, clips, tmp_path):
    options = {key: value for key, value in recipe.options.items() if not key.endswith('conditioner.grid')}
    with pytest.raises(UserError, match='the conditioner needs grid=8'):
        train(Recipe('qscraft_small', tmp_path, clips, options), 'scrabble')


@given(st.integers(0, 2**31))
def test_a_tiles_place_on_the_body_moves_with_the_body(seed):
    torch.manual_seed(seed)
    source = 0.3 + 0.3 * torch.rand(1, len(COCO_17), 2)
    target = source + torch.tensor([3, 1]) / 16
    target[0, seed % len(COCO_17)] = source[0, seed % len(COCO_17)] = -1
    before, after = PoseOnTiles(COCO_17, 8)(target, source).on_body[0].unflatten(1, (16, 16))
    torch.testing.assert_close(after, before.roll((1, 3), (0, 1)), atol=1e-4, rtol=0)
    assert not torch.allclose(after, before, atol=1e-2)


@given(st.integers(0, 2**31))
def test_a_tile_on_a_body_that_has_moved_comes_from_where_it_was(seed):
    torch.manual_seed(seed)
    source = 0.3 + 0.3 * torch.rand(1, len(COCO_17), 2)
    move = 0.2 * torch.rand(2)
    target = source + move
    target[0, seed % len(COCO_17)] = source[0, seed // 17 % len(COCO_17)] = -1
    origins = PoseOnTiles(COCO_17, 8)(target, source).origins[0]
    torch.testing.assert_close(origins[:, :2], cell_centres(16) - move, atol=1e-4, rtol=0)
    assert origins[0, 2] == 0 < origins[:, 2].max()


def test_a_tile_on_a_bone_that_has_turned_comes_from_where_it_was():
    source, target = torch.full((2, 1, len(COCO_17), 2), -1.0)
    forearm = [COCO_17.index('left_elbow'), COCO_17.index('left_wrist')]
    source[0, forearm] = torch.tensor([(2.5, 2.5), (14.5, 2.5)]) / 16
    target[0, forearm] = torch.tensor([(2.5, 2.5), (2.5, 14.5)]) / 16
    origins = 16 * PoseOnTiles(COCO_17, 8)(target, source).origins[0].view(16, 16, 3)
    torch.testing.assert_close(origins[11, 3, :2], torch.tensor([11.5, 1.5]), atol=0.05, rtol=0)


@given(st.integers(0, 2**31))
def test_a_disguise_treats_a_pair_alike_and_keeps_each_joint_on_its_tile(seed):
    torch.manual_seed(seed)
    latents = cell_centres(16).expand(2, 8, -1, -1)  # Each tile holds its own place.
    poses = latents[:, :, torch.randperm(256)[:17]]
    moved, joints = Disguise(tinted=0)(latents, poses)
    x, y = (16 * joints).long().clamp(min=0).unbind(-1)
    in_view = joints[..., 0] >= 0
    assert torch.equal(moved.take_along_dim((16 * y + x)[..., None], 2)[in_view], poses[in_view])
    assert in_view.float().mean() > 0.5
    assert not torch.equal(joints, poses)
    source, target = Disguise(tinted=1, shift=(0, 0))(latents, poses)[0]
    assert torch.equal(source, target)
    assert not torch.allclose(source, latents[0])


def test_each_ablation_differs_from_the_recipe_in_its_own_part_alone():
    def scrabble_stage(recipe):
        config = recipe.stage('scrabble').to_dict()
        del config['work_dir'], config['model']['earlier']
        return config

    whole, no_roi, no_scrabble = map(scrabble_stage, row_recipes(Recipe('tables/pretrained')).values())
    assert no_roi['model']['loss'].pop('weight') == 1
    assert no_scrabble['model']['network']['transformer'].pop('bag') is False
    assert no_scrabble['model']['scrabble'] is None
    no_roi['model']['loss']['weight'] = 5
    no_scrabble['model']['scrabble'] = whole['model']['scrabble']
    assert whole == no_roi == no_scrabble
