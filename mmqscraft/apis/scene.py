"""A photo with the poses that it is to strike, and the way from the model's square back into it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from mmqscraft.media.crop import Square
from mmqscraft.media.photo import capped_size, resize, size_of
from mmqscraft.media.writers import Timeline
from mmqscraft.poses.drawing import bone_distance, draw_skeleton
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.skeleton import BODY, coordinates, found, found_points
from mmqscraft.tracking.portrait import Portrait

# In standing heights from a bone: all within the first is repainted, and nothing beyond the second.
REPAINTED, UNTOUCHED = 0.13, 0.19
MASK_SIDE = 64
COMPARISON_SIDE = 640


@dataclass(frozen=True)
class Scene:
    """`photo_pose` is (BODY, 3) and `poses` is (T, BODY, 3), in the pixels of `photo`."""

    photo: np.ndarray
    photo_pose: np.ndarray
    poses: np.ndarray
    timeline: Timeline
    continuous: bool = True  # Whether the poses are one motion.
    more_photos: tuple[Portrait, ...] = ()

    @cached_property
    def square(self) -> Square:
        """It has room for the whole motion."""
        return Square.around(
            np.concatenate([found_points(self.photo_pose), found_points(self.poses)]), size_of(self.photo)
        )

    def paste(self, patch: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """The photo with the model's picture over where the person was and where they are now."""
        opacity = np.maximum(self._vacated, self._cover(pose))
        return self.square.paste(self.photo, patch, opacity)

    def comparison(self, result: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """The photo, the skeleton and the result, side by side."""
        width, height = size_of(self._small_photo)
        unit = Square(0, 0, max(size_of(self.photo))).to_unit(pose)
        skeleton = draw_skeleton(torch.from_numpy(coordinates(unit))[None], BODY, 256)[0]
        pixels = resize(((skeleton + 1) * 127.5).byte().permute(1, 2, 0).numpy(), (max(width, height),) * 2)
        return np.hstack([self._small_photo, pixels[:height, :width], resize(result, (width, height))])

    @cached_property
    def _small_photo(self) -> np.ndarray:
        return resize(self.photo, capped_size(size_of(self.photo), COMPARISON_SIDE))

    @cached_property
    def _vacated(self) -> np.ndarray:
        return self._cover(self.photo_pose)

    @cached_property
    def _height(self) -> float:
        return standing_height(self.photo_pose)

    def _cover(self, pose: np.ndarray) -> np.ndarray:
        """The uint8 opacity, across the square, that covers a person in this pose."""
        unit = self.square.to_unit(pose)
        points = np.where(found(unit)[:, None], unit[:, :2].clip(0, 1), -1).astype(np.float32)
        distance = bone_distance(torch.from_numpy(points)[None], BODY, MASK_SIDE)[0].amin(0).numpy()
        height = max(self._height, standing_height(pose)) / self.square.side
        return np.interp(distance / height, (REPAINTED, UNTOUCHED), (255, 0)).astype(np.uint8)
