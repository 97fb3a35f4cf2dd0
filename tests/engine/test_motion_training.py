import json
import shutil

import numpy as np
import pytest
from transformers import CLIPConfig, CLIPModel, CLIPTokenizer

from mmqscraft.datasets.motions.actions import performance
from mmqscraft.datasets.motions.captions import mirrored
from mmqscraft.datasets.motions.clips import Motions, MotionSamples
from mmqscraft.datasets.motions.labels import HELD_OUT
from mmqscraft.errors import UserError
from mmqscraft.evaluation.motion_metric import MotionMetric
from mmqscraft.models.model_file import MOTION_STARTER, load_motion_model
from mmqscraft.models.stickmotion.repertoire import CAPTIONS
from mmqscraft.poses.mocap.armature import HUMANML3D, KIT
from mmqscraft.poses.mocap.bvh import bvh_text
from mmqscraft.poses.mocap.features import local_poses, to_features
from mmqscraft.poses.mocap.rigid import fitted
from tests.forks import on_two_ranks
from tests.helpers import (
    flags,
    flattened,
    mmqscraft,
    real_data,
    refusal,
    same_weights,
    weights_of,
)

QUICK = {
    'log_level': 'WARNING',
    'train_cfg.max_iters': 3,
    'train_dataloader.batch_size': 4,
    'train_dataloader.num_workers': 0,
}


@pytest.fixture(scope='module')
def captured(tmp_path_factory):
    """A folder of BVH files with captions."""
    root = tmp_path_factory.mktemp('captured')
    for seed in range(12):
        _, joints, captions = performance(seed)
        (root / f'{seed}.bvh').write_text(bvh_text(*fitted(joints[:50], HUMANML3D)))
        (root / f'{seed}.txt').write_text('\r\n'.join(captions[:4]) + '\r\n\r\n', 'utf-8-sig')
    return root


@pytest.fixture(scope='module')
def clip_model(tmp_path_factory):
    """The real CLIP classes, small and with random weights."""
    folder = tmp_path_factory.mktemp('clip')
    letters = 'abcdefghijklmnopqrstuvwxyz.'
    vocabulary = [*letters, *(f'{letter}</w>' for letter in letters), '<|startoftext|>', '<|endoftext|>']
    (folder / 'vocab.json').write_text(json.dumps({word: index for index, word in enumerate(vocabulary)}))
    (folder / 'merges.txt').write_text('#version: 0.2\n')
    CLIPTokenizer(str(folder / 'vocab.json'), str(folder / 'merges.txt')).save_pretrained(folder)
    small = dict(intermediate_size=8, num_hidden_layers=1)
    text = dict(vocab_size=len(vocabulary), **small)
    CLIPModel(CLIPConfig(text_config=text, vision_config=dict(hidden_size=12, **small))).save_pretrained(folder)
    return folder


def published(root, armature):
    """A data set in HumanML3D's layout, with the faults that the real ones have."""
    for folder in ('new_joint_vecs', 'texts'):
        (root / folder).mkdir(parents=True)
    order = [HUMANML3D.joints.index(name.replace('ball', 'ankle')) for name in armature.joints]
    units_per_metre = 560 if armature is KIT else 1  # KIT's published mean has the pelvis at a height of 560.
    for seed in range(5):
        own = to_features(performance(seed)[1][:40, order] * units_per_metre, armature)
        rest = np.random.default_rng(seed).normal(size=(len(own), 9 * len(armature) - 6))
        np.save(
            root / f'new_joint_vecs/{seed}.npy',
            np.hstack([own[:, :-4], rest, own[:, -4:]]) * (np.nan if seed == 4 else 1),
        )
        (root / f'texts/{seed}.txt').write_text(
            'a man moves.#a/DET man/NOUN#0.0#0.0\nhe is #1 here#he/PRON#nan#nan\nhe starts#x/X#0.4#1.6\n'
        )
    for split in ('train', 'test'):
        (root / f'{split}.txt').write_text('0\n1\n2\n3\n4\nabsent\n')
    return root


