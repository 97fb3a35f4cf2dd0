"""Times mmqscraft beside what it is compared with, in one run. Linux only; leave the machine alone meanwhile.

python -m benchmarks.speed [SECTION]...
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

from benchmarks.speed import commands, generation, motion, training
from benchmarks.speed.timing import matrix_rates
from mmqscraft.devices import keep_freed_memory

SECTIONS = {
    'paper': generation.paper,
    'layered': generation.layered,
    'training': training.steps,
    'start': commands.start,
    'memory': commands.memory,
    'wide': commands.wide,
    'long': commands.long,
    'motion': motion.motion,
}

if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('sections', nargs='*', metavar='SECTION', help=f'{", ".join(SECTIONS)}; default: all')
    if unknown := set(chosen := parser.parse_args().sections) - set(SECTIONS):
        parser.error(f'there is no section {unknown.pop()}')
    keep_freed_memory()  # For the baselines too.
    processor = re.search(r'model name\s*: (.*)', Path('/proc/cpuinfo').read_text())
    print(f'{processor[1] if processor else "A CPU"}, {len(os.sched_getaffinity(0))} cores, torch {torch.__version__}')
    print('Matrix products, G operations/s:', ', '.join(f'{kind} {rate:.0f}' for kind, rate in matrix_rates().items()))
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen or SECTIONS:
            print(f'\n{name}', flush=True)
            SECTIONS[name](Path(scratch))
