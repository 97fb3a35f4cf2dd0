"""The light and shade of a new pose, as a change from the photo's own."""

import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS_IN_FRONT, HANDS, Body
from mmqscraft.models.avatar.shadows import arm_shade
from mmqscraft.poses.mocap.armature import unit

LAMP = unit(np.array([0, -0.5, -1], np.float32))  # Above the camera.
# The share of the light that comes from the lamp. Hands have little of the photo, so shading alone shapes them.
SHADING, HAND_SHADING = 0.22, 0.5
TEETH_TINT = 0.43  # The power of the skin's tint that teeth have, in real close-ups.
USUAL_COSINE = 0.75  # To the lamp, of the surfaces that guessed colours come from.


class Light:
    """`points` and `normals` are the vertices' in the photo, and `seen` is how far their colours are the photo's."""

    def __init__(self, body: Body, points: np.ndarray, normals: np.ndarray, seen: np.ndarray) -> None:
        self.shading = np.where(body.among(*HANDS), HAND_SHADING, SHADING).astype(np.float32)
        self.forearms = np.flatnonzero(body.nearness[:, 2] < -0.8 * ARMS_IN_FRONT)
        usual = 1 + self.shading * (USUAL_COSINE - 1)
        seen = seen * mesh.ramp(-normals[:, 2], -0.1, 0.3)
        self.in_photo = usual + seen * (self._light(points, normals) - usual)

    def __call__(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """What to multiply each vertex's colour by."""
        return self._light(points, normals) / self.in_photo

    def _light(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        return (1 + self.shading * ((normals @ LAMP).clip(-0.2) - 1)) * arm_shade(points, self.forearms)


def white_beside(skin: np.ndarray) -> np.ndarray:
    """The colour of teeth in the light that gives skin this one."""
    brightest = max(skin.max(), 1)
    return min(1.18 * brightest, 240) * (skin / brightest) ** TEETH_TINT
