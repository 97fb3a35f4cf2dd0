"""Telling the files that a command wrote to a folder from the user's own."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output, replacing, write_bytes


class Ledger:
    """A hidden file in the folder, with the checksum of each file that the `writer` wrote and what it was made from."""

    def __init__(self, folder: PathLike, writer: str) -> None:
        self.path = Path(folder)
        self.writer = writer
        self.record = check_output(self.path / f'.{writer}-checksums')
        lines = self.record.read_text(errors='replace').splitlines() if self.record.exists() else []
        self.origins = dict(line.partition(' ')[::2] for line in lines)

    def origin(self, name: str) -> str | None:
        """What the file was made from; None if it is not there. It refuses a file that someone else wrote."""
        path = check_output(self.path / name)
        if not path.exists():
            return None
        if (origin := self.origins.get(checksum(path))) is None:
            raise self._refusal(path, 'file')
        return origin

    def claim_folders(self, names: Sequence[str]) -> None:
        """From now on, all that is in them is the writer's. It refuses any that someone else made."""
        for name in names:
            if (self.path / name).exists() and name not in self.origins:
                raise self._refusal(self.path / name, 'folder')
        self._add(dict.fromkeys(names, ''))

    @contextmanager
    def writing(self, name: str, origin: str = '') -> Iterator[Path]:
        with replacing(self.path / name) as draft:
            yield draft
            self._add({checksum(draft): origin})

    def _add(self, origins: dict[str, str]) -> None:
        self.origins |= origins
        write_bytes(self.record, '\n'.join(map(' '.join, self.origins.items())).encode())

    def _refusal(self, path: Path, kind: str) -> UserError:
        return UserError(f'{path}: the {self.writer} did not write this {kind}; move it, or choose another --out')


def checksum(path: Path) -> str:
    with path.open('rb') as file:
        return hashlib.file_digest(file, 'sha256').hexdigest()
