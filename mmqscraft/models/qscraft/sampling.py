"""Spelling the target token by token, for a batch of poses at once."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.models.qscraft.condition import Condition
from mmqscraft.models.qscraft.transformer import BagTransformer


class KVCache:
    """Every block's keys and values, allocated once for the whole sequence."""

    def __init__(self, transformer: BagTransformer, condition: Condition) -> None:
        self.transformer, self.turns = transformer, transformer.turns(condition)
        self.layers: list[Tensor] = []
        self.filled = 0

    def extend(self, x: Tensor) -> Tensor:
        """Runs (B, T, width) new tokens that see each other and all before them. Returns the last one's output."""
        start, self.filled = self.filled, self.filled + x.shape[1]
        turns = None if self.turns is None else self.turns[:, start : self.filled]
        for index, block in enumerate(self.transformer.blocks):
            q, k, v = block.project(x, turns)
            if start == 0:
                self.layers.append(k.new_empty(2, *k.shape[:2], len(self.transformer.positions), k.shape[3]))
            keys, values = self.layers[index][..., : self.filled, :]
            keys[:, :, start:], values[:, :, start:] = k, v
            if block is self.transformer.blocks[-1]:
                x, q = x[:, -1:], q[:, :, -1:]
            x = block(x, F.scaled_dot_product_attention(q, keys, values))
        return x[:, 0]


def gumbel_noise(length: int, num_codes: int, seed: int) -> Tensor:
    """Adding this to logits and taking the largest samples from their softmax.

    All frames share it, so a frame does not depend on its batch, and a still pose gives a still picture.
    """
    return -torch.empty(length, num_codes).exponential_(generator=torch.Generator().manual_seed(seed)).log()


@torch.no_grad()
def sample(transformer: BagTransformer, source: Tensor, condition: Condition, top_k: int = 1, seed: int = 0) -> Tensor:
    """(B, l) target tokens for one source's (l,) tokens and B poses. `top_k=1` is greedy."""
    batch = len(condition.tokens)
    bag = transformer.allowed(source[None])[0].nonzero()[:, 0]
    head = transformer.head.weight[bag]  # Eq. 7 gives every other row no chance.
    noise = gumbel_noise(transformer.length, transformer.num_codes, seed).to(bag.device)[:, bag] if top_k > 1 else None
    cache = KVCache(transformer, condition)
    cache.extend(transformer.embed_prefix(source.expand(batch, -1), condition))
    tokens = source.new_empty(batch, transformer.length)
    previous = transformer.start.expand(batch, -1)
    for index, position in enumerate(transformer.positions[transformer.prefix_length :]):
        logits = F.linear(transformer.norm(cache.extend((previous + position)[:, None])), head).float()
        if noise is not None:
            lowest = logits.topk(min(top_k, len(bag))).values[:, -1:]
            logits = logits.masked_fill(logits < lowest, -math.inf) + noise[index]
        tokens[:, index] = bag[logits.argmax(-1)]
        previous = transformer.target_embedding(tokens[:, index])
    return tokens
