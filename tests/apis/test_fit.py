"""Training the layered model: on rendered people, and on a user's videos."""

import json

import numpy as np
import pytest

from mmqscraft.apis.demo import write_drawn_video
from mmqscraft.apis.fit import fit
from mmqscraft.datasets.clip_file import Clip
from mmqscraft.media.excerpt import Excerpt
from mmqscraft.media.video import open_video
from mmqscraft.models.model_file import STARTER, load_model
from tests.figures import Figure
from tests.helpers import flags, mmqscraft, refusal, same_weights


@pytest.fixture(scope='module')
def video(tmp_path_factory):
    """A figure unlike the starter's people."""
    path = tmp_path_factory.mktemp('videos') / 'dance.mp4'
    write_drawn_video(lambda time: Figure(0, 0).draw(4 * time, 192), path, seconds=3)
    return path


def is_starter(path):
    return same_weights(*(load_model(model).network.state_dict() for model in (path, STARTER)))


def test_fitting_writes_a_better_model(video, tmp_path):
    done = fit(video, tmp_path / 'model.safetensors', minutes=2, options={'train_cfg.max_iters': 20})
    assert done.steps == 20
    assert done.after < done.before
    assert not is_starter(done.path)


def test_a_fit_that_only_does_harm_gives_the_starter_back(video, tmp_path, capfd):
    options = flags({'train_cfg.max_iters': 3, 'optim_wrapper.optimizer.lr': 1e4})
    assert mmqscraft('fit', video, '--minutes', 1, '--out', tmp_path / 'model.safetensors', *options) == 0
    assert 'the starter model unchanged' in capfd.readouterr().out
    assert is_starter(tmp_path / 'model.safetensors')


def test_a_fit_whose_time_is_up_stops_at_its_first_step(video, tmp_path):
    assert fit(video, tmp_path / 'model.safetensors', minutes=1, started=1.0).steps == 1


def test_an_excerpt_is_spread_evenly_and_repeats_what_it_had_time_for():
    video = open_video([np.full((8, 8, 3), index, np.uint8) for index in range(41)])
    for count, deadline, expected in ((5, np.inf, [0, 10, 20, 30, 40]), (5, 0, [0, 10]), (3, np.inf, [0, 15, 30])):
        excerpt = Excerpt(video, count, least=2, deadline=deadline)
        assert [[image[0, 0, 0] for _, image in excerpt.frames()] for _ in range(2)] == [expected] * 2


def test_what_cannot_be_fitted_is_refused_and_nothing_is_written(video, tmp_path, capfd):
    write_drawn_video(lambda time: np.zeros((64, 64, 3), np.uint8), empty := tmp_path / 'empty.mp4', seconds=1)
    (broken := tmp_path / 'broken.mp4').write_bytes(video.read_bytes()[:3000])
    (folder := tmp_path / 'folder').mkdir()
    out = tmp_path / 'model.safetensors'
    for videos, minutes, message in (
        ([empty], 1, 'empty.mp4: no person found'),
        ([video, broken], 1, 'broken.mp4: '),
        ([folder], 1, 'folder: holds no videos'),
        ([tmp_path / 'gone.mp4'], 1, 'gone.mp4: no such'),
        ([video], 0, 'minutes 0.0: must be between'),
        ([video], 'nan', 'minutes nan: must be between'),
    ):
        assert message in refusal(capfd, 'fit', *videos, '--minutes', minutes, '--out', out)
    assert 'must end in .safetensors' in refusal(capfd, 'fit', video, '--minutes', 1, '--out', tmp_path / 'model.pth')
    assert not out.exists()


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


def test_the_gpu_config_starts_from_the_starter_on_clips_prepared_with_masks(video, tmp_path, capfd):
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
