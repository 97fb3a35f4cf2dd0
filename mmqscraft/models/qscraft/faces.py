"""The `Renderer` of a paper's model that was trained on faces. Only the head is repainted."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from mmqscraft.compositing.layer import Layer
from mmqscraft.errors import UserError
from mmqscraft.media.crop import Square
from mmqscraft.media.photo import size_of
from mmqscraft.models.model_file import Model
from mmqscraft.models.qscraft.network import QSCraft
from mmqscraft.models.qscraft.renderer import MASK_SIDE, PaperRenderer
from mmqscraft.models.renderer import ON_PHOTO, RenderOptions, Setting
from mmqscraft.poses.face_poses import face_pose, filled_face_poses, head_corners, retarget_face
from mmqscraft.poses.limbs import completed
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import centred
from mmqscraft.poses.skeleton import found
from mmqscraft.tracking.portrait import Portrait

# From the head's middle, in its reach: all within the first is repainted, and nothing beyond the second.
REPAINTED = 1.1
UNTOUCHED = 1.35


class PaperFaceRenderer(PaperRenderer):
    details: ClassVar[bool] = True

    def __init__(self, portraits: Sequence[Portrait], model: Model[QSCraft], options: RenderOptions) -> None:
        super().__init__(portraits, model, options)
        self.body = completed(self.photo_pose[None])[..., :2]
        landmarks = portraits[0].landmarks
        if landmarks is None or landmarks.face is None or not found(pose := face_pose(landmarks.face[0])).all():
            raise UserError('the photo shows no face, and this model animates only faces')
        self.photo_pose = pose

    def frames(
        self, motion: Motion, retarget: bool, expression: bool = True, setting: Setting = ON_PHOTO
    ) -> Iterator[Layer]:
        if not expression:
            raise UserError("--no-expression: this model's pose is the face's landmarks, expression and all")
        return super().frames(motion, retarget, expression, setting)

    def joints(self, motion: Motion, retarget: bool) -> np.ndarray:
        return self.body.repeat(len(motion), 0)

    def _poses(self, motion: Motion, retarget: bool) -> np.ndarray:
        if retarget:
            return retarget_face(motion, self.photo_pose)
        return filled_face_poses(centred(motion, size_of(self.photo)))

    def _extent(self, poses: np.ndarray) -> np.ndarray:
        return head_corners(poses)

    def _mask(self, square: Square, pose: np.ndarray) -> np.ndarray:
        low, high = head_corners(square.to_unit(pose)[None])
        x, y = ((np.arange(MASK_SIDE) + 0.5)[:, None] / MASK_SIDE - (low + high) / 2).T
        distance = np.hypot(x, y[:, None]) / ((high - low).max() / 2)
        return np.interp(distance, (REPAINTED, UNTOUCHED), (255, 0)).astype(np.uint8)
