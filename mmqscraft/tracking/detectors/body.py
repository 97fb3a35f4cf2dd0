"""A body's 33 points, their depth and its mask, by MediaPipe's BlazePose, in a region that is known to hold it."""

import numpy as np
from scipy.special import expit

from mmqscraft.media.photo import size_of
from mmqscraft.poses.skeleton import BLAZEPOSE_33, BODY, JOINT, found, thresholded
from mmqscraft.tracking.detectors.base import Detection
from mmqscraft.tracking.detectors.crops import Crop
from mmqscraft.tracking.detectors.depth import depth_in_pixels
from mmqscraft.tracking.detectors.networks import Network

_OUTPUTS = ['Identity', 'Identity_1', 'Identity_3', 'Identity_4']  # Points, presence, heatmaps, points in metres.
_LANDMARKER = Network('pose_landmark_full', _OUTPUTS, streams=2)
_SEGMENTER = Network('pose_landmark_full', [*_OUTPUTS, 'Identity_2'], float32=True)
_BODY = [BLAZEPOSE_33.index(name) for name in BODY]
_PALMS = np.array(
    [[BLAZEPOSE_33.index(f'{side}_{finger}') for finger in ('pinky', 'index', 'thumb')] for side in ('left', 'right')]
)
_SHOULDERS = [JOINT['left_shoulder'], JOINT['right_shoulder']]
_ROOM = 1.25  # MediaPipe's own margin around the body's circle.


def body_in(image: np.ndarray, region: np.ndarray, threshold: float, segment: bool) -> Detection | None:
    """With `segment`, it has a mask, and is found in float32."""
    centre, top = region
    crop = Crop(centre, _ROOM * (top - centre), 256)
    network = _SEGMENTER if segment else _LANDMARKER
    landmarks, presence, heatmaps, metres, *mask = network(crop.pixels(image))
    if presence <= 0.5:
        return None
    landmarks = landmarks.reshape(39, 5)  # The next two after the body's are the region.
    points = crop.to_picture(_refined(landmarks[:, :2], heatmaps))
    visibility = expit(landmarks[:33, 3])
    depth = depth_in_pixels(points[:33], metres.reshape(39, 3)[:33], visibility + 1e-3)
    joints = np.column_stack([points[:33], depth, visibility]).astype(np.float32)
    return Detection(
        pose=_trusted(np.delete(joints[_BODY], 2, axis=-1), threshold),
        region=points[33:35],
        mask=crop.pasted(expit(mask[0]), size_of(image)) if segment else None,
        extras={'depth': joints[_BODY, 2], 'guesses': joints[_BODY, :2], 'palms': joints[_PALMS]},
    )


def _trusted(joints: np.ndarray, threshold: float) -> np.ndarray:
    """A close-up keeps its doubtful shoulders, since all sizes and places are measured from them."""
    pose = thresholded(joints, threshold)
    if found(pose[JOINT['nose']]) and not found(pose[_SHOULDERS]).any():
        pose[_SHOULDERS] = joints[_SHOULDERS]
    return pose


def _refined(points: np.ndarray, heatmaps: np.ndarray) -> np.ndarray:
    """Moves each point to the centre of mass of the 7x7 cells around it in its (64, 64) heatmap, if that is sure."""
    own = np.trunc(points / 4).astype(int)
    cells = own[:, None] + np.mgrid[-3:4, -3:4].reshape(2, -1).T
    inside = ((cells >= 0) & (cells < 64)).all(-1)
    columns, rows = np.moveaxis(cells.clip(0, 63), -1, 0)
    heat = expit(heatmaps[rows, columns, np.arange(len(points))[:, None]]) * inside
    sure = ((own >= 0) & (own < 64)).all(-1) & (heat.max(-1) >= 0.5)
    centres = 4 * (heat[..., None] * cells).sum(1) / heat.sum(1, keepdims=True).clip(1e-9)
    return np.where(sure[:, None], centres, points)
