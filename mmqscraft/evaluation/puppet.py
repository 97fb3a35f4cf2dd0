"""A baseline with no learning: cut the person along the nearest bone, move each piece, and paste it on the plate."""

import cv2
import numpy as np
import torch

from mmqscraft.compositing.plate import filled
from mmqscraft.models.layered.rig import Rig
from mmqscraft.poses.limbs import LIMBS, completed
from mmqscraft.tracking.portrait import Portrait

_BACK_TO_FRONT = ('foot', 'shin', 'thigh', 'torso', 'head', 'upper_arm', 'forearm')
_ORDER = [index for part in _BACK_TO_FRONT for index, limb in enumerate(LIMBS) if limb.endswith(part)]


def puppet_frames(portrait: Portrait, keypoints: np.ndarray) -> np.ndarray:
    """(T, side, side, 3) frames of a square photo in (T, BODY, 3) poses."""
    side = len(portrait.image)
    poses = torch.from_numpy(np.concatenate([portrait.pose[None], completed(keypoints)]))
    rig = Rig.of(poses * torch.tensor([2 / side, 2 / side, 1]) - torch.tensor([1, 1, 0]), torch.ones(len(poses)))
    distances = Rig(*(part[0] for part in rig)).fields(side)[0].numpy() * side / (2 * portrait.body_height)
    distances[LIMBS.index('torso')] -= 0.05  # It is wider than the other limbs.
    pieces = [np.dstack([portrait.image, np.array(portrait.mask) * (distances.argmin(0) == limb)]) for limb in _ORDER]
    # Each limb's own axes: along it, as long as it is; and across it, of unit length.
    along = rig.axis.numpy() + 1e-4
    lengths = np.linalg.norm(along, axis=-1, keepdims=True)
    stretch = (lengths / lengths[0]).clip(0.3, 2)
    stretch[:, LIMBS.index('head')] = 1
    axes = np.stack([along * stretch, along[..., ::-1] * (-1, 1)], -1) / lengths[..., None]
    starts = (rig.start.numpy() + 1) * side / 2 - 0.5
    frames = filled(portrait.image, portrait.hole)[None].repeat(len(keypoints), 0).astype(np.float32)
    for frame, turns, moved in zip(frames, axes[1:] @ np.linalg.inv(axes[0]), starts[1:], strict=True):
        for piece, limb in zip(pieces, _ORDER, strict=True):
            matrix = np.column_stack([turns[limb], moved[limb] - turns[limb] @ starts[0, limb]])
            placed = cv2.warpAffine(piece, matrix, (side, side))
            frame += (placed[..., :3] - frame) * (placed[..., 3:] / np.float32(255))
    return frames.round().astype(np.uint8)
