from mmengine.config import read_base

with read_base():
    from .small_motion import *

model['network'].update(repertoire=True, guidance=0.75, sampling_steps=10)
model['network']['text_encoder'].update(noise=0.05)
model['earlier'].update(
    stickman='work_dirs/stickmotion_default/stickman/final.pth',
    evaluator='work_dirs/stickmotion_default/evaluator/final.pth',
)
train_dataloader.update(batch_size=96)
train_dataloader['dataset'].update(
    root='data/mocap', labelled=True, chance=0.9, drawn=0.15, stretch=0.1, detours=0.3, batch=96
)
test_dataloader['dataset'].update(root='data/mocap', labelled=True, repeats=2)
optim_wrapper['optimizer'].update(lr=4e-3)
train_cfg.update(max_iters=4000)
