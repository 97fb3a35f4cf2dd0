import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.data import default_collate

from mmqscraft.datasets.clip_file import encode_clip
from mmqscraft.datasets.clips import FramePairs, ReconstructionClips
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import evaluate, train
from mmqscraft.files import write_bytes
from mmqscraft.models.model_file import export, load_model
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.models.qscraft.scrabble import Scrabble
from mmqscraft.registry import MODELS
from tests.footage import DANCER, difference
from tests.forks import forked
from tests.helpers import PROJECT, flags, mmqscraft, refusal, run, same_weights, tiny, weights_of

MMAGIC_TRAIN = 'run', 'mmagic::tools/train.py'
MAIN = 'mmqscraft/__main__.py'
CONFIGS = PROJECT / 'configs'


def test_a_tiny_model_overfits_a_clip_through_both_stages(tmp_path):
    frames, poses = zip(*((DANCER.draw(time, 128), DANCER.keypoints(time)) for time in range(4)), strict=True)
    write_bytes(tmp_path / 'train/dance.clip', encode_clip(frames, np.stack(poses), 'labels'))
    whole = dict(dataset=dict(split='train', span=(0, 1), stride=1))
    options = tiny(300, test_dataloader=whole, optim_wrapper=dict(optimizer=dict(lr=6e-3)))
    options |= {'stages.scrabble.model.corruption': 0.0, 'stages.scrabble.train_cfg.max_iters': 500}
    recipe = Recipe('qscraft_scratch', tmp_path, tmp_path, options)
    network = load_model(train(recipe)).network
    clip = ReconstructionClips(tmp_path, 'train', 32)[0]
    latents, tokens, _ = network.autoencoder.encode(to_signed(clip['frames']))
    patchworks = Scrabble()(latents, tokens[:1], network.autoencoder.quantize.codebook)
    spelled = network.scrabble(tokens[0], clip['source_pose'], clip['poses'])
    assert (spelled == patchworks)[1:].float().mean() > 0.95
    scores = evaluate(recipe)
    assert scores['result/person_L1'] < 0.6 * scores['repeat/person_L1']


def test_stage_two_keeps_stage_ones_autoencoder_and_the_model_file_keeps_both(trained, model):
    craft, scrabble = (weights_of(trained / stage / 'final.pth') for stage in ('craft', 'scrabble'))
    assert same_weights(craft, {name: scrabble[f'network.{name}'] for name in craft})
    assert same_weights(scrabble, load_model(model).network.state_dict(prefix='network.'))


@pytest.mark.parametrize('stage', ['craft', 'scrabble'])
def test_validation_pictures_reach_the_disk_and_tensorboard(trained, clips, stage):
    folder = min((trained / stage).glob('*/vis_data'))  # Tests of this run add later folders.
    picture = Image.open(min(folder.glob('vis_image/*')))
    assert b'Synthetic' in picture.info['xmp']
    source, driver, result = np.split(np.array(picture), 3, axis=1)
    clip = ReconstructionClips(clips, 'train', 32, span=(0.9, 1), stride=12)[0]
    assert difference(source, clip['source']) == difference(driver, clip['frames'][0]) == 0
    assert difference(result, driver) < 15
    events = EventAccumulator(str(folder)).Reload().Tags()
    assert len(events['images']) == 4
    assert {'craft': 'codebook_usage', 'scrabble': 'accuracy'}[stage] in events['scalars']


def test_each_stage_runs_under_mmagics_own_train_script(clips, tmp_path):
    roots = {f'{split}_dataloader.dataset.root': clips for split in ('train', 'val', 'test')}
    for stage in ('craft', 'scrabble'):
        options = {key.removeprefix(f'stages.{stage}.'): value for key, value in tiny().items()}
        options = {key: value for key, value in options.items() if not key.startswith('stages.')}
        forked(MAIN, *MMAGIC_TRAIN, CONFIGS / f'stages/small_{stage}.py', *flags(options | roots), cwd=tmp_path)
    assert export(tmp_path / 'work_dirs/qscraft_scratch', tmp_path / 'model.safetensors').is_file()


