"""Our own file of one person's motion, as JSON."""

import json
from typing import Any

import numpy as np

from mmqscraft.files import PathLike, write_bytes
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, convert, is_person, thresholded

FORMAT, VERSION = 'mmqscraft-poses', 1
MAX_SECONDS = 24 * 3600


def write_pose_file(motion: Motion, out: PathLike) -> None:
    content = {
        'format': FORMAT,
        'version': VERSION,
        'size': motion.size,
        'continuous': motion.continuous,
        'duration': motion.duration,
        'joints': BODY,
        'times': motion.times.tolist(),
        'keypoints': motion.keypoints.astype(float).round(4).tolist(),
    }
    write_bytes(out, json.dumps(content).encode())


def parse_pose_file(content: dict[str, Any], name: str) -> Motion:
    """Raises ValueError, KeyError or TypeError for content that is not as `write_pose_file` writes it."""
    if str(content['version']) != str(VERSION):
        raise ValueError(f'it has format version {content["version"]}, not {VERSION}; upgrade mmqscraft')
    times, keypoints = np.array(content['times'], float), np.array(content['keypoints'], float)
    if times.ndim != 1 or keypoints.shape != (len(times), len(content['joints']), 3):
        raise ValueError('`keypoints` must hold x, y and confidence for each of `times` and `joints`')
    duration = float(content['duration'])
    if not (times[0] >= 0 and (np.diff(times, append=duration) > 0).all() and duration <= MAX_SECONDS):
        raise ValueError('`times` must rise from 0 and end before `duration`, which is at most a day')
    size = content.get('size')
    if size is not None and (len(size) != 2 or not min(size) > 0):
        raise ValueError('`size` must be a width and a height, or null')
    keypoints = thresholded(convert(keypoints, content['joints']), 0)
    if not is_person(keypoints).any():
        raise ValueError('it has no person with joints that we know')
    return Motion(name, keypoints, times, duration, size and (size[0], size[1]), bool(content.get('continuous', True)))
