"""The photo's person as a mirror image."""

import numpy as np
import pytest

from mmqscraft.apis.live import mirror
from mmqscraft.datasets.bodies.render import Person
from tests.acting import LOOK, photo_of, standing


@pytest.fixture(scope='module')
def pictures():
    """Nobody; someone whose arm is out on the picture's left; and the same person at ease."""
    down, out = (photo_of(Person(LOOK), standing(arms))[0] for arms in (0.3, 1.5))
    return np.zeros_like(down), np.hstack([out[:, :256], down[:, 256:]]), down


def reach(frame):
    """How far the dark top goes to the left of the legs, and to the right."""
    columns = np.flatnonzero((frame[:260].max(-1) < 50).sum(0) > 3)
    return 256 - columns.min(), columns.max() - 256


def test_the_arm_on_the_same_side_follows_and_comes_down_again(dressed, pictures):
    _, pointing, at_ease = pictures
    frames = [
        each.frame for each in mirror(dressed, zip(np.arange(8) / 10, [pointing] * 3 + [at_ease] * 5, strict=True))
    ]
    left, right = reach(frames[2])
    assert right > 1.5 * left
    left, right = reach(frames[-1])
    assert right == pytest.approx(left, abs=20)


def test_with_nobody_there_the_last_picture_stays(dressed, pictures):
    nobody, pointing, _ = pictures
    before, during, after = mirror(dressed, enumerate([nobody, pointing, nobody]))
    assert [before.seen, during.seen, after.seen] == [False, True, False]
    assert np.array_equal(before.frame, dressed.portrait.image)
    assert np.array_equal(after.frame, during.frame)
