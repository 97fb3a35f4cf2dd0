from mmengine.config import read_base

from mmqscraft.registry import PoseDecoder, StickmanStage, StillPoses

with read_base():
    from .._base_.small_motion_parts import *

model = dict(
    type=StickmanStage,
    encoder=stickman_encoder,
    decoder=dict(type=PoseDecoder, before=96, bones=21, width=128, blocks=1, dropout=0.0),
    armature='humanml3d',
    hand=hand,
    precision='auto',
)
train_dataloader.update(batch_size=4, dataset=dict(type=StillPoses, poses=48, mixed=0.6, **source))
train_cfg.update(max_iters=2000)
