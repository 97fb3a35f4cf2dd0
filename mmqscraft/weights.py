"""Reading weights strictly, and without running code from their files."""

import pickle
import tarfile
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
lazy from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, existing

_TENSOR_TYPES = {
    ('collections', 'OrderedDict'): OrderedDict,
    ('torch', 'Size'): torch.Size,
    ('torch._utils', '_rebuild_tensor_v2'): torch._utils._rebuild_tensor_v2,
    ('torch._utils', '_rebuild_parameter'): torch._utils._rebuild_parameter,
}


class Skipped(dict[Any, Any]):
    """Stands in for any other object in a checkpoint, such as Lightning's callbacks or mmengine's log history."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def _ignore(self, *args: Any) -> None:
        pass

    __setstate__ = __call__ = append = extend = _ignore


class _TensorUnpickler(pickle.Unpickler):
    """Can make tensors and plain data, and nothing else.

    torch's own safe loader refuses a whole file for one foreign object, and any in the format before torch 1.6.
    """

    def find_class(self, module: str, name: str) -> Any:
        return _TENSOR_TYPES.get((module, name), Skipped)


_TENSOR_PICKLE = SimpleNamespace(
    __name__='tensor_pickle',
    Unpickler=_TensorUnpickler,
    load=lambda file, **options: _TensorUnpickler(file, **options).load(),
)


def read_checkpoint(path: PathLike) -> dict[str, Any]:
    """The tensors and plain data in a `.pth` or `.ckpt` file, on the CPU."""
    path = existing(path)
    try:
        if _bypasses_unpickler(path):
            raise ValueError('it is a TorchScript or tar archive')
        checkpoint = torch.load(path, 'cpu', pickle_module=_TENSOR_PICKLE, weights_only=False)
        if not isinstance(checkpoint, dict) or isinstance(checkpoint, Skipped):
            raise ValueError('it holds no weights by name')
    except Exception as error:  # Broken pickles raise all kinds.
        raise UserError(f'{path}: not a checkpoint, or a damaged one ({reason(error)})') from error
    return checkpoint


def read_weights(path: PathLike) -> dict[str, Tensor]:
    """The weights of a checkpoint, whether under `state_dict` or bare."""
    checkpoint = read_checkpoint(path)
    return checkpoint.get('state_dict', checkpoint)


def under(prefix: str, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights of one submodule, by their names inside it."""
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}


def stage_weights(stage: str, path: PathLike, prefix: str) -> dict[str, Tensor]:
    if not Path(path).is_file():
        raise UserError(
            f'{path}: no such file. Train the {stage} stage first (--stage {stage}), '
            f'or name its checkpoint with --cfg-options model.earlier.{stage}=FILE'
        )
    return under(prefix, read_weights(path))


def check_weights(module: nn.Module, weights: Mapping[str, Tensor], source: PathLike) -> None:
    """Refuses weights that are missing, surplus or of another shape."""
    wanted = module.state_dict()
    shared = [name for name in wanted if name in weights]
    faults = {
        'missing': [name for name in wanted if name not in weights],
        'surplus': [name for name in weights if name not in wanted],
        'of another shape': [name for name in shared if getattr(weights[name], 'shape', None) != wanted[name].shape],
    }
    if found := [f'{len(names)} {fault} (first: {names[0]})' for fault, names in faults.items() if names]:
        raise UserError(f'{source}: the weights do not fit the model: {", ".join(found)}')


class _NoInitialising(TorchFunctionMode):
    """Even on the meta device, drawing random numbers imports sympy and torch's compiler, which takes seconds."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, '__module__', None) == 'torch.nn.init':
            return None
        return func(*args, **(kwargs or {}))


@contextmanager
def unfilled() -> Iterator[None]:
    """Modules built inside have the names and shapes of their weights, and no values."""
    with torch.device('meta'), _NoInitialising():
        yield


def load_strictly(module: nn.Module, weights: Mapping[str, Tensor], source: PathLike, assign: bool = False) -> None:
    """`assign` takes the tensors themselves, as an `unfilled` module must."""
    check_weights(module, weights, source)
    module.load_state_dict(weights, assign=assign)


def fetched(checkpoint: PathLike) -> PathLike:
    """A local path as it is, or a URL's file, downloaded once to where mmengine would keep it."""
    url = str(checkpoint)
    if not url.startswith(('https://', 'http://')):
        return checkpoint
    path = Path(torch.hub.get_dir(), 'checkpoints', url.rpartition('/')[2])
    try:
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(url, str(path))
    except OSError as error:
        raise UserError(
            f'{url}: cannot download it ({reason(error)}). Get it elsewhere, and save it as {path}'
        ) from error
    return path


def hub_file(repository: str, name: str) -> str:
    """The path of a file of a Hugging Face model, downloaded once."""
    try:
        cached = try_to_load_from_cache(repository, name)
        if isinstance(cached, str):
            return cached
        get_hf_file_metadata(
            hf_hub_url(repository, name), timeout=10
        )  # With no network, the download would keep trying.
        return hf_hub_download(repository, name)
    except Exception as error:  # Its HTTP library's errors are no OSErrors.
        raise hub_error(repository, error) from error


def hub_weights(repository: str, name: str = 'model.safetensors') -> dict[str, Tensor]:
    try:
        return load_file(hub_file(repository, name))
    except (OSError, SafetensorError) as error:
        raise hub_error(repository, error) from error


def hub_error(repository: str, error: Exception) -> UserError:
    return UserError(
        f'{repository}: cannot get these weights ({reason(error)}). On a machine with a network, '
        f'run `hf download {repository}` and copy ~/.cache/huggingface here'
    )


def _bypasses_unpickler(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith('constants.pkl') for name in archive.namelist()):
                return True
    return tarfile.is_tarfile(path)
