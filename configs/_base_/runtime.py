from mmagic.engine.hooks import BasicVisualizationHook
from mmagic.visualization import ConcatImageVisualizer
from mmengine.hooks import IterTimerHook, LoggerHook
from mmengine.runner import TestLoop, ValLoop
from mmengine.visualization import TensorboardVisBackend

from mmqscraft.registry import SCOPE, FiniteLossHook, LabelledVisBackend, SafeCheckpointHook

# A config's imports are lazy. `build` imports the plugin now, which mmagic needs on mmcv-lite.
default_scope = SCOPE.build()

randomness = dict(seed=0)
env_cfg = dict(cudnn_benchmark=True, dist_cfg=dict(backend='nccl'))
log_processor = dict(by_epoch=False, window_size=100, mean_pattern=r'.*(loss|time|accuracy|codes|weight).*')

default_hooks = dict(
    timer=dict(type=IterTimerHook),  # mmagic's, the default in its scope, works only with mmagic's own loops.
    logger=dict(type=LoggerHook, interval=100, log_metric_by_epoch=False),
    checkpoint=dict(type=SafeCheckpointHook, interval=2000),
    finite_loss=dict(type=FiniteLossHook),
    pictures=dict(type=BasicVisualizationHook, interval=1),
)
visualizer = dict(
    type=ConcatImageVisualizer,
    fn_key='label',
    img_keys=['source_picture', 'driver_picture', 'result_picture'],
    vis_backends=[dict(type=LabelledVisBackend), dict(type=TensorboardVisBackend)],
)

val_cfg = dict(type=ValLoop)
test_cfg = dict(type=TestLoop)
