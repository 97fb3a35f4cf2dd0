"""Everyone's outline in each frame of a video. An outline takes less memory than a face's landmarks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy import cv2

from mmqscraft.media.photo import size_of
from mmqscraft.media.video import Frame
from mmqscraft.tracking.crowds import are_close_ups, detections
from mmqscraft.tracking.masks import around_bones, segmenter

LIKELY = 0.4
CROWD = 3  # Of so many people, as of a close-up, outlines are found in every second frame.
# In heights, around the bones. MediaPipe's mask often lacks a shoe or a whole limb that its joints have.
LIMBS, ENDS = 0.018, 0.028
_SHIFT = 4  # Bits of a pixel.


class Outline(NamedTuple):
    """(N, 2) polygons, in shares of the frame's width and height."""

    polygons: Sequence[np.ndarray]

    @classmethod
    def of(cls, mask: np.ndarray) -> Outline:
        contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        polygons = (cv2.approxPolyDP(contour, 0.7, closed=True)[:, 0] for contour in contours)
        return cls([((polygon + 0.5) / size_of(mask)).astype(np.float32) for polygon in polygons])

    @classmethod
    def of_bones(cls, pose: np.ndarray, size: tuple[int, int]) -> Outline:
        return cls.of(around_bones(size, pose, LIMBS, ENDS))


class Silhouette(NamedTuple):
    pose: np.ndarray  # In the frame's pixels.
    outline: Outline


def mask_of(outlines: Iterable[Outline], size: tuple[int, int]) -> np.ndarray:
    """(H, W) uint8: 255 inside any of them."""
    mask = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        polygons = [((polygon * size - 0.5) * 2**_SHIFT).astype(np.int32) for polygon in outline.polygons]
        cv2.fillPoly(mask, polygons, 255, shift=_SHIFT)
    return mask


def find_silhouettes(frames: Iterable[Frame]) -> Iterator[tuple[np.ndarray, list[Silhouette]]]:
    """Each frame's pixels, and all who are in it."""
    for (_, image), people in detections(frames, segmenter(), lambda seen: len(seen) >= CROWD or are_close_ups(seen)):
        yield image, [Silhouette(pose, Outline.of(mask > LIKELY)) for pose, _, mask, _ in people if mask is not None]
