import signal
import sys

import pytest

from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import train
from tests.helpers import EVERYTHING, PROJECT, mmqscraft, refusal, run, same_weights, tiny, weights_of, write_recipe


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(clips, tmp_path):
    options = tiny(12, **EVERYTHING, default_hooks=dict(checkpoint=dict(interval=4)))
    recipe = write_recipe(tmp_path, options, custom_hooks=[dict(type='tests.engine.faults.Fault')])
    command = sys.executable, PROJECT / 'tools/train.py', recipe, '--data', clips, '--work-dir', tmp_path / 'broken'
    for fault in ('craft 6', 'craft save 12', 'scrabble start', 'scrabble 9'):
        cause = signal.SIGXFSZ if 'save' in fault else signal.SIGKILL
        run(*command, '--resume', status=-cause, env={'FAULT': fault})
        assert len([*tmp_path.glob('broken/craft/.partial-*/final.pth')]) == ('save' in fault)
    assert mmqscraft('train', *command[2:], '--resume') == 0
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
    message = refusal(capfd, 'train', 'qscraft_small', '--data', clips, '--work-dir', trained, *stage)
    assert 'an earlier run is here. Go on with --resume' in message
