"""Work on several cores, in threads, for code that spends its time outside the interpreter."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController

WORKERS = min(os.process_cpu_count() or 1, 4)


def small_matrices() -> AbstractContextManager[object]:
    """Keeps NumPy and SciPy to one thread. On small matrices their others only spin, and take cores from real work."""
    return ThreadpoolController().select(internal_api='openblas').limit(limits=1)


def in_parallel[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, in order, and only a few items ahead of what has been taken."""
    with small_matrices(), ThreadPoolExecutor(WORKERS) as threads:
        yield from threads.map(work, items, buffersize=WORKERS + 1)
