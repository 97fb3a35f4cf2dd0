"""OpenPose's JSON, also as ControlNet and ComfyUI write it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mmqscraft.poses.files.values import IS_3D, Snapshot, frame_size, triples
from mmqscraft.poses.motion import SHAPES, Landmarks, transform
from mmqscraft.poses.skeleton import BODY_25, FACE_68, OPENPOSE_18, convert, found_points, thresholded

THRESHOLD = 0.05  # OpenPose's own default for a joint worth drawing.
_LAYOUTS = {18: OPENPOSE_18, 25: BODY_25}


def openpose_frame(content: Mapping[str, Any], name: str) -> Snapshot:
    people = [person for entry in content['people'] or [] if (person := _person(entry))]
    if content.get('canvas_width') is None:
        return Snapshot(name, people)
    size = frame_size([content['canvas_width'], content['canvas_height']], '`canvas_width` and `canvas_height`')
    for person in people:
        points = found_points(person['keypoints'])
        if len(points) and np.median(np.abs(points)) < 2:  # Shares of the canvas. Some writers give pixels.
            transform(person, size)
    return Snapshot(name, people, size)


def _person(entry: Mapping[str, Any]) -> Landmarks | None:
    body = _points(entry, 'pose', tuple(_LAYOUTS))
    if body is None:
        if entry.get('pose_keypoints_3d'):
            raise ValueError(IS_3D)
        return None
    person = {'keypoints': convert(body, _LAYOUTS[len(body)])}
    for side, part in enumerate(('hand_left', 'hand_right')):
        if (hand := _points(entry, part, (21,))) is not None:
            person.setdefault('hands', np.zeros(SHAPES['hands'], np.float32))[side] = _flat(hand)
    if (face := _points(entry, 'face', (68, 70))) is not None:  # The last two of 70 are the pupils.
        person['face'] = np.zeros(SHAPES['face'], np.float32)
        person['face'][list(FACE_68)] = _flat(face[:68])
    return person


def _points(entry: Mapping[str, Any], part: str, counts: tuple[int, ...]) -> np.ndarray | None:
    key = f'{part}_keypoints_2d' if f'{part}_keypoints_2d' in entry else f'{part}_keypoints'
    if not entry.get(key):
        return None
    points = triples(entry[key], key)
    if len(points) not in counts:
        raise ValueError(f'`{key}` has {len(points)} points; we know {" and ".join(map(str, counts))}')
    points[(points[:, :2] == -1).all(-1)] = 0  # ControlNet's mark for a missing point, whatever its confidence.
    return thresholded(points, THRESHOLD)


def _flat(points: np.ndarray) -> np.ndarray:
    return np.insert(points, 2, 0, axis=-1)
