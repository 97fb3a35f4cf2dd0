from mmengine.config import read_base
from mmengine.optim import LinearLR

from mmqscraft.poses.skeleton import BODY
from mmqscraft.registry import Cutouts, LayeredQSCraft, LayeredStage, LayerLoss, Muon, Quantizer, ResumableLoop

with read_base():
    from ._base_.runtime import *
    from ._base_.taichi import *

# The starter model's recipe, on the rendered people that `mmqscraft starter` makes.
root = 'work_dirs/starter/data'
detector = 'mediapipe'
joints = BODY.build()

model = dict(
    type=LayeredStage,
    network=dict(
        type=LayeredQSCraft,
        quantizer=dict(type=Quantizer, num_codes=256, code_dim=8, normalize=True, revive_after=100),
        size=64,
        widths=(32, 48, 80, 112),
        depths=(1, 2, 2, 2),
        photo_widths=(16, 32, 64, 96),
        photo_depths=(1, 2, 2, 1),
        transformer=dict(width=64, layers=2, heads=2, tiles=224),
    ),
    loss=dict(type=LayerLoss),
)

train_dataloader.update(batch_size=4, num_workers=0)
train_dataloader['dataset'] = dict(type=Cutouts, root=root, size=64, targets=3)
val_dataloader['dataset'].update(root=root, split='test', size=192, joints=joints, stride=1, max_clips=6)
test_dataloader['dataset'].update(root=root, size=192, joints=joints)
val_evaluator.update(measures=['pixels'])
test_evaluator.update(detector=detector, measures=['pixels', 'lpips', 'keypoints'], per_clip=True, puppet=True)

auto_scale_lr = dict(base_batch_size=4)
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Muon, lr=3e-3), clip_grad=dict(max_norm=1.0))
param_scheduler = [
    dict(type=LinearLR, start_factor=0.01, end=50, by_epoch=False),
    dict(type=LinearLR, start_factor=1.0, end_factor=0.02, by_epoch=False),
]
train_cfg = dict(type=ResumableLoop, max_iters=4500, val_interval=4500)
default_hooks['checkpoint'].update(interval=500)
