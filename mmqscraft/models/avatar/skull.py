"""The head's outline in a new pose. It slides round the skull as that turns, so no point of the skin marks it."""

import numpy as np

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import template

# In metres. The skull is taken for an ellipsoid.
RADII = np.array([0.078, 0.095, 0.095])
FROM_EARS = np.array([0, -0.035, 0.0])


def slip(head: np.ndarray, in_photo: np.ndarray) -> np.ndarray:
    """What to add to the head's (3, 4) map from rest for points that are on its outline `in_photo`, to keep them so."""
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
