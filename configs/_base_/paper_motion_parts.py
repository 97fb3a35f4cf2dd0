from mmqscraft.registry import MotionEvaluator, StickmanEncoder

# For HumanML3D. `stickmotion_kit.py` changes what differs.
source = dict(root='data/humanml3d', split='train')
language = 'openai/clip-vit-base-patch32'
stickman_encoder = dict(type=StickmanEncoder, width=512, layers=5, heads=16, hidden=1024, out=256)
evaluator = dict(type=MotionEvaluator, features=263, language=language, text_features=512, width=512)
