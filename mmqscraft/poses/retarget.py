"""Putting the driver's motion on the photo's body."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.media.photo import size_of
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.proportions import NECK, TREE, heights, true_lengths, visible_lengths, with_spine
from mmqscraft.poses.skeleton import BODY, JOINT, found
from mmqscraft.poses.smoothing import interpolated

ANKLES = [JOINT['left_ankle'], JOINT['right_ankle']]
HIPS = [JOINT['left_hip'], JOINT['right_hip']]
MARGIN = 0.2  # In body heights: how near to the picture's side the hips may travel.
SAME_POSE = 0.025  # In body heights: how near a driving pose must be to the photo's to count as the same.
JUMP = 0.03  # In body heights: the least.


class Scales(NamedTuple):
    """The photo's lengths over the driver's."""

    bones: np.ndarray
    body: float


def poses_on_photo(motion: Motion, photo: np.ndarray, photo_pose: np.ndarray, retargeted: bool) -> np.ndarray:
    """The (T, BODY, 3) poses that the photo's person is to strike, in its pixels."""
    if not retargeted:
        return centred(motion, size_of(photo)).keypoints
    return _kept_in_view(retarget(joined_shots(motion), photo_pose), photo_pose, photo.shape[1])


def _kept_in_view(poses: np.ndarray, photo_pose: np.ndarray, width: int) -> np.ndarray:
    """With travel to the sides scaled down, if it would leave the picture. A sway always has room."""
    margin = MARGIN * true_lengths(with_spine(photo_pose)[None])[1]
    places = poses[:, HIPS, 0].mean(1)
    travel = places - places[0]
    rooms = np.where(travel > 0, width - places[0], places[0]) - margin
    excess = 1 - (rooms.clip(margin / 2) / np.abs(travel).clip(1e-9)).min(initial=1)
    return (poses - excess * travel[:, None, None] * (1, 0, 0)).astype(np.float32)


def centred(motion: Motion, size: tuple[int, int]) -> Motion:
    """The driver's joints as they are, with the driver's frame centred on a photo of this size and as high as it."""
    if motion.size is None:
        raise UserError(f'{motion.name}: these keypoints have no frame size, so they need retargeting')
    scale = size[1] / motion.size[1]
    return motion.transformed(scale, ((size[0] - motion.size[0] * scale) / 2, 0), size)


def retarget(motion: Motion, photo_pose: np.ndarray) -> np.ndarray:
    """(T, BODY, 3) poses in the photo's pixels.

    Each bone is the driver's, times the photo's true length over the driver's. So directions and foreshortening
    are the driver's, whatever pose either starts in. Joints that the driver never shows stay as in the photo.
    """
    if not motion.continuous and len(motion) > 1:
        stills = (replace(motion, keypoints=pose[None], times=np.zeros(1)) for pose in motion.keypoints)
        return np.concatenate([retarget(still, photo_pose) for still in stills])
    driver = with_spine(motion.keypoints)
    photo = with_spine(photo_pose)
    if not found(driver[:, NECK]).any():
        raise UserError(f'{motion.name}: the shoulders are never seen, so the motion cannot be retargeted')
    scales = _scales(driver, photo)
    points = _completed(driver, motion.times, photo, scales.body)
    shown = found(driver).any(0)
    result = np.zeros_like(points)
    for bone, bone_scale in zip(TREE, scales.bones, strict=True):
        for parent, child in zip(bone.parents, bone.children, strict=True):
            scale = bone_scale if shown[child] else scales.body
            result[:, child] = result[:, parent] + scale * (points[:, child] - points[:, parent])
    if feet := [ankle for ankle in ANKLES if found(photo[ankle])]:
        feet = [ankle for ankle in feet if shown[ankle]] or feet
        path = scales.body * _footing(points[:, feet]) * shown[feet].all()
        _, photo_height = true_lengths(photo[None])
        travel = path - _start(path, motion.times, photo_height)
        shift = _footing(photo[feet, :2]) + travel - _footing(result[:, feet])
    else:
        shift = photo[NECK, :2] + (points[:, NECK] - points[0, NECK]) * scales.body
    confidence = np.where(shown, driver[..., 2], photo[:, 2])[..., None]
    return np.concatenate([result + shift[:, None], confidence], axis=-1)[:, : len(BODY)].astype(np.float32)


def _footing(ankles: np.ndarray) -> np.ndarray:
    """(..., feet, 2) to the point amid the feet, on the ground under the lower one."""
    return np.stack([ankles[..., 0].mean(-1), ankles[..., 1].max(-1)], axis=-1)


def _start(path: np.ndarray, times: np.ndarray, height: float) -> np.ndarray:
    """The first of the (T, 2) footings, or the ground under it if the driver starts in the air."""
    x, y = path[0]
    ground = np.percentile(path[times <= times[0] + 1, 1], 75)
    return np.array([x, ground if ground - y > JUMP * height else y])


def _scales(driver: np.ndarray, photo: np.ndarray) -> Scales:
    driver_lengths, driver_height = true_lengths(driver)
    photo_lengths, photo_height = true_lengths(photo[None])
    estimated = Scales(photo_lengths / driver_lengths, photo_height / driver_height)

    # Where the driver strikes the photo's pose, both are foreshortened alike, and lengths compare directly.
    lengths = visible_lengths(driver)
    sizes = heights(lengths)
    driver_shapes = (driver - driver[:, [NECK]])[..., :2] / sizes[:, None, None]
    photo_shape = (photo - photo[NECK])[:, :2] / photo_height
    shared = found(driver) & found(photo)
    misfits = (np.linalg.norm(driver_shapes - photo_shape, axis=-1) * shared).sum(-1) / shared.sum(-1).clip(1)
    misfits[2 * shared.sum(-1) < found(photo).sum()] = np.inf
    best = misfits.argmin()
    trust = np.exp(-((misfits[best] / SAME_POSE) ** 2))
    if trust < 1e-3:
        return estimated
    body = photo_height / sizes[best]
    in_photo = visible_lengths(photo[None])[0]
    clear = np.minimum(lengths[best] * body, in_photo) > 0.04 * photo_height
    bones = np.where(clear, in_photo / lengths[best].clip(1e-12), body).clip(0.7 * body, 1.4 * body)
    return Scales(trust * bones + (1 - trust) * estimated.bones, trust * body + (1 - trust) * estimated.body)


def _completed(driver: np.ndarray, times: np.ndarray, photo: np.ndarray, scale: float) -> np.ndarray:
    """(T, joints, 2) positions with none missing. A hidden joint keeps its place beside its parent."""
    seen = found(driver)
    points = driver[..., :2].copy()
    points[:, NECK] = interpolated(times, times[seen[:, NECK]], points[seen[:, NECK], NECK])
    for bone in TREE:
        for parent, child in zip(bone.parents, bone.children, strict=True):
            if (known := seen[:, child]).any():
                offsets = interpolated(times, times[known], (points[:, child] - points[:, parent])[known])
            else:
                offsets = (photo[child, :2] - photo[parent, :2]) / scale * found(photo[[parent, child]]).all()
            points[:, child] = points[:, parent] + offsets
    return points
