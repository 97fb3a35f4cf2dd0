"""Progress bars, drawn on standard error."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar('T')
SECONDS_BETWEEN_LINES = 10


def with_progress(items: Iterable[T], total: int, label: str, show: bool = True) -> Iterator[T]:
    """A bar with the time left on a terminal; in a log, a line now and then."""
    console = Console(stderr=True)
    if not show:
        yield from items
    elif console.is_terminal:
        columns = TextColumn('{task.description}', markup=False), BarColumn(), MofNCompleteColumn()
        with Progress(*columns, TimeRemainingColumn(), console=console, transient=True) as bar:
            yield from bar.track(items, total=total, description=label)
    else:
        start = last_line = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if (now := time.monotonic()) - last_line > SECONDS_BETWEEN_LINES:
                left = timedelta(seconds=round((now - start) / done * max(total - done, 0)))
                console.out(f'{label}: {done}/{total}, {left} left', highlight=False)
                last_line = now
