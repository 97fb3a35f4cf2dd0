import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.models.qscraft.quantize import Quantizer, straight_through
from mmqscraft.models.qscraft.scrabble import Scrabble

seeds = st.integers(0, 2**31)


def nearest(latent, codebook, choices):
    return min(choices, key=lambda code: float((latent.double() - codebook[code].double()).square().sum()))


@given(seeds, st.booleans())
def test_each_latent_gets_its_nearest_code(seed, normalize):
    torch.manual_seed(seed)
    quantizer = Quantizer(20, 4, normalize=normalize).requires_grad_(False)
    quantizer.embedding.weight.normal_()
    latents, tokens, _ = quantizer(torch.randn(2, 9, 4))
    assert tokens.tolist() == [[nearest(z, quantizer.codebook, range(20)) for z in row] for row in latents]


def test_half_precision_does_not_change_the_codes():
    quantizer, latents = Quantizer(512, 8, normalize=True), torch.randn(4, 256, 8)
    with torch.autocast('cpu', torch.bfloat16):
        halved = quantizer(latents).tokens
    assert torch.equal(halved, quantizer(latents).tokens)


def test_the_commitment_moves_latents_and_the_codebook_term_moves_codes():
    quantizer = Quantizer(5, 3, commitment_weight=2.0, codebook_weight=0.5)
    latents = torch.randn(1, 6, 3, requires_grad=True)
    _, tokens, loss = quantizer(latents)
    loss.backward()
    gap = (latents - quantizer.codebook[tokens]).detach()[0]
    assert loss.item() == pytest.approx(2.5 * gap.square().mean().item())
    torch.testing.assert_close(latents.grad[0], 2.0 * 2 * gap / gap.numel())
    pulls = torch.zeros(5, 3).index_add(0, tokens[0], -0.5 * 2 * gap / gap.numel())
    torch.testing.assert_close(quantizer.embedding.weight.grad, pulls)


def test_the_gradient_passes_straight_through():
    latents, codes = torch.randn(4, requires_grad=True), torch.randn(4)
    passed = straight_through(latents, codes)
    passed.backward(gradient := torch.randn(4))
    torch.testing.assert_close((passed, latents.grad), (codes, gradient))


@pytest.mark.parametrize(('revive_after', 'least', 'most'), [(None, 0, 0.1), (3, 0.9, 1)])
def test_dead_codes_come_back_only_when_asked(revive_after, least, most):
    quantizer = Quantizer(32, 4, revive_after=revive_after)
    quantizer.embedding.weight.data[2:] += 100
    for _ in range(12):
        quantizer(torch.randn(2, 128, 4))
    assert least <= quantizer.usage(steps=2) <= most


@given(seeds, st.integers(1, 12))
def test_both_patchworks_take_the_nearest_code_in_the_partners_bag(seed, length):
    torch.manual_seed(seed)
    codebook, latents, tokens = torch.randn(30, 4), torch.randn(4, length, 4), torch.randint(30, (4, length))
    patchworks = Scrabble().both_ways(latents, tokens, codebook)
    for picture, partner in enumerate([2, 3, 0, 1]):
        bag = tokens[partner].tolist()
        assert patchworks[picture].tolist() == [nearest(z, codebook, bag) for z in latents[picture]]


@given(seeds)
def test_a_picture_spelled_from_its_own_bag_is_unchanged(seed):
    torch.manual_seed(seed)
    quantizer = Quantizer(40, 4, normalize=True)
    latents, tokens, _ = quantizer(torch.randn(3, 16, 4))
    assert torch.equal(Scrabble()(latents, tokens, quantizer.codebook), tokens)
