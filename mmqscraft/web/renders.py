"""The slow worker's functions. It keeps the last few photos and drivers prepared."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from queue import Empty

import numpy as np

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.choices import DriverChoices
from mmqscraft.apis.live import mirror
from mmqscraft.apis.pose import open_driver
from mmqscraft.apis.prepared import PreparedDriver, PreparedPhoto
from mmqscraft.apis.previews import from_jpeg, to_jpeg, write_driver_preview
from mmqscraft.web.recipes import Clip, Recipe, Setting, Sitter, Sitting
from mmqscraft.web.store import ANIMATION, BVH, DRIVER, GLB, POSTER, TRANSPARENT
from mmqscraft.web.worker import Link

KEPT = 3
SECONDS_BETWEEN_FRAMES = 0.15  # Of those that are shown while an animation is made.
LIVE_PATIENCE = 15  # Seconds without a picture, after which Live gives way to other work.
POSTER_SIDE = 320
type Shelf[Key, Value] = dict[Key, tuple[Value, list[str]]]  # With the warnings that making each gave.

_animator = Animator()
_photos: Shelf[tuple[Sitter, bool], PreparedPhoto] = {}
_drivers: Shelf[Clip, PreparedDriver] = {}


def prepare(link: Link, sitting: Sitting) -> None:
    _photo(link, sitting.sitter, sitting.frame)


def animate(link: Link, recipe: Recipe, folder: str) -> None:
    clip = recipe.clip
    opened = open_driver(clip.driver, DriverChoices(clip.person, clip.start, clip.end))
    _animator.background(recipe.setting.background, opened)  # Faults in these two are told before the slow work.
    _write(link, recipe, Path(folder, ANIMATION), Path(folder, POSTER))
    write_driver_preview(clip.driver, Path(folder, DRIVER), clip.start, clip.end, link.progress)


def export(link: Link, recipe: Recipe, out: Path) -> None:
    setting = recipe.setting
    if out.name in TRANSPARENT:
        setting = replace(setting, background='transparent')
    elif out.name in (GLB, BVH):
        setting = Setting(expression=setting.expression)
    _write(link, replace(recipe, setting=setting), out)


def live(link: Link, sitter: Sitter) -> None:
    def pictures() -> Iterator[tuple[float, np.ndarray]]:
        link.progress('Live')
        with suppress(Empty):
            while given := link.inbox.get(timeout=LIVE_PATIENCE):
                seconds, jpeg = given
                yield seconds, from_jpeg(jpeg)

    for frame, seen in mirror(_photo(link, sitter), pictures()):
        link.send('answer', to_jpeg(frame), seen)


def _write(link: Link, recipe: Recipe, out: Path, poster: Path | None = None) -> None:
    link.send('stage', 1)
    photo = _photo(link, recipe.sitter, recipe.setting.frame)
    link.send('stage', 2)
    driver = _driver(link, recipe.clip)
    link.send('stage', 3)
    link.progress('Setting the scene')
    preview = _previewer(link, poster, len(driver.motion) // 3) if poster else None
    _animator.animate(photo, driver, out, progress=link.progress, preview=preview, **vars(recipe.setting))


def _previewer(link: Link, poster: Path, poster_frame: int) -> Callable[[np.ndarray], None]:
    """Sends the page a frame now and then, and keeps one as the poster."""
    numbers = count()
    shown = -math.inf

    def preview(frame: np.ndarray) -> None:
        nonlocal shown
        if next(numbers) == poster_frame:
            poster.write_bytes(to_jpeg(frame, POSTER_SIDE))
        if time.monotonic() - shown > SECONDS_BETWEEN_FRAMES:
            shown = time.monotonic()
            link.send('frame', to_jpeg(frame))

    return preview


def _photo(link: Link, sitter: Sitter, frame: str | None = None) -> PreparedPhoto:
    for_cropping = bool(frame and sitter.size)

    def make() -> PreparedPhoto:
        link.progress('Making the avatar')
        return _animator.prepare_photo(
            sitter.photo,
            more_photos=sitter.more_photos,
            person=sitter.photo_person,
            size=sitter.size,
            for_cropping=for_cropping,
        )

    return _kept(link, _photos, (sitter, for_cropping), make)


def _driver(link: Link, clip: Clip) -> PreparedDriver:
    return _kept(link, _drivers, clip, lambda: _animator.prepare_driver(**vars(clip), progress=link.progress))


def _kept[Key, Value](link: Link, shelf: Shelf[Key, Value], key: Key, make: Callable[[], Value]) -> Value:
    """The one that was used longest ago makes room."""
    if key in shelf:
        value, notes = shelf.pop(key)
        for note in notes:
            link.note(note)
    else:
        earlier = len(link.notes)
        value = make()
        notes = link.notes[earlier:]
    shelf[key] = value, notes
    if len(shelf) > KEPT:
        del shelf[next(iter(shelf))]
    return value
