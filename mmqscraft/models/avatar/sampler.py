"""Reading a figure's surface off its photo, without what other parts of it hide."""

from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS, FEET, HANDS, LEGS, Part, Region
from mmqscraft.models.avatar.charts import Chart
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.light import white_beside
from mmqscraft.models.avatar.raster import FAR, rasterise
from mmqscraft.models.avatar.skeleton import SKELETON

HEAD_ON = 0.35  # The cosine below which the photo sees a surface too much from the side to lend it to other views.
# In metres.
DEPTH_SLACK = 0.025
ARM_SHADOW, HAND_SHADOW = 0.012, 0.022  # Clothes so near to them are not used.
SHOULDER = 0.11
USUAL_SKIN = (200, 160, 135)


class Sample(NamedTuple):
    """What one photo shows of one chart."""

    colours: np.ndarray  # (h, w, 3)
    seen: np.ndarray  # (h, w)
    quality: np.ndarray  # (h, w): 0 where it is not fit to be seen from elsewhere.
    hair: np.ndarray  # (h, w): how surely hair is there, or grows there.
    collar: np.ndarray  # (h, w): 1 on the trunk, and 0 up the neck.


class Sampler:
    def __init__(self, figure: Figure) -> None:
        canvas, body, cutout = figure.canvas, figure.body, figure.cutout
        self.figure = figure
        self.pixels = canvas.pixels(figure.points)
        self.facing = -mesh.blurred(mesh.normals(self.pixels, body.faces), body.average, 1)[:, 2]
        self.image = cv2.resize(figure.matte.colours, canvas.shape[::-1], interpolation=cv2.INTER_AREA)
        self.body_depth = self._depth(Region.BODY, Region.HEAD)
        self.arm_depths = [self._depth(region) for region in (Region.LEFT_ARM, Region.RIGHT_ARM)]
        self.hands = cutout.hands[0] | cutout.hands[1]
        self.arms = canvas.grown(cutout.arms[0] | cutout.arms[1], ARM_SHADOW) | canvas.grown(self.hands, HAND_SHADOW)
        self.inner = canvas.grown(cutout.person, -0.005)
        shoulder_tops = figure.build.rig.joints[SKELETON.both('shoulder')] - np.array([0, 0.04, 0])
        from_shoulder = np.linalg.norm(body.vertices[:, None] - shoulder_tops, axis=-1).min(1)
        collar = mesh.ramp(body.share('neck', 'head'), 0.85, 0.55) * ~body.among(Part.HAIR)
        self.values = np.column_stack([self.pixels, self.facing, from_shoulder, body.scalp, body.share('head'), collar])

    def sample(self, part: Part, chart: Chart) -> Sample:
        canvas, cutout = self.figure.canvas, self.figure.cutout
        values, on_surface = chart.unwrapped(self.values)
        places = values[..., :3]
        facing, from_shoulder, scalp, of_head, collar = np.moveaxis(values[..., 3:], -1, 0)
        shown = self._shown(places, *self._claim(part), DEPTH_SLACK)
        if part in (Part.TRUNK, *ARMS):  # At the shoulder, sleeve and trunk are one surface, and no mask can part them.
            uncovered = ~canvas.grown(cutout.hair | self.hands, 0.005)
            nearest = np.min([self.body_depth, *self.arm_depths], axis=0)
            is_joined = (from_shoulder < SHOULDER) | self.figure.is_bust
            shown |= is_joined & self._shown(places, uncovered, nearest, DEPTH_SLACK)
        if part == Part.HEAD:  # Hair before the neck is the veil's.
            shown &= (of_head > 0.5) | ~canvas.at(cutout.hair, places)
        seen = on_surface & shown & (facing > -0.15)
        if part == Part.HEAD:  # So are the nostrils, and the lids' and lips' inner sides, as nothing fits them better.
            face = canvas.grown(cutout.head & ~cutout.hair, -0.015)
            seen |= on_surface & self._shown(places, face, self.body_depth, DEPTH_SLACK)
        good = seen & (facing > HEAD_ON) & canvas.at(self.inner, places) & canvas.holds(places)
        colours = cv2.remap(self.image, places[..., :2] - 0.5, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        hair = np.where(good, canvas.at(cutout.hair, places), scalp)
        return Sample(colours.astype(np.float32), seen, good * facing, hair.astype(np.float32), collar)

    def skin(self, of_hands: bool = False) -> np.ndarray:
        """The colour of the hands or of the face, each standing in for the other where that is hidden."""
        canvas, cutout = self.figure.canvas, self.figure.cutout
        face = cutout.head & ~cutout.hair
        for mask in (self.hands, face) if of_hands or self.figure.face is None else (face, self.hands):
            if (inner := canvas.grown(mask, -0.004)).sum() > 0.001 * canvas.scale**2:
                pixels = self.image[inner]
                lightness = pixels.sum(1)
                low, high = np.percentile(lightness, (40, 85))
                return pixels[(lightness >= low) & (lightness <= high)].mean(0)
        return np.array(USUAL_SKIN, float)

    def white(self) -> np.ndarray:
        """As teeth are in the face's light."""
        return white_beside(self.skin())

    def trust(self) -> np.ndarray:
        """(V,): whether the photo shows each vertex of the parts that have no chart; 1 for the others."""
        canvas, cutout, body = self.figure.canvas, self.figure.cutout, self.figure.body
        anywhere = np.full(canvas.shape, FAR)
        shown = {
            Part.EYES: self._shown(self.pixels, ~self.arms, self.body_depth, 0.02),
            Part.MOUTH: self._shown(self.pixels, ~self.arms, self.body_depth, 0.004),
            # A photo sees little of a shoe, and that little is the best guess for all of it.
            **dict.fromkeys(FEET, self._shown(self.pixels, ~self.arms, anywhere, 0)),
        }
        for part, mask, depth in zip(HANDS, cutout.hands, self.arm_depths, strict=True):
            own = self._shown(self.pixels, canvas.grown(mask, -0.002), depth, 0.004) & (self.facing > 0.2)
            shown[part] = mesh.blurred(np.where(body.among(part), own, 1.0), body.average, 3) ** 2
        return np.select([body.among(part) for part in shown], list(shown.values()), 1.0)

    def _shown(self, places: np.ndarray, allowed: np.ndarray, depth: np.ndarray, slack: float) -> np.ndarray:
        canvas = self.figure.canvas
        in_front = places[..., 2] < canvas.at(depth, places) + slack * canvas.scale
        return in_front & canvas.at(allowed, places) & canvas.holds(places, self.figure.overhang)

    def _claim(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """The pixels that may be a part's, and the depth of what could hide it there."""
        canvas, cutout = self.figure.canvas, self.figure.cutout
        if part in ARMS:
            side = ARMS.index(part)
            others = cutout.person & (self.body_depth < FAR) | cutout.hair | cutout.arms[1 - side]
            return ~canvas.grown(others & ~cutout.arms[side], 0.004), self.arm_depths[side]
        allowed = ~self.arms
        if part == Part.HAIR:
            return allowed & (cutout.hair | ~cutout.person), np.full(canvas.shape, FAR)
        if part != Part.HEAD:
            allowed &= ~canvas.grown(cutout.hair, 0.006)
        if part in LEGS and cutout.skirt is not None:
            allowed &= ~canvas.grown(cutout.skirt, 0.008)
        return allowed, self.body_depth

    def _depth(self, *regions: Region) -> np.ndarray:
        """Of the pixels around each, the furthest: near an outline, depth changes a lot within a pixel."""
        body = self.figure.body
        raster = rasterise(self.pixels, body.faces[np.isin(body.face_regions, regions)], self.figure.canvas.shape)
        return cv2.dilate(raster.depth, np.ones((3, 3)))
