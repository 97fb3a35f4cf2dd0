from mmengine.config import read_base
from mmengine.optim import LinearLR

from mmqscraft.registry import MotionEvaluator, Muon, StickmanEncoder

with read_base():
    from .motion_runtime import *

# With no root, these are our own procedural actions. `--data` names a folder of BVH files with captions.
source = dict(root=None, split='train', mirror=True)
language = 'sentence-transformers/all-MiniLM-L6-v2'
stickman_encoder = dict(type=StickmanEncoder, width=96, layers=2, heads=4, hidden=192, out=96, dropout=0.0)
evaluator = dict(type=MotionEvaluator, features=71, language=language, text_features=384, width=64)
# People draw more freely than the paper's algorithm does, and some poses from the side.
hand = dict(proportions=0.25, head=(0.3, 0.9), side_views=0.2)

train_dataloader.update(num_workers=0)
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type=Muon, lr=3e-3), clip_grad=dict(max_norm=1.0))
param_scheduler = [
    dict(type=LinearLR, start_factor=0.01, end=50, by_epoch=False),
    dict(type=LinearLR, start_factor=1.0, end_factor=0.02, by_epoch=False),
]
default_hooks['checkpoint'].update(interval=500)
