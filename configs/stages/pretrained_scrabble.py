from mmengine.config import read_base

from mmqscraft.registry import BagTransformer, Disguise, Muon, PoseOnTiles, QSCraft, RoILoss, Scrabble, ScrabbleStage

with read_base():
    from .pretrained_craft import *

model = dict(
    type=ScrabbleStage,
    network=dict(
        type=QSCraft,
        autoencoder=autoencoder,
        conditioner=dict(type=PoseOnTiles, joints=joints, width=128),
        transformer=dict(
            type=BagTransformer,
            num_codes=1024,
            grid=16,
            condition_length=len(joints),
            width=128,
            layers=3,
            heads=4,
            dropout=0.0,
            rotary=True,
            hints=True,
        ),
    ),
    scrabble=dict(type=Scrabble),
    loss=dict(type=RoILoss, weight=5.0, radius=0.06),
    earlier=dict(craft='work_dirs/qscraft_small/craft/final.pth'),
    corruption=0.3,
    init_from_codebook=True,
    cache=cache,
    disguise=dict(type=Disguise),
    precision='auto',
)

train_dataloader.update(batch_size=8)
auto_scale_lr = dict(base_batch_size=8)
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Muon, lr=4e-3), clip_grad=dict(max_norm=1.0))
train_cfg.update(max_iters=5000)
work_dir = 'work_dirs/qscraft_small/scrabble'
