from mmengine.config import read_base
from mmengine.optim import CosineAnnealingLR
from torch.optim import Adam

from mmqscraft.registry import PoseDecoder, StickmanStage, StillPoses

with read_base():
    from .._base_.motion_runtime import *
    from .._base_.paper_motion_parts import *

model = dict(
    type=StickmanStage,
    encoder=stickman_encoder,
    decoder=dict(type=PoseDecoder, before=256, bones=21, width=512, blocks=5, candidates=4),
    armature='humanml3d',
)
train_dataloader.update(batch_size=32, dataset=dict(type=StillPoses, poses=16, **source))
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Adam, lr=1e-4))
param_scheduler = dict(type=CosineAnnealingLR, by_epoch=False)
train_cfg.update(max_iters=77_000)  # About 15 epochs.
auto_scale_lr = dict(base_batch_size=32)
