"""The head's outline where the photo does not give it: in a new pose, and beyond the picture's top."""

import math

import cv2
import numpy as np

from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.matte import carried_on

# In metres. The skull is taken for an ellipsoid.
RADII = np.array([0.078, 0.095, 0.095])
FROM_EARS = np.array([0, -0.035, 0.0])
HAIR = 0.008  # Its least thickness.
SOFTNESS = 0.003


def slip(head: np.ndarray, in_photo: np.ndarray) -> np.ndarray:
    """What to add to the head's (3, 4) map from rest for points that are on its outline `in_photo`, to keep them so.

    The outline slides round the skull as that turns, so no point of the skin marks it.
    """
    centre = np.append(template().rig.marks[marks.both('ear')].mean(0) + FROM_EARS, 1)
    (ellipse, view), (own_ellipse, own_view) = _projected(head), _projected(in_photo)
    u, _, v = np.linalg.svd(view @ own_view.T)
    outline = ellipse @ u @ v @ np.linalg.solve(own_ellipse, in_photo[:2])
    outline[:, 3] += (head[:2] - outline) @ centre
    return np.vstack([outline - head[:2], np.zeros(4)])


def _projected(head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (2, 2) map from a circle to the skull's outline, and the (2, 3) view of a ball that gives that circle."""
    u, radii, v = np.linalg.svd(head[:2, :3] * RADII, full_matrices=False)
    return u * radii, v


def crown(figure: Figure, photo: np.ndarray, opacity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colours and the opacity of the rows that go above the photo if it cuts off the hair; else none.

    They round off the cut with the hair's mirror image.
    """
    scale = figure.canvas.scale * len(photo) / figure.canvas.shape[0]
    is_hair = cv2.resize(figure.cutout.hair.view(np.uint8), photo.shape[1::-1]) > 0
    cut = np.flatnonzero(opacity[0] > 0.5)
    if not is_hair[0, cut].any():
        return photo[:0], opacity[:0]
    half_width = (np.ptp(cut) + 1) / 2
    skull = -figure.points[figure.body.scalp > 0, 1].min() * scale
    height = min(math.ceil(max(skull + HAIR * scale, half_width / 3)), len(photo))
    colours = carried_on(photo[:height].astype(np.float32), is_hair[:height])
    y, x = np.indices(colours.shape[:2])
    depth_within = height - y - height * np.square((x - cut[0] - half_width) / half_width)
    return colours[::-1], mesh.ramp(depth_within, 0, SOFTNESS * scale)[::-1]
