"""StickMotion's metric, on results whose scores are known."""

import numpy as np
import pytest

from mmqscraft.datasets.motions.actions import performance
from mmqscraft.evaluation.motion_metric import MotionMetric
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.features import to_features

COUNT = 32
MOTIONS = [to_features(performance(seed)[1][:40], HUMANML3D) for seed in range(4)]
VECTORS = np.eye(COUNT)  # Each text lies on its motion, and the root of 2 from every other.
FRAMES = np.array([5, 20, 35])


def scores(offset, chosen):
    """Of a model that answers each text with the motion of the text so many places on."""
    metric = MotionMetric()
    for index in range(COUNT):
        sample = dict(armature=HUMANML3D, real=MOTIONS[index % 4], generated=MOTIONS[(index + offset) % 4])
        sample |= dict(frames=FRAMES, given=np.ones(3, bool), chosen=chosen, condition=(index, 'a person moves'))
        sample |= dict(text_vector=VECTORS[index], real_vector=VECTORS[index])
        metric.process(None, [sample | dict(generated_vector=(1 + offset) * VECTORS[index - offset])])
    return metric.compute_metrics(metric.results)


def test_the_real_motions_score_perfectly_and_other_texts_motions_do_not():
    right, wrong = scores(0, FRAMES), scores(1, FRAMES[::-1])
    perfect = {'StiSim': 1, 'ORE': 0, 'FID': 0, 'R@1': 1, 'MM-Dist': 0}
    assert {name: right[f'result/{name}'] for name in perfect} == pytest.approx(perfect, abs=1e-4)
    assert (wrong['result/R@1'], wrong['real/R@1']) == (0, 1)
    assert wrong['result/ORE'] == pytest.approx(2 / 3)
    assert wrong['result/MM-Dist'] == pytest.approx(np.sqrt(5))
    assert wrong['result/FID'] == pytest.approx(1 / COUNT + 1)  # Twice as long: the mean's square, and the variance.
    assert wrong['result/diversity'] == pytest.approx(2 * right['result/diversity'])
    assert wrong['result/StiSim'] < 0.5
