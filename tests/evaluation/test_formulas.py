import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.evaluation import formulas


def test_akd_and_mkr_as_published():
    real = np.array([[(0, 0, 1), (9, 9, 1), (5, 5, 1), (0, 0, 0)], [(1, 1, 1)] * 4, [(0, 0, 0)] * 4], float)
    made = np.array([[(3, 4, 1), (9, 8, 1), (0, 0, 0), (7, 7, 1)], [(0, 0, 0)] * 4, [(1, 1, 1)] * 4], float)
    assert formulas.keypoint_distances(real, made).tolist() == [(3 + 4 + 0 + 1) / 4]  # Not Euclidean.
    assert formulas.missing_rates(real, made).tolist() == [1 / 3, 1]


@given(st.integers(0, 1000))
def test_the_frechet_distance_is_the_textbook_one(seed):
    random = np.random.default_rng(seed)
    a, b = (random.normal(size=(60, 6)) @ random.normal(size=(6, 6)) + random.normal(size=6) for _ in range(2))
    cov_a = np.cov(a.T)
    cov_b = np.cov(b.T)
    slow = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(cov_a + cov_b - 2 * scipy.linalg.sqrtm(cov_a @ cov_b).real)
    assert formulas.frechet_distance(a, b) == pytest.approx(slow)


def test_the_frechet_distance_of_a_shift_even_with_fewer_pictures_than_features():
    features = np.random.default_rng(0).normal(size=(5, 40))
    assert formulas.frechet_distance(features, features + 0.5) == pytest.approx(40 * 0.25)


def test_flicker_ignores_a_steady_error_and_counts_an_unsteady_one():
    real = np.random.default_rng(0).integers(100, size=(4, 8, 8, 3), dtype=np.uint8)
    blinking = real + np.array([0, 51, 0, 51], np.uint8)[:, None, None, None]
    assert formulas.flicker(real, real + 51).tolist() == [0] * 3
    assert formulas.flicker(real, blinking).tolist() == [0.2] * 3


def test_change_is_the_ratio_of_the_steps_inside_the_box():
    real = np.zeros((3, 4, 4, 3), np.uint8)
    real[1] = 10
    generated = np.random.default_rng(0).integers(256, size=real.shape, dtype=np.uint8)
    generated[:, :2, :2] = np.array([50, 20, 20]).reshape(3, 1, 1, 1)
    boxes = dict.fromkeys(range(3), (slice(2), slice(2)))
    assert formulas.change_ratio(real, generated, boxes) == [pytest.approx(30 / 20)]
    assert formulas.change_ratio(0 * real, generated, boxes) == []
