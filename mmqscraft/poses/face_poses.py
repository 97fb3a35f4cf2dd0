"""A face's 68 landmarks as a pose in the `FACE` layout, which the paper's model takes in the place of a body's."""

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import FACE, FACE_68, found, found_points
from mmqscraft.poses.smoothing import interpolated

# In the size of the landmarks, which end at the brows: the head's reach from their middle, and how far above it is.
HEAD_REACH = 0.62
HEAD_RISE = 0.1


def face_pose(mesh: np.ndarray) -> np.ndarray:
    """(..., FACE, 3) from the (..., 468, 4) mesh."""
    return mesh[..., FACE_68, :][..., [0, 1, 3]]


def face_poses(motion: Motion) -> np.ndarray:
    """(T, FACE, 3), as they were found."""
    if motion.face is None or not found(poses := face_pose(motion.face)).all(-1).any():
        raise UserError(f'{motion.name}: no face found')
    return poses


def head_corners(poses: np.ndarray) -> np.ndarray:
    """The two corners of a box that holds the head in all these poses."""
    faces = [points for pose in poses if len(points := found_points(pose))]
    size = np.array([[np.ptp(points, axis=0).max()] for points in faces])
    middle = np.array([(points.min(0) + points.max(0)) / 2 for points in faces]) - size * (0, HEAD_RISE)
    return np.stack([(middle - HEAD_REACH * size).min(0), (middle + HEAD_REACH * size).max(0)])


def filled_face_poses(motion: Motion) -> np.ndarray:
    """As `face_poses`, with those that were not found taken from the frames around them."""
    poses = face_poses(motion)
    whole = found(poses).all(-1)
    points = [interpolated(motion.times, motion.times[whole], track) for track in poses[whole].swapaxes(0, 1)]
    return np.dstack([np.stack(points, axis=1), np.ones((len(poses), len(FACE)))])


def retarget_face(motion: Motion, photo_pose: np.ndarray) -> np.ndarray:
    """(T, FACE, 3) poses in the photo's pixels.

    The photo's landmarks move as the driver's do from the frame that is most like the photo, as in FOMM. So the face
    keeps its own proportions. A picture has no movement, and gives its landmarks at the photo's size and place.
    """
    poses = filled_face_poses(joined_shots(motion))
    driver = poses[..., :2]
    photo = photo_pose[:, :2]
    scales = _spread(photo) / _spread(driver)
    placed = photo.mean(0) + scales * (driver - driver.mean(1, keepdims=True))
    if motion.continuous and len(motion) > 1:
        best = np.square(placed - photo).sum((1, 2)).argmin()
        placed = photo + scales[best] * (driver - driver[best])
    return np.dstack([placed, poses[..., 2]]).astype(np.float32)


def _spread(points: np.ndarray) -> np.ndarray:
    """(..., N, 2) to (..., 1, 1)."""
    return np.sqrt(points.var(-2, keepdims=True).sum(-1, keepdims=True)).clip(1e-6)
