from mmengine.dataset import DefaultSampler, default_collate

from mmqscraft.poses.skeleton import COCO_17
from mmqscraft.registry import ClipMetric, FramePairs, ReconstructionClips, SeedSampler

# mmqscraft prepare TAICHI_HD --out data/taichi --detector rtmpose-m
root = 'data/taichi'
detector = 'rtmpose-m'
joints = COCO_17.build()

train_dataloader = dict(
    num_workers=4,
    dataset=dict(type=FramePairs, root=root, split='train', size=256, joints=joints),
    sampler=dict(type=SeedSampler),
    collate_fn=dict(type=default_collate),
)
# Tai-Chi-HD has no validation split, and the test clips stay unseen: validation watches a few training clips.
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    dataset=dict(type=ReconstructionClips, root=root, split='train', size=256, joints=joints, stride=16, max_clips=16),
    sampler=dict(type=DefaultSampler, shuffle=False),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=2,
    dataset=dict(type=ReconstructionClips, root=root, split='test', size=256, joints=joints),
    sampler=dict(type=DefaultSampler, shuffle=False),
)
val_evaluator = dict(type=ClipMetric, measures=['pixels', 'lpips'])
test_evaluator = dict(type=ClipMetric, detector=detector)
