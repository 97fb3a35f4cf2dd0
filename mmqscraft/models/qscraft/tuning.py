"""The network with its weights held as the hardware multiplies them fastest, for inference."""

import copy

import torch
from torch import nn

from mmqscraft.devices import uses_bf16
from mmqscraft.errors import UserError
from mmqscraft.models.qscraft.craft import Level, Residual, Upsample
from mmqscraft.models.qscraft.int8 import Int8Conv, Int8Linear, int8_works
from mmqscraft.models.qscraft.network import QSCraft

INT8_WIDTH = 128  # In a narrower layer, converting the activations costs more than it saves.


def tuned(network: QSCraft, precision: str, int8_width: int = INT8_WIDTH) -> QSCraft:
    """A copy whose transformer blocks and decoder are in bfloat16, or with 'int8' mostly in int8.

    The rest is shared, and stays in float32: a rounding error in the encoder would change the bag.
    """
    device = network.transformer.start.device
    network.autoencoder.to(memory_format=torch.channels_last)
    if precision == 'int8' and not (device.type == 'cpu' and uses_bf16(device, precision) and int8_works()):
        raise UserError('precision int8: needs a CPU with AVX-512 bfloat16 as the device; choose auto')
    if not uses_bf16(device, precision):
        return network
    fast = copy.deepcopy(network, {id(weight): weight for weight in network.parameters()}).eval()
    blocks = fast.transformer.get_submodule('blocks')
    decoder = fast.autoencoder.decoder
    for level in decoder.up:
        if isinstance(level, Level) and isinstance(level.upsample, Upsample):
            level.upsample = _folded(level.upsample)
    if precision == 'int8':
        for owner in (*blocks.modules(), *(part for part in decoder.modules() if isinstance(part, Residual))):
            for name, layer in owner.named_children():
                if isinstance(layer, nn.Linear) and len(fast.transformer.start) > 2 * int8_width:
                    setattr(owner, name, Int8Linear(layer))
                elif isinstance(layer, nn.Conv2d) and name.startswith('conv') and layer.out_channels >= int8_width:
                    setattr(owner, name, Int8Conv(layer))
    for module in (*blocks.modules(), *decoder.modules()):
        for name, weight in list(module.named_parameters(recurse=False)):  # New ones, as the old are shared.
            setattr(module, name, nn.Parameter(weight.detach().bfloat16(), requires_grad=False))
    return fast


def _folded(upsample: Upsample) -> nn.ConvTranspose2d:
    layer = nn.ConvTranspose2d(upsample.conv.in_channels, upsample.conv.out_channels, 4, 2, 1, device='meta')
    layer.weight = nn.Parameter(upsample.kernel())
    layer.bias = upsample.conv.bias
    return layer
