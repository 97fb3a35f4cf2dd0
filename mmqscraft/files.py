"""Checking paths before slow work, and writing files whole or not at all."""

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

lazy from filelock import FileLock

from mmqscraft.errors import UserError, reason

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = '.partial-'


def existing(path: PathLike) -> Path:
    """The path, if something readable and not empty is there."""
    path = Path(path)
    if not os.path.exists(path):
        raise UserError(f'{path}: no such file or folder')
    if not os.access(path, os.R_OK):
        raise UserError(f'{path}: no permission to read it')
    if path.is_file() and path.stat().st_size == 0:
        raise UserError(f'{path}: the file is empty')
    return path


def check_version(path: PathLike, version: str, newest: int) -> None:
    """A file of our own may have any format version from 1 to the newest."""
    if version not in map(str, range(1, newest + 1)):
        raise UserError(
            f'{path}: has format version {version}, and this release reads up to {newest}; upgrade mmqscraft'
        )


def natural_key(name: PathLike) -> list[str | int]:
    """Sorts frame2 before frame10."""
    parts = re.split(r'(\d+)', str(name).lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def listing(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """A folder's files of some kinds in natural order, without hidden ones such as macOS's `._*`."""
    endings = tuple(suffixes)
    names = [name for name in os.listdir(folder) if name.lower().endswith(endings) and name[0] != '.']
    return [folder / name for name in sorted(names, key=natural_key)]


def check_output(out: PathLike, inputs: Iterable[object] = (), folder: bool = False) -> Path:
    """Refuses an output that cannot be written or that would destroy something."""
    out = Path(out)
    for source in inputs:
        if isinstance(source, str | os.PathLike) and os.path.exists(source):
            if os.path.exists(out) and out.samefile(source):
                raise UserError(f'{out}: the output is also an input; choose another name')
            if Path(source).resolve() == out.resolve().parent:
                raise UserError(f'{out}: the output is inside the input folder; choose another place')
    try:
        if out.exists() and out.is_dir() != folder:
            raise UserError(f'{out}: exists and is {"not " if folder else ""}a folder')
        if folder and out.exists() and any(out.iterdir()):
            raise UserError(f'{out}: the folder is not empty; choose a new one')
        parent = next(parent for parent in out.resolve().parents if parent.exists())
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        raise UserError(f'{out}: cannot be written: {reason(error)}') from error
    return out


@contextmanager
def replacing(out: PathLike) -> Iterator[Path]:
    """Yields a scratch path whose file or folder takes the place of `out` if the block succeeds."""
    target = Path(out).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _clear_leftovers(target.parent)
        scratch = target.with_name(PARTIAL_PREFIX + uuid.uuid4().hex[:12])
        with _claimed(scratch):
            scratch.mkdir()
            draft = scratch / target.name
            yield draft
            if draft.is_file():
                with draft.open('rb+') as file:
                    os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise UserError(f'{out}: cannot be written: {reason(error)}') from error


@contextmanager
def _claimed(scratch: Path) -> Iterator[None]:
    """Locks a scratch folder, and then removes it. A lock ends with its process, so a killed run's is free."""
    lock = FileLock(f'{scratch}.lock', blocking=False)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            os.unlink(lock.lock_file)


@cache  # Once a process, as `prepare` writes thousands of files to one folder.
def _clear_leftovers(folder: Path) -> None:
    for scratch in folder.glob(f'{PARTIAL_PREFIX}*/'):
        with suppress(OSError), _claimed(scratch):  # It raises if the folder's run is still at work.
            pass


def write_bytes(out: PathLike, data: bytes) -> None:
    with replacing(out) as draft:
        draft.write_bytes(data)


def read_bytes(path: PathLike, limit: int) -> bytes:
    path = existing(path)
    try:
        if path.stat().st_size > limit:
            raise UserError(f'{path}: larger than the limit of {limit // 10**6} MB')
        return path.read_bytes()
    except OSError as error:
        raise UserError(f'{path}: cannot be read: {reason(error)}') from error


def read_text(path: PathLike, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode('utf-8-sig')
    except UnicodeError as error:
        raise UserError(f'{path}: not UTF-8 text; save it as UTF-8') from error
