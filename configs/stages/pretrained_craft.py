from mmengine.config import read_base
from mmengine.optim import LinearLR
from torch.optim import AdamW

from mmqscraft.registry import (
    FrozenCraftStage,
    Mender,
    Quantizer,
    ResumableLoop,
    Scrabble,
    VQAutoencoder,
    VQDecoder,
    VQEncoder,
)

with read_base():
    from .._base_.runtime import *
    from .._base_.small_data import *

# 128 px to 16x16 tokens.
autoencoder = dict(
    type=VQAutoencoder,
    encoder=dict(type=VQEncoder, widths=(128, 256, 512, 512), latent_dim=8, attention='middle'),
    quantizer=dict(type=Quantizer, num_codes=1024, code_dim=4, commitment_weight=0.0, revive_after=20),
    mender=dict(type=Mender, code_dim=4, spread=4.0),
    decoder=dict(type=VQDecoder, widths=(128, 256, 512, 512), latent_dim=4, attention='middle'),
)
cache = 'work_dirs/latents'

model = dict(
    type=FrozenCraftStage,
    size=128,
    autoencoder=autoencoder,
    scrabble=dict(type=Scrabble),
    stable_diffusion='stabilityai/sd-vae-ft-mse',
    cache=cache,
    precision='auto',
)

# Each different picture is encoded once, which takes most of a second.
train_dataloader['dataset'].update(flip=False, zoom=0.0, frames_per_clip=100)
train_dataloader.update(batch_size=4)
val_dataloader['dataset'].update(max_clips=4)
auto_scale_lr = dict(base_batch_size=4)
optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type=AdamW, lr=2e-3, betas=(0.9, 0.99), weight_decay=0.0),
    paramwise_cfg=dict(custom_keys={'quantize': dict(lr_mult=20)}),
    clip_grad=dict(max_norm=1.0),
)
param_scheduler = [
    dict(type=LinearLR, start_factor=0.01, end=50, by_epoch=False),
    dict(type=LinearLR, start_factor=1.0, end_factor=0.02, by_epoch=False),
]
train_cfg = dict(type=ResumableLoop, max_iters=1500, val_interval=10_000)
default_hooks['checkpoint'].update(interval=500)
work_dir = 'work_dirs/qscraft_small/craft'
