from mmengine.config import read_base

with read_base():
    from .small_motion import *

# Every sample has its caption and no stickman, and a guidance of 0.5 is none.
model['network'].update(repertoire=True, guidance=0.5, sampling_steps=20)
model['network']['text_encoder'].update(noise=0.0)
model['network']['denoiser'].update(text_style=True)
model['loss'].update(robust=True, velocity_weight=2.0, window_weight=0.0)
model['earlier'] = dict(evaluator='work_dirs/stickmotion_default/evaluator/final.pth')
train_dataloader.update(batch_size=96)
train_dataloader['dataset'].update(
    root='data/mocap', labelled=True, chance=1.0, drawn=0.0, stretch=0.0, detours=0.0, batch=96
)
test_dataloader['dataset'].update(root='data/mocap', labelled=True, repeats=4, stickmen=False)
optim_wrapper['optimizer'].update(lr=4e-3)
train_cfg.update(max_iters=3200)
