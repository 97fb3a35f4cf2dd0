from mmengine.config import read_base

from mmqscraft.registry import BudgetHook

with read_base():
    from ..qscraft_layered_taichi import *

# The starter, fine-tuned on a CPU. The hook sets the rate by the clock, validates, saves and stops.
default_hooks.update(budget=dict(type=BudgetHook, minutes=20, samples=160, out=None))
train_dataloader['dataset'].update(span=(0, 0.88))
train_dataloader.update(batch_size=4, num_workers=0)
optim_wrapper['optimizer'].update(lr=3e-4)
param_scheduler = None
train_cfg.update(max_iters=10**9)
default_hooks.update(checkpoint=None)
default_hooks.pop('finite_loss')  # A run that diverges must still leave its best model.
val_cfg = val_dataloader = val_evaluator = test_cfg = test_dataloader = test_evaluator = None
