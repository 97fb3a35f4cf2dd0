from mmengine.config import read_base

from mmqscraft.registry import EvaluatorStage, MotionSamples

with read_base():
    from .._base_.small_motion_parts import *

model = dict(type=EvaluatorStage, evaluator=evaluator)
train_dataloader.update(batch_size=32, dataset=dict(type=MotionSamples, chance=1.0, stretch=0.2, **source))
train_cfg.update(max_iters=400)
