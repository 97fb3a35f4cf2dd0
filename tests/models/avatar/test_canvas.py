import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt, gaussian_filter

from mmqscraft.models.avatar.canvas import Canvas

SCALE = 100
CANVAS = Canvas(np.zeros((60, 80, 3), np.uint8), SCALE, (0, 0, 80, 60))


@given(st.integers(0, 2**31), st.integers(-6, 25))
def test_a_mask_grows_and_shrinks_by_the_true_distance(seed, pixels):
    random = np.random.default_rng(seed)
    mask = gaussian_filter(random.normal(size=CANVAS.shape), 6) > random.uniform(0.02, 0.1)
    mask[30, 40] = True
    outside = distance_transform_edt(~mask) - distance_transform_edt(mask)
    grown = CANVAS.grown(mask, (pixels + 0.01) / SCALE)
    slack = 0.03 * abs(pixels) + 0.1  # OpenCV's distances are approximate.
    assert grown[outside < pixels - slack].all()
    assert not grown[outside > pixels + slack].any()


def test_an_empty_mask_stays_empty():
    assert not any(CANVAS.grown(np.zeros(CANVAS.shape, bool), metres).any() for metres in (-0.1, 0, 0.1))
