"""Putting the driver's motion on the photo's body."""

from dataclasses import replace

import numpy as np

from mmqscraft.errors import UserError
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.proportions import NECK, TREE, heights, true_lengths, visible_lengths, with_spine
from mmqscraft.poses.skeleton import BODY, JOINT, found
from mmqscraft.poses.smoothing import interpolated

ANKLES = [JOINT['left_ankle'], JOINT['right_ankle']]
# In body heights: how near a driving pose must be to the photo's to count as the same, and the least jump.
SAME_POSE, JUMP = 0.025, 0.03


def in_frame(motion: Motion, size: tuple[int, int]) -> np.ndarray:
    """The driver's joints as they are, with the driver's frame centred on the photo and as high as it."""
    if motion.size is None:
        raise UserError(f'{motion.name}: these keypoints have no frame size, so they need retargeting')
    scale = size[1] / motion.size[1]
    return motion.keypoints * (scale, scale, 1) + ((size[0] - motion.size[0] * scale) / 2, 0, 0)


def retarget(motion: Motion, photo_pose: np.ndarray) -> np.ndarray:
    """(T, BODY, 3) poses in the photo's pixels.

    Each bone is the driver's, times the photo's true length over the driver's. So directions and foreshortening
    are the driver's, whatever pose either starts in. Joints that the driver never shows stay as in the photo.
    """
    if not motion.continuous and len(motion) > 1:
        stills = (replace(motion, keypoints=pose[None], times=np.zeros(1)) for pose in motion.keypoints)
        return np.concatenate([retarget(still, photo_pose) for still in stills])
    driver, photo = with_spine(motion.keypoints), with_spine(photo_pose)
    if not found(driver[:, NECK]).any():
        raise UserError(f'{motion.name}: the shoulders are never seen, so the motion cannot be retargeted')
    ratios, scale, height = _ratios(driver, photo)
    points = _completed(driver, motion.times, photo, scale)
    shown = found(driver).any(0)
    result = np.zeros_like(points)
    for bone, ratio in zip(TREE, ratios, strict=True):
        for parent, child in zip(bone.parents, bone.children, strict=True):
            result[:, child] = result[:, parent] + (points[:, child] - points[:, parent]) * (
                ratio if shown[child] else scale
            )
    if feet := [ankle for ankle in ANKLES if found(photo[ankle])]:
        feet = [ankle for ankle in feet if shown[ankle]] or feet
        path = _footing(points[:, feet]) * shown[feet].all()
        ground = np.percentile(path[motion.times <= motion.times[0] + 1, 1], 75)
        start = path[0, 0], ground if (ground - path[0, 1]) * scale > JUMP * height else path[0, 1]
        shift = _footing(photo[feet, :2]) + (path - start) * scale - _footing(result[:, feet])
    else:
        shift = photo[NECK, :2] + (points[:, NECK] - points[0, NECK]) * scale
    confidence = np.where(shown, driver[..., 2], photo[:, 2])[..., None]
    return np.concatenate([result + shift[:, None], confidence], axis=-1)[:, : len(BODY)].astype(np.float32)


def _footing(ankles: np.ndarray) -> np.ndarray:
    """(..., feet, 2) to the point amid the feet, on the ground under the lower one."""
    return np.stack([ankles[..., 0].mean(-1), ankles[..., 1].max(-1)], axis=-1)


def _ratios(driver: np.ndarray, photo: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The photo's length over the driver's, for each bone and for the whole body, and the photo's standing height."""
    (theirs, their_height), (ours, height) = true_lengths(driver), true_lengths(photo[None])
    # Where the driver strikes the photo's pose, both are foreshortened alike, and lengths compare directly.
    lengths, own = visible_lengths(driver), visible_lengths(photo[None])[0]
    sizes = heights(lengths)
    shapes = (driver - driver[:, [NECK]])[..., :2] / sizes[:, None, None] - (photo - photo[NECK])[:, :2] / height
    shared = found(driver) & found(photo)
    misfits = (np.linalg.norm(shapes, axis=-1) * shared).sum(-1) / shared.sum(-1).clip(1)
    misfits[2 * shared.sum(-1) < found(photo).sum()] = np.inf
    best = misfits.argmin()
    trust, scale = np.exp(-((misfits[best] / SAME_POSE) ** 2)), height / sizes[best]
    clear = np.minimum(lengths[best] * scale, own) > 0.04 * height
    direct = np.where(clear, own / lengths[best].clip(1e-12), scale).clip(0.7 * scale, 1.4 * scale)
    if trust < 1e-3:
        trust, direct = 0.0, np.zeros_like(direct)
    return trust * direct + (1 - trust) * ours / theirs, trust * scale + (1 - trust) * height / their_height, height


def _completed(driver: np.ndarray, times: np.ndarray, photo: np.ndarray, scale: float) -> np.ndarray:
    """(T, joints, 2) positions with none missing. A hidden joint keeps its place beside its parent."""
    seen, points = found(driver), driver[..., :2].copy()
    points[:, NECK] = interpolated(times, times[seen[:, NECK]], points[seen[:, NECK], NECK])
    for bone in TREE:
        for parent, child in zip(bone.parents, bone.children, strict=True):
            if (known := seen[:, child]).any():
                offsets = interpolated(times, times[known], (points[:, child] - points[:, parent])[known])
            else:
                offsets = (photo[child, :2] - photo[parent, :2]) / scale * found(photo[[parent, child]]).all()
            points[:, child] = points[:, parent] + offsets
    return points
