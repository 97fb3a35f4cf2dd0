from mmengine.config import read_base

from mmqscraft.registry import Muon

with read_base():
    from .small_craft import *

model.update(windowed_steps=2200)
model['loss'].update(perceptual_weight=1.0, perceptual_depth=3)

train_dataloader.update(batch_size=2)
auto_scale_lr = dict(base_batch_size=2)
optim_wrapper.update(optimizer=dict(type=Muon, lr=4e-3))
train_cfg.update(max_iters=2400, val_interval=2400)
work_dir = 'work_dirs/qscraft_quick/craft'
