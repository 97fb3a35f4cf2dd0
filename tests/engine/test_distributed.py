"""Two real processes over gloo."""

import json

import pytest
import torch

from mmqscraft.datasets.bodies.clips import write_rendered_clips
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.running import evaluate
from tests.forks import on_two_ranks
from tests.helpers import EVERYTHING, PROJECT, flags, free_port, run, same_weights, tiny, weights_of, write_recipe


def measured(report):
    return {name: value for name, value in report.items() if '/' in name or name == 'method'}


def test_ranks_share_weights_not_samples_and_score_as_one_process_does(clips, tmp_path):
    # Three clips do not divide between two ranks, and the sampler's padding must not count.
    options = tiny(8, **EVERYTHING, val_dataloader=dict(dataset=dict(split='test', span=(0, 1), stride=4)))
    options['val_evaluator.per_clip'] = True  # As the test evaluator has it, whose scores these are compared with.
    recipe = write_recipe(tmp_path, options, custom_hooks=[dict(type='tests.engine.faults.Witness')])
    places = '--data', clips, '--work-dir', tmp_path
    done = run(PROJECT / 'tools/dist_train.sh', recipe, 2, *places, env=free_port())
    assert done.stderr.count('scrabble: the total batch is 16, but the rate and the steps are for 8') == 1
    for stage in ('craft', 'scrabble'):
        first, second = (torch.load(tmp_path / stage / f'rank{rank}.pt') for rank in range(2))
        assert same_weights(first['weights'], second['weights'])
        assert len({*first['seen'], *second['seen']}) == 2 * 8 * 4
        assert (first['revived'] > 0) == (stage == 'craft')
        alone = evaluate(Recipe(recipe, tmp_path, clips), stage)
        assert first['metrics'] == second['metrics'] == pytest.approx(measured(alone))

    checkpoint = tmp_path / 'scrabble/final.pth'
    out = tmp_path / 'scores.json'
    run(PROJECT / 'tools/dist_test.sh', recipe, checkpoint, 2, *places, '--out', out, env=free_port())
    assert measured(json.loads(out.read_text())) == pytest.approx(measured(alone))


def test_the_slurm_script_hands_srun_mmagics_arguments(tmp_path):
    (srun := tmp_path / 'srun').write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    srun.chmod(0o755)
    env = {'PATH': f'{tmp_path}:/usr/bin:/bin', 'GPUS': '16', 'SRUN_ARGS': '--time 10'}
    done = run(PROJECT / 'tools/slurm_train.sh', 'gpu', 'my job', 'a.py', 'my runs', '--resume', env=env)
    assert done.stdout.splitlines() == [
        *('--partition=gpu', '--job-name=my job', '--gres=gpu:8', '--ntasks=16', '--ntasks-per-node=8'),
        *('--cpus-per-task=5', '--kill-on-bad-exit=1', '--time', '10', 'python', '-u', f'{PROJECT}/tools/train.py'),
        *('a.py', '--work-dir=my runs', '--resume', '--launcher', 'slurm'),
    ]


def test_the_layered_recipe_resumes_on_two_ranks_with_the_same_weights(tmp_path):
    write_rendered_clips(tmp_path / 'train', range(2))
    options = {'train_cfg.max_iters': 4, 'default_hooks.checkpoint.interval': 2, 'train_dataloader.batch_size': 1}
    options |= dict.fromkeys(('val_cfg', 'val_dataloader', 'val_evaluator'))
    command = 'tools/train.py', 'qscraft_layered', '--data', tmp_path, '--work-dir', tmp_path
    on_two_ranks(*command, *flags(options))
    unbroken = (tmp_path / 'final.pth').rename(tmp_path / 'unbroken')
    on_two_ranks(*command, '--resume', *flags(options))
    assert same_weights(weights_of(unbroken), weights_of(tmp_path / 'final.pth'))
    assert not same_weights(weights_of(unbroken), weights_of(tmp_path / 'iter_2.pth'))