def test_an_old_style_config_runs_and_resumes_under_mmagics_own_train_script(clips, tmp_path):
    options = flags({'train_dataloader.dataset.root': clips, 'train_cfg.max_iters': 60})
    command = *MMAGIC_TRAIN, CONFIGS / 'examples/old_style.py', '--work-dir', tmp_path
    run(sys.executable, '-m', 'mmqscraft', *command, *options)
    whole = weights_of(tmp_path / 'final.pth')
    (tmp_path / 'final.pth').unlink()
    (tmp_path / 'last_checkpoint').write_text(str(tmp_path / 'iter_50.pth'))
    assert 'resumed epoch: 0, iter: 50' in forked(MAIN, *command, '--resume', *options)
    assert same_weights(whole, weights_of(tmp_path / 'final.pth'))


def test_accumulated_gradients_are_those_of_the_larger_batch(trained, clips, tmp_path):
    def final(name, steps, batch, **wrapper):
        options = tiny(steps, train_dataloader=dict(batch_size=batch), param_scheduler=None, optim_wrapper=wrapper)
        model = {'earlier.craft': str(trained / 'craft/final.pth'), 'corruption': 0.0, 'loss.weight': 1.0}
        options |= {f'stages.scrabble.model.{key}': value for key, value in model.items()}
        options['stages.scrabble.optim_wrapper.optimizer'] = dict(_delete_=True, type='SGD', lr=0.1)
        return weights_of(train(Recipe('qscraft_scratch', tmp_path / name, clips, options), 'scrabble'))

    large = final('large', 2, 4)
    torch.testing.assert_close(final('accumulated', 4, 2, accumulative_counts=2), large, atol=1e-5, rtol=0)
    assert not same_weights(final('halved', 2, 4), final('short', 1, 4))


def test_the_model_file_holds_the_moving_average(trained, clips, tmp_path):
    def final(name, steps, hooks):
        options = tiny(steps, param_scheduler=None, custom_hooks=hooks)
        options['stages.scrabble.model.earlier.craft'] = str(trained / 'craft/final.pth')
        checkpoint = train(Recipe('qscraft_scratch', tmp_path / name, clips, options), 'scrabble')
        return load_model(checkpoint).network.transformer.head.weight

    averaged = final('averaged', 2, [dict(type='EMAHook', momentum=0.25)])
    torch.testing.assert_close(averaged, 0.75 * final('first', 1, []) + 0.25 * final('second', 2, []))


def test_mixed_precision_trains_to_about_the_same_loss(clips, tmp_path):
    losses = []
    for precision in ('fp32', 'bf16'):
        options = tiny(3, model=dict(precision=precision), default_hooks=dict(logger=dict(interval=3)))
        train(Recipe('qscraft_scratch', tmp_path / precision, clips, options))
        logs = sorted((tmp_path / precision).glob('*/*/vis_data/scalars.json'))
        losses.append([json.loads(log.read_text().splitlines()[0])['loss'] for log in logs])
    assert losses[0] != losses[1]
    assert losses[0] == pytest.approx(losses[1], rel=0.1)


