from mmengine.config import read_base
from mmengine.optim import CosineAnnealingLR
from torch.optim import AdamW

from mmqscraft.registry import EvaluatorStage, MotionSamples

with read_base():
    from .._base_.motion_runtime import *
    from .._base_.paper_motion_parts import *

model = dict(type=EvaluatorStage, evaluator=evaluator)
train_dataloader.update(batch_size=128, dataset=dict(type=MotionSamples, chance=1.0, **source))
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=AdamW, lr=3e-4))
param_scheduler = dict(type=CosineAnnealingLR, by_epoch=False)
train_cfg.update(max_iters=20_000)
auto_scale_lr = dict(base_batch_size=128)
