from mmengine.config import read_base

with read_base():
    from .taichi import *

# mmqscraft prepare VIDEOS --out data/small, where VIDEOS has the folders train and test.
root = 'data/small'
detector = 'mediapipe'

# The last tenth of each training clip is held out for validation.
train_dataloader['dataset'].update(root=root, size=128, span=(0, 0.9), flip=True, zoom=0.15)
val_dataloader['dataset'].update(root=root, size=128, span=(0.9, 1), stride=12)
test_dataloader['dataset'].update(root=root, size=128, stride=4)
train_dataloader.update(num_workers=0)
test_dataloader.update(num_workers=0)
test_evaluator.update(detector=detector, inception='timm/inception_v3.tv_in1k', per_clip=True)
