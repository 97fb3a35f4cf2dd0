"""One driver for every photo in a folder."""

import hashlib
import os
import pickle
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.choices import ALL, Choices
from mmqscraft.apis.ledger import Ledger
from mmqscraft.apis.pose import Driver, open_driver
from mmqscraft.compositing.backgrounds import is_transparent
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike, existing, listing
from mmqscraft.media.photo import PHOTO_SUFFIXES
from mmqscraft.progress import Progress

_OF_ONE_PHOTO = 'photo', 'photo_person', 'out'  # Any other fault would come again with every photo.


@dataclass(frozen=True)
class BatchResult:
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)  # An earlier run made them, from the same inputs.
    failures: dict[Path, UserError] = field(default_factory=dict)  # By photo.


def is_batch(photo: PathLike, out: PathLike) -> bool:
    """Whether both are folders."""
    return os.path.isdir(photo) and (os.path.isdir(out) or not os.path.splitext(out)[1])


def animate_folder(
    animator: Animator,
    folder: PathLike,
    driver: Driver,
    out: PathLike,
    progress: Progress | None = None,
    **choices: Any,
) -> BatchResult:
    """Writes `out/NAME.mp4` for each photo, or `.webm` if it is transparent. `choices` are those of `animate`."""
    of_photo, of_driver, of_scene = chosen = Choices.of(**choices)
    if of_photo.more_photos or of_photo.photo_pose is not None:
        raise UserError(f'{folder}: --photo and --photo-pose are for one photo, not for a folder')
    names = _output_names(folder, '.webm' if is_transparent(of_scene.background) else '.mp4')
    animator.background(of_scene.background, open_driver(driver, of_driver))
    with blaming('out'):
        ledger = Ledger(out, 'batch')
    values = [value for step in chosen for value in vars(step).values()]
    settings = _fingerprint(driver, animator.path, animator.detector_choice, animator.options, *values)
    if of_photo.photo_person == ALL and of_driver.person is None:
        of_driver = replace(of_driver, person=ALL)
    prepared = None
    result = BatchResult()
    for photo, name in names.items():
        origin = _fingerprint(photo, settings)
        try:
            with blaming('out'):
                is_done = ledger.origin(name) == origin
            if is_done:
                result.kept.append(ledger.path / name)
                continue
            prepared = prepared or animator.prepare_driver(driver, progress=progress, **vars(of_driver))
            with ledger.writing(name, origin) as draft:
                animator.animate(photo, prepared, draft, progress=progress, **vars(of_photo), **vars(of_scene))
            result.written.append(ledger.path / name)
        except UserError as error:
            if error.argument not in _OF_ONE_PHOTO:
                raise
            result.failures[photo] = error.with_traceback(None)  # Or it would keep the photo's pixels.
    return result


@blaming('photo')
def _output_names(folder: PathLike, suffix: str) -> dict[Path, str]:
    """Photos that differ only in their suffixes keep those."""
    photos = [path for path in listing(existing(folder), PHOTO_SUFFIXES) if not path.is_dir()]
    if not photos:
        raise UserError(f'{folder}: holds no photos')
    stems = Counter(photo.stem.lower() for photo in photos)
    return {photo: (photo.stem if stems[photo.stem.lower()] == 1 else photo.name) + suffix for photo in photos}


def _fingerprint(*values: object) -> str:
    """Files count by their size and their time, so a long video need not be read."""
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, str | os.PathLike) and os.path.exists(value):
            files = listing(Path(value), ['']) if os.path.isdir(value) else [Path(value)]
            value = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
        digest.update(pickle.dumps(value))
    return digest.hexdigest()
