# StickMotion, sized for a CPU. As it stands it trains the default model, on our own procedural actions.
stages = dict(
    stickman=dict(config='stages/small_stickman.py'),
    evaluator=dict(config='stages/small_evaluator.py'),
    motion=dict(config='stages/small_motion.py'),
)
