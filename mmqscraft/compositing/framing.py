"""A window of a given shape that holds the people throughout, and the picture's continuation where it reaches past."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
lazy import cv2

from mmqscraft.compositing.backgrounds import blurred
from mmqscraft.compositing.layer import Box
from mmqscraft.media.photo import capped_size, size_of
from mmqscraft.poses.limbs import body_heights
from mmqscraft.poses.skeleton import BODY, JOINT

# In heights: how far the body reaches past each joint, across and up or down.
_REACHES = {'eye': 0.03, 'ear': 0.025, 'wrist': 0.12, 'hip': 0.1, 'knee': 0.08, 'heel': 0.035, 'toe': 0.035}
REACH = np.array([[_REACHES.get(name.rpartition('_')[2], 0.055)] * 2 for name in BODY])
REACH[JOINT['nose']] = 0.04, 0.12
_SHOULDERS = [JOINT['left_shoulder'], JOINT['right_shoulder']]
_ELBOWS = [JOINT['left_elbow'], JOINT['right_elbow']]
PAN_SECONDS = 0.3  # Over which the window's path is smoothed, in each round.
PAN_ROUNDS = 30
SMALL_SIDE = 128
# Of the longer side.
SOFTNESS = 0.025
RIM = 0.12  # The strip whose mean colours run on. The last pixels alone would draw stripes.
SEAM = 0.06  # How far past the picture its continuation is fully soft.


@dataclass(frozen=True)
class Framing:
    """In the picture's pixels. `corners` is (T, 2): the window's left and top in each frame."""

    size: tuple[int, int]
    corners: np.ndarray

    @classmethod
    def around(
        cls, boxes: np.ndarray, times: np.ndarray, picture: tuple[int, int], ratio: float, grounded: bool
    ) -> Framing:
        """The largest crop of this width over height, or a larger window if one of the (T, 4) boxes needs it.

        It pans only if it must. If `grounded`, it never reaches below the picture, whose edge cuts someone off.
        """
        shape = np.array([ratio, 1])
        height = max((picture / shape).min(), ((boxes[:, 2:] - boxes[:, :2]) / shape).max())
        size = np.ceil(height * shape - 1e-6).astype(int)
        spare = picture - size
        # Where the corner can be: it must hold the box, and should show as much of the picture as that allows.
        lowest = boxes[:, 2:] - size
        highest = boxes[:, :2]
        low = np.minimum(spare, 0).clip(lowest, highest)
        high = np.maximum(spare, 0).clip(lowest, highest)
        if grounded:
            low[:, 1] = low[:, 1].clip(max=spare[1])
            high[:, 1] = high[:, 1].clip(max=spare[1])
        centred = (lowest.max(0) + highest.min(0)) / 2
        return cls(tuple(size.tolist()), _smoothest_path(centred, low, high, times).round().astype(int))

    @property
    def view(self) -> Box:
        """All that the window ever shows."""
        return *self.corners.min(0).tolist(), *(self.corners.max(0) + self.size).tolist()


def _smoothest_path(wanted: np.ndarray, low: np.ndarray, high: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(T, 2) between the bounds. It stays at one place if there is one that suits every frame."""
    can_stay = low.max(0) <= high.min(0)
    path = np.where(can_stay, wanted.clip(low.max(0), high.min(0)), (low + high) / 2)
    frames = PAN_SECONDS * len(times) / max(np.ptp(times), PAN_SECONDS)
    for _ in range(PAN_ROUNDS):
        path = gaussian_filter1d(path, frames, axis=0, mode='nearest').clip(low, high)
    return path


def body_boxes(joints: np.ndarray, floor: float) -> np.ndarray:
    """(T, 4) around (T, BODY, 2) joints, without what is below the `floor`. A bust's shoulders may be cut."""
    reach = body_heights(joints)[:, None, None] * REACH
    counts = joints[..., 1] < floor
    counts[:, _SHOULDERS] &= counts[:, _ELBOWS].any(1, keepdims=True)
    counts[:, JOINT['nose']] = True
    low = (joints - reach).min(1, where=counts[..., None], initial=np.inf)
    high = (joints + reach).max(1, where=counts[..., None], initial=-np.inf)
    return np.hstack([low, high]).clip(max=(np.inf, floor, np.inf, floor))


def viewed(picture: np.ndarray, view: Box) -> np.ndarray:
    """A part of the picture's plane. Past the picture, its edges run on and grow soft."""
    left, top, right, bottom = view
    width, height = size_of(picture)
    margins = np.maximum([-top, bottom - height, -left, right - width], 0).tolist()
    if any(margins):
        picture = _extended(picture, *margins)
    return picture[max(top, 0) :, max(left, 0) :][: bottom - top, : right - left]


def _extended(picture: np.ndarray, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    width, height = size_of(picture)
    sharp = cv2.copyMakeBorder(picture, top, bottom, left, right, cv2.BORDER_REFLECT)
    scale = min(SMALL_SIDE / max(sharp.shape), 1)
    size = capped_size((width, height), math.ceil(scale * max(width, height)))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    margins = np.ceil(scale * np.array([(top, bottom), (left, right), (0, 0)])).astype(int)
    small = np.pad(small, margins, 'mean', stat_length=math.ceil(RIM * max(small.shape)))
    soft = cv2.resize(blurred(small, SOFTNESS), size_of(sharp))
    across, down = (
        np.interp(np.arange(-before, length + after), (-seam, 0, length - 1, length + seam), (0, 1, 1, 0)) ** 2
        for before, length, after, seam in (
            (left, width, right, SEAM * max(width, height)),
            (top, height, bottom, SEAM * max(width, height)),
        )
    )
    share = np.outer(down.astype(np.float32), across.astype(np.float32))
    return cv2.blendLinear(sharp, soft, share, 1 - share)
