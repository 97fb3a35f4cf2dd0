"""The metric of StickMotion's validation and tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.evaluator import BaseMetric

from mmqscraft.evaluation import motion_formulas as formulas
from mmqscraft.evaluation.formulas import frechet_distance
from mmqscraft.evaluation.metric import report
from mmqscraft.models.stickmotion.losses import windows
from mmqscraft.poses.mocap.features import local_poses, to_features, to_joints
from mmqscraft.poses.mocap.rigid import finished

NOT_COMPARABLE = (
    'FID, R-precision, MM-Dist, diversity and MultiModality are from an evaluator trained on this data: '
    'they are not comparable with published figures'
)


class MotionMetric(BaseMetric):
    """Its rows are `result`, the denoiser's own output; `finished`, that as a user gets it; and the `real` motions."""

    default_prefix = ''

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results.extend(_measured(sample) for sample in data_samples)

    def compute_metrics(self, results: list[dict[str, Any]]) -> dict[str, Any]:
        outside = np.concatenate([result['outside'] for result in results])
        rows: dict[str, dict[str, float]] = {row: {} for row in results[0]['rows']}
        for row, scores in rows.items():
            own = [result['rows'][row] for result in results]
            if row != 'real' and len(outside):
                scores['StiSim'] = formulas.stickman_similarity(np.vstack([one['distances'] for one in own]))
                scores['ORE'] = float(outside.mean())
            scores |= {name: float(np.mean([one[name] for one in own])) for name in ('bones', 'sliding')}
        method = f'{len(results)} motions'
        if 'text_vector' in results[0] and len(results) > 1:
            texts, real, generated = (
                np.array([result[f'{name}_vector'] for result in results]) for name in ('text', 'real', 'generated')
            )
            rows['result'] |= {'FID': frechet_distance(real, generated)} | _matching(texts, generated)
            if (spread := formulas.multimodality(generated, [result['condition'] for result in results])) is not None:
                rows['result']['MultiModality'] = spread
            rows['real'] |= _matching(texts, real)
            method += f'; {NOT_COMPARABLE}'
        return report(rows, method)


def _measured(sample: dict[str, Any]) -> dict[str, Any]:
    """What one motion adds to the scores."""
    armature = sample['armature']
    real = sample['real']
    generated = sample['generated']
    joints = {
        'result': to_joints(generated, armature) * armature.metres,
        'finished': finished(generated, armature).joints,
        'real': to_joints(real, armature) * armature.metres,
    }
    rows: dict[str, dict[str, Any]] = {
        row: {'bones': formulas.bone_variation(own, armature), 'sliding': formulas.foot_sliding(own, armature)}
        for row, own in joints.items()
    }
    given = sample['given']
    drawn = local_poses(real[sample['frames'][given]], armature)
    chosen = sample['chosen'][given]
    finished_features = to_features(joints['finished'] / armature.metres, armature)
    for row, features in (('result', generated), ('finished', finished_features)):
        rows[row]['distances'] = formulas.stickman_distances(local_poses(features, armature), drawn, chosen)
    first, last = windows(torch.tensor([len(real)]))[0].numpy()[given].T
    vectors = {key: value for key, value in sample.items() if key.endswith('_vector')}
    return {'rows': rows, 'outside': (chosen < first) | (chosen > last), 'condition': sample['condition'], **vectors}


def _matching(texts: np.ndarray, motions: np.ndarray) -> dict[str, float]:
    random = np.random.default_rng(0)
    scores = {}
    if len(texts) >= formulas.CANDIDATES:
        for rank, share in enumerate(formulas.r_precision(texts, motions, random), 1):
            scores[f'R@{rank}'] = float(share)
    scores['MM-Dist'] = float(np.linalg.norm(texts - motions, axis=-1).mean())
    scores['diversity'] = formulas.diversity(motions, random)
    return scores
