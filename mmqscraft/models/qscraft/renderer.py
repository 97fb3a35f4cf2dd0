"""The paper's model as a `Renderer`. It generates a whole square, of which the part around the person is used."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from mmqscraft.compositing.layer import Layer
from mmqscraft.devices import keep_freed_memory, pick_device
from mmqscraft.errors import UserError
from mmqscraft.media.crop import Square
from mmqscraft.media.photo import size_of
from mmqscraft.models.model_file import Model
from mmqscraft.models.qscraft.network import QSCraft, to_pixels, to_signed
from mmqscraft.models.qscraft.tuning import tuned
from mmqscraft.models.renderer import ON_PHOTO, RenderOptions, Setting
from mmqscraft.poses.drawing import bone_distance
from mmqscraft.poses.limbs import completed
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.retarget import poses_on_photo
from mmqscraft.poses.skeleton import BODY, convert, coordinates, found, found_points, whole_layout
from mmqscraft.tracking.portrait import Portrait

# In standing heights from a bone: all within the first is repainted, and nothing beyond the second.
REPAINTED = 0.13
UNTOUCHED = 0.19
MASK_SIDE = 64


class PaperRenderer:
    details: ClassVar[bool] = False
    cuts_out: ClassVar[bool] = False

    def __init__(self, portraits: Sequence[Portrait], model: Model[QSCraft], options: RenderOptions) -> None:
        if len(portraits) > 1:
            raise UserError(f"{len(portraits)} photos: the paper's model takes one photo")
        self.photo = portraits[0].image
        self.photo_pose = portraits[0].keypoints
        self.hole = np.zeros(self.photo.shape[:2], bool)  # The model paints over where the person was.
        self.options = options
        self.device = pick_device(options.device)
        self.network = tuned(model.network.to(self.device), options.precision)

    def frames(
        self, motion: Motion, retarget: bool, expression: bool = True, setting: Setting = ON_PHOTO
    ) -> Iterator[Layer]:
        keep_freed_memory()
        poses = self._poses(motion, retarget)
        square = Square.around(self._extent(np.concatenate([self.photo_pose[None], poses])), size_of(self.photo))
        source = to_signed(torch.tensor(square.cut(self.photo, self.network.size), device=self.device))
        pictures = self.network.frames(
            self.network.quantize(source),
            self._condition(square, self.photo_pose),
            self._condition(square, poses),
            self.options.top_k,
            self.options.seed,
        )
        vacated = self._mask(square, self.photo_pose)
        for picture, pose in zip(pictures, poses, strict=True):
            mask = np.maximum(vacated, self._mask(square, pose))
            yield self._layer(square, Image.fromarray(to_pixels(picture).cpu().numpy()), Image.fromarray(mask))

    def joints(self, motion: Motion, retarget: bool) -> np.ndarray:
        return completed(self._poses(motion, retarget))[..., :2]

    def _poses(self, motion: Motion, retarget: bool) -> np.ndarray:
        return poses_on_photo(motion, self.photo, self.photo_pose, retarget)

    def _extent(self, poses: np.ndarray) -> np.ndarray:
        """The points that the square must hold."""
        return found_points(poses)

    def _condition(self, square: Square, poses: np.ndarray) -> Tensor:
        joints = convert(square.to_unit(poses), whole_layout(self.network.joints), self.network.joints)
        return torch.from_numpy(coordinates(joints)).to(self.device)

    def _mask(self, square: Square, pose: np.ndarray) -> np.ndarray:
        """The uint8 opacity, across the square, that covers a person in this pose."""
        joints = square.to_unit(pose)
        points = np.where(found(joints)[:, None], joints[:, :2].clip(0, 1), -1).astype(np.float32)
        distance = bone_distance(torch.from_numpy(points)[None], BODY, MASK_SIDE)[0].amin(0).numpy()
        height = max(standing_height(self.photo_pose), standing_height(pose)) / square.side
        return np.interp(distance / height, (REPAINTED, UNTOUCHED), (255, 0)).astype(np.uint8)

    def _layer(self, square: Square, picture: Image.Image, mask: Image.Image) -> Layer:
        """Enlarging is the slow part, so only the box that is both masked and in the photo is enlarged."""
        masked = np.add(mask.getbbox() or (0, 0, 0, 0), (-1, -1, 1, 1)) / mask.width
        corner = np.tile([square.left, square.top], 2)
        box = (masked.clip(0, 1) * square.side).round().astype(int) + corner
        box = box.clip(0, np.tile(size_of(self.photo), 2))
        left, top, right, bottom = box.tolist()
        if left == right or top == bottom:
            return Layer(np.zeros((0, 0, 4), np.uint8), 0, 0)

        def enlarged(image: Image.Image, resampling: Image.Resampling) -> Image.Image:
            part = (box - corner) * image.width / square.side
            return image.resize((right - left, bottom - top), resampling, tuple(part))

        pixels = enlarged(picture, Image.Resampling.BICUBIC)
        pixels.putalpha(enlarged(mask, Image.Resampling.BILINEAR))
        return Layer(np.asarray(pixels.convert('RGBa')), left, top)
