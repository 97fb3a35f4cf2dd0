# Table 4, "Pose VQ". A stage of its own trains the autoencoder for pictures of skeletons.
from mmengine.config import read_base

from mmqscraft.registry import PoseVQ

with read_base():
    from .._base_.paper_autoencoder import autoencoder

network = dict(conditioner=dict(type=PoseVQ, autoencoder=autoencoder, size=256), transformer=dict(condition_length=256))
stages = dict(
    craft=dict(config='../stages/taichi_craft.py'),
    pose_vq=dict(config='../stages/taichi_pose_vq.py'),
    scrabble=dict(
        config='../stages/taichi_scrabble.py',
        model=dict(network=network, loss=dict(weight=1.0), earlier=dict(pose_vq='work_dirs/pose_vq/pose_vq/final.pth')),
    ),
)
