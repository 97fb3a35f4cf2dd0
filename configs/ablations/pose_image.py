# Table 4, "Pose Image".
from mmqscraft.registry import PoseImage

network = dict(conditioner=dict(type=PoseImage, size=256), transformer=dict(condition_length=256))
stages = dict(
    craft=dict(config='../stages/taichi_craft.py'),
    scrabble=dict(config='../stages/taichi_scrabble.py', model=dict(network=network, loss=dict(weight=1.0))),
)
