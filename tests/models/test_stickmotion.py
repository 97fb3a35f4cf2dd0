import math
import sys

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from benchmarks.masked_fusion import masked_fusion
from mmqscraft.errors import UserError
from mmqscraft.evaluation import motion_formulas as formulas
from mmqscraft.models.stickmotion import diffusion
from mmqscraft.models.stickmotion.denoiser import Branch, ConditionFusion, Denoiser
from mmqscraft.models.stickmotion.encoders import Tokens
from mmqscraft.models.stickmotion.language import Language
from mmqscraft.models.stickmotion.losses import MotionLoss, candidates_loss

seeds = st.integers(0, 2**31)
MINILM = 'sentence-transformers/all-MiniLM-L6-v2'


def tokens(rows, count, width, chance=1.0):
    return Tokens(torch.randn(rows, count, width), torch.rand(rows, count) < chance)


def denoiser(**options):
    network = Denoiser(5, 16, 2, 2, 16, 8, 6, 4, **options).eval().requires_grad_(False)
    for weight in network.parameters():
        weight.normal_(std=0.3)
    return network


@given(seeds, st.sampled_from([0, 0.3, 1]), st.sampled_from([0, 0.3, 1]))
def test_condition_fusion_equals_the_masked_reference_and_so_do_its_gradients(seed, words, stickmen):
    torch.manual_seed(seed)
    fusion = ConditionFusion(16, 4, 6, 4)
    query = torch.randn(6, 9, 16)
    frames = Tokens(torch.randn(6, 9, 16), torch.arange(9) < torch.randint(1, 10, (6, 1)))
    conditions = tokens(6, 4, 6, words), tokens(6, 3, 4, stickmen)
    results = fusion(query, frames, *map(Branch.of, conditions)), masked_fusion(fusion, query, frames, *conditions)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(x.square().mean(), [*fusion.parameters()]) for x in results))


@given(seeds, st.sampled_from([{}, dict(patch=4, shortcuts=True)]))
def test_padding_absent_tokens_and_other_rows_change_nothing(seed, options):
    torch.manual_seed(seed)
    network = denoiser(**options)
    x = torch.randn(2, 23, 5)
    lengths = torch.tensor([10, 23])
    steps = torch.tensor([5, 900])
    text = tokens(2, 4, 6)
    stickmen = Tokens(torch.randn(2, 3, 4), torch.tensor([[False, True, False], [True] * 3]))
    motion, scores = network(x, lengths, steps, Branch.of(text), Branch.of(stickmen))
    own = (Branch.of(Tokens(*(part[:1] for part in text))), Branch.of(Tokens(*(part[:1, 1:2] for part in stickmen))))
    torch.testing.assert_close(
        network(x[:1, :10], lengths[:1], steps[:1], *own), (motion[:1, :10], scores[:1, :10]), atol=1e-4, rtol=1e-4
    )
    assert (scores[0, 10:] == -math.inf).all()


@pytest.mark.parametrize(('words', 'drawn'), [(1, 1), (1, 0), (0, 1), (0, 0)])
def test_sampling_is_diffusers_ddim_over_all_four_groups(words, drawn):
    network = denoiser()
    lengths = torch.tensor([8, 8])
    text = tokens(2, 4, 6, words)
    stickmen = tokens(2, 3, 4, drawn)
    network.motion_head.weight.mul_(0.1)
    ours, frames = diffusion.sample(network, lengths, text, stickmen, 2.0, torch.Generator().manual_seed(3))
    generator = torch.Generator().manual_seed(3)
    x = torch.randn(2, 8, 5, generator=generator)
    chances = torch.rand(50, generator=generator)
    scheduler = DDIMScheduler(prediction_type='sample', clip_sample=False)
    steps = diffusion.SAMPLED_STEPS
    assert np.histogram(steps, range(0, 1001, 200))[0].tolist() == [15, 15, 8, 6, 6]
    for step, following, chance in zip(steps, [*steps[1:], -1], chances, strict=True):
        (both, scores), (only_stickmen, _), (only_text, _), (neither, _) = (
            network(
                x,
                lengths,
                torch.tensor([step] * 2),
                *(Branch.of(Tokens(c.values, c.present & on)) for c, on in ((text, a), (stickmen, b))),
            )
            for a, b in ((True, True), (False, True), (True, False), (False, False))
        )
        clean = 2 * both + 2 * (only_stickmen if chance < 0.2 else only_text) - 3 * neither if step > 100 else both
        scheduler.num_inference_steps = _Divisor(step - following)
        x = scheduler.step(clean, step, x).prev_sample
    torch.testing.assert_close(ours, x, atol=2e-3, rtol=2e-3)
    assert torch.equal(frames, scores.argmax(1))


