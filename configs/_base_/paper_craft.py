from mmagic.models.archs import PatchDiscriminator
from mmagic.models.losses import GANLoss
from mmengine.config import read_base
from mmengine.optim import StepLR
from torch.optim import Adam

from mmqscraft.registry import CraftLoss, CraftStage, ResumableLoop, Scrabble

with read_base():
    from .paper_autoencoder import autoencoder

model = dict(
    type=CraftStage,
    size=256,
    precision='auto',
    autoencoder=autoencoder,
    scrabble=dict(type=Scrabble),
    taming='checkpoints/vqgan_imagenet_f16_1024.ckpt',
    loss=dict(
        type=CraftLoss,
        perceptual_weight=1.0,
        # It only ever runs in training, so it needs no running statistics, which would differ between ranks.
        discriminator=dict(type=PatchDiscriminator, in_channels=3, norm_cfg=dict(type='BN', track_running_stats=False)),
        gan_loss=dict(type=GANLoss, gan_type='hinge'),
        gan_weight=0.8,
        gan_start=10_000,
    ),
)

optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Adam, lr=5e-5, betas=(0.5, 0.9)))
param_scheduler = dict(type=StepLR, step_size=70_000, gamma=0.5, by_epoch=False)
train_cfg = dict(type=ResumableLoop, max_iters=210_000, val_interval=10_000)
auto_scale_lr = dict(base_batch_size=2)
