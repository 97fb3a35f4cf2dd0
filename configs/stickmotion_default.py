# The default motion model: the small recipe, on labelled motion capture.
captures = dict(dataset=dict(root='data/mocap', labelled=True))

stages = dict(
    evaluator=dict(config='stages/small_evaluator.py', train_dataloader=captures, train_cfg=dict(max_iters=400)),
    motion=dict(config='stages/default_motion.py'),
)
