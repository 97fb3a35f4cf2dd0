"""Starting from Stable Diffusion's autoencoder, which has the layers of taming's but no codebook."""

import re

from mmqscraft.models.qscraft.craft import VQAutoencoder
from mmqscraft.weights import hub_weights, load_strictly

# From diffusers' names to taming's.
_RENAMED = {
    r'(down|up)_blocks': r'\1',
    r'(down|up)samplers\.0': r'\1sample',
    r'mid_block\.resnets\.0': 'mid.block_1',
    r'mid_block\.resnets\.1': 'mid.block_2',
    r'mid_block\.attentions\.0': 'mid.attn_1',
    'resnets': 'block',
    'conv_shortcut': 'nin_shortcut',
    'conv_norm_out': 'norm_out',
    'group_norm': 'norm',
    r'to_out\.0|proj_attn': 'proj_out',
    'to_q|query': 'q',
    'to_k|key': 'k',
    'to_v|value': 'v',
}


def load_stable_diffusion(autoencoder: VQAutoencoder, repository: str) -> None:
    """From Hugging Face. The codebook and the mender stay as they are."""
    weights = hub_weights(repository, 'diffusion_pytorch_model.safetensors')
    ours = {
        name: weight for name, weight in autoencoder.state_dict().items() if name.startswith(('quantize', 'mender'))
    }
    coarsest = len(autoencoder.decoder.up) - 1
    for name, weight in weights.items():
        for theirs, own in _RENAMED.items():
            name = re.sub(theirs, own, name)
        name = re.sub(r'(?<=\.up\.)\d', lambda level: str(coarsest - int(level[0])), name)
        if name.startswith('quant_conv'):
            weight = weight.chunk(2)[0]  # The mean, without the variance.
        ours[name] = weight[..., None, None] if weight.dim() == 2 else weight
    load_strictly(autoencoder, ours, repository)
