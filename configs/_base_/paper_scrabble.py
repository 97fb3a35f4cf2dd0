from mmengine.config import read_base
from mmengine.optim import LinearLR
from torch.optim import Adam

from mmqscraft.registry import BagTransformer, PoseCoordinates, QSCraft, ResumableLoop, RoILoss, Scrabble, ScrabbleStage

with read_base():
    from .paper_autoencoder import autoencoder

model = dict(
    type=ScrabbleStage,
    network=dict(
        type=QSCraft,
        autoencoder=autoencoder,
        conditioner=dict(type=PoseCoordinates, width=768),
        transformer=dict(type=BagTransformer, num_codes=1024, grid=16, width=768, layers=12, heads=12, dropout=0.1),
    ),
    scrabble=dict(type=Scrabble),
    loss=dict(type=RoILoss, weight=5.0, radius=0.06),
    precision='auto',
)

optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Adam, lr=5e-5, betas=(0.9, 0.95)))
# The two factors multiply. The decay ends with the last step, whatever `max_iters` is.
param_scheduler = [
    dict(type=LinearLR, start_factor=1e-4, end=10_000, by_epoch=False),
    dict(type=LinearLR, start_factor=1.0, end_factor=0.0, by_epoch=False),
]
train_cfg = dict(type=ResumableLoop, max_iters=280_000, val_interval=10_000)
auto_scale_lr = dict(base_batch_size=12)
