"""Which frames lie between two times."""

import numpy as np

from mmqscraft.errors import UserError

TOLERANCE = 0.001  # Many containers round times to milliseconds.


def frames_between(times: np.ndarray, duration: float, start: float, end: float | None, name: str) -> slice:
    """From the frame that is on show at `start` to the last that begins before `end`, in seconds."""
    if not start >= 0:
        raise UserError(f'start {start:g}: must be 0 or more seconds')
    if end is not None and not end > start:
        raise UserError(f'end {end:g}: must come after the start, {start:g}')
    if start >= duration:
        raise UserError(f'{name}: lasts {duration:g} s, so nothing is left after a start at {start:g} s')
    first = max(int(np.searchsorted(times, start + TOLERANCE)) - 1, 0)
    stop = len(times) if end is None else int(np.searchsorted(times, end - TOLERANCE))
    return slice(first, max(stop, first + 1))
