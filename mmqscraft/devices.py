"""Choosing where, and at what precision, the networks run."""

import ctypes
import platform
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch

from mmqscraft.errors import UserError, reason

PRECISIONS = ('auto', 'fp32', 'bf16', 'int8')
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == 'glibc' else None
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_CPU_INFO = Path('/proc/cpuinfo')
# Without these instructions, bfloat16 is emulated and slower than float32.
_CPU_HAS_BF16 = _CPU_INFO.exists() and 'avx512_bf16' in _CPU_INFO.read_text()


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or the best one present."""
    if name is None:
        name = 'cuda' if torch.cuda.is_available() else 'mps' if torch.backends.mps.is_available() else 'cpu'
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UserError(f'device {name}: {reason(error)}') from error


def keep_freed_memory() -> None:
    """Has glibc reuse the blocks of tensors up to 32 MB. It would hand each back, and page it in again for the next."""
    if _GLIBC:
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 << 20)


def return_freed_memory() -> None:
    """For when one kind of work ends, and the next will not reuse its blocks."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def uses_bf16(device: torch.device, precision: str) -> bool:
    """'auto' is bfloat16 on hardware that has it. With 'int8', so is every layer that has no int8 form."""
    if precision not in PRECISIONS:
        raise UserError(f'precision {precision!r}: choose from {", ".join(PRECISIONS)}')
    if device.type == 'cuda':
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == 'cpu' and _CPU_HAS_BF16
    return precision == 'bf16' or (precision != 'fp32' and native)


def autocast(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    """'fp32' leaves an outer autocast, such as `--amp`'s, alone."""
    return torch.autocast(device.type, torch.bfloat16) if uses_bf16(device, precision) else nullcontext()


def full_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Turns any autocast off, for work that rounding would spoil."""
    return torch.autocast('cuda' if device.type == 'cuda' else 'cpu', enabled=False)


def without_tf32() -> AbstractContextManager[Any]:
    """NVIDIA's GPUs otherwise round the inputs of a float32 convolution as float16 would."""
    cudnn = torch.backends.cudnn
    return cudnn.flags(cudnn.enabled, cudnn.benchmark, deterministic=cudnn.deterministic, allow_tf32=False)
