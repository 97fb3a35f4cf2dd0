"""Times mmqscraft beside what it is compared with, in one run. Linux only.

python -m benchmarks.speed [SECTION]... [--cpu-time]
"""

# ruff: noqa: E402
import argparse
import os
import re
import tempfile
from pathlib import Path

import torch

from mmqscraft.compat import require_extra

require_extra()

from benchmarks.speed import commands, generation, motion, timing, training
from mmqscraft.devices import keep_freed_memory

SECTIONS = {
    'small': commands.small,
    'large': commands.large,
    'long': commands.long,
    'others': commands.others,
    'python': generation.python,
    'paper': generation.paper,
    'training': training.steps,
    'motion': motion.motion,
}

if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('sections', nargs='*', metavar='SECTION', help=f'{", ".join(SECTIONS)}; default: all')
    parser.add_argument('--cpu-time', action='store_true', help='without it, leave the machine alone meanwhile')
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f'there is no section {unknown.pop()}')
    timing.cpu_time = arguments.cpu_time
    keep_freed_memory()  # For the baselines too.
    processor = re.search(r'model name\s*: (.*)', Path('/proc/cpuinfo').read_text())
    print(f'{processor[1] if processor else "A CPU"}, {len(os.sched_getaffinity(0))} cores, torch {torch.__version__}')
    print(f'Matrix products in float32: {timing.matrix_rate():.0f} G operations/s')
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or SECTIONS:
            print(f'\n{name}', flush=True)
            SECTIONS[name](Path(scratch))
