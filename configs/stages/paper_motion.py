from mmengine.config import read_base
from mmengine.optim import MultiStepLR
from torch.optim import Adam

from mmqscraft.registry import Denoiser, DiffusionStage, MotionLoss, MotionSamples, StickMotion, TextEncoder

with read_base():
    from .._base_.motion_runtime import *
    from .._base_.motion_test import *
    from .._base_.paper_motion_parts import *

model = dict(
    type=DiffusionStage,
    network=dict(
        type=StickMotion,
        stickman_encoder=stickman_encoder,
        text_encoder=dict(type=TextEncoder, language=language, features=512, width=256, layers=2, heads=4, hidden=2048),
        denoiser=dict(type=Denoiser, features=263, width=512, layers=6, heads=8, hidden=1024, step_width=2048),
        armature='humanml3d',
        guidance=2.0,
    ),
    loss=dict(type=MotionLoss, index_weight=1.0),
    evaluator=evaluator,
    earlier=dict(
        stickman='work_dirs/stickmotion_humanml3d/stickman/final.pth',
        evaluator='work_dirs/stickmotion_humanml3d/evaluator/final.pth',
    ),
    precision='auto',
)
train_dataloader.update(batch_size=256, dataset=dict(type=MotionSamples, chance=0.7, **source))
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Adam, lr=2e-4), clip_grad=dict(max_norm=2.0))
# 60 epochs, each of 200 passes over the data, with the rate cut after 50.
param_scheduler = dict(type=MultiStepLR, milestones=[913_000], gamma=0.1, by_epoch=False)
train_cfg.update(max_iters=1_096_000)
auto_scale_lr = dict(base_batch_size=256)