class _Divisor(int):
    """Has diffusers, which takes even steps of `1000 // num_inference_steps`, take a step of this size."""

    def __rfloordiv__(self, other):
        return int(self)


@given(seeds)
def test_the_losses_are_those_of_the_equations(seed):
    torch.manual_seed(seed)
    guess, motion = torch.randn(2, 2, 12, 7)
    lengths = [9, 12]
    pose = slice(2, 5)
    scores = torch.randn(2, 12, 3)
    frames = torch.randint(9, (2, 3))
    drawn = torch.rand(2, 3) < 0.7
    scores[0, 9:] = -math.inf
    terms = MotionLoss(index_weight=2)(guess, scores, motion, torch.tensor(lengths), frames, drawn, pose)
    errors = [(guess[b, t] - motion[b, t]).square().mean() for b in range(2) for t in range(lengths[b])]
    index = sum(
        drawn[b, j]
        * scores[b, :, j].softmax(0)[t]
        * (guess[b, t, pose] - motion[b, frames[b, j], pose]).square().mean()
        for b in range(2)
        for j in range(3)
        for t in range(lengths[b])
    )
    torch.testing.assert_close(terms, {'loss_motion': sum(errors) / 21, 'loss_index': 2 * index / 6})


def test_the_best_candidate_counts_once_and_the_others_a_tenth():
    candidates = torch.tensor([2.0, 1, 3, 2]).view(1, 4, 1, 1).expand(1, 4, 5, 3)
    assert [*map(float, candidates_loss(candidates, torch.zeros(1, 5, 3)))] == pytest.approx([1 + 0.1 * 17, 1])


def test_the_language_model_gives_each_sentence_its_own_features():
    words, present = Language(MINILM, 384)(['a person bows very low', '', 'run', 'run'], torch.device('cpu'))
    alone = AutoModel.from_pretrained(MINILM)(**AutoTokenizer.from_pretrained(MINILM)('run', return_tensors='pt'))[0]
    assert present.sum(1).tolist()[1:] == [0, 3, 3]
    torch.testing.assert_close(words[2:, :3], alone.expand(2, -1, -1), atol=1e-4, rtol=0)


def test_minilm_reads_and_counts_as_transformers_does():
    sentences = ['Ein Mädchen DANCES, 跳舞 🙂!', ' ', 'hop [SEP] unbelievably\tfar', 'walks and ' * 100]
    tokenizer = AutoTokenizer.from_pretrained(MINILM)
    tokens = tokenizer(sentences, padding=True, truncation=True, max_length=77, return_tensors='pt')
    expected = AutoModel.from_pretrained(MINILM)(**tokens).last_hidden_state
    language = Language(MINILM, 384)
    words, present = language(sentences, torch.device('cpu'))
    assert torch.equal(present, tokens.attention_mask.bool())
    torch.testing.assert_close(words[present], expected[present], atol=1e-5, rtol=0)
    assert [*map(language.count, sentences)] == [*map(len, tokenizer(sentences).input_ids)]


def test_without_transformers_minilm_runs_and_other_models_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, 'transformers', None)
    assert Language(MINILM, 384).count('run') == 3
    with pytest.raises(UserError, match=r'clip-vit-base-patch32 needs .* pip install transformers$'):
        Language('openai/clip-vit-base-patch32', 512).count('run')


def test_stisim_is_one_at_the_drawn_frame_and_none_by_chance():
    poses = np.random.default_rng(0).normal(size=(50, 22, 3))
    assert formulas.stickman_similarity(formulas.stickman_distances(poses, poses[[3, 9]], np.array([3, 9]))) == 1
    blind = formulas.stickman_distances(poses, poses[[3] * 50], np.arange(50))
    assert formulas.stickman_similarity(blind) == pytest.approx(0)


def test_r_precision_and_diversity_are_as_chance_and_geometry_say():
    random = np.random.default_rng(0)
    texts, motions = random.normal(size=(2, 6400, 64))
    assert formulas.r_precision(texts, texts, random).tolist() == [1, 1, 1]
    np.testing.assert_allclose(formulas.r_precision(texts, motions, random), np.array([1, 2, 3]) / 32, atol=0.01)
    assert formulas.diversity(motions, random) == pytest.approx(math.sqrt(2 * 64), rel=0.03)
