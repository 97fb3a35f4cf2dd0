from mmengine.config import read_base

from mmqscraft.poses.skeleton import FACE

with read_base():
    from .taichi import *

# mmqscraft prepare VOXCELEB --out data/voxceleb --faces
root = 'data/voxceleb'
detector = 'mediapipe'
joints = FACE.build()

train_dataloader['dataset'].update(root=root, joints=joints)
val_dataloader['dataset'].update(root=root, joints=joints)
test_dataloader['dataset'].update(root=root, joints=joints)
test_evaluator.update(detector=detector)
