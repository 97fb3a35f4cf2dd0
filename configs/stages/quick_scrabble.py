from mmengine.config import read_base

from mmqscraft.registry import Muon, PoseOnTiles

with read_base():
    from .small_scrabble import *

model['network']['conditioner'].update(type=PoseOnTiles, width=96)
model['network']['transformer'].update(width=96, layers=2, heads=3)
model.update(earlier=dict(craft='work_dirs/qscraft_quick/craft/final.pth'))

train_dataloader.update(batch_size=4)
auto_scale_lr = dict(base_batch_size=4)
optim_wrapper.update(optimizer=dict(type=Muon, lr=4e-3))
train_cfg.update(max_iters=2400, val_interval=2400)
work_dir = 'work_dirs/qscraft_quick/scrabble'
