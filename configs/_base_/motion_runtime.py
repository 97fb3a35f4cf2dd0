from mmengine.config import read_base
from mmengine.dataset import default_collate

from mmqscraft.registry import ResumableLoop, SeedSampler, StandardiseHook

with read_base():
    from .runtime import default_hooks, default_scope, env_cfg, log_processor, randomness

default_hooks.pop('pictures')
default_hooks.update(standardise=dict(type=StandardiseHook))
visualizer = dict(type='mmengine.Visualizer', vis_backends=[dict(type='mmengine.TensorboardVisBackend')])
log_processor.update(mean_pattern=r'.*(loss|time|error).*')

train_dataloader = dict(num_workers=4, sampler=dict(type=SeedSampler), collate_fn=dict(type=default_collate))
train_cfg = dict(type=ResumableLoop)
