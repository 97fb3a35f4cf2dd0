"""Our own file of one person's motion, as JSON."""

import base64
import json
import math
import zlib
from typing import Any

import numpy as np

from mmqscraft.files import PathLike, write_bytes
from mmqscraft.poses.files.values import frame_size, numbers
from mmqscraft.poses.motion import SHAPES, Motion
from mmqscraft.poses.skeleton import BODY, body_size, convert, is_person, standard_names, thresholded

FORMAT = 'mmqscraft-poses'
VERSION = 2
MAX_SECONDS = 24 * 3600
MAX_FRAME_SECONDS = 3600
BY_JOINT = ('keypoints', 'depth', 'guesses')  # In the order of `joints`.
STEPS_PER_BODY = 8192  # To what the packed arrays are rounded.
CONFIDENCE_STEP = 1 / 128


def write_pose_file(motion: Motion, out: PathLike) -> None:
    content = {
        'format': FORMAT,
        'version': VERSION,
        'size': motion.size,
        'continuous': motion.continuous,
        'exact': motion.exact,
        'cuts': motion.cuts,
        'duration': motion.duration,
        'joints': BODY,
        'times': motion.times.tolist(),
    }
    size = np.median([body_size(pose) for pose in motion.keypoints[is_person(motion.keypoints)]])
    step = 2.0 ** math.floor(math.log2(size / STEPS_PER_BODY))
    for name, array in motion.arrays.items():
        content[name] = array.astype(float).round(4).tolist() if name in BY_JOINT else _packed(array, step)
    write_bytes(out, json.dumps(content, separators=(',', ':')).encode())


def parse_pose_file(content: dict[str, Any], name: str) -> tuple[Motion, list[str]]:
    """The motion, and the names of the joints that it has no place for.

    Raises ValueError, KeyError or TypeError for content that is not as docs/formats.md has it.
    """
    _check_version(content['version'])
    times, duration = _timing(content)
    joints, unknown = standard_names(content['joints'])
    keypoints = numbers(content['keypoints'], 'keypoints')
    if keypoints.shape != (len(times), len(joints), 3):
        raise ValueError('`keypoints` must hold x, y and confidence for each of `times` and `joints`')
    keypoints = thresholded(convert(keypoints, joints), 0)
    if not is_person(keypoints).any():
        raise ValueError('it has no person with joints that we know' + (f', only {unknown[0]!r}...' if unknown else ''))
    motion = Motion(
        name,
        keypoints,
        times,
        duration,
        None if content.get('size') is None else frame_size(content['size'], '`size`'),
        continuous=bool(content.get('continuous', True)),
        cuts=_cuts(content.get('cuts') or [], len(times)),
        exact=bool(content.get('exact', False)),
    )
    optional = [key for key in SHAPES if key != 'keypoints' and content.get(key) is not None]
    return motion.with_arrays({key: _array(content[key], key, len(times), joints) for key in optional}), unknown


def _check_version(version: Any) -> None:
    number = float(version) if str(version).replace('.', '', 1).isdecimal() else 0
    if number > VERSION:
        raise ValueError(f'it has format version {version}, and this release reads up to {VERSION}; upgrade mmqscraft')
    if number not in range(1, VERSION + 1):
        raise ValueError(f'`version` must be a whole number from 1 to {VERSION}')


def _timing(content: dict[str, Any]) -> tuple[np.ndarray, float]:
    times = numbers(content['times'], 'times')
    duration = numbers(content['duration'], 'duration')
    if times.ndim != 1 or not times.size or np.isnan(times).any():
        raise ValueError('`times` must be a list of seconds')
    if duration.ndim or np.isnan(duration):
        raise ValueError('`duration` must be a number of seconds')
    periods = np.diff(times, append=duration)
    if not (times[0] >= 0 and (periods > 0).all() and duration <= MAX_SECONDS):
        raise ValueError('`times` must rise from 0 and end before `duration`, which is at most a day')
    if max(times[0], periods.max()) > MAX_FRAME_SECONDS:
        raise ValueError('`times` and `duration` make one frame last over an hour; they must be in seconds')
    return times, float(duration)


def _cuts(value: Any, frames: int) -> tuple[int, ...]:
    cuts = numbers(value, 'cuts')
    if cuts.ndim != 1 or not np.isin(cuts, range(frames)).all():
        raise ValueError('`cuts` must list frames, counted from 0')
    return tuple(np.unique(cuts[cuts > 0]).astype(int).tolist())


def _array(value: Any, key: str, frames: int, joints: list[str]) -> np.ndarray:
    shape = (frames, len(joints), *SHAPES[key][1:]) if key in BY_JOINT else (frames, *SHAPES[key])
    array = _unpacked(value, key, shape) if isinstance(value, dict) else numbers(value, key)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f'`{key}` must hold {" x ".join(map(str, shape))} finite numbers')
    if key in BY_JOINT:
        array = convert(np.atleast_3d(array), joints).reshape(frames, *SHAPES[key])
    return array.astype(np.float32, copy=False)


def _packed(points: np.ndarray, step: float) -> dict[str, Any]:
    """Each frame as its change from the last, in whole steps. Small numbers compress well."""
    steps = [step, step, step, CONFIDENCE_STEP]
    compressor = zlib.compressobj()
    data = bytearray()
    last = np.zeros(points.shape[1:], '<i4')
    for frame in points:
        rounded = (frame / steps).round().clip(-(2**29), 2**29).astype('<i4')
        data += compressor.compress((rounded - last).tobytes())
        last = rounded
    return {'steps': steps, 'changes': base64.b64encode(data + compressor.flush()).decode()}


def _unpacked(packed: dict[str, Any], key: str, shape: tuple[int, ...]) -> np.ndarray:
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(packed['changes']), 4 * math.prod(shape) + 4)
        changes = np.frombuffer(data, '<i4').reshape(shape)
    except (zlib.error, ValueError, TypeError) as error:
        raise ValueError(f'`{key}` is damaged, or has another number of frames than `times`') from error
    return changes.cumsum(0, dtype=np.int32).astype(np.float32) * numbers(packed['steps'], 'steps').astype(np.float32)
