# The ablations of Tables 2 and 4 on the small networks, all with the same short schedule.
from mmengine.config import read_base

with read_base():
    from .._base_.small_autoencoder import autoencoder

small = {
    'stages.craft.config': 'stages/small_craft.py',
    'stages.craft.train_cfg.max_iters': 1000,
    'stages.craft.train_dataloader.batch_size': 2,
    'stages.scrabble.config': 'stages/small_scrabble.py',
    'stages.scrabble.train_cfg.max_iters': 1500,
    'stages.scrabble.train_dataloader.batch_size': 6,
    'stages.scrabble.optim_wrapper.optimizer.lr': 5e-3,
    'stages.scrabble.model.network.conditioner.width': 64,
    'stages.scrabble.model.network.transformer': dict(width=64, layers=2, heads=2),
    'stages.scrabble.test_dataloader.dataset.stride': 12,
    'stages.scrabble.test_evaluator.measures': ['pixels', 'lpips', 'keypoints'],
}
# The conditioners that see a picture give 8x8 tokens here.
pictured = {
    'stages.scrabble.model.network.conditioner.size': 128,
    'stages.scrabble.model.network.transformer.condition_length': 64,
}
quantized = {
    'stages.pose_vq.config': 'stages/small_pose_vq.py',
    'stages.scrabble.model.network.conditioner.size': 64,
    'stages.scrabble.model.network.conditioner.autoencoder': autoencoder,
}
rows = dict(
    qscraft=dict(config='qscraft_scratch', options=small),
    no_roi=dict(config='ablations/no_roi', options=small),
    no_scrabble=dict(config='ablations/no_scrabble', options=small),
    pose_flow=dict(config='ablations/pose_flow', options={**small, **pictured}),
    pose_image=dict(config='ablations/pose_image', options={**small, **pictured}),
    pose_vq=dict(config='ablations/pose_vq', options={**small, **pictured, **quantized}),
)
