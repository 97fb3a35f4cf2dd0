from mmengine.config import read_base

from mmqscraft.poses.skeleton import PENN_13
from mmqscraft.registry import PosePairs

with read_base():
    from .taichi import *

# mmqscraft prepare PENN_ACTION --out data/penn_action
root = 'data/penn_action'
joints = PENN_13.build()

train_dataloader['dataset'].update(root=root, joints=joints)
val_dataloader['dataset'].update(type=PosePairs, root=root, joints=joints, max_clips=64)
test_dataloader['dataset'].update(type=PosePairs, root=root, joints=joints)
