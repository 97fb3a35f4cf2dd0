"""A photo with its person found: their pose, their pixels, and the hole that they leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
lazy import cv2

from mmqscraft.media.photo import resize, size_of
from mmqscraft.poses.limbs import body_heights, completed
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import JOINT, found
from mmqscraft.tracking.masks import around_bones, person_mask

MASK_BODY_HEIGHT = 640  # In pixels. A taller person's mask is found in a smaller copy.
# In heights.
RIM = 0.005  # The mask's doubtful edge.
HOLE_MARGIN = 0.016
BONE = 0.005
FLESH = 0.05  # Around a bone.
FURTHEST = 0.3  # How far from their bones a person can reach.


@dataclass(frozen=True)
class Portrait:
    """`keypoints` is (BODY, 3), in the pixels of the (H, W, 3) `image`.

    `landmarks` is one frame in the same pixels, with the depth, hands and face, if those were looked for.
    `neighbours` are the keypoints of the photo's other people.
    """

    image: np.ndarray
    keypoints: np.ndarray
    landmarks: Motion | None = None
    neighbours: Sequence[np.ndarray] = ()

    def resized(self, size: tuple[int, int]) -> Portrait:
        scale = np.divide(size, size_of(self.image))
        landmarks = self.landmarks and self.landmarks.transformed(scale, size=size)
        keypoints, *neighbours = (each * (*scale, 1) for each in (self.keypoints, *self.neighbours))
        return Portrait(resize(self.image, size), keypoints, landmarks, neighbours)

    @cached_property
    def pose(self) -> np.ndarray:
        return completed(self.keypoints[None])[0]

    @cached_property
    def body_height(self) -> float:
        return float(body_heights(self.pose[None])[0])

    @property
    def shows_feet(self) -> bool:
        ankles = self.keypoints[[JOINT['left_ankle'], JOINT['right_ankle']]]
        return bool((found(ankles) & (ankles[:, 1] < len(self.image))).any())

    @cached_property
    def mask(self) -> Image.Image:
        return Image.fromarray(self._small_mask).resize(size_of(self.image), Image.Resampling.BILINEAR)

    @cached_property
    def core(self) -> Image.Image:
        """The mask without its rim."""
        inner = cv2.GaussianBlur(
            self._small_mask / np.float32(255), (0, 0), max(RIM * self.body_height * self._scale, 0.3)
        )
        core = (self._small_mask * (4 * inner - 2.4).clip(0, 1)).astype(np.uint8)
        return Image.fromarray(core).resize(size_of(self.image), Image.Resampling.BILINEAR)

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the mask, with a pixel to spare."""
        edges = np.add(self.mask.getbbox() or (0, 0, 1, 1), (-1, -1, 1, 1)).clip(0, size_of(self.image) * 2)
        return tuple(edges.tolist())

    @cached_property
    def hole(self) -> np.ndarray:
        """All that may be the person's. It errs on the large side, as anything left behind would be a ghost."""
        outside = (self._small_mask < 32) & ~self._around_bones(0.02, ends=0.035)
        distance = cv2.resize(_distances(~outside), size_of(self.image))
        return distance <= max(HOLE_MARGIN * self.body_height * self._scale, 1)

    @cached_property
    def of_neighbours(self) -> np.ndarray:
        """The pixels on someone else's limbs, which a mask takes along where two people touch."""
        return cv2.resize(self._small_neighbours.view(np.uint8), size_of(self.image)) > 0

    @cached_property
    def _small_neighbours(self) -> np.ndarray:
        size = size_of(self._small)
        theirs = np.zeros(size[::-1], bool)
        for keypoints in self.neighbours:
            theirs |= around_bones(size, keypoints * (self._scale, self._scale, 1), BONE)
        to_theirs, to_own = map(_distances, (theirs, self._around_bones(BONE)))
        return to_theirs < to_own.clip(max=FLESH * self.body_height * self._scale)

    @cached_property
    def _scale(self) -> float:
        return min(MASK_BODY_HEIGHT / self.body_height, 1)

    @cached_property
    def _small(self) -> np.ndarray:
        size = [max(round(side * self._scale), 1) for side in size_of(self.image)]
        return np.array(Image.fromarray(self.image).resize((size[0], size[1]), Image.Resampling.BILINEAR))

    @cached_property
    def _small_mask(self) -> np.ndarray:
        mask = person_mask(self._small, self.keypoints * (self._scale, self._scale, 1))
        if mask is None or not (mask := mask * (self._around_bones(FURTHEST) & ~self._small_neighbours)).any():
            return 255 * self._around_bones(0.05).astype(np.uint8)
        return mask

    def _around_bones(self, radius: float, ends: float | None = None) -> np.ndarray:
        return around_bones(size_of(self._small), self.keypoints * (self._scale, self._scale, 1), radius, ends)


def _distances(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
