import json

import numpy as np
import pytest
import torch

from mmqscraft.apis.animate import Animator
from mmqscraft.engine.recipe import Recipe
from mmqscraft.engine.tables import reproduce, row_recipes
from mmqscraft.poses.motion import Motion
from mmqscraft.registry import MODELS
from tests.footage import dance, difference, true_poses
from tests.helpers import AUTOENCODER, flattened, tiny, weights_of

CONDITIONERS = dict(pose_flow='PoseFlow', pose_image='PoseImage', pose_vq='PoseVQ')


def test_each_ablation_trains_scores_and_animates(clips, tmp_path, detector, capsys):
    rows = row_recipes(Recipe('tables/small'))
    pictured = flattened(dict(conditioner=dict(size=64), transformer=dict(condition_length=16)))
    quantized = flattened(
        dict(conditioner=dict(size=16, autoencoder=AUTOENCODER), transformer=dict(condition_length=16))
    )
    skeletons = flattened(
        dict(size=16, autoencoder=AUTOENCODER, loss=dict(perceptual_weight=0.0)), 'stages.pose_vq.model.'
    )
    table = {}
    for name, row in rows.items():
        network = {'pose_flow': pictured, 'pose_image': pictured, 'pose_vq': quantized}.get(name, {})
        options = {
            key: value for key, value in row.options.items() if key.endswith(('.config', '.autoencoder'))
        } | tiny()
        options |= flattened(network, 'stages.scrabble.model.network.') | (skeletons if name == 'pose_vq' else {})
        table[name] = dict(config=str(row.config), options=options)
    (tmp_path / 'table.py').write_text(f'rows = {table}')
    reproduce(Recipe(tmp_path / 'table.py', tmp_path, clips))

    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[-8:-1]] == ['repeat', *rows]
    assert len({json.loads((tmp_path / name / 'scores.json').read_text())['result/L1'] for name in rows}) > 3
    heads = (weights_of(tmp_path / name / 'scrabble/final.pth')['network.transformer.head.weight'] for name in rows)
    assert len({head.numpy().tobytes() for head in heads}) == len(rows)
    shared = [(tmp_path / name / 'craft/final.pth').samefile(tmp_path / 'qscraft/craft/final.pth') for name in rows]
    assert shared == [name != 'no_scrabble' for name in rows]
    driver = Motion('dance', true_poses()[::11], np.arange(2), 2, (320, 256), continuous=False)
    for name in rows:
        animator = Animator(tmp_path / name, detector, precision='fp32')
        network = animator.model.network
        assert type(network.conditioner).__name__ == CONDITIONERS.get(name, 'PoseCoordinates')
        assert network.transformer.bag == (name != 'no_scrabble')
        seen = []
        network.conditioner.register_forward_hook(lambda _, poses, condition, seen=seen: seen.append(condition.tokens))
        scene = animator.scene(dance()[0], driver)
        before = np.stack([*scene.frames()])
        assert not torch.equal(*seen[0])  # The two poses.
        network.transformer.head.weight.neg_()
        assert difference([*scene.frames()], before) > 0  # The frames are spelt by this row's own transformer.


@pytest.mark.parametrize('table', range(1, 5))
def test_the_papers_tables_have_its_sizes_and_schedules(table):
    for name, row in row_recipes(Recipe(f'tables/table{table}')).items():
        stages = row.stages()
        craft = stages['craft']
        scrabble = stages['scrabble']
        assert (craft.train_dataloader.batch_size, craft.train_cfg.max_iters) == (2, 210_000)
        assert scrabble.train_dataloader.batch_size == 12
        assert scrabble.train_cfg.max_iters == (270_000 if table in (2, 3) else 280_000)
        assert scrabble.model.loss.weight == (1 if table == 4 or name == 'no_roi' else 5)
        assert scrabble.model.earlier == {stage: f'{stages[stage].work_dir}/final.pth' for stage in list(stages)[:-1]}
        with torch.device('meta'):
            network = MODELS.build(scrabble.model).network
        assert (network.size, network.transformer.length, len(network.transformer.blocks)) == (256, 256, 12)
        assert network.transformer.bag == (craft.model.scrabble is not None) == (name != 'no_scrabble')
