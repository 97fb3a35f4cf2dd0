"""A mouth's inside: the upper teeth, which stay with the skull, before the lower and the tongue, which go with the jaw.

What the photo shows of them is used. The rest is made up, in the photo's light.
"""

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.expression import Expression
from mmqscraft.models.avatar.openings import COLUMNS, Opening, Picture, Places, blend
from mmqscraft.poses.face_mesh import MOUTH

MIDDLE_OF_LIP = 13
CHIN = [200, 199, 175]
JAW_DROP = 0.9  # The chin also drops with the lower lip, when the teeth stay together.
# In metres.
UPPER_TEETH = np.array([0, 8.5, 15, 20.5, 24.5, 28, 31]) / 1000  # Where they meet, from the middle, as seen in front.
LOWER_TEETH = np.array([0, 5.3, 11, 16.5, 21, 25, 29]) / 1000
CROWN = 0.01
BITE = 0.003  # From where shut lips meet down to the upper teeth's edge.
LIP_SHADOW = 0.0015
LEAST_SHOWN = 4e-5  # Square metres.
# As shares of the lips' colour.
GUMS, TONGUE, THROAT = np.array([(0.95, 0.8, 0.85), (0.68, 0.48, 0.52), (0.17, 0.11, 0.12)])


class Mouth(Opening):
    """`white` is the colour of white in the face's light."""

    def __init__(self, face: np.ndarray, picture: Picture, white: np.ndarray) -> None:
        super().__init__(MOUTH, face, picture, (0.045, 0.04))
        self.shown &= self.shown.sum() * self.texel**2 > LEAST_SHOWN
        lips = np.median(self.rims[1][:3, 2 * COLUMNS : -2 * COLUMNS], axis=(0, 1))
        middle, upper_lip, lower_lip = *self.own[0, COLUMNS // 2, :2], self.own[1, COLUMNS // 2, 1]
        aside = np.abs(self.texels.x - (middle + face[2, 0]) / 2)
        level = self.texels.y + 3.5 * np.square(aside)  # The rows of teeth curve up towards the back.
        unshaded = self.seen / self._shade(self.texels)[..., None]
        # Teeth are far greener than lips, gums and tongue.
        is_tooth = self.shown & (self.seen[..., 1] > 0.62 * white[1]) & (self.seen[..., 1] > 0.68 * self.seen[..., 0])
        in_front = aside < 0.012
        if (is_tooth & in_front).sum() * self.texel**2 > LEAST_SHOWN / 2:
            white = np.percentile(unshaded[is_tooth & in_front], 85, axis=0)
            bite = self._bite(level, self.shown & in_front, upper_lip)
        else:
            bite = upper_lip + BITE * (1 - mesh.ramp(lower_lip - upper_lip, 0.002, 0.008))
        self.bite = bite
        self.tooth_length = max(0.9 * CROWN, bite - upper_lip)
        lower_edge = max(bite - 0.001, lower_lip - 0.003 - 0.25 * (lower_lip - bite) * is_tooth.any())

        upper, self.upper_share = self._teeth(UPPER_TEETH, aside, bite - level, white, GUMS * lips)
        lower, lower_share = self._teeth(LOWER_TEETH, aside, level - lower_edge, 0.7 * white, 0.7 * GUMS * lips)
        on_tongue = mesh.ramp(np.hypot(aside / 0.022, (level - lower_edge - 0.002) / 0.011), 1.1, 0.3)
        behind = blend(blend(THROAT * lips, TONGUE * lips, on_tongue), lower, lower_share)
        # Near the lips, whatever is no tooth is more lip.
        is_white = unshaded[..., 1] > 0.7 * white[1]
        known = is_tooth & is_white | self.shown & (self.texels.inside > LIP_SHADOW)
        self.upper = self.filled(unshaded, known & (level < bite), upper, 0.0015)
        self.behind = self.filled(unshaded, known & (level > bite), behind, 0.0015)

    def within(self, places: Places, expression: Expression) -> np.ndarray:
        across, drop = JAW_DROP * expression.moves[CHIN, :2].mean(0)
        behind = self.texture(self.behind, places.x - across, places.y - drop)
        # The detector lifts the upper lip too far. The teeth grow with it, rather than bare the gums.
        bared = self.bite - (self.face + expression.moves)[MIDDLE_OF_LIP, 1]
        y = self.bite + (places.y - self.bite) * self.tooth_length / max(bared, self.tooth_length)
        upper, share = (self.texture(each, places.x, y) for each in (self.upper, self.upper_share))
        return blend(behind, upper, share) * self._shade(places)[..., None]

    def _shade(self, places: Places) -> np.ndarray:
        """Less light gets in under the upper lip, at the corners, and between lips that are nearly shut."""
        under_lip = 1 - 0.35 * np.exp(-places.below_upper.clip(0) / LIP_SHADOW)
        corners = 1 - 0.7 * mesh.ramp(np.abs(places.along - 0.5), 0.26, 0.5)
        return under_lip * corners * (0.45 + 0.55 * mesh.ramp(places.gap, 0, 0.005))

    def _bite(self, level: np.ndarray, known: np.ndarray, upper_lip: float) -> float:
        """Where the upper teeth end in the photo: at the steepest fall in lightness, or else behind the lower lip."""
        rows = ((level[known] - level[known].min()) / self.texel).astype(int)
        lightness = np.bincount(rows, self.seen[known, 1]) / np.bincount(rows).clip(1)
        step = max(round(0.001 / self.texel), 1)
        falls = np.append(lightness[:-step] - lightness[step:], 0.1 * lightness.max())
        end = level[known].min() + (falls.argmax() + step / 2) * self.texel
        return float(min(end, upper_lip + 1.2 * CROWN))

    def _teeth(
        self, meetings: np.ndarray, aside: np.ndarray, height: np.ndarray, white: np.ndarray, gums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A row's colours and its opacity. `height` counts from its edge towards its roots."""
        to_side = np.square(2 * (np.interp(aside, meetings, range(len(meetings))) % 1) - 1)
        enamel = white * (1 - 0.25 * to_side**5)[..., None]
        colours = blend(enamel, gums, height > CROWN * (1 - 0.25 * to_side))
        colours *= np.exp(-np.square(aside / 0.036), dtype=np.float32)[..., None]
        opacity = (height > 0.0006 * to_side**3).astype(np.float32)
        blur = 0.5 * self.softness / self.texel
        return cv2.GaussianBlur(colours, (0, 0), blur), cv2.GaussianBlur(opacity, (0, 0), blur)
