# StickMotion as published, on KIT-ML: what differs from HumanML3D.
kit = dict(dataset=dict(root='data/kit', armature='kit'))

stages = dict(
    stickman=dict(
        config='stages/paper_stickman.py',
        model=dict(armature='kit', decoder=dict(bones=20)),
        train_dataloader=kit,
        train_cfg=dict(max_iters=63_000),  # About 50 epochs.
    ),
    evaluator=dict(
        config='stages/paper_evaluator.py',
        model=dict(evaluator=dict(features=251)),
        train_dataloader=kit,
        train_cfg=dict(max_iters=5000),
    ),
    motion=dict(
        config='stages/paper_motion.py',
        model=dict(
            network=dict(armature='kit', guidance=4.0, denoiser=dict(features=251, layers=4)),
            evaluator=dict(features=251),
        ),
        train_dataloader=kit,
        test_dataloader=kit,
        # About 60 epochs, each of 100 passes over the data.
        param_scheduler=dict(milestones=[122_000]),
        train_cfg=dict(max_iters=147_000),
    ),
)
