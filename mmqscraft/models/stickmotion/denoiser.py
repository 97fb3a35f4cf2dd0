"""The denoiser: Multi-Condition Modules over the frames, with heads for the motion and the stickmen's frames."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.stickmotion.encoders import Tokens

MAX_FRAMES = 196
SLOTS = 3
_ABSENT = -1e4  # As a score, too low to matter to a softmax, yet within float16.


class Branch(NamedTuple):
    """One condition, for the batch's `rows` that have it."""

    rows: Tensor
    tokens: Tokens

    @classmethod
    def of(cls, tokens: Tokens) -> Branch:
        rows = tokens.present.any(1).nonzero()[:, 0]
        return cls(rows, Tokens(tokens.values[rows], tokens.present[rows]))


def sinusoids(positions: Tensor, width: int, longest: float = 10_000) -> Tensor:
    frequencies = longest ** -torch.linspace(0, 1, width // 2 + 1, device=positions.device)[:-1]
    angles = positions[..., None] * frequencies
    return torch.cat([angles.cos(), angles.sin()], dim=-1)


def _zero(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Attention(nn.Module):
    """softmax_channels(Q) · softmax_tokens(K)ᵀ V, whose cost is linear in the frames.

    The keys and values come from the frames, and from a condition's tokens if it has a width.
    """

    def __init__(self, width: int, heads: int, condition_width: int = 0) -> None:
        super().__init__()
        self.heads = heads
        self.from_frames = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)
        if condition_width:
            self.from_condition = nn.Sequential(nn.LayerNorm(condition_width), nn.Linear(condition_width, 2 * width))

    def forward(self, query: Tensor, frames: Tokens, condition: Tokens | None = None) -> Tensor:
        """`frames` are layer-normalised already."""
        pairs = self.from_frames(frames.values)
        present = frames.present
        if condition is not None:
            pairs = torch.cat([self.from_condition(condition.values), pairs], dim=1)
            present = torch.cat([condition.present, present], dim=1)
        keys, values = pairs.chunk(2, dim=-1)
        keys = keys.masked_fill(~present[..., None], _ABSENT).softmax(1)
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (query, keys, values))
        attended = q.softmax(-1) @ (k.mT @ v)
        return self.out(attended.transpose(1, 2).flatten(2))


class ConditionFusion(nn.Module):
    """Adds what each condition says to the query, in the rows that have it. The other rows cost nothing."""

    def __init__(self, width: int, heads: int, text_width: int, stickman_width: int) -> None:
        super().__init__()
        self.text = Attention(width, heads, text_width)
        self.stickmen = Attention(width, heads, stickman_width)

    def forward(self, query: Tensor, frames: Tokens, text: Branch, stickmen: Branch) -> Tensor:
        fused = query
        for attention, (rows, tokens) in ((self.text, text), (self.stickmen, stickmen)):
            own = Tokens(frames.values.index_select(0, rows), frames.present[rows])
            fused = fused.index_add(0, rows, attention(query.index_select(0, rows), own, tokens))
        return fused


class Style(nn.Module):
    """Scales and shifts by the diffusion step. It starts as zero, so a new layer changes nothing."""

    def __init__(self, width: int, step_width: int) -> None:
        super().__init__()
        self.modulation = nn.Linear(step_width, 2 * width)
        self.out = _zero(nn.Linear(width, width))

    def forward(self, x: Tensor, step: Tensor) -> Tensor:
        scale, shift = self.modulation(step)[:, None].chunk(2, dim=-1)
        return self.out(F.silu(torch.addcmul(shift, F.layer_norm(x, x.shape[-1:]), 1 + scale)))


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int, step_width: int, fusion: ConditionFusion) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.fusion = fusion
        self.latent_encoder = Attention(width, heads)
        self.attention_style = Style(width, step_width)
        self.mlp = nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))
        self.mlp_style = Style(width, step_width)

    def forward(self, x: Tensor, present: Tensor, step: Tensor, text: Branch, stickmen: Branch) -> Tensor:
        frames = Tokens(self.norm(x), present)
        fused = self.fusion(self.query(frames.values), frames, text, stickmen)
        x = x + self.attention_style(self.latent_encoder(fused, frames), step)
        return x + self.mlp_style(self.mlp(x), step)


