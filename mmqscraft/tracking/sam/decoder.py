"""SAM's mask decoder: the prompt's tokens and the image's attend to each other, and then the two are multiplied."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmqscraft.tracking.sam.layers import WIDTH, Mlp, join_heads, on_map, split_heads

HEADS = 8
MASKS = 4  # The first is for a prompt with one meaning. The others are the three readings that we give.


class Projections(NamedTuple):
    """The image's side of a block's two cross-attentions."""

    query: Tensor
    key: Tensor
    value: Tensor


class Embedding(NamedTuple):
    """All that can be known of a picture before the prompt is."""

    image: Tensor  # (1, 64 * 64, C), as are the positions.
    positions: Tensor
    projections: Projections  # For the first block.
    middle: Tensor  # The maps at 128 and 256 across, which sharpen the masks.
    fine: Tensor


class Attention(nn.Module):
    def __init__(self, width: int = WIDTH // 2) -> None:
        super().__init__()
        self.q_proj = nn.Linear(WIDTH, width)
        self.k_proj = nn.Linear(WIDTH, width)
        self.v_proj = nn.Linear(WIDTH, width)
        self.o_proj = nn.Linear(width, WIDTH)

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return self.mix(self.q_proj(query), self.k_proj(key), self.v_proj(value))

    def mix(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """For tokens that are projected already."""
        query, key, value = (split_heads(each, HEADS) for each in (query, key, value))
        return self.o_proj(join_heads(F.scaled_dot_product_attention(query, key, value)))


class TwoWayBlock(nn.Module):
    def __init__(self, first: bool) -> None:
        super().__init__()
        self.first = first
        self.self_attn = Attention(WIDTH)
        self.layer_norm1 = nn.LayerNorm(WIDTH)
        self.cross_attn_token_to_image = Attention()
        self.layer_norm2 = nn.LayerNorm(WIDTH)
        self.mlp = Mlp(WIDTH, 2048, WIDTH)
        self.layer_norm3 = nn.LayerNorm(WIDTH)
        self.cross_attn_image_to_token = Attention()
        self.layer_norm4 = nn.LayerNorm(WIDTH)

    def project(self, image: Tensor, positions: Tensor) -> Projections:
        placed = image + positions
        read = self.cross_attn_token_to_image
        return Projections(self.cross_attn_image_to_token.q_proj(placed), read.k_proj(placed), read.v_proj(image))

    def forward(self, tokens: Tensor, prompt: Tensor, image: Tensor, projected: Projections) -> tuple[Tensor, Tensor]:
        """The prompt, which the tokens began as, serves as their positions."""
        read = self.cross_attn_token_to_image
        write = self.cross_attn_image_to_token
        if self.first:
            tokens = self.self_attn(tokens, tokens, tokens)
        else:
            tokens = tokens + self.self_attn(tokens + prompt, tokens + prompt, tokens)
        tokens = self.layer_norm1(tokens)
        tokens = self.layer_norm2(tokens + read.mix(read.q_proj(tokens + prompt), projected.key, projected.value))
        tokens = self.layer_norm3(tokens + self.mlp(tokens))
        image = image + write.mix(projected.query, write.k_proj(tokens + prompt), write.v_proj(tokens))
        return tokens, self.layer_norm4(image)


class TwoWayTransformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = TwoWayBlock(first=True), TwoWayBlock(first=False)
        self.layers = nn.ModuleList(self.blocks)
        self.final_attn_token_to_image = Attention()
        self.layer_norm_final_attn = nn.LayerNorm(WIDTH)

    def forward(self, prompt: Tensor, embedding: Embedding) -> tuple[Tensor, Tensor]:
        first, second = self.blocks
        tokens, image = first(prompt, prompt, embedding.image, embedding.projections)
        tokens, image = second(tokens, prompt, image, second.project(image, embedding.positions))
        tokens = tokens + self.final_attn_token_to_image(tokens + prompt, image + embedding.positions, image)
        return self.layer_norm_final_attn(tokens), image


class MaskDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.obj_score_token = nn.Embedding(1, WIDTH)
        self.iou_token = nn.Embedding(1, WIDTH)
        self.mask_tokens = nn.Embedding(MASKS, WIDTH)
        self.transformer = TwoWayTransformer()
        self.conv_s1 = nn.Conv2d(WIDTH, WIDTH // 4, 1)
        self.conv_s0 = nn.Conv2d(WIDTH, WIDTH // 8, 1)
        self.upscale_conv1 = nn.ConvTranspose2d(WIDTH, WIDTH // 4, 2, stride=2)
        self.upscale_layer_norm = nn.LayerNorm(WIDTH // 4, eps=1e-6)
        self.upscale_conv2 = nn.ConvTranspose2d(WIDTH // 4, WIDTH // 8, 2, stride=2)
        self.output_hypernetworks_mlps = nn.ModuleList(Mlp(WIDTH, WIDTH, WIDTH, WIDTH // 8) for _ in range(MASKS))

    def forward(self, points: Tensor, embedding: Embedding) -> Tensor:
        """(3, 256, 256) logits."""
        prompt = torch.cat([self.obj_score_token.weight, self.iou_token.weight, self.mask_tokens.weight, points])
        tokens, image = self.transformer(prompt[None], embedding)
        x = image[0].unflatten(0, (len(embedding.middle) // 2, -1))
        x = F.gelu(self.upscale_layer_norm(on_map(self.upscale_conv1, x) + embedding.middle))
        x = F.gelu(on_map(self.upscale_conv2, x) + embedding.fine)
        _score, _overlap, *masks = tokens[0, : 2 + MASKS]
        kernels = torch.stack([self.output_hypernetworks_mlps[each](masks[each]) for each in range(1, MASKS)])
        return F.linear(x, kernels).permute(2, 0, 1)
