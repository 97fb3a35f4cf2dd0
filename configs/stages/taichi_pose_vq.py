from mmengine.config import read_base

from mmqscraft.registry import CraftLoss, SkeletonStage

with read_base():
    from .taichi_craft import *

autoencoder['quantizer'].update(revive_after=100)
model = dict(type=SkeletonStage, joints=joints, size=256, autoencoder=autoencoder, loss=dict(type=CraftLoss))
train_cfg.update(max_iters=70_000)
# The clips' frames are no reference for pictures of skeletons.
val_cfg = val_dataloader = val_evaluator = test_cfg = test_dataloader = test_evaluator = None
work_dir = 'work_dirs/pose_vq/pose_vq'
