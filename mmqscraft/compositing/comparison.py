"""The photo, the driving skeleton and the result, side by side."""

import numpy as np
import torch

from mmqscraft.media.crop import Square
from mmqscraft.media.photo import capped_size, read_photo, resize, size_of
from mmqscraft.poses.drawing import draw_skeleton
from mmqscraft.poses.skeleton import BODY, coordinates

PANEL_SIDE = 640  # At most.
SKELETON_SIDE = 256


class Comparison:
    def __init__(self, photo: np.ndarray) -> None:
        self.square = Square(0, 0, max(size_of(photo)))
        self.photo = resize(photo, capped_size(size_of(photo), PANEL_SIDE))

    def strip(self, result: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """`pose` is (BODY, 3), in the photo's pixels."""
        height = len(self.photo)
        width = max(round(result.shape[1] * height / len(result)), 1)
        # Reading it as a photo lays any transparency over white.
        return np.hstack([self.photo, self._skeleton(pose), read_photo(resize(result, (width, height)))])

    def _skeleton(self, pose: np.ndarray) -> np.ndarray:
        points = torch.from_numpy(coordinates(self.square.to_unit(pose)))
        drawing = draw_skeleton(points[None], BODY, SKELETON_SIDE)[0]
        pixels = ((drawing + 1) * 127.5).byte().permute(1, 2, 0).numpy()
        width, height = size_of(self.photo)
        side = max(width, height)
        return resize(pixels, (side, side))[:height, :width]
