from mmengine.config import read_base

with read_base():
    from .._base_.paper_craft import *
    from .._base_.runtime import *
    from .._base_.voxceleb import *

train_dataloader.update(batch_size=2)
work_dir = 'work_dirs/qscraft_voxceleb/craft'
