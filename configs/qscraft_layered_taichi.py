from mmengine.config import read_base

from mmqscraft.registry import StartFromHook

with read_base():
    from .qscraft_layered import *

# The starter, fine-tuned on a GPU: mmqscraft prepare TAICHI_HD --out data/taichi-masks --masks
root = 'data/taichi-masks'

model.update(train_encoder=False)
model['loss'].update(painting=0.06, choice=0.1)  # Real folds never line up, which tempts it to paint them over.
default_hooks.update(start=dict(type=StartFromHook, model=None))
default_hooks['checkpoint'].update(interval=2000)

train_dataloader.update(batch_size=32, num_workers=8)
train_dataloader['dataset'].update(root=root, recolour=0.6)
val_dataloader['dataset'].update(root=root, split='train', size=256, stride=16, max_clips=16)
test_dataloader['dataset'].update(root=root, size=256)

auto_scale_lr = dict(base_batch_size=32)
optim_wrapper['optimizer'].update(lr=2e-3)
train_cfg.update(max_iters=100_000, val_interval=5000)
