"""The page's folder: a subfolder for each result, and uploads, which last until the server stops."""

import hashlib
import json
import logging
import re
import secrets
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmqscraft.errors import UserError, blaming, reason
from mmqscraft.files import PathLike, check_version
from mmqscraft.web.recipes import UPLOAD, Recipe, command_lines, parsed, uploads_of

logger = logging.getLogger(__name__)

VERSION = 1
RECORD = 'result.json'
ANIMATION = 'animation.mp4'
DRIVER = 'driver.mp4'
POSTER = 'poster.jpg'
GLB = 'person.glb'
BVH = 'motion.bvh'
TRANSPARENT = ('transparent.webm', 'transparent.mov')
DOWNLOADS = (ANIMATION, 'animation.gif', *TRANSPARENT, GLB, BVH)
LONGEST_NAME = 50  # Characters before the suffix. At four bytes each, that fits every file system.


@dataclass
class Result:
    id: str
    created: str
    recipe: Recipe
    inputs: dict[str, str]  # Each upload's path in the result's folder.
    steps: dict[str, float] = field(default_factory=dict)  # The seconds that each took.
    notes: list[str] = field(default_factory=list)


class Store:
    """A result is made among the uploads, and moves out once it is complete. It has hard links to its inputs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.uploads = folder / '.mmqscraft-uploads'
        self.results = {result.id: result for result in _read_results(folder)}

    async def receive(self, name: str, chunks: AsyncIterable[bytes]) -> str:
        checksum = hashlib.sha256()
        with tempfile.TemporaryDirectory(dir=self.uploads) as scratch:
            draft = Path(scratch, _plain(name))
            with draft.open('wb') as file:
                async for chunk in chunks:
                    checksum.update(chunk)
                    file.write(chunk)
            upload = f'{checksum.hexdigest()[:16]}/{draft.name}'
            self._link(upload, draft)
        return upload

    def upload_path(self, upload: str) -> Path:
        if not (UPLOAD.fullmatch(upload) and (self.uploads / upload).is_file()):
            raise UserError(f'{Path(upload).name}: no longer here, as the server has restarted; choose it again')
        return self.uploads / upload

    def check_uploads(self, request: object) -> None:
        for name, upload in uploads_of(request):
            with blaming(name):
                self.upload_path(upload)

    def begin(self, recipe: Recipe) -> Result:
        self.check_uploads(recipe)
        now = datetime.now(UTC)
        result = Result(f'{now.astimezone():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}', now.isoformat(), recipe, {})
        (self.draft(result) / 'inputs').mkdir(parents=True)
        for number, upload in enumerate(dict.fromkeys(upload for _, upload in uploads_of(recipe)), 1):
            path = f'inputs/{Path(upload).name}'
            while (self.draft(result) / path).exists():
                path = f'inputs/{number}-{Path(path).name}'
            (self.draft(result) / path).hardlink_to(self.uploads / upload)
            result.inputs[upload] = path
        self.results[result.id] = result
        return result

    def finish(self, result: Result) -> None:
        (self.draft(result) / RECORD).write_text(json.dumps({'version': VERSION, **asdict(result)}, indent=1))
        self.draft(result).rename(self.home(result))

    def restore_uploads(self, result: Result) -> None:
        for upload, path in result.inputs.items():
            source = self.home(result) / 'inputs' / Path(path).name
            if not (source.is_file() or (self.uploads / upload).exists()):
                raise UserError(f'{source}: no such file')
            self._link(upload, source)

    def erase(self, result: Result) -> None:
        for folder in (self.draft(result), self.home(result)):
            if folder.exists():
                shutil.rmtree(folder)

    def draft(self, result: Result) -> Path:
        return self.uploads / result.id

    def home(self, result: Result) -> Path:
        return self.folder / result.id

    def described(self, result: Result) -> dict[str, Any]:
        home = self.home(result)
        return {
            **asdict(result),
            'files': [name for name in DOWNLOADS if (home / name).is_file()],
            'command': [shlex.join(['cd', str(home)]), *command_lines(result.recipe, result.inputs)],
        }

    def _link(self, upload: str, source: Path) -> None:
        path = self.uploads / upload
        path.parent.mkdir(exist_ok=True)
        if not path.exists():
            path.hardlink_to(source)


@contextmanager
def open_store(folder: PathLike) -> Iterator[Store]:
    path = Path(folder).expanduser().resolve()
    lock = FileLock(path / '.mmqscraft-lock', blocking=False)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise UserError(f'{folder}: another `mmqscraft web` is using it; stop that, or choose a --folder') from error
    except OSError as error:
        raise UserError(f'{folder}: cannot be written: {reason(error)}') from error
    store = Store(path)
    shutil.rmtree(store.uploads, ignore_errors=True)  # Those of a server that was killed.
    store.uploads.mkdir(mode=0o700)
    try:
        yield store
    finally:
        shutil.rmtree(store.uploads, ignore_errors=True)
        lock.release()


def _read_results(folder: Path) -> Iterator[Result]:
    for path in sorted(folder.glob(f'*/{RECORD}')):
        try:
            record = json.loads(path.read_bytes())
            check_version(path, str(record.pop('version')), VERSION)
            result = Result(**record | {'id': path.parent.name, 'recipe': parsed(Recipe, record['recipe'])})
            if result.inputs.keys() != {upload for _, upload in uploads_of(result.recipe)}:
                raise ValueError('its inputs are not those of its recipe')
        except (UserError, OSError, ValueError, TypeError, LookupError, AttributeError) as error:
            logger.warning('%s: left out, as it cannot be read: %s', path.parent, reason(error))
        else:
            yield result


def _plain(name: str) -> str:
    """A file name that every system takes, and that is neither hidden nor a path."""
    stem, dot, suffix = re.sub(r'[\0-\x1f<>:"/\\|?*]', '_', name).rpartition('.')
    return f'{stem.lstrip(". ")[:LONGEST_NAME] or "file"}{dot}{suffix}'
