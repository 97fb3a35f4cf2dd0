"""The background plate: the photo with the hole behind the person filled in.

Straight edges are drawn on through the hole, a smooth surface spans the rest, and patches from around it add texture.
"""

import numpy as np
import torch
lazy import cv2

from mmqscraft.compositing.edges import Strokes
from mmqscraft.compositing.membrane import membrane
from mmqscraft.compositing.patches import PATCH, copied, matches
from mmqscraft.compositing.spread import as_tensor, carried_on, local_mean
from mmqscraft.media.photo import capped_size, size_of

WORKING_SIDE = 320  # The hole is filled at this size at most. Finer detail is the patches' own.
SURROUNDINGS = 0.3  # How far around the hole to look, as a share of its longer side.
STIFFNESS = 10.0  # How hard a sure edge holds the surface.
# In pixels.
WINDOW = 5
COARSEST = 12  # Patches give only what is finer, or one from elsewhere would bring its colour along.
# In levels.
ROUGH = 0.5  # Where the surroundings are so rough, patches count as much as the smooth surface.
AGREEING = 12.0  # A patch that is further than this from the result gives it little detail.


def filled(photo: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """A copy of (H, W, 3) uint8 pixels with the boolean hole filled."""
    plate = photo.copy()
    if hole.any() and not hole.all():
        left, top, width, height = cv2.boundingRect(hole.astype(np.uint8))
        room = round(SURROUNDINGS * max(width, height)) + PATCH
        window = slice(max(top - room, 0), top + height + room), slice(max(left - room, 0), left + width + room)
        _fill(plate[window], hole[window])
    return plate


def _fill(pixels: np.ndarray, hole: np.ndarray) -> None:
    width, height = np.maximum(capped_size(size_of(pixels), WORKING_SIDE), PATCH).tolist()

    def shrunk(channels: np.ndarray) -> np.ndarray:
        """One at a time, as a large photo in floats would set the peak memory."""
        floats = (channel.astype(np.float32) for channel in channels)
        return np.dstack([cv2.resize(each, (width, height), interpolation=cv2.INTER_AREA) for each in floats])

    cover = shrunk(~hole[None])
    small = shrunk(pixels.transpose(2, 0, 1) * ~hole) / cover.clip(1e-6)
    gap = cover[..., 0] < min(cover.max(), 0.999)
    smooth, sureness = _spanned(carried_on(small, ~gap), gap)
    moves = matches(as_tensor(smooth / 255), as_tensor(~gap), as_tensor(sureness)) if gap.any() else torch.zeros(0)
    if len(moves):
        copy = copied(torch.from_numpy(pixels).permute(2, 0, 1), moves, (height, width)).numpy()
        coarse, detail = _textured(smooth, shrunk(copy), gap, sureness)
    else:
        copy = np.zeros(3)
        coarse, detail = smooth, sureness
    detail = cv2.resize(detail, size_of(pixels))
    for channel in range(3):
        values = (
            cv2.resize(coarse[..., channel], size_of(pixels), interpolation=cv2.INTER_LINEAR) + detail * copy[channel]
        )
        np.copyto(pixels[..., channel], values.round().clip(0, 255), 'unsafe', hole)


def _spanned(image: np.ndarray, gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture with edges and smooth colours in the gap, and how surely each pixel there is on an edge."""
    strokes = Strokes(image, gap)
    wanted = np.where(gap[..., None], strokes.colours, image)
    return membrane(wanted, gap, STIFFNESS * strokes.sureness**3), strokes.sureness


def _textured(
    smooth: np.ndarray, copy: np.ndarray, gap: np.ndarray, sureness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What to add the full-size patches to, and by how much. On a plain wall or an edge, they would be blotches."""
    rim = ~gap & (cv2.dilate(gap.view(np.uint8), np.ones((3, 3))) > 0)
    change = (copy - smooth) * gap[..., None]
    change = copy - smooth - cv2.GaussianBlur(change, (0, 0), COARSEST)
    change -= carried_on(change, rim | (sureness > 0.5))  # Or there would be a seam.
    change *= 1 - cv2.GaussianBlur(sureness, (0, 0), 1.5)[..., None]
    roughness = _roughness(smooth, gap)
    share = roughness / (roughness + ROUGH)
    result = smooth + share * change
    detail = np.exp(-cv2.GaussianBlur(np.square(result - copy).mean(-1), (0, 0), 1.5) / AGREEING**2)
    return result - detail[..., None] * copy, detail


def _roughness(image: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """(H, W, 1): how much the surroundings change in every direction, which a straight edge does not."""
    across, down = (cv2.Sobel(image, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (
        cv2.blur((a * b).mean(-1), (WINDOW,) * 2) for a, b in ((across, across), (across, down), (down, down))
    )
    least = ((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)).clip(0) ** 0.5  # Of the structure tensor's eigenvalues.
    return local_mean(cv2.medianBlur(least, 5)[..., None], ~gap, margin=3)
