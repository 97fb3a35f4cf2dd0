from mmengine.config import read_base

from mmqscraft.registry import CraftLoss, SkeletonStage

with read_base():
    from .small_craft import *

loss = dict(type=CraftLoss, perceptual_weight=0.3, perceptual_window=32)
model = dict(type=SkeletonStage, joints=joints, size=64, autoencoder=autoencoder, loss=loss, precision='auto')
train_cfg.update(max_iters=600)
# The clips' frames are no reference for pictures of skeletons.
val_cfg = val_dataloader = val_evaluator = test_cfg = test_dataloader = test_evaluator = None
work_dir = 'work_dirs/qscraft_scratch/pose_vq'
