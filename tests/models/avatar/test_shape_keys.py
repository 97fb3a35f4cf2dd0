import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from mmqscraft.models.avatar.shape_keys import _between_0_and_1, _factors


@given(st.integers(0, 2**31))
def test_the_weights_are_the_best_between_0_and_1(seed):
    effects = _factors()[1]
    wanted = effects @ np.random.default_rng(seed).normal(0.2, 0.6, len(effects))
    best = lsq_linear(effects, wanted, (0, 1), 'bvls', tol=1e-14, max_iter=1000).x
    np.testing.assert_allclose(_between_0_and_1(effects, wanted), best, atol=1e-3)
