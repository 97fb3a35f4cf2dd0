"""Clocks, and the machine's limit."""

import subprocess
import sys
import time
from collections.abc import Callable

import torch

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)
"""
cpu_time = False  # Count the seconds of all cores, which other programs hardly change, and not the clock's.


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The best of so many runs."""
    clock = time.process_time if cpu_time else time.perf_counter
    times = []
    for _ in range(runs):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of an `mmqscraft` command."""
    words = [sys.executable, '-c', _WATCHER, sys.executable, '-m', 'mmqscraft', *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    elapsed, used, peak = map(float, done.stdout.split())
    return used if cpu_time else elapsed, peak


def matrix_rate(side: int = 2048) -> float:
    """In G operations a second, in float32."""
    numbers = torch.rand(side, side)
    return 2 * side**3 / 1e9 / seconds(lambda: numbers @ numbers, 2)


def bounded(what: str, value: float, limit: float, unit: str) -> None:
    print(f'  {what}: {value:.2f} {unit} (target {limit}, {"met" if value < limit else "MISSED"})', flush=True)
