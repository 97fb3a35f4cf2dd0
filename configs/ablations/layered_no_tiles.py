from mmengine.config import read_base

with read_base():
    from ..qscraft_layered import *

model['network'].update(quantizer=None)
