# Table 2's ablations of qscraft_small, with a shorter second stage.
shorter = {
    'stages.craft.config': 'stages/pretrained_craft.py',
    'stages.scrabble.config': 'stages/pretrained_scrabble.py',
    'stages.scrabble.train_cfg.max_iters': 1400,
    'test_dataloader.dataset.stride': 12,
    'test_evaluator.measures': ['pixels', 'lpips', 'keypoints'],
}
rows = dict(
    qscraft=dict(config='qscraft_small', options=shorter),
    no_roi=dict(config='ablations/no_roi', options=shorter),
    no_scrabble=dict(config='ablations/no_scrabble', options=shorter),
)
