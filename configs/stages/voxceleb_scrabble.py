from mmengine.config import read_base

with read_base():
    from .._base_.paper_scrabble import *
    from .._base_.runtime import *
    from .._base_.voxceleb import *

model.update(earlier=dict(craft='work_dirs/qscraft_voxceleb/craft/final.pth'))
model['network']['conditioner'].update(joints=joints)
model['network']['transformer'].update(condition_length=len(joints))
train_dataloader.update(batch_size=12)
work_dir = 'work_dirs/qscraft_voxceleb/scrabble'
