"""The other side of `landmarks.py`. It runs on Python 3.11, with mediapipe 0.10.21 and the last mmqscraft that used it.

Usage: landmarks_reference.py holistic|body VIDEO OUT.npz
"""

import sys
import time
from typing import Any

import mediapipe
import numpy as np
from mmqscraft.poses.detectors import build_detector
from mmqscraft.poses.tracking import track_video

from mmqscraft.media.video import Video, open_video

PARTS = {'pose_landmarks': 33, 'left_hand_landmarks': 21, 'right_hand_landmarks': 21, 'face_landmarks': 468}


def points(found: Any, count: int, size: tuple[int, int]) -> np.ndarray:
    """(count, 3): x, y and visibility, or NaN."""
    if found is None:
        return np.full((count, 3), np.nan)
    return np.array([(point.x, point.y, point.visibility) for point in found.landmark]) * (*size, 1)


def holistic(video: Video) -> dict[str, Any]:
    with mediapipe.solutions.holistic.Holistic(smooth_landmarks=False) as graph:
        graph.process(np.zeros((8, 8, 3), np.uint8))  # Loads the networks.
        start = clocks()
        results = [graph.process(image) for _, image in video.frames()]
        seconds = clocks() - start
    parts = {name: [points(getattr(r, name), count, video.size) for r in results] for name, count in PARTS.items()}
    return dict(parts, seconds=seconds)


def body(video: Video) -> dict[str, Any]:
    detector = build_detector('mediapipe')
    track_video(open_video([image for _, image in video.frames(only=range(4))]), detector, person=0)
    start = clocks()
    keypoints = track_video(video, detector, person=0).keypoints
    return {'keypoints': keypoints, 'seconds': clocks() - start}


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


if __name__ == '__main__':
    kind, path, out = sys.argv[1:]
    np.savez(out, **{'holistic': holistic, 'body': body}[kind](open_video(path)))