class ShortcutLayer(Layer):
    """For short runs. The fused query also reaches the frames directly, and each token sees its two neighbours.

    In the paper's layer a condition only chooses among summaries of the frames, which takes long to learn.
    """

    def __init__(self, width: int, heads: int, hidden: int, step_width: int, fusion: ConditionFusion) -> None:
        super().__init__(width, heads, hidden, step_width, fusion)
        self.mlp[0] = nn.Linear(3 * width, hidden)

    def forward(self, x: Tensor, present: Tensor, step: Tensor, text: Branch, stickmen: Branch) -> Tensor:
        frames = Tokens(self.norm(x).to(step.dtype), present)
        query = self.query(frames.values)
        fused = self.fusion(query, frames, text, stickmen)
        x = x + self.attention_style(self.latent_encoder(fused, frames) + (fused - query), step)
        padded = F.pad(F.layer_norm(x, x.shape[-1:]).to(step.dtype) * present[..., None], (0, 0, 1, 1))
        with_neighbours = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=-1)
        return x + self.mlp_style(self.mlp(with_neighbours), step)


class Denoiser(nn.Module):
    """Predicts the clean motion, and for each stickman a score for every frame.

    Args:
        features: Numbers in a frame.
        patch: Frames in a token.
        shortcuts: Use `ShortcutLayer`, and tell each token how far through the motion it is.
        text_style: Add the text's mean token to the diffusion step, so that it scales and shifts each layer.
    """

    def __init__(
        self,
        features: int = 263,
        width: int = 512,
        layers: int = 6,
        heads: int = 8,
        hidden: int = 1024,
        step_width: int = 2048,
        text_width: int = 256,
        stickman_width: int = 256,
        patch: int = 1,
        shortcuts: bool = False,
        text_style: bool = False,
    ) -> None:
        super().__init__()
        self.features = features
        self.width = width
        self.patch = patch
        self.shortcuts = shortcuts
        self.embedding = nn.Linear(patch * features, width - 1)
        self.positions = nn.Parameter((0.02 if shortcuts else 1) * torch.randn(math.ceil(MAX_FRAMES / patch), width))
        self.step = nn.Sequential(nn.Linear(width, step_width), nn.SiLU(), nn.Linear(step_width, step_width), nn.SiLU())
        self.text_style = nn.Linear(text_width, step_width) if text_style else None
        layer_type = ShortcutLayer if shortcuts else Layer
        self.layers = nn.ModuleList(
            layer_type(width, heads, hidden, step_width, ConditionFusion(width, heads, text_width, stickman_width))
            for _ in range(layers)
        )
        self.motion_head = _zero(nn.Linear(width, patch * features))
        self.index_head = nn.Sequential(nn.Linear(width, width), nn.LeakyReLU(), nn.Linear(width, patch * SLOTS))

    def forward(
        self, noisy: Tensor, lengths: Tensor, steps: Tensor, text: Branch, stickmen: Branch
    ) -> tuple[Tensor, Tensor]:
        """(B, L, features) to the same, and (B, L, 3) logits, which are -inf past each motion's length."""
        count = noisy.shape[1]
        frames = torch.arange(count, device=noisy.device)
        valid = frames < lengths[:, None]
        folded = F.pad(noisy * valid[..., None], (0, 0, 0, -count % self.patch)).unflatten(1, (-1, self.patch))
        x = self.embedding(folded.flatten(2))
        length_feature = (lengths / 100 - 1)[:, None, None].expand(-1, x.shape[1], 1)
        x = torch.cat([x, length_feature], dim=-1)
        x = x + self.positions[: x.shape[1]]
        if self.shortcuts:
            x = x + sinusoids(24 * frames[:: self.patch] / lengths[:, None], self.width, longest=24)
        step = self.step(sinusoids(steps, self.width))
        if self.text_style is not None:
            words, present = text.tokens
            gist = (words * present[..., None]).sum(1) / present.sum(1, keepdim=True)
            step = step.index_add(0, text.rows, self.text_style(gist))
        for layer in self.layers:
            x = layer(x, valid[:, :: self.patch], step, text, stickmen)
        motion, scores = (
            head(x).unflatten(-1, (self.patch, -1)).flatten(1, 2)[:, :count].float()
            for head in (self.motion_head, self.index_head)
        )
        return motion, scores.masked_fill(~valid[..., None], -math.inf)
