"""A mask's edge as the photo has it: how much of each pixel is the person's, and in what colour."""

from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.compositing.spread import carried_on

# In metres: how far the true edge may be from the mask's, and at the hair.
EDGE, HAIR_EDGE = 0.006, 0.016
DISTINCT = 30.0  # Levels between the colours on the two sides, at which they count as much as the mask.


class Matte(NamedTuple):
    opacity: np.ndarray  # (H, W) float32
    colours: np.ndarray  # (H, W, 3) uint8: the person's own, free of the background's and carried on past the edge.

    @property
    def softness(self) -> float:
        """How many pixels wide the photo's edges usually are."""
        steepness = np.hypot(*np.gradient(self.opacity))[(self.opacity > 0.3) & (self.opacity < 0.7)]
        return float(np.clip(0.75 / np.median(np.append(steepness, 0.5)), 1.2, 3))


def matte_of(image: np.ndarray, mask: np.ndarray, hair: np.ndarray, scale: float) -> Matte:
    """Each pixel near the edge is taken for a mix of the nearest sure colours on both sides."""
    inside, outside = (
        cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5).clip(max=1e5) for side in (mask, ~mask)
    )
    signed = np.where(mask, inside - 0.5, 0.5 - outside)
    width = np.maximum(np.where(hair, HAIR_EDGE, EDGE) * scale, 2).astype(np.float32)
    pixels = image.astype(np.float32)
    person = carried_on(pixels, signed > np.where(hair, 0.6, 1) * width)
    behind = carried_on(pixels, signed < -width)
    band = np.abs(signed) <= width
    own, near, far, depth = pixels[band], person[band], behind[band], signed[band] / width[band]
    contrast = np.square(near - far).sum(-1)
    share = ((own - far) * (near - far)).sum(-1) / contrast.clip(1)
    # A colour that is no mix of the two, such as a cuff's or an ink line's, says nothing.
    strangeness = np.square(own - far - share.clip(0, 1)[:, None] * (near - far)).sum(-1)
    trust = contrast / (contrast + DISTINCT**2 + 8 * strangeness)
    by_mask = (0.5 + signed[band] / np.where(hair[band], width[band], 1.5)).clip(0, 1)
    alpha = trust * (1.2 * share - 0.1).clip(0, 1) + (1 - trust) * by_mask
    alpha = alpha.clip(2 * depth - 0.8, 2 * depth + 2).clip(0, 1)
    opacity = mask.astype(np.float32)
    opacity[band] = alpha
    unmixed = (own - (1 - alpha[:, None]) * far) / alpha[:, None].clip(0.05)
    # With too low an opacity, it would overshoot into the background's opposite colour.
    unmixed = unmixed.clip(np.minimum(own, near), np.maximum(own, near))
    colours = np.where((signed > 0)[..., None], pixels, person)
    colours[band] = near + ((alpha[:, None] - 0.4) / 0.5).clip(0, 1) * (unmixed - near)
    return Matte(opacity, colours.round().clip(0, 255).astype(np.uint8))
