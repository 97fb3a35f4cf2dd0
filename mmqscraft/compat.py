"""Every workaround for the OpenMMLab stack. Nothing else in the project patches anything."""

import importlib.util
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from mmqscraft.errors import UserError, reason

if TYPE_CHECKING:
    from torch import Tensor, nn


def require_opencv() -> None:
    """mmagic and MediaPipe each ask for an OpenCV that needs a screen's libraries, and pip lets theirs win."""
    try:
        importlib.import_module('cv2')
    except ImportError as error:
        raise UserError(
            f'OpenCV does not load ({reason(error)}); run: '
            'pip install --no-deps --force-reinstall "opencv-contrib-python-headless<4.12"'
        ) from error


def require_mmcv() -> None:
    """Makes mmagic, mmpose and mmdet importable, or says what to install.

    With mmcv-lite, their unrelated models fail to import the compiled ops. A stand-in lets them.
    """
    if importlib.util.find_spec('mmcv') is None:
        raise UserError('this needs mmcv, which is not installed; run: pip install "mmcv-lite>=2.0,<2.2"')
    require_opencv()
    warnings.filterwarnings('ignore', module='diffusers')  # mmagic imports an old one, which torch remarks on.
    if 'mmcv._ext' not in sys.modules and importlib.util.find_spec('mmcv._ext') is None:
        sys.modules['mmcv._ext'] = _CompiledOps()


class _CompiledOps(ModuleType):
    """Has `nms`, which person detectors need. Any other op raises when it is called."""

    def __init__(self) -> None:
        super().__init__('mmcv._ext')
        self.__spec__ = ModuleSpec(self.__name__, None)

    @staticmethod
    def nms(boxes: 'Tensor', scores: 'Tensor', iou_threshold: float, offset: int) -> 'Tensor':
        from torchvision.ops import nms

        return nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith('__'):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> None:
            raise UserError(f'this model needs the compiled op {name}; install the full mmcv in place of mmcv-lite')

        return missing


def init_discriminator(discriminator: 'nn.Module') -> None:
    """Initialises it now: under the runner's bookkeeping, mmagic's `generation_init_weights` raises."""
    if callable(initialise := getattr(discriminator, 'init_weights', None)):
        initialise()


def cpu_process_group() -> dict[str, Any]:
    """Joins a gloo group if there is no accelerator, and returns the config entries that this needs.

    mmengine selects a CUDA device, and gives DDP `device_ids`, whether there is one or not.
    """
    import torch.distributed as dist
    from mmengine.device import get_device
    from mmengine.model import MMDistributedDataParallel
    from mmengine.registry import MODEL_WRAPPERS

    if get_device() != 'cpu':
        return {}
    if not dist.is_initialized():
        dist.init_process_group('gloo')

    @MODEL_WRAPPERS.register_module(force=True)
    class CPUDistributedDataParallel(MMDistributedDataParallel):
        def __init__(self, module: 'nn.Module', device_ids: list[int]) -> None:
            super().__init__(module, broadcast_buffers=False)

    return {'model_wrapper_cfg': {'type': CPUDistributedDataParallel.__name__}}


@contextmanager
def safe_checkpoints() -> Iterator[None]:
    """Has mmengine open local checkpoints without running their code.

    It unpickles anything on older torch, refuses its own log history on newer, and executes a stored config.
    """
    from mmengine.runner import CheckpointLoader

    from mmqscraft.weights import read_checkpoint

    def load(filename: str, map_location: Any = None) -> dict[str, Any]:
        checkpoint = read_checkpoint(filename)
        checkpoint.get('meta', {}).pop('config', None)
        checkpoint.get('message_hub', {}).update(log_scalars={})
        return checkpoint

    stock = CheckpointLoader._schemes['']
    CheckpointLoader.register_scheme('', load, force=True)
    try:
        yield
    finally:
        CheckpointLoader.register_scheme('', stock, force=True)


@contextmanager
def native_logs_silenced() -> Iterator[None]:
    """MediaPipe's C++ writes start-up notes straight to standard error, and no setting stops it."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with open(os.devnull, 'wb') as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