def test_the_small_recipe_trains_on_bvh_resumes_tests_exports_and_moves(captured, tmp_path):
    def train(work, *more):
        options = flags(QUICK | {'default_hooks.checkpoint.interval': 2})
        assert mmqscraft('train', 'stickmotion_small', '--data', captured, '--work-dir', work, *more, *options) == 0

    train(whole := tmp_path / 'whole')
    shutil.copytree(whole, broken := tmp_path / 'broken')
    (broken / 'motion/final.pth').unlink()
    train(broken, '--resume')
    final = weights_of(whole / 'motion/final.pth')
    stickman = weights_of(whole / 'stickman/final.pth')
    assert same_weights(final, weights_of(broken / 'motion/final.pth'))
    assert final['network.stickman_encoder.head.weight'].equal(stickman['encoder.head.weight'])
    scores = tmp_path / 'scores.json'
    repeats = flags({'test_dataloader.dataset.repeats': 32})
    assert (
        mmqscraft('test', 'stickmotion_small', '--data', captured, '--work-dir', whole, '--out', scores, *repeats) == 0
    )
    scores = json.loads(scores.read_text())
    assert np.isfinite(
        [scores[f'result/{name}'] for name in ('StiSim', 'ORE', 'FID', 'R@3', 'MM-Dist', 'diversity')]
    ).all()
    assert 'result/MultiModality' in scores
    assert 'not comparable with published' in scores['method']
    assert mmqscraft('export', whole, '--out', model := tmp_path / 'model.safetensors') == 0
    assert 0.8 < load_motion_model(model).network.standardiser.mean[3] < 1  # The pelvis's height.
    assert mmqscraft('motion', '--model', model, '--seconds', 1, '--out', tmp_path / 'joints.npy') == 0
    assert np.load(tmp_path / 'joints.npy').shape == (20, 22, 3)


def test_the_default_recipe_trains_on_every_caption_and_no_held_out_clip(tmp_path):
    for archive in real_data('mocap').glob('*.tar.xz'):
        shutil.unpack_archive(archive, tmp_path)
    for clip in HELD_OUT:
        next(tmp_path.rglob(f'{clip}.bvh')).unlink()
    run = tmp_path / 'run'
    assert mmqscraft('train', 'stickmotion_default', '--data', tmp_path, '--work-dir', run, *flags(QUICK)) == 0
    assert {piece.name for piece in Motions(tmp_path, 'train', labelled=True).recordings} == CAPTIONS.keys()
    assert load_motion_model(run).description == load_motion_model(MOTION_STARTER).description


def test_two_processes_train_the_motion_recipe(captured, tmp_path):
    options = flags(QUICK | {'train_dataloader.batch_size': 1})  # So that some batches lack a condition.
    on_two_ranks('tools/train.py', 'configs/stickmotion_small.py', '--data', captured, '--work-dir', tmp_path, *options)
    assert load_motion_model(tmp_path).network.denoiser.motion_head.weight.any()


@pytest.mark.parametrize(('name', 'armature'), [('humanml3d', HUMANML3D), ('kit', KIT)])
def test_the_paper_recipes_run_whole_with_clip(tmp_path, clip_model, name, armature):
    encoder = dict(width=32, layers=1, hidden=32)
    evaluator = dict(language=clip_model, width=16)
    denoiser = dict(width=32, layers=1, hidden=32, step_width=16)
    network = dict(stickman_encoder=encoder, text_encoder=dict(language=clip_model, hidden=16), denoiser=denoiser)
    stages = dict(
        stickman=dict(model=dict(encoder=encoder, decoder=dict(width=16))),
        evaluator=dict(model=dict(evaluator=evaluator)),
        motion=dict(model=dict(network=network, evaluator=evaluator)),
    )
    places = '--data', published(tmp_path / 'data', armature), '--work-dir', tmp_path / 'run'
    for command in ('train', 'test'):
        assert mmqscraft(command, f'stickmotion_{name}', *places, *flags(QUICK | flattened(dict(stages=stages)))) == 0
    outputs = [part for kind in ('npy', 'bvh', 'json') for part in ('--out', tmp_path / f'motion.{kind}')]
    assert mmqscraft('motion', '--model', tmp_path / 'run', '--text', 'a man moves', '--seconds', 2, *outputs) == 0
    joints = np.load(tmp_path / 'motion.npy')
    assert joints.shape == (2 * armature.fps, len(armature), 3)
    assert 0.7 < joints[:, 0, 1].mean() < 1.1  # Metres, whatever the data set's unit.


def test_timed_captions_make_motions_of_their_own_and_bad_ones_are_left_out(tmp_path, caplog):
    recordings = Motions(published(tmp_path, HUMANML3D), 'train').recordings
    assert [(len(clip.features), clip.captions) for clip in recordings] == [
        (40, ['a man moves.', 'he is #1 here']),
        (24, ['he starts']),
    ] * 4
    assert '2 of 6 motions are missing or not finite' in caplog.text


def test_the_real_humanml3d_sample_is_read(tmp_path):
    for folder in ('new_joint_vecs', 'texts'):
        (tmp_path / folder).symlink_to(real_data(f'humanml3d-samples/{folder}'))
    (tmp_path / 'train.txt').write_text('000000\n')
    ((_, features, captions),) = Motions(tmp_path, 'train').recordings
    assert (features.shape[1], len(captions), captions[3]) == (263, 4, 'he is flying kick with his left leg')


