# Table 4, "Pose Flow".
from mmqscraft.registry import PoseFlow

network = dict(conditioner=dict(type=PoseFlow, size=256), transformer=dict(condition_length=256))
stages = dict(
    craft=dict(config='../stages/taichi_craft.py'),
    scrabble=dict(config='../stages/taichi_scrabble.py', model=dict(network=network, loss=dict(weight=1.0))),
)
