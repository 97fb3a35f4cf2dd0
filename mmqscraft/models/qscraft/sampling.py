"""Spelling the target token by token, for a batch of poses at once."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.models.qscraft.cache import Cache, CpuCache
from mmqscraft.models.qscraft.condition import Condition
from mmqscraft.models.qscraft.transformer import BagTransformer

CPU_CACHE_BYTES = 1.4e9
MAX_BATCH = 256
FRAMES_PER_PREFILL = 4  # On a CPU, more would push the activations out of its cache.


class CachedDecoder:
    """Runs the transformer with a cache, in the precision of its blocks. Nothing here waits for a GPU."""

    def __init__(self, transformer: BagTransformer, source: Tensor, condition: Condition) -> None:
        self.blocks = transformer.blocks
        self.turns = transformer.turns(condition)
        self.like = self.blocks[0].mlp_norm.weight
        self.filled = transformer.prefix_length
        batch = len(condition.tokens)
        on_cpu = self.like.device.type == 'cpu'
        shape = batch, self.blocks[0].heads, len(transformer.positions), transformer.head_dim
        self.caches = [(CpuCache if on_cpu else Cache)(shape, self.like) for _ in self.blocks]
        prefix = transformer.embed_prefix(source.expand(batch, -1), condition)
        count = FRAMES_PER_PREFILL if on_cpu else batch
        for start in range(0, batch, count):
            self._prefill(prefix, slice(start, start + count))

    def _prefill(self, prefix: Tensor, rows: slice) -> None:
        x = prefix[rows].to(self.like)
        turns = None if self.turns is None else self.turns[rows, : self.filled]
        for block, cache in zip(self.blocks, self.caches, strict=True):
            q, k, v = block.project(x, turns)
            cache.write(rows, 0, k, v)
            if block is not self.blocks[-1]:  # Nothing reads the prefix after the last block.
                x = block(x, F.scaled_dot_product_attention(q, k, v))

    def step(self, token: Tensor) -> Tensor:
        """The (B, width) output for the next (B, width) input."""
        x = token[:, None].to(self.like)
        turns = None if self.turns is None else self.turns[:, self.filled, None]
        for block, cache in zip(self.blocks, self.caches, strict=True):
            q, k, v = block.project(x, turns)
            cache.write(slice(None), self.filled, k, v)
            x = block(x, cache.attend(q, self.filled + 1))
        self.filled += 1
        return x[:, 0].float()


def frames_per_batch(transformer: BagTransformer) -> int:
    """As many as the memory has a cache for: every step reads all the weights, however few frames it serves."""
    like = transformer.blocks[0].mlp_norm.weight
    room = torch.cuda.mem_get_info(like.device)[0] / 3 if like.is_cuda else CPU_CACHE_BYTES
    each = 2 * len(transformer.blocks) * transformer.positions.numel() * like.element_size()
    return min(max(int(room / each), 1), MAX_BATCH)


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
    decoder = CachedDecoder(transformer, source, condition)
    tokens = source.new_empty(batch, transformer.length)
    previous = transformer.start.expand(batch, -1)
    for index, position in enumerate(transformer.target_positions(source.expand(batch, -1), condition).unbind(1)):
        logits = F.linear(transformer.norm(decoder.step(previous + position)), head)
        if noise is not None:
            lowest = logits.topk(min(top_k, len(bag))).values[:, -1:]
            logits = logits.masked_fill(logits < lowest, -math.inf) + noise[index]
        tokens[:, index] = bag[logits.argmax(-1)]
        previous = transformer.target_embedding(tokens[:, index])
    return tokens
