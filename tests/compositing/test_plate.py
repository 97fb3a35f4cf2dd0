import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.compositing.plate import filled

Y, X = np.mgrid[:150, :200]
STANDING = (abs(X - 100) < 30) & (abs(Y - 75) < 65)
BUST = (np.hypot(X - 100, Y - 50) < 42) | ((Y > 85) & (abs(X - 100) < 70))  # It runs off the lower edge.


@pytest.mark.parametrize('hole', [STANDING, BUST], ids=['standing', 'bust'])
@pytest.mark.parametrize('slope', [0, 0.3])
def test_a_straight_edge_carries_on_through_the_hole(hole, slope):
    below = Y - 50 - slope * (X - 100)
    scene = ((200, 190, 150) + (below + 0.5).clip(0, 1)[..., None] * (-150, -100, -20)).astype(np.uint8)
    errors = np.abs(filled(scene * ~hole[..., None], hole).astype(int) - scene).max(-1)
    assert errors[abs(below) > 2].max() < 12


def test_a_colour_from_elsewhere_stays_out():
    scene = np.random.default_rng(0).integers(110, 130, (150, 200, 3), np.uint8)
    scene[40:110, 30:55] = 255, 0, 0
    assert np.ptp(filled(scene, STANDING)[STANDING], axis=-1).max() < 30


@given(st.integers(0, 10**6), st.integers(1, 50), st.integers(1, 50))
def test_nothing_comes_from_the_hole_and_nothing_else_changes(seed, height, width):
    random = np.random.default_rng(seed)
    photo = random.integers(256, size=(height, width, 3), dtype=np.uint8)
    hole = np.hypot(Y - random.integers(height), X - random.integers(width))[:height, :width] < random.integers(30)
    hole[0, 0] = False
    plate = filled(photo, hole)
    assert np.array_equal(plate[~hole], photo[~hole])
    assert np.array_equal(plate, filled(photo * ~hole[..., None], hole))
