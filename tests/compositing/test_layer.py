import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.compositing.layer import Layer, over

spans = st.lists(st.integers(0, 20), min_size=2, max_size=2).map(lambda ends: slice(*sorted(ends)))


@given(st.integers(0, 10**6), spans, spans)
def test_a_layer_is_blended_as_in_floats_and_changes_nothing_else(seed, rows, columns):
    random = np.random.default_rng(seed)
    background = random.integers(256, size=(20, 20, 3), dtype=np.uint8)
    background.flags.writeable = False
    colour = random.integers(256, size=background.shape)
    alpha = np.zeros((20, 20, 1))
    alpha[rows, columns] = random.integers(-100, 355, alpha[rows, columns].shape).clip(0, 255) / 255
    pixels = np.dstack([colour * alpha, 255 * alpha]).round().astype(np.uint8)

    frame = over(Layer(pixels[rows, columns], columns.start, rows.start), background)

    error = np.abs(frame - (colour * alpha + background * (1 - alpha)))
    assert error.max() <= 1
    assert not error[np.isin(alpha[..., 0], (0, 1))].any()
