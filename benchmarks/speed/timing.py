"""Clocks, and the machine's limit."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache

import torch

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)
"""


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The best of so many runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of an `mmqscraft` command."""
    words = [sys.executable, '-c', _WATCHER, sys.executable, '-m', 'mmqscraft', *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    elapsed, peak = map(float, done.stdout.split())
    return elapsed, peak


@cache
def matrix_rates(side: int = 2048) -> dict[str, float]:
    numbers = 50 * torch.rand(side, side)
    low, whole = numbers.bfloat16(), numbers.to(torch.int8)
    products = {
        'fp32': lambda: numbers @ numbers,
        'bf16': lambda: low @ low,
        'int8': lambda: torch._int_mm(whole, whole),
    }
    return {kind: 2 * side**3 / 1e9 / seconds(product, 5) for kind, product in products.items()}


def compared(what: str, ours: float, theirs: float, target: float) -> None:
    verdict = 'met' if theirs / ours >= target else 'MISSED'
    print(
        f'  {what}: {ours:.3g} s against {theirs:.3g} s, {theirs / ours:.1f}x (target {target}x, {verdict})', flush=True
    )


def bounded(what: str, value: float, limit: float, unit: str) -> None:
    print(f'  {what}: {value:.2f} {unit} (target {limit}, {"met" if value < limit else "MISSED"})', flush=True)
