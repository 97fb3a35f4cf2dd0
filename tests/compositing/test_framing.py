import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.compositing.framing import Framing, viewed

TIMES = np.arange(40) / 20


@given(st.integers(0, 10**6), st.floats(0.25, 4))
def test_the_window_has_its_shape_and_always_holds_the_person(seed, ratio):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 200, 2) + random.normal(0, 8, (40, 2)).cumsum(0)
    boxes = np.hstack([corners, corners + random.uniform(20, 250, 2)])
    framing = Framing.around(boxes, TIMES, (400, 300), ratio, grounded=False)
    width, height = framing.size
    assert abs(width - ratio * height) <= 1 + ratio
    assert (framing.corners <= boxes[:, :2] + 1).all()
    assert (framing.corners + framing.size >= boxes[:, 2:] - 1).all()


def test_the_window_stays_still_and_inside_the_picture_if_it_can():
    boxes = np.array([300, 50, 360, 280]) + np.outer(np.sin(5 * TIMES), (30, 0, 30, 0))
    framing = Framing.around(boxes, TIMES, (400, 300), 0.5, grounded=False)
    assert framing.size == (150, 300)
    assert (framing.corners == (250, 0)).all()


def test_an_extended_picture_keeps_its_pixels_and_its_horizon():
    picture = np.zeros((100, 60, 3), np.uint8)
    picture[50:] = 200
    wide = viewed(picture, (-70, 0, 130, 100))
    assert np.array_equal(wide[:, 70:130], picture)
    assert wide[:35].max() < 10 < 190 < wide[65:].min()
