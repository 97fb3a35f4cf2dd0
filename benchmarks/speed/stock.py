"""The baseline: the paper's sizes from stock parts, in float32 with random weights."""

from functools import cache

import torch
from diffusers import VQModel
from transformers import GPT2Config, GPT2LMHeadModel

from benchmarks.speed.timing import seconds

CODES, PREFIX, TOKENS = 1024, 256 + 17, 256


@cache
def _gpt() -> GPT2LMHeadModel:
    return GPT2LMHeadModel(GPT2Config(vocab_size=CODES, n_positions=PREFIX + TOKENS)).eval()


@torch.inference_mode()
def transformer_seconds(batch: int) -> float:
    """For each frame, with the KV cache. A bare loop, as `generate` only adds to the time."""

    def generate() -> None:
        tokens, past = torch.randint(CODES, (batch, PREFIX + 1)), None
        for _ in range(TOKENS):
            hidden, past = _gpt().transformer(tokens, past_key_values=past, return_dict=False)
            tokens = _gpt().lm_head(hidden[:, -1:]).argmax(-1)

    _gpt()(torch.zeros(1, 8, dtype=torch.long))
    return seconds(generate) / batch


@cache
def _autoencoder() -> VQModel:
    return VQModel(
        down_block_types=[*['DownEncoderBlock2D'] * 4, 'AttnDownEncoderBlock2D'],
        up_block_types=['AttnUpDecoderBlock2D', *['UpDecoderBlock2D'] * 4],
        block_out_channels=(128, 128, 256, 256, 512),
        layers_per_block=2,
        latent_channels=256,
        num_vq_embeddings=CODES,
    ).eval()


@torch.inference_mode()
def decoder_seconds() -> float:
    """For one frame. Ours decodes one at a time too."""
    autoencoder, latents = _autoencoder(), torch.randn(1, 256, 16, 16)
    return seconds(lambda: autoencoder.decode(latents, force_not_quantize=True))
