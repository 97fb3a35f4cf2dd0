"""The noise schedule, and DDIM with the two-stage condition mixture (supplement, Sec. 2.4)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from mmqscraft.models.stickmotion.denoiser import Branch, Denoiser
from mmqscraft.models.stickmotion.encoders import Tokens

STEPS = 1000
SIGNAL = (1 - torch.linspace(1e-4, 0.02, STEPS, dtype=torch.float64)).cumprod(0)  # ᾱ
SAMPLED_STEPS = [
    200 * band + round(199 * index / (count - 1))
    for band, count in enumerate((15, 15, 8, 6, 6))
    for index in range(count)
][::-1]
FINAL_STAGE = 100
STICKMAN_CHANCE = 0.2  # p(ŵ = w)

Group = tuple[bool, bool]  # Whether a pass sees the text, and the stickmen.
BOTH = (True, True)
TEXT = (True, False)
STICKMEN = (False, True)
NEITHER = (False, False)


def noised(motion: Tensor, steps: Tensor, noise: Tensor) -> Tensor:
    signal = SIGNAL.float().to(motion.device)[steps, None, None]
    return signal.sqrt() * motion + (1 - signal).sqrt() * noise


def mixtures(
    guidance: float, generator: torch.Generator, schedule: Sequence[int] = SAMPLED_STEPS
) -> Iterator[dict[Group, float]]:
    """The weights of the groups, at each step of the schedule."""
    for step, chance in zip(schedule, torch.rand(len(schedule), generator=generator), strict=True):
        if step <= FINAL_STAGE:
            yield {BOTH: 1.0}
        else:
            single = STICKMEN if chance < STICKMAN_CHANCE else TEXT
            yield {BOTH: guidance, single: guidance, NEITHER: 1 - 2 * guidance}


@torch.no_grad()
def sample(
    denoiser: Denoiser,
    lengths: Tensor,
    text: Tokens,
    stickmen: Tokens,
    guidance: float,
    generator: torch.Generator,
    count: int = len(SAMPLED_STEPS),
) -> tuple[Tensor, Tensor]:
    """(B, L, features) standardised motions, and the (B, 3) frames chosen for the stickmen, freely among all."""
    has_text = bool(text.present.any())
    has_stickmen = bool(stickmen.present.any())
    x = torch.randn(len(lengths), int(lengths.max()), denoiser.features, generator=generator).to(lengths.device)
    schedule = [SAMPLED_STEPS[index * len(SAMPLED_STEPS) // count] for index in range(count)]
    signals = [*SIGNAL[schedule].tolist(), 1.0]
    branches: dict[tuple[Group, ...], list[Branch]] = {}
    for index, mixture in enumerate(mixtures(guidance, generator, schedule)):
        weights: dict[Group, float] = defaultdict(float)
        for (sees_text, sees_stickmen), weight in mixture.items():  # Without a condition, groups fall together.
            weights[sees_text and has_text, sees_stickmen and has_stickmen] += weight
        weights = {group: weight for group, weight in weights.items() if weight}
        groups = tuple(weights)
        if groups not in branches:
            with_text, with_stickmen = zip(*groups, strict=True)
            branches[groups] = [_seen_by(text, with_text), _seen_by(stickmen, with_stickmen)]
        steps = lengths.new_full([len(groups) * len(x)], schedule[index])
        guesses, scores = denoiser(x.repeat(len(groups), 1, 1), lengths.repeat(len(groups)), steps, *branches[groups])
        clean = sum(weight * guess for weight, guess in zip(weights.values(), guesses.split(len(x)), strict=True))
        now, then = signals[index : index + 2]
        x = then**0.5 * clean + ((1 - then) / (1 - now)) ** 0.5 * (x - now**0.5 * clean)
    return x, scores.argmax(1)


def _seen_by(tokens: Tokens, groups: tuple[bool, ...]) -> Branch:
    present = torch.cat([tokens.present & sees for sees in groups])
    return Branch.of(Tokens(tokens.values.repeat(len(groups), 1, 1), present))
