import os
import re
import sys
from types import ModuleType

import pytest
import torch
from diffusers import VQModel

from mmqscraft.errors import UserError
from mmqscraft.models.qscraft.craft import VQAutoencoder, VQDecoder, VQEncoder
from mmqscraft.models.qscraft.quantize import Quantizer
from mmqscraft.models.qscraft.taming import load_taming
from tests.helpers import real_data

RENAMES = [
    (r'down\.(\d)\.downsample', r'down_blocks.\1.downsamplers.0'),
    (r'up\.(\d)\.upsample', r'up.\1.upsamplers.0'),
    (r'down\.(\d)', r'down_blocks.\1'),
    (r'up\.(\d)', lambda match: f'up_blocks.{4 - int(match[1])}'),
    (r'mid\.block_(\d)', lambda match: f'mid_block.resnets.{int(match[1]) - 1}'),
    (r'mid\.attn_1', 'mid_block.attentions.0'),
    (r'\.block\.', '.resnets.'),
    (r'\.attn\.', '.attentions.'),
    (r'\.([qkv])\.', r'.to_\1.'),
    (r'\.norm\.', '.group_norm.'),
    ('proj_out', 'to_out.0'),
    ('nin_shortcut', 'conv_shortcut'),
    ('norm_out', 'conv_norm_out'),
]


def autoencoder(codes=1024, **sizes):
    return VQAutoencoder(VQEncoder(**sizes), Quantizer(codes), VQDecoder(**sizes)).eval().requires_grad_(False)


def taming_weights(module):
    return {name: weight for name, weight in module.state_dict().items() if name != 'quantize.idle_steps'}


def test_the_arithmetic_is_that_of_diffusers_vqmodel():
    ours = autoencoder()
    ours.quantize.embedding.weight.normal_(std=0.2)
    assert sum(weight.numel() for weight in ours.parameters()) == 72_141_699
    theirs = VQModel(
        down_block_types=[*['DownEncoderBlock2D'] * 4, 'AttnDownEncoderBlock2D'],
        up_block_types=['AttnUpDecoderBlock2D', *['UpDecoderBlock2D'] * 4],
        block_out_channels=(128, 128, 256, 256, 512),
        layers_per_block=2,
        latent_channels=256,
        num_vq_embeddings=1024,
    ).requires_grad_(False)
    weights = {}
    for name, weight in taming_weights(ours).items():
        for pattern, replacement in RENAMES:
            name = re.sub(pattern, replacement, name)
        weights[name] = weight.squeeze() if '.to_' in name else weight
    theirs.load_state_dict(weights)
    image = torch.rand(1, 3, 64, 64) * 2 - 1
    latents, tokens, _ = ours.encode(image)
    torch.testing.assert_close(latents, theirs.encode(image).latents.flatten(2).mT, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(ours.decode(tokens), theirs(image).sample, atol=1e-4, rtol=1e-4)


def test_names_and_shapes_are_those_of_the_released_checkpoint():
    lines = real_data('../reference/taming-vqgan-keys.txt').read_text().splitlines()
    listed = dict(line.split() for line in lines if re.fullmatch(r'\S+ [\dx]+', line))
    with torch.device('meta'):
        ours = taming_weights(autoencoder())
    assert {name: 'x'.join(map(str, weight.shape)) for name, weight in ours.items()} == listed


class RunsCode:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize('codes', [1024, 16384])
@pytest.mark.parametrize('zipped', [True, False])
def test_a_lightning_checkpoint_loads_without_lightning_and_without_running_code(tmp_path, monkeypatch, codes, zipped):
    released, ours = (autoencoder(codes, widths=(8, 16)) for _ in range(2))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, 'lightning_callbacks', callbacks := ModuleType('lightning_callbacks'))
        callbacks.ModelCheckpoint = type('ModelCheckpoint', (), {'__module__': callbacks.__name__})
        content = {
            'state_dict': taming_weights(released) | {'loss.discriminator.main.0.weight': torch.ones(1)},
            'callbacks': {callbacks.ModelCheckpoint: {'best_model_score': torch.ones(())}},
            'extra': RunsCode(tmp_path / 'ran'),
        }
        torch.save(content, tmp_path / 'last.ckpt', _use_new_zipfile_serialization=zipped)
    load_taming(ours, tmp_path / 'last.ckpt')
    torch.testing.assert_close(ours.state_dict(), released.state_dict(), atol=0, rtol=0)
    assert not (tmp_path / 'ran').exists()


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        (lambda weights: weights.pop('quant_conv.bias'), r'1 missing \(first: quant_conv.bias\)'),
        (lambda weights: weights.update(extra=torch.ones(1)), '1 surplus'),
        (lambda weights: weights.update({'quantize.embedding.weight': torch.ones(16384, 256)}), '1 of another shape'),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, change, message):
    ours = autoencoder(widths=(8, 16))
    change(weights := taming_weights(ours))
    torch.save({'state_dict': weights}, tmp_path / 'last.ckpt')
    with pytest.raises(UserError, match=f'last.ckpt: .*{message}'):
        load_taming(ours, tmp_path / 'last.ckpt')
