from mmengine.dataset import DefaultSampler, default_collate
from mmengine.runner import TestLoop

from mmqscraft.registry import HeldOutMotions, MotionMetric

test_dataloader = dict(
    batch_size=32,
    num_workers=0,
    dataset=dict(type=HeldOutMotions, root='data/humanml3d', split='test'),
    sampler=dict(type=DefaultSampler, shuffle=False),
    collate_fn=dict(type=default_collate),
)
test_evaluator = dict(type=MotionMetric)
test_cfg = dict(type=TestLoop)
