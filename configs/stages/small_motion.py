from mmengine.config import read_base

from mmqscraft.registry import Denoiser, DiffusionStage, MotionLoss, MotionSamples, StickMotion, TextEncoder

with read_base():
    from .._base_.motion_test import *
    from .._base_.small_motion_parts import *

model = dict(
    type=DiffusionStage,
    network=dict(
        type=StickMotion,
        stickman_encoder=stickman_encoder,
        text_encoder=dict(type=TextEncoder, language=language, features=384, width=96, layers=1, hidden=192, noise=0.7),
        denoiser=dict(
            type=Denoiser,
            features=71,
            width=128,
            layers=4,
            heads=4,
            hidden=256,
            step_width=64,
            text_width=96,
            stickman_width=96,
            patch=4,
            shortcuts=True,
        ),
        guidance=1.0,
    ),
    loss=dict(type=MotionLoss, index_weight=1.0, velocity_weight=4.0, window_weight=0.02),
    evaluator=evaluator,
    earlier=dict(
        stickman='work_dirs/stickmotion_small/stickman/final.pth',
        evaluator='work_dirs/stickmotion_small/evaluator/final.pth',
    ),
    hand=hand,
    precision='auto',
)
train_dataloader.update(batch_size=48, dataset=dict(type=MotionSamples, stretch=0.2, detours=0.5, batch=48, **source))
test_dataloader['dataset'].update(root=None, count=66, repeats=4)
train_cfg.update(max_iters=6000)
