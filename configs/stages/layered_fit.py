from mmengine.config import read_base

with read_base():
    from ..qscraft_layered_taichi import *

# What `mmqscraft fit` runs. Its own hook sets the rate by the clock, validates, saves and stops.
train_dataloader.update(batch_size=4, num_workers=0)
optim_wrapper['optimizer'].update(lr=3e-4)
param_scheduler = None
train_cfg.update(max_iters=10**9)
default_hooks.update(checkpoint=None)
default_hooks.pop('finite_loss')  # A run that diverges must still leave its best model.
val_cfg = val_dataloader = val_evaluator = test_cfg = test_dataloader = test_evaluator = None
log_level = 'ERROR'
