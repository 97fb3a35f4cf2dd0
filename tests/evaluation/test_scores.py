import json

import numpy as np
import pytest
import torch
from PIL import Image
from skimage.metrics import structural_similarity

from mmqscraft.datasets.clip_file import Clip
from mmqscraft.evaluation.bags import rearranged, tile_origins
from mmqscraft.evaluation.features import TIMM_INCEPTION
from mmqscraft.evaluation.metric import ClipMetric
from mmqscraft.evaluation.scorer import MEASURES, Scorer, summarise
from tests.figures import Figure
from tests.footage import dance, true_poses, write_video
from tests.helpers import flags, mmqscraft, refusal, tiny

REAL = dance(2, (256, 256)) // 5 * 4
KEYPOINTS = true_poses(2, (256, 256)) / (256, 256, 1)


def test_scores_with_known_answers(detector):
    rows = {
        'same': REAL,
        'brighter': REAL + 10,
        'shifted': np.roll(REAL, 12, axis=2),
        'empty': np.broadcast_to(REAL[:, :, :1], REAL.shape).copy(),
        'stranger': np.stack([Figure(2, 7).draw(index / 12, 256) for index in range(2)]),
    }
    scores = Scorer(MEASURES, detector, TIMM_INCEPTION).score(REAL, KEYPOINTS, rows)
    same, brighter, shifted, empty, stranger = (summarise([scores[row]], per_clip=False) for row in rows)
    zeros = 'L1', 'person_L1', 'flicker', 'LPIPS', 'person_LPIPS', 'AKD', 'MKR', 'identity', 'FID', 'person_FID'
    assert same == pytest.approx(dict.fromkeys(zeros, 0) | {'PSNR': 60, 'SSIM': 1, 'change': 1}, abs=1e-3)
    assert (brighter['L1'], brighter['PSNR']) == pytest.approx((10 / 255, 20 * np.log10(25.5)))
    window = dict(gaussian_weights=True, use_sample_covariance=False, channel_axis=2)
    theirs = [structural_similarity(a, b, **window) for a, b in zip(REAL, rows['shifted'], strict=True)]
    assert shifted['SSIM'] == pytest.approx(np.mean(theirs), abs=1e-4)
    assert (shifted['AKD'], shifted['MKR']) == (pytest.approx(6, abs=1), 0)
    assert (empty['MKR'], 'AKD' in empty) == (1, False)
    for name in ('identity', 'person_LPIPS', 'person_FID'):
        assert brighter[name] < stranger[name] < empty[name]


def test_frames_count_alike_unless_clips_are_to():
    clips = [{'L1': np.array([1.0, 1.0, 1.0])}, {'L1': np.array([0.0])}]
    assert (summarise(clips, per_clip=False), summarise(clips, per_clip=True)) == ({'L1': 0.75}, {'L1': 0.5})


@pytest.fixture
def score(clips, trained, tmp_path):
    def scores(*arguments, **changes):
        places = '--data', clips, '--work-dir', trained, '--out', tmp_path / 'scores.json'
        assert mmqscraft('test', 'qscraft_scratch', *places, *arguments, *flags(tiny(**changes))) == 0
        return json.loads((tmp_path / 'scores.json').read_text())

    return scores


def test_a_trained_model_beats_the_still_and_needs_the_right_poses(score):
    scores = score()
    shuffled = score(test_dataloader=dict(dataset=dict(shuffle_poses=True)))
    assert scores['result/person_L1'] < min(scores['repeat/person_L1'], 0.9 * shuffled['result/person_L1'])


def test_a_run_is_tested_from_its_folder_and_the_report_names_it(score, clips, trained, tmp_path):
    expected = score()
    assert (expected['config'], expected['prepared with']) == ('qscraft_scratch', 'mediapipe')
    assert expected['options']['model.precision'] == 'fp32'
    elsewhere = '--data', clips, '--work-dir', tmp_path, *flags(tiny())
    for arguments in ([trained], ['qscraft_scratch', trained, *elsewhere]):
        assert mmqscraft('test', *arguments, '--out', tmp_path / 'run.json') == 0
        scores = json.loads((tmp_path / 'run.json').read_text())
        assert scores['result/L1'] == expected['result/L1']
        assert scores['checkpoint'] == str(trained / 'scrabble/final.pth')


@pytest.mark.parametrize(('prepared_with', 'warns'), [('rtmpose-m', True), ('mediapipe', False), ('labels', False)])
def test_scoring_with_another_detector_than_the_datas_is_warned_of(detector, caplog, prepared_with, warns):
    metric = ClipMetric(['keypoints'], detector)
    metric.dataset_meta = {'detector': prepared_with}
    assert metric.scorer.detector is detector
    assert (f'poses are from {prepared_with}, but AKD and MKR are from mediapipe' in caplog.text) == warns


def test_pose_guided_pairs_score_one_frame_a_clip(score):
    assert score(test_dataloader=dict(dataset=dict(type='PosePairs')))['method'].startswith('3 frames of 3 clips')


def test_another_methods_videos_are_scored_on_equal_terms(score, clips, tmp_path, capfd):
    """A method that repeats the source frame must get the baseline's own scores."""
    (folder := tmp_path / 'peer').mkdir()
    for path in (clips / 'test').iterdir():
        write_video(folder / f'{path.stem}.mov', [Clip(path).frame(0, 128)] * 12, 'png', 'rgb24')
    changes = dict(test_dataloader=dict(dataset=dict(size=128)), test_evaluator=dict(measures=['pixels', 'keypoints']))
    scores = score('--results', folder, **changes)
    assert scores['result/AKD'] > 1
    for name in ('L1', 'SSIM', 'flicker', 'AKD', 'MKR'):
        assert scores[f'result/{name}'] == scores[f'repeat/{name}']
    assert scores['method'] == '9 frames of 3 clips at 128 px, averaged over clips; detector: mediapipe, threshold 0.5'

    command = 'test', 'qscraft_scratch', '--data', clips, '--work-dir', tmp_path, '--results', folder, *flags(tiny())
    write_video(short := min(folder.iterdir()), dance(5, (64, 64)))
    assert 'has 5 frames, but the test clip has 12' in refusal(capfd, *command)
    short.unlink()
    assert f'has no video, frame folder or picture named {short.stem}' in refusal(capfd, *command)


def test_a_tile_comes_from_the_nearest_source_tile_with_its_code():
    origins = tile_origins(torch.tensor([7, 8, 9, 7]), torch.tensor([8, 9, 9, 7]), 2)
    assert origins.tolist() == [1, 2, 2, 3]
    tiles = np.arange(4).reshape(2, 2, 1).repeat(3, 2)
    assert np.array_equal(rearranged(tiles.repeat(2, 0).repeat(2, 1), origins, 2)[::2, ::2, 0], [[1, 2], [2, 3]])


def test_the_picture_of_bags_shows_the_source(model, tmp_path):
    for name, frame in (('source', dance()[0]), ('target', dance()[11])):
        Image.fromarray(frame).save(tmp_path / f'{name}.png')
    pictures = tmp_path / 'source.png', tmp_path / 'target.png'
    assert mmqscraft('bags', *pictures, '--model', model, '--out', tmp_path / 'bags.png') == 0
    wall = np.array(Image.open(tmp_path / 'bags.png'))[..., :3] == dance()[0, 0, 0]
    assert wall.all(-1).mean() > 0.1
    assert b'Synthetic' in Image.open(tmp_path / 'bags.png').info['xmp']
