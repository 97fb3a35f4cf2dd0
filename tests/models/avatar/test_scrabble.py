"""A chart of cloth, of which a photo shows the middle."""

import numpy as np
import pytest
import torch

from mmqscraft.models.avatar.scrabble import Bag, Cloth, craft, quantize, scrabble

HEIGHT, WIDTH = 120, 240
DENSITY = 240  # Texels a metre.
TILE = 12
KNOWN = np.tile(np.abs(np.arange(WIDTH) - 119.5) < 50, (HEIGHT, 1))
BACK = np.s_[:, np.r_[:40, 200:240]]
RED, BLUE = (180, 40, 40), (40, 60, 170)


@pytest.fixture
def colours():
    """A red top and blue trousers, with a weave. What no photo shows is green."""
    rows = np.where(np.arange(HEIGHT)[:, None, None] < 70, RED, BLUE)
    woven = rows + np.random.default_rng(0).normal(0, 8, (HEIGHT, WIDTH, 1))
    return np.where(KNOWN[..., None], woven, (0, 255, 0)).astype(np.float32)


def cloth_of(colours, known=KNOWN):
    return Cloth.of(colours, known, np.ones(WIDTH), DENSITY)


def completed(colours, known=KNOWN):
    cloth = cloth_of(colours, known)
    return craft(colours, known, cloth.rows, quantize(cloth, TILE), DENSITY)


def test_the_patchwork_is_made_of_the_bags_tiles_and_the_bag_of_what_is_seen(colours):
    cloth = cloth_of(colours)
    bag = quantize(cloth, TILE)
    assert all(KNOWN[row : row + TILE, column : column + TILE].all() for row, column in bag.corners)
    chosen = scrabble(bag, cloth.rows, WIDTH)
    assert (bag.corners[chosen[:8], 0] < 70).all()  # The top's tiles, and then the trousers'.
    assert (bag.corners[chosen[-6:], 0] + TILE > 70).all()


def test_a_code_that_is_not_in_the_bag_is_never_used():
    colours = np.array([RED, (120, 50, 100), BLUE])
    codebook = torch.tensor(np.column_stack([colours / 40, np.ones(3)]), dtype=torch.float32)
    bag = Bag(np.zeros((2, TILE, TILE, 3)), np.array([[0, 0], [0, TILE]]), torch.tensor([0, 1]), codebook)
    # The blue code suits the lower rows best, but no tile has it. Of the bag's, the purple one is nearer.
    chosen = scrabble(bag, colours[[0, 2]].repeat(HEIGHT // 2, axis=0), WIDTH)
    assert (chosen[:9] == 0).all()
    assert (chosen[-9:] == 1).all()


def test_what_is_seen_stays_and_the_rest_gets_its_colours_and_weave_without_a_seam(colours):
    whole = completed(colours)
    np.testing.assert_allclose(whole[KNOWN], colours[KNOWN], atol=0.5)
    for rows, colour in ((slice(0, 60), RED), (slice(80, None), BLUE)):
        np.testing.assert_allclose(whole[BACK][rows].mean((0, 1)), colour, atol=3)
        assert 4 < whole[BACK][rows].std(1).mean() < 10
        assert np.abs(np.diff(whole[rows].mean(0), axis=0)).max() < 8


def test_a_print_is_not_repeated_on_the_back(colours):
    colours[20:44, 105:135] = 255
    assert np.abs(completed(colours)[BACK][:60] - RED).max() < 50


def test_a_sliver_too_thin_for_a_tile_still_gives_its_colours(colours):
    sliver = KNOWN & (np.abs(np.arange(WIDTH) - 120) < 4)
    assert quantize(cloth_of(colours, sliver), TILE) is None
    np.testing.assert_allclose(completed(colours, sliver)[BACK][:60].mean((0, 1)), RED, atol=5)
