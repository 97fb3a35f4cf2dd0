import shutil
import signal

import pytest

from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import train
from tests.forks import forked
from tests.helpers import EVERYTHING, flags, mmqscraft, refusal, same_weights, tiny, weights_of, write_recipe


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(clips, tmp_path):
    options = tiny(12, **EVERYTHING, default_hooks=dict(checkpoint=dict(interval=4)))
    recipe = write_recipe(tmp_path, options, custom_hooks=[dict(type='tests.engine.faults.Fault')])
    arguments = recipe, '--data', clips, '--work-dir', tmp_path / 'broken', '--resume'
    for fault in ('craft 6', 'craft save 12', 'scrabble start', 'scrabble 9'):
        cause = signal.SIGXFSZ if 'save' in fault else signal.SIGKILL
        forked('tools/train.py', *arguments, status=-cause, envs=[{'FAULT': fault}])
        assert len([*tmp_path.glob('broken/craft/.partial-*/final.pth')]) == ('save' in fault)
    assert mmqscraft('train', *arguments) == 0
    train(Recipe(recipe, tmp_path / 'whole', clips))

    steps = [*range(6), *range(4, 12), *range(8, 12)], [*range(9), *range(8, 12)]
    expected = [f'{stage} {step}' for stage, done in zip(('craft', 'scrabble'), steps, strict=True) for step in done]
    assert (tmp_path / 'broken/steps.txt').read_text().splitlines() == expected
    for stage in ('craft', 'scrabble'):
        assert same_weights(*(weights_of(tmp_path / folder / stage / 'final.pth') for folder in ('broken', 'whole')))


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(clips, tmp_path, capfd):
    options = tiny(8, default_hooks=dict(checkpoint=dict(interval=2, keep=1)))
    recipe = write_recipe(tmp_path, options, custom_hooks=[dict(type='tests.engine.faults.Poison', step=3)])
    message = refusal(capfd, 'train', recipe, '--data', clips, '--work-dir', tmp_path)
    assert 'the loss is not finite at step 4' in message
    assert 'iter_2.pth is untouched' in message
    assert [path.name for path in tmp_path.rglob('*.pth')] == ['iter_2.pth']
    assert all(weight.isfinite().all() for weight in weights_of(tmp_path / 'craft/iter_2.pth').values())


@pytest.mark.parametrize('stage', [[], ['--stage', 'scrabble']])
def test_a_new_run_does_not_overwrite_an_old_one(trained, clips, capfd, stage):
    message = refusal(capfd, 'train', 'qscraft_scratch', '--data', clips, '--work-dir', trained, *stage)
    assert 'an earlier run is here. Go on with --resume' in message


SIX_STEPS = tiny(6, default_hooks=dict(checkpoint=dict(interval=2)))


@pytest.fixture(scope='module')
def unbroken(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp('unbroken')
    train(Recipe('qscraft_scratch', folder, clips, SIX_STEPS), 'craft')
    return folder


@pytest.fixture
def stopped(unbroken, clips, tmp_path):
    """The command that trains in a folder with the checkpoints of steps 2 and 4."""
    shutil.copytree(unbroken / 'craft', tmp_path / 'craft', ignore=shutil.ignore_patterns('final.pth'))
    return 'train', 'qscraft_scratch', '--data', clips, '--work-dir', tmp_path, *flags(SIX_STEPS)


def ends_as(unbroken, folder):
    return same_weights(*(weights_of(each / 'craft/final.pth') for each in (unbroken, folder)))


def test_a_damaged_checkpoint_is_named_and_the_one_before_it_is_used(unbroken, stopped, tmp_path, capfd):
    newest = tmp_path / 'craft/iter_4.pth'
    newest.write_bytes(newest.read_bytes()[:5000])
    assert mmqscraft(*stopped, 'log_level=INFO', '--stage', 'craft', '--resume') == 0
    printed = capfd.readouterr()
    assert 'iter_4.pth: not a checkpoint, or a damaged one' in printed.err
    assert 'resumed epoch: 0, iter: 2' in printed.out
    assert ends_as(unbroken, tmp_path)


def test_resuming_from_a_named_checkpoint_goes_on_to_the_next_stage(unbroken, stopped, tmp_path, capfd):
    named = unbroken / 'craft/iter_2.pth'
    assert 'iter_4.pth: this is not' in refusal(capfd, *stopped, '--resume', named)
    shutil.rmtree(tmp_path / 'craft')
    assert 'say which stage' in refusal(capfd, *stopped, '--resume', shutil.copy(named, tmp_path))
    assert 'put --resume before it' in refusal(capfd, 'train', 'qscraft_scratch', named)
    assert mmqscraft(*stopped, '--resume', named) == 0
    assert not (tmp_path / 'craft/iter_2.pth').exists()  # It did not start again.
    assert ends_as(unbroken, tmp_path)
    assert (tmp_path / 'scrabble/final.pth').is_file()


@pytest.mark.parametrize('steps', [3, 4])
def test_fewer_steps_than_the_checkpoint_has_taken_are_refused(stopped, capfd, steps):
    message = refusal(capfd, *stopped, f'train_cfg.max_iters={steps}', '--resume')
    assert 'the checkpoint is of step 4, so train_cfg.max_iters must be above that' in message
