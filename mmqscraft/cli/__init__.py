"""The `mmqscraft` command: argument parsing and messages only."""

import errno
import logging
import signal
import sys
from collections.abc import Sequence

from mmqscraft.cli.parser import build_parser
from mmqscraft.errors import UserError, is_out_of_memory, reason

FULL_DISK = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter('mmqscraft: %(message)s'))
    logger = logging.getLogger('mmqscraft')
    logger.handlers = [handler]
    logger.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinds as Ctrl-C does, removing partial files.
    try:
        args.run(args)
    except UserError as error:
        # From a DataLoader's worker, the message comes at the end of a traceback.
        message = str(error).rpartition(f'{UserError.__module__}.UserError: ')[2].strip()
        print(f'mmqscraft: error: {message}', file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print('mmqscraft: interrupted', file=sys.stderr)
        return 130
    except Exception as error:
        if is_out_of_memory(error):
            message = 'out of memory; a smaller --size needs less' if 'photo_pose' in args else 'out of memory'
        elif isinstance(error, OSError) and error.errno in FULL_DISK:  # Such as for numba's cache, on the first run.
            message = f'the disk is full: {reason(error)}'
        else:
            raise
        print(f'mmqscraft: error: {message}', file=sys.stderr)
        return 1
    return 0
