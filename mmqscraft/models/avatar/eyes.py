"""An eye that blinks and looks about: its white, its iris, and a lid of the skin around it."""

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.expression import EYES, SHUT_EYE, Expression, traits
from mmqscraft.models.avatar.light import white_beside
from mmqscraft.models.avatar.openings import COLUMNS, Opening, Picture, Places, blend, looked_up
from mmqscraft.poses.face_mesh import EYELIDS, SOCKETS

# In metres.
LASHES = 0.0013
LID_SHADOW = 0.002
USUAL_IRIS = np.array([0, -0.0015, 0.0058])  # Across and down from between the eye's corners, and its radius.
# For an eye that the photo has shut, as shares of white, from the iris's middle to its rim.
BROWN = np.array([(0.07, 0.06, 0.06)] * 3 + [(0.24, 0.15, 0.1)] * 4 + [(0.13, 0.1, 0.08)])
LEAST_SHOWN = 8e-6  # Square metres.


class Eye(Opening):
    """`side` is 0 for the right. `iris` is as USUAL_IRIS."""

    def __init__(self, side: int, face: np.ndarray, iris: np.ndarray, picture: Picture) -> None:
        super().__init__(EYELIDS[side], face, picture, (0.026, 0.016))
        self.side = side
        self.radius = iris[2]
        self.middle = face[EYELIDS[side, 0, [0, -1]], :2].mean(0) + iris[:2]
        self.lid = _lid(self.own, self._socket(face), picture)
        radii = np.hypot(self.texels.x - self.middle[0], self.texels.y - self.middle[1]) / self.radius
        gaps = traits(face)[EYES]
        self.shown &= min(gaps[side], gaps.mean()) > SHUT_EYE  # The detector seldom quite shuts both.
        unshaded = self.seen / self._shade(self.texels)[..., None]
        beside_iris = self.shown & (radii > 1.1 + picture.pixel / self.radius)
        if beside_iris.sum() * self.texel**2 > LEAST_SHOWN:
            white = np.percentile(unshaded[beside_iris], 65, axis=0)
        else:
            white = 0.9 * white_beside(self.lid[0].mean(0))
        self.white = self.filled(unshaded, beside_iris, white, 0.003)
        in_iris = self.shown & (radii < 1)
        self.iris = self.filled(unshaded, in_iris, _rings(unshaded, radii, in_iris, BROWN * white), 0.0008)

    def change(self, edges: np.ndarray, expression: Expression) -> float:
        return max(super().change(edges, expression), 1.5 * float(np.hypot(*expression.gaze[self.side])))

    def cover(self, edges: np.ndarray) -> np.ndarray:
        """As much lid as has come down."""
        descent = (edges - self.own)[0, :, 1]
        return (descent - np.linspace(descent[0], descent[-1], COLUMNS)).clip(0)

    def above(self, places: Places, rim: np.ndarray, cover: np.ndarray) -> np.ndarray:
        lid = looked_up(self.lid, places.along * COLUMNS, np.zeros_like(places.along))
        share = mesh.ramp(-places.below_upper, LASHES, 2 * LASHES) * mesh.ramp(cover, 0.0008, 0.003)
        return blend(rim, lid, share)

    def within(self, places: Places, expression: Expression) -> np.ndarray:
        across, down = expression.gaze[self.side] + expression.moves[self.lines[0, [0, -1]], :2].mean(0)
        x, y = places.x - across, places.y - down
        from_middle = np.hypot(x - self.middle[0], y - self.middle[1])
        in_iris = mesh.ramp(from_middle - self.radius, self.softness, -self.softness)
        colours = blend(self.texture(self.white, places.x, places.y), self.texture(self.iris, x, y), in_iris)
        return colours * self._shade(places)[..., None]

    def _shade(self, places: Places) -> np.ndarray:
        """The upper lid's shadow, and the corners'. An eye that the photo has shut gets its lashes from it too."""
        darkness = 0.4 if self.shown.any() else 0.85
        under_lid = 1 - darkness * np.exp(-np.square(places.below_upper.clip(0) / LID_SHADOW))
        return under_lid * (1 - 1.2 * np.square(places.along - 0.5))

    def _socket(self, face: np.ndarray) -> np.ndarray:
        """(2, COLUMNS, 3): the skin above and below the eye."""
        return cv2.resize(face[SOCKETS[self.side, :, 1:-1]], (COLUMNS, 2))


def _rings(colours: np.ndarray, radii: np.ndarray, known: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """An iris whose every ring has the colour that is known of it, or else the usual one."""
    rings = (radii * len(usual)).astype(int).clip(max=len(usual) - 1)
    profile = [
        np.median(colours[chosen], axis=0) if (chosen := known & (rings == ring)).any() else colour
        for ring, colour in enumerate(usual)
    ]
    return looked_up(np.array([profile], np.float32), radii * len(usual), np.zeros_like(radii))


def _lid(edges: np.ndarray, socket: np.ndarray, picture: Picture) -> np.ndarray:
    """(1, COLUMNS, 3) colours: the lighter of the skin around the eye, which leaves out lashes, creases and frames."""
    shares = np.linspace(0.4, 1.1, 8)[:, None, None, None]
    skin = picture.at((edges + shares * (socket - edges)).reshape(-1, COLUMNS, 3))
    lighter = np.take_along_axis(skin, skin.sum(-1, keepdims=True).argsort(0), 0)[6:13].mean(0, keepdims=True)
    rounded = 1 - 0.7 * np.square(np.linspace(-0.5, 0.5, COLUMNS, dtype=np.float32))
    return cv2.GaussianBlur(lighter, (0, 0), 2) * rounded[:, None]
