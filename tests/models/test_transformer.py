import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.models.qscraft.cache import Cache, CpuCache
from mmqscraft.models.qscraft.condition import Condition
from mmqscraft.models.qscraft.sampling import gumbel_noise, sample
from mmqscraft.models.qscraft.transformer import BagTransformer

CODES, LENGTH, JOINTS, WIDTH = 24, 9, 4, 16
seeds = st.integers(0, 2**31)


def example(seed, batch=3, **options):
    """A transformer with weights large enough for every input to matter, a source, a condition and a target."""
    torch.manual_seed(seed)
    transformer = BagTransformer(CODES, 3, JOINTS, WIDTH, layers=2, heads=2, **options).eval().requires_grad_(False)
    for weight in transformer.parameters():
        weight.normal_(std=0.5)
    source = torch.randint(CODES, (LENGTH,)).expand(batch, -1)
    condition = Condition(torch.randn(batch, JOINTS, WIDTH), torch.rand(batch, JOINTS, 2))
    return transformer, source, condition, source.gather(1, torch.randint(LENGTH, (batch, LENGTH)))


def slow_logits(transformer, source, pose, target):
    """Eq. 5 to 7 for one picture, with the whole mask written out."""
    x = [*transformer.source_embedding(source), *pose, transformer.start, *transformer.target_embedding(target[:-1])]
    x, prefix = torch.stack(x) + transformer.positions, LENGTH + JOINTS
    mask = torch.tensor([[key < prefix or key <= query for key in range(len(x))] for query in range(len(x))])
    for block in transformer.blocks:
        q, k, v = (part.chunk(2, dim=1) for part in block.qkv(block.attention_norm(x)).chunk(3, dim=1))
        scores = [(q[head] @ k[head].T / math.sqrt(WIDTH / 2)).masked_fill(~mask, -math.inf) for head in range(2)]
        x = x + block.out(torch.cat([scores[head].softmax(1) @ v[head] for head in range(2)], dim=1))
        x = x + block.mlp(block.mlp_norm(x))
    logits = transformer.head(transformer.norm(x))[prefix:]
    logits[:, [code for code in range(CODES) if code not in source]] = -math.inf
    return logits


def sample_without_cache(transformer, source, condition, top_k, seed):
    tokens = torch.zeros_like(source)
    noise = gumbel_noise(LENGTH, CODES, seed)
    for index in range(LENGTH):
        best = transformer(source, condition, tokens)[:, index].topk(top_k)
        choice = (best.values + noise[index][best.indices]).argmax(1, keepdim=True)
        tokens[:, index] = best.indices.gather(1, choice)[:, 0]
    return tokens


@given(seeds)
def test_logits_are_those_of_the_equations(seed):
    transformer, source, condition, target = example(seed)
    slow = [slow_logits(transformer, *parts) for parts in zip(source, condition.tokens, target, strict=True)]
    torch.testing.assert_close(transformer(source, condition, target), torch.stack(slow), atol=1e-4, rtol=1e-4)


@given(seeds, st.integers(0, LENGTH - 2), st.booleans())
def test_no_target_token_sees_itself_or_a_later_one(seed, changed, rotary):
    transformer, source, condition, target = example(seed, rotary=rotary, bag=False)
    other = target.clone()
    other[:, changed:] = (other[:, changed:] + 1) % CODES
    before, after = (transformer(source, condition, tokens) for tokens in (target, other))
    assert torch.equal(before[:, : changed + 1], after[:, : changed + 1])
    assert not torch.allclose(before[:, changed + 1], after[:, changed + 1])


@given(seeds, st.booleans())
def test_the_prefix_sees_the_pose_but_no_target(seed, rotary):
    transformer, source, condition, target = example(seed, rotary=rotary)
    outputs = []
    transformer.blocks[0].register_forward_hook(lambda module, inputs, output: outputs.append(output))
    transformer(source, condition, target)
    transformer(source, condition, (target + 1) % CODES)
    transformer(source, condition._replace(tokens=-condition.tokens), target)
    plain, other_target, other_pose = outputs
    assert torch.equal(plain[:, : LENGTH + JOINTS], other_target[:, : LENGTH + JOINTS])
    assert not torch.allclose(plain[:, :LENGTH], other_pose[:, :LENGTH])


@given(seeds, st.sampled_from([1, 3, CODES]), st.booleans())
def test_cached_decoding_gives_the_uncached_tokens_all_from_the_bag(seed, top_k, rotary):
    transformer, source, condition, _ = example(seed, rotary=rotary)
    tokens = sample(transformer, source[0], condition, top_k, seed)
    assert torch.equal(tokens, sample_without_cache(transformer, source, condition, top_k, seed))
    assert torch.isin(tokens, source).all()


@pytest.mark.parametrize('kind', [Cache, CpuCache])
@given(seeds, st.integers(1, 140), st.integers(1, 4))
def test_both_caches_attend_as_the_formula_does(kind, seed, prefix, steps):
    torch.manual_seed(seed)
    (k, v), q = torch.randn(2, 3, 2, prefix + steps, 8), torch.randn(3, 2, 1, 8)
    cache = kind((3, 2, 150, 8), q)
    cache.keys.fill_(math.nan), cache.values.fill_(math.nan)  # As fresh memory may be.
    for rows in (slice(0, 2), slice(2, 4)):
        cache.write(rows, 0, k[rows, :, :prefix], v[rows, :, :prefix])
    for place in range(prefix, prefix + steps):
        cache.write(slice(None), place, k[:, :, place, None], v[:, :, place, None])
        expected = (q @ k[:, :, : place + 1].mT / math.sqrt(8)).softmax(-1) @ v[:, :, : place + 1]
        torch.testing.assert_close(cache.attend(q, place + 1), expected)


def test_a_long_sequence_in_a_large_batch_gives_the_plain_tokens():
    transformer = BagTransformer(64, 9, JOINTS, 32, layers=3, heads=2).eval().requires_grad_(False)
    for weight in transformer.parameters():
        weight.normal_(std=0.3)
    source, condition = torch.randint(64, (81,)), Condition(torch.randn(9, JOINTS, 32), torch.rand(9, JOINTS, 2))
    tokens = sample(transformer, source, condition)
    assert len(tokens.unique(dim=0)) > 1
    assert torch.equal(transformer(source.expand(9, -1), condition, tokens).argmax(-1), tokens)


def test_without_the_bag_other_codes_are_sampled():
    transformer, source, condition, _ = example(0, bag=False)
    assert not torch.isin(sample(transformer, source[0], condition), source).all()


@given(seeds)
def test_a_frame_does_not_depend_on_its_batch(seed):
    transformer, source, condition, _ = example(seed)
    alone = sample(transformer, source[0], Condition(condition.tokens[1:2], condition.places[1:2]), 3, seed)
    assert torch.equal(alone[0], sample(transformer, source[0], condition, 3, seed)[1])


def test_top_k_draws_from_the_softmax_of_the_k_likeliest():
    transformer, source, condition, target = example(1, batch=1)
    transformer.head.weight.mul_(0.5)
    best = transformer(source, condition, target)[0, 0].topk(3)
    firsts = torch.stack([sample(transformer, source[0], condition, 3, seed)[0, 0] for seed in range(400)])
    shares = (firsts[:, None] == best.indices).float().mean(0)
    assert shares.sum() == pytest.approx(1)
    torch.testing.assert_close(shares, best.values.softmax(0), atol=0.06, rtol=0)
