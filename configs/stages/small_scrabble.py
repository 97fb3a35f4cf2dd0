from mmengine.config import read_base

from mmqscraft.registry import BagTransformer, PoseCoordinates, QSCraft, RoILoss, Scrabble, ScrabbleStage

with read_base():
    from .small_craft import *

model = dict(
    type=ScrabbleStage,
    network=dict(
        type=QSCraft,
        autoencoder=autoencoder,
        conditioner=dict(type=PoseCoordinates, joints=joints, width=128),
        transformer=dict(
            type=BagTransformer,
            num_codes=512,
            grid=16,
            condition_length=len(joints),
            width=128,
            layers=4,
            heads=4,
            dropout=0.0,
            rotary=True,
        ),
    ),
    scrabble=dict(type=Scrabble),
    loss=dict(type=RoILoss, weight=5.0, radius=0.06),
    earlier=dict(craft='work_dirs/qscraft_scratch/craft/final.pth'),
    corruption=0.3,
    init_from_codebook=True,
    precision='auto',
)

train_dataloader.update(batch_size=8)
auto_scale_lr = dict(base_batch_size=8)
optim_wrapper['optimizer'].update(lr=3e-3)
train_cfg.update(max_iters=4500)
work_dir = 'work_dirs/qscraft_scratch/scrabble'
