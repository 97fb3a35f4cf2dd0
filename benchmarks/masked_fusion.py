"""The conventional way to do what Condition Fusion does: attend in every row, then mask. The tests compare the two."""

import math

import torch
from torch import Tensor

from mmqscraft.models.stickmotion.denoiser import ConditionFusion
from mmqscraft.models.stickmotion.encoders import Tokens


def masked_fusion(fusion: ConditionFusion, query: Tensor, frames: Tokens, text: Tokens, stickmen: Tokens) -> Tensor:
    """It takes only the weights from `fusion`."""
    fused = query
    for layers, condition in ((fusion.text, text), (fusion.stickmen, stickmen)):
        projected = torch.cat([layers.from_condition(condition.values), layers.from_frames(frames.values)], dim=1)
        keys, values = projected.unflatten(-1, (2, layers.heads, -1)).unbind(2)
        absent = ~torch.cat([condition.present, frames.present], dim=1)
        summary = torch.einsum(
            'bnhk,bnhv->bhkv', keys.masked_fill(absent[..., None, None], -math.inf).softmax(1), values
        )
        attended = torch.einsum('blhk,bhkv->blhv', query.unflatten(-1, (layers.heads, -1)).softmax(-1), summary)
        fused = fused + layers.out(attended.flatten(2)) * condition.present.any(1)[:, None, None]
    return fused