@pytest.mark.parametrize(
    ('arguments', 'message'),
    [
        ('train qscraft_scratch --data absent', 'absent/train: no prepared clips here. Run `mmqscraft prepare'),
        ('train qscraft_scratch --stage scrabble', 'final.pth: no such file. Train the craft stage first'),
        ('train qscraft_taichi', 'vqgan_imagenet_f16_1024.ckpt: no such file. Save the checkpoint'),
        ('train qscraft_scratch --stage paint', 'there is no stage paint; there are craft, scrabble'),
        ('train qscraft_scratch --cfg-options stages.paint.x=1', 'the option stages.paint.x names no stage'),
        ('train qscraft_scratch --cfg-options oops', 'write KEY=VALUE'),
        ('train qscraft_scratch --cfg-options model.sise=3', "unexpected keyword argument 'sise'"),
        ('train qscraft_scratch --cfg-options work_dir.x=1', 'an option does not fit the craft stage'),
        (
            'train qscraft_scratch --cfg-options train_cgf.max_iters=3',
            'reads `train_cgf` there; did you mean train_cfg?',
        ),
        (
            'train qscraft_scratch --cfg-options stages.scrabble.train_dataloader.batchsize=3',
            'did you mean batch_size?',
        ),
        ('train qscraft_scratch --cfg-options root=elsewhere', 'nothing reads `root` there'),
        ('test .', '.: has no trained_with.py; name the config'),
        ('test qscraft_scratch .', 'final.pth: no such file. Train first'),
        ('train qscraft_voxceleb', "has the joints of a body, not the config's; prepare it with --faces"),
        ('train qscraft_huge', 'qscraft_huge: no such config. Those that ship are qscraft_demo'),
        ('test qscraft_scratch', 'final.pth: no such file. Train first'),
        ('test qscraft_scratch tiny.pth', 'tiny.pth: the weights do not fit the model'),
        ('export tiny.pth --out model.bin', 'must end in .safetensors'),
    ],
)
def test_what_is_missing_is_named_with_how_to_get_it(clips, trained, tmp_path, capfd, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(trained / 'scrabble/final.pth', 'tiny.pth')
    command, config, *rest = arguments.split()
    data = [] if command == 'export' or '--data' in rest else ['--data', clips]
    assert message in refusal(capfd, command, config, *rest, *data)


def test_the_learning_rate_scales_with_the_batch(clips, tmp_path):
    recipe = Recipe(
        'qscraft_scratch', tmp_path, clips, tiny(1, param_scheduler=None, train_dataloader=dict(batch_size=6))
    )
    checkpoint = torch.load(train(recipe, 'craft', auto_scale_lr=True), weights_only=True)
    assert checkpoint['optimizer']['param_groups'][0]['lr'] == pytest.approx(2e-3 * 6 / 3)


def test_a_config_in_the_users_own_folder_inherits_a_shipped_stage(tmp_path):
    (tmp_path / 'mine.py').write_text(
        'from mmengine.config import read_base\n'
        'with read_base():\n'
        '    from mmqscraft.configs.stages.small_craft import *\n'
        'train_cfg.update(max_iters=7)\n'
    )
    mine = Recipe(tmp_path / 'mine.py').stage(None)
    assert mine.train_cfg.max_iters == 7
    assert mine.to_dict()['model'] == Recipe('qscraft_scratch').stage('craft').to_dict()['model']


def test_stage_two_trains_on_the_tokens_that_inference_sees_whatever_its_precision(trained, clips):
    stage = MODELS.build(Recipe('qscraft_scratch', trained, clips, tiny()).stage('scrabble').model)
    stage.init_weights()
    batch = default_collate([FramePairs(clips, size=32)[index] for index in range(16)])
    seen = []
    stage.roi_loss.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[1]))
    stage.network.transformer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    for stage.precision in ('fp32', 'bf16'):
        stage('loss', **batch)
    exact_bags, exact_targets, bags, targets = seen
    assert torch.equal(targets, exact_targets)
    assert torch.equal(bags, exact_bags)
    assert torch.equal(bags, torch.stack([stage.network.quantize(to_signed(frame)) for frame in batch['source']]))


def test_a_stage_runs_alone(clips, tmp_path):
    assert (
        mmqscraft('train', 'qscraft_scratch', '--data', clips, '--work-dir', tmp_path, '--stage=craft', *flags(tiny()))
        == 0
    )
    assert [path.relative_to(tmp_path) for path in tmp_path.rglob('*.pth')] == [Path('craft/final.pth')]
