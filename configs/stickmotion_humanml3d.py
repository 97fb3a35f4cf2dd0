# StickMotion as published, on HumanML3D.
stages = dict(
    stickman=dict(config='stages/paper_stickman.py'),
    evaluator=dict(config='stages/paper_evaluator.py'),
    motion=dict(config='stages/paper_motion.py'),
)
