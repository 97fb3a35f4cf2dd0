"""Progress, as a bar on standard error or as calls to the caller's function."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

import rich.progress
from rich.console import Console

# A function gets the step's label, how many of its items are done, and how many there are. It cancels by raising.
type Progress = bool | Callable[[str, int, int], object]
SECONDS_BETWEEN_LINES = 10


def with_progress[T](items: Iterable[T], total: int, label: str, progress: Progress = True) -> Iterator[T]:
    """`True` is a bar with the time left on a terminal, and in a log, a line now and then."""
    if callable(progress):
        return _calling(progress, items, total, label)
    if not progress:
        return iter(items)
    console = Console(stderr=True)
    show = _bar if console.is_terminal else _lines
    return show(console, items, total, label)


def _calling[T](report: Callable[[str, int, int], object], items: Iterable[T], total: int, label: str) -> Iterator[T]:
    report(label, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(label, done, total)


def _bar[T](console: Console, items: Iterable[T], total: int, label: str) -> Iterator[T]:
    columns = (
        rich.progress.TextColumn('{task.description}', markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(),
    )
    with rich.progress.Progress(*columns, console=console, transient=True) as bar:
        yield from bar.track(items, total=total, description=label)


def _lines[T](console: Console, items: Iterable[T], total: int, label: str) -> Iterator[T]:
    start = last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last_line > SECONDS_BETWEEN_LINES:
            left = timedelta(seconds=round((now - start) / done * max(total - done, 0)))
            console.out(f'{label}: {done}/{total}, {left} left', highlight=False)
            last_line = now
