"""Training the layered model: on rendered people, and on a user's videos."""

import json
from logging import FileHandler

import numpy as np
import pytest
from mmengine.logging import MMLogger

from mmqscraft.apis.demo import write_drawn_video
from mmqscraft.datasets.clip_file import Clip
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import train
from mmqscraft.models.model_file import STARTER, load_model
from tests.figures import Figure
from tests.helpers import flags, mmqscraft, refusal, same_weights


@pytest.fixture(scope='module')
def video(tmp_path_factory):
    """A figure unlike the starter's people."""
    path = tmp_path_factory.mktemp('videos') / 'dance.mp4'
    write_drawn_video(lambda time: Figure(0, 0).draw(4 * time, 192), path, seconds=2)
    return path


@pytest.fixture(scope='module')
def data(video):
    assert mmqscraft('prepare', video, '--out', video.parent / 'data/train', '--masks') == 0
    return video.parent / 'data'


def fine_tune(data, folder, options):
    train(Recipe('stages/layered_fit', folder, data, {'default_hooks.budget.samples': 8, **options}))
    return folder / 'model.safetensors'


def test_fine_tuning_writes_a_new_model_and_closes_its_log(data, tmp_path):
    model = fine_tune(data, tmp_path, {'train_cfg.max_iters': 20})
    assert not same_weights(*(load_model(each).network.state_dict() for each in (model, STARTER)))
    handlers = MMLogger.get_current_instance().handlers
    assert [handler.stream for handler in handlers if isinstance(handler, FileHandler)] == [None]


def test_fine_tuning_that_only_does_harm_stops_in_time_and_leaves_an_earlier_model(data, tmp_path, caplog):
    (tmp_path / 'model.safetensors').write_bytes(b'earlier')
    model = fine_tune(data, tmp_path, {'default_hooks.budget.minutes': 0, 'optim_wrapper.optimizer.lr': 1e4})
    assert model.read_bytes() == b'earlier'
    assert 'left alone' in caplog.text


def test_the_starter_is_made_by_one_command_and_scored_beside_the_puppet(tmp_path):
    options = flags({'train_cfg.max_iters': 2, 'log_level': 'WARNING', 'test_evaluator.measures': ['pixels']})
    out = tmp_path / 'model.safetensors'
    assert mmqscraft('starter', '--out', out, '--work-dir', tmp_path, '--people', 2, *options) == 0
    assert json.loads(load_model(out).description) == json.loads(load_model(STARTER).description)
    where = '--work-dir', tmp_path, '--data', tmp_path / 'data'
    assert mmqscraft('test', 'qscraft_layered', *where, '--out', tmp_path / 'scores.json', *options) == 0
    scores = json.loads((tmp_path / 'scores.json').read_text())
    assert scores['puppet/person_L1'] < scores['repeat/person_L1']
    ablation = 'train', 'ablations/layered_no_tiles', '--work-dir', tmp_path / 'plain', '--data', tmp_path / 'data'
    assert mmqscraft(*ablation, *options) == 0
    assert load_model(tmp_path / 'plain').network.scrabble is None


def test_the_gpu_config_starts_from_the_starter_on_clips_prepared_with_masks(tmp_path, capfd):
    write_drawn_video(lambda time: Figure(0, 0).draw(4 * time, 192), video := tmp_path / 'dance.mp4', seconds=0.4)
    options = {'train_cfg.max_iters': 1, 'train_dataloader.batch_size': 2, 'train_dataloader.num_workers': 0}
    options |= {'log_level': 'WARNING', 'optim_wrapper.optimizer.lr': 0.0}
    prepare = 'prepare', video, '--out', tmp_path / 'data/train'
    train = 'train', 'qscraft_layered_taichi', '--data', tmp_path / 'data', '--work-dir', tmp_path, *flags(options)
    assert mmqscraft(*prepare) == 0
    assert 'run `mmqscraft prepare` again with --masks' in refusal(capfd, *train)
    assert mmqscraft(*prepare, '--masks') == 0
    assert 0.05 < np.mean(Clip(tmp_path / 'data/train/dance.clip').picture(5, 'masks')) / 255 < 0.3
    assert mmqscraft(*train) == 0
    ours, theirs = (load_model(model).network.decoder.state_dict() for model in (tmp_path, STARTER))
    assert same_weights(ours, theirs)
