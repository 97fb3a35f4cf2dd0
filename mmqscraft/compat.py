"""Every workaround for the OpenMMLab stack. Nothing else in the project patches anything."""

import gc
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
lazy from unittest.mock import patch

lazy import torch.distributed as dist
lazy from mmengine.device import get_device
lazy from mmengine.model import MMDistributedDataParallel
lazy from mmengine.registry import MODEL_WRAPPERS
lazy from mmengine.runner import CheckpointLoader
lazy from torch import Tensor, nn
lazy from torchvision import ops

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing
lazy from mmqscraft.weights import read_checkpoint

_PACKAGE = Path(__file__).parent
# In the wheel, `configs` is inside the package; in a checkout, beside it.
CONFIGS_PARENT = _PACKAGE if (_PACKAGE / 'configs').is_dir() else _PACKAGE.parent
# What mmagic's other models import. Some no longer load, and some are not installed.
_OTHER_MODELS_PACKAGES = {'albumentations', 'controlnet_aux', 'diffusers', 'imageio', 'pandas', 'resize_right'}


def require_opencv() -> None:
    """mmagic and mmengine ask for an OpenCV that needs a screen's libraries, and pip lets it overwrite ours."""
    try:
        import_module('cv2')
    except ImportError as error:
        raise UserError(
            f'OpenCV does not load ({reason(error)}); run: '
            'pip install --no-deps --force-reinstall opencv-python-headless'
        ) from error


def require_transformers(model: str) -> None:
    if find_spec('transformers') is None:
        raise UserError(f'{model} needs transformers, which a plain install leaves out; run: pip install transformers')


@cache
def require_extra(*, mmpose: bool = False) -> None:
    """Makes mmagic importable, and mmpose and mmdet if asked, or says how to install them."""
    missing = [name for name in ('mmengine', 'mmagic', 'mmcv') if find_spec(name) is None]
    extras = ['lite' if 'mmcv' in missing else 'train']
    if mmpose:
        missing += [name for name in ('mmdet', 'mmpose') if find_spec(name) is None]
        extras.append('mmpose')
    if missing:
        command = f'pip install "mmqscraft[{",".join(extras)}]"'
        if mmpose:
            command += ' && pip install --no-deps mmpose'
        raise UserError(f'this needs {", ".join(missing)}, which a plain install leaves out; run: {command}')
    require_opencv()
    with _collector_paused():
        _mend_mmengine()
        _format_configs_once()
        _stand_in_for_compiled_ops()
        _import_mmagic()
        if mmpose:
            _import_mmpose()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """These imports make a million objects that all stay. Searching them over and over takes a quarter of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _format_configs_once() -> None:
    """A runner has yapf lay out the same config six times, and again for each checkpoint."""
    module: Any = import_module('mmengine.config.config')
    stock = module.FormatCode
    formatted = lru_cache(lambda text, style: stock(text, style_config=dict(style)))
    module.FormatCode = lambda text, style_config: formatted(text, tuple(style_config.items()))


def _mend_mmengine() -> None:
    """It looks for packages with `pkgutil.find_loader` and `pkg_resources`, which are both gone."""
    misc: Any = import_module('mmengine.utils.dl_utils.misc')
    misc.pkgutil = SimpleNamespace(find_loader=lambda name: getattr(find_spec(name), 'loader', None))
    for name in ('mmengine.utils', 'mmengine.config.config'):
        module: Any = import_module(name)
        module.is_installed = lambda package: find_spec(package) is not None
        module.get_installed_path = _package_folder


def openmmlab_file(name: PathLike) -> Path:
    """A file by its path, or one that ships with a package, as in `mmpose::configs/...` or `mmagic::tools/...`."""
    package, _, inside = str(name).rpartition('::')
    if package.isidentifier() and find_spec(package):
        return existing(Path(_package_folder(package), '.mim', inside))
    return existing(name)


def _package_folder(package: str) -> str:
    if package == 'mmqscraft':  # mmengine asks when a config inherits from `mmqscraft.configs`.
        return str(CONFIGS_PARENT)
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f'No module named {package!r}')
    return str(Path(spec.origin).parent)


def _stand_in_for_compiled_ops() -> None:
    """With mmcv-lite, models that we do not use would fail to import them."""
    if find_spec('mmcv._ext') is None:
        sys.modules['mmcv._ext'] = _CompiledOps()


class _CompiledOps(ModuleType):
    """Has `nms`, which person detectors need. Any other op raises when it is called."""

    def __init__(self) -> None:
        super().__init__('mmcv._ext')
        self.__spec__ = ModuleSpec(self.__name__, None)

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        return ops.nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith('__'):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> None:
            raise UserError(f'this model needs the compiled op {name}; install the full mmcv in place of mmcv-lite')

        return missing


@cache
def _import_mmagic() -> None:
    # It reads `np.bool8`, which NumPy 2 dropped, and its other models use much that is deprecated.
    with (
        _mmcv_version_accepted(),
        patch('numpy.bool8', import_module('numpy').bool_, create=True),
        _other_models_imports_deferred(),
        warnings.catch_warnings(action='ignore'),
    ):
        for name in ('models', 'evaluation', 'visualization', 'apis'):
            import_module(f'mmagic.{name}')


def _import_mmpose() -> None:
    # xtcocotools, a fork of pycocotools, does not build on Python 3.15. Finding poses only imports it.
    if find_spec('xtcocotools') is None:
        for part in ('', '.coco', '.cocoeval', '.mask'):
            sys.modules[f'xtcocotools{part}'] = import_module(f'pycocotools{part}')
    with _mmcv_version_accepted():
        import_module('mmdet')


@contextmanager
def _mmcv_version_accepted() -> Iterator[None]:
    """mmagic and mmdet refuse mmcv 2.2 on import, and work with it."""
    with patch('mmcv.__version__', '2.1.0'):
        yield


@contextmanager
def _other_models_imports_deferred() -> Iterator[None]:
    """mmagic imports all its models at once. This way, one that lacks a package fails only when it is used."""

    def is_deferred(importer: str | None, imported: str, names: tuple[str, ...] | None) -> bool:
        return str(importer).startswith('mmagic.') and imported.partition('.')[0] in _OTHER_MODELS_PACKAGES

    mode = sys.get_lazy_imports()
    earlier_filter = sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(is_deferred)
    sys.set_lazy_imports('all')
    try:
        yield
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(earlier_filter)


def init_discriminator(discriminator: nn.Module) -> None:
    """Initialises it now: under the runner's bookkeeping, mmagic's `generation_init_weights` raises."""
    if callable(initialise := getattr(discriminator, 'init_weights', None)):
        initialise()


def cpu_process_group() -> dict[str, Any]:
    """Joins a gloo group if there is no accelerator, and returns the config entries that this needs.

    mmengine selects a CUDA device, and gives DDP `device_ids`, whether there is one or not.
    """
    if get_device() != 'cpu':
        return {}
    if not dist.is_initialized():
        dist.init_process_group('gloo')

    @MODEL_WRAPPERS.register_module(force=True)
    class CPUDistributedDataParallel(MMDistributedDataParallel):
        def __init__(self, module: nn.Module, device_ids: list[int]) -> None:
            super().__init__(module, broadcast_buffers=False)

    return {'model_wrapper_cfg': {'type': CPUDistributedDataParallel.__name__}}


@contextmanager
def safe_checkpoints() -> Iterator[None]:
    """Has mmengine open local checkpoints without running their code.

    torch's safe loader refuses mmengine's own log history, and mmengine executes a stored config.
    """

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
