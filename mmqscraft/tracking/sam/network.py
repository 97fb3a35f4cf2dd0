"""SAM's parts together, and their weights."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmqscraft.tracking.sam.decoder import Embedding, MaskDecoder
from mmqscraft.tracking.sam.hiera import STAGES, Hiera
from mmqscraft.tracking.sam.layers import WIDTH, on_map
from mmqscraft.tracking.sam.prompts import FourierFeatures, PromptEncoder
from mmqscraft.weights import hub_weights, load_strictly, unfilled

SAM = 'facebook/sam2.1-hiera-tiny'
SIDE = 1024
# The file also has what follows objects through a video, takes a mask as a prompt, and scores the results.
UNUSED = (
    'memory_',
    'mask_downsample.',
    'no_memory_positional_encoding',
    'no_object_pointer',
    'object_pointer_proj.',
    'occlusion_spatial_embedding_parameter',
    'temporal_positional_encoding_projection_layer.',
    'prompt_encoder.mask_embed.',
    'mask_decoder.iou_prediction_head.',
    'mask_decoder.pred_obj_score_head.',
)


class ImageEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Hiera()
        self.laterals = [nn.Conv2d(stage.width, WIDTH, 1) for stage in reversed(STAGES)]
        self.neck = nn.ModuleDict({'convs': nn.ModuleList(self.laterals)})

    def forward(self, pixels: Tensor, to_middle: nn.Conv2d, to_fine: nn.Conv2d) -> tuple[Tensor, Tensor, Tensor]:
        """Maps at 64, 128 and 256 across. The decoder's convolutions narrow the last two."""
        fine, middle, coarse, top = self.backbone(pixels)
        from_top, from_coarse, from_middle, from_fine = self.laterals
        context = on_map(from_top, top).repeat_interleave(2, 0).repeat_interleave(2, 1)
        return (
            on_map(from_coarse, coarse) + context,
            _through_both(from_middle, to_middle, middle),
            _through_both(from_fine, to_fine, fine),
        )


class Sam(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vision_encoder = ImageEncoder()
        self.no_memory_embedding = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.shared_image_embedding = FourierFeatures()
        self.prompt_encoder = PromptEncoder()
        self.mask_decoder = MaskDecoder()

    @classmethod
    def pretrained(cls, dtype: torch.dtype) -> Self:
        """Places are encoded in float32 whatever the type: bfloat16 would move them by pixels."""
        with unfilled():
            sam = cls()
        weights = {name: weight for name, weight in hub_weights(SAM).items() if not name.startswith(UNUSED)}
        load_strictly(sam, weights, SAM, assign=True)
        sam.vision_encoder.to(dtype)
        sam.mask_decoder.to(dtype)
        # Copies of the rest, which would keep the whole file mapped.
        for weight in sam.parameters():
            if weight.dtype != dtype:
                weight.data = weight.data.clone()
        return sam.requires_grad_(False)

    @property
    def dtype(self) -> torch.dtype:
        return self.mask_decoder.mask_tokens.weight.dtype

    def embed(self, pixels: Tensor) -> Embedding:
        """Takes a standardised (SIDE, SIDE, 3) picture."""
        decoder = self.mask_decoder
        image, middle, fine = self.vision_encoder(pixels.to(self.dtype), decoder.conv_s1, decoder.conv_s0)
        centres = (torch.arange(len(image)) + 0.5) / len(image)
        positions = self.shared_image_embedding(torch.cartesian_prod(centres, centres).flip(1))[None].to(self.dtype)
        absent = self.no_memory_embedding + self.prompt_encoder.no_mask_embed.weight
        image = (image.flatten(0, 1) + absent).to(self.dtype)
        return Embedding(image, positions, decoder.transformer.blocks[0].project(image, positions), middle, fine)

    def forward(self, embedding: Embedding, points: Tensor, labels: Tensor) -> Tensor:
        """(3, 256, 256) logits, for (N, 2) points in the picture's pixels, each with its `Label`."""
        return self.mask_decoder(self.prompt_encoder((points + 0.5) / SIDE, labels).to(self.dtype), embedding)


def _through_both(first: nn.Conv2d, second: nn.Conv2d, x: Tensor) -> Tensor:
    """Two 1x1 convolutions as one, so that the wide map between them is never made."""
    outer = second.weight.flatten(1)
    assert first.bias is not None
    return F.linear(x, outer @ first.weight.flatten(1), F.linear(first.bias, outer, second.bias))