def test_data_that_does_not_fit_is_named(tmp_path, captured, capfd):
    with pytest.raises(UserError, match=r'0\.npy: .* needs frames of 251 features'):
        Motions(published(tmp_path / 'data', HUMANML3D), 'train', 'kit')
    shutil.copytree(captured, tmp_path / 'bare', ignore=shutil.ignore_patterns('0.txt'))
    line = refusal(
        capfd, 'train', 'stickmotion_small', '--data', tmp_path / 'bare', '--work-dir', tmp_path / 'run', *flags(QUICK)
    )
    assert '0.bvh: has no captions; write them in 0.txt' in line


def test_a_mirror_image_swaps_the_sides_of_the_motion_and_of_its_caption(captured):
    clips = {clip.name: clip for clip in Motions(captured, 'train', mirror=True).recordings}
    plain, flipped = clips['3'], clips['3 mirrored']  # A sidestep.
    assert plain.features[:, 1].sum() == pytest.approx(-flipped.features[:, 1].sum())
    assert ('left' in plain.captions[0]) == ('right' in flipped.captions[0]) != ('right' in plain.captions[0])
    assert (
        mirrored('Left arm upright, leftwards, counter-clockwise, then clockwise')
        == 'right arm upright, rightwards, clockwise, then counterclockwise'
    )


def test_stickmen_come_from_their_windows_of_the_motion_as_it_is_trained_on(captured):
    dataset = MotionSamples(stretch=0.2, detours=0.5, root=captured, split='train')
    samples = [dataset[index] for index in range(600)]
    for sample in samples:
        assert (abs((sample['frames'] + 0.5) / sample['length'] - (1 / 8, 1 / 2, 7 / 8)) < 1 / 8 + 0.02).all()
        np.testing.assert_array_equal(sample['poses'], local_poses(sample['motion'][sample['frames']], HUMANML3D))
    assert np.mean([bool(sample['caption']) for sample in samples]) == pytest.approx(0.7, abs=0.05)
    assert np.mean([sample['given'] for sample in samples]) == pytest.approx(0.49, abs=0.05)


@pytest.mark.parametrize('ranks', [4, 8])
def test_every_rank_sees_short_and_long_motions(ranks):
    dataset = MotionSamples(root=None, split='train', count=16)
    shortest, longest = np.quantile([len(clip.features) for clip in dataset.recordings], [0.25, 0.75])
    for rank in range(ranks):
        lengths = [dataset[index]['length'] for index in range(rank, 30 * ranks, ranks)]
        assert min(lengths) < shortest < longest < max(lengths)


def test_takes_of_an_action_stay_on_one_side_of_the_split_as_files_are_added(tmp_path):
    text = bvh_text(*fitted(performance(0)[1][:13], HUMANML3D))

    def held_out_after_adding(names):
        for name in names:
            (tmp_path / f'{name}.bvh').write_text(text)
            (tmp_path / f'{name}.txt').write_text('a person stands')
        return {clip.name for clip in Motions(tmp_path, 'test').recordings}

    held_out = held_out_after_adding(f'{action}_{take:02}' for action in 'abcdefghijklmnopqrst' for take in (1, 2))
    assert held_out == {f'{name[0]}_{take:02}' for name in held_out for take in (1, 2)}
    assert held_out_after_adding(['A first']) - {'A first'} == held_out


@pytest.mark.parametrize(('spread', 'expected'), [(0, 0), (1, 2**0.5)])
def test_multimodality_is_the_distance_between_motions_for_one_condition(spread, expected):
    motion = to_features(performance(0)[1][:20], HUMANML3D)
    frames = np.array([2, 10, 17])
    same = dict(real=motion, generated=motion, armature=HUMANML3D, given=frames > 0, frames=frames, chosen=frames)
    metric = MotionMetric()
    for recording, repeat in np.ndindex(2, 3):
        vector = np.append(spread * np.eye(3)[repeat], 5 * recording)
        vectors = {f'{name}_vector': vector for name in ('text', 'real', 'generated')}
        metric.process(None, [same | vectors | dict(condition=(recording, 'a person stands'))])
    assert metric.compute_metrics(metric.results)['result/MultiModality'] == pytest.approx(expected)


def test_motions_without_stickmen_are_scored():
    motion = to_features(performance(0)[1][:20], HUMANML3D)
    frames = np.array([2, 10, 17])
    metric = MotionMetric()
    sample = dict(real=motion, generated=motion, armature=HUMANML3D, given=frames < 0, frames=frames, chosen=frames)
    metric.process(None, [sample | dict(condition=(0, 'a person stands'))])
    scores = metric.compute_metrics(metric.results)
    assert 'result/StiSim' not in scores
    assert scores['result/sliding'] == scores['real/sliding']
