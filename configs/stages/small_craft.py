from mmengine.config import read_base
from mmengine.optim import LinearLR
from torch.optim import AdamW

from mmqscraft.registry import CraftLoss, CraftStage, ResumableLoop, Scrabble

with read_base():
    from .._base_.runtime import *
    from .._base_.small_autoencoder import autoencoder
    from .._base_.small_data import *

model = dict(
    type=CraftStage,
    size=128,
    autoencoder=autoencoder,
    scrabble=dict(type=Scrabble),
    loss=dict(type=CraftLoss, perceptual_weight=0.3, perceptual_window=48),
    precision='auto',
)

train_dataloader.update(batch_size=3)
auto_scale_lr = dict(base_batch_size=3)
optim_wrapper = dict(
    type='OptimWrapper', optimizer=dict(type=AdamW, lr=2e-3, betas=(0.9, 0.99)), clip_grad=dict(max_norm=1.0)
)
param_scheduler = [
    dict(type=LinearLR, start_factor=0.01, end=50, by_epoch=False),
    dict(type=LinearLR, start_factor=1.0, end_factor=0.02, by_epoch=False),
]
train_cfg = dict(type=ResumableLoop, max_iters=3000, val_interval=1000)
default_hooks['checkpoint'].update(interval=500)
work_dir = 'work_dirs/qscraft_scratch/craft'
