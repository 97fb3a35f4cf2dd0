"""What a figure looks like from all sides: what the photos show of each chart, completed, in one atlas."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS, FEET, HANDS, LEGS, Part, Region
from mmqscraft.models.avatar.charts import OVERHANG, Chart
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.matte import carried_on
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.scrabble import Cloth, craft, mended, quantize
from mmqscraft.models.avatar.skeleton import SKELETON

HEAD_ON = 0.35  # The cosine below which the photo sees a surface too much from the side to lend it to other views.
BETTER_SIDE = 0.62
DEPTH_SLACK = 0.025
TILE = {Part.TRUNK: 0.06, Part.SKIRT: 0.07, Part.HEAD: 0.03, Part.HAIR: 0.03}  # Metres.
LIMB_TILE = 0.04
OTHER_SIDE = {part: other for pair in (ARMS, LEGS) for part, other in (pair, pair[::-1])}
SWATCH = 4  # Texels a side, of the plain colours that hands, eyes and teeth are tinted from.
USUAL_SKIN = (200, 160, 135)


class Sample(NamedTuple):
    """What one photo shows of one chart."""

    colours: np.ndarray  # (h, w, 3)
    seen: np.ndarray  # (h, w)
    quality: np.ndarray  # (h, w): 0 where it is not fit to be seen from elsewhere.
    hair: np.ndarray  # (h, w): how surely hair is there, or grows there.


class Atlas(NamedTuple):
    pixels: np.ndarray  # (H, W, 4), whose alpha is where the figure's own photo shows the surface.
    corners: np.ndarray  # (F, 3, 2)


class Sampler:
    """Reads a figure's surface off its photo."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        canvas, body, cutout = figure.canvas, figure.body, figure.cutout
        self.pixels = canvas.pixels(figure.points)
        self.facing = -mesh.blurred(mesh.normals(self.pixels, body.faces), body.average, 1)[:, 2]
        self.image = cv2.resize(figure.matte.colours, canvas.shape[::-1], interpolation=cv2.INTER_AREA)
        is_arm = [body.face_regions == region for region in (Region.LEFT_ARM, Region.RIGHT_ARM)]
        chosen = [~is_arm[0] & ~is_arm[1], *is_arm]
        self.depths = [self._depth(body.faces[faces]) for faces in chosen]
        self.whole_depth = np.min(self.depths, axis=0)
        self.arms = canvas.grown(cutout.arms[0] | cutout.arms[1], 0.012) | canvas.grown(
            cutout.hands[0] | cutout.hands[1], 0.022
        )
        self.inner = canvas.grown(cutout.person, -0.005)
        shoulders = figure.build.rig.joints[SKELETON.both('shoulder')]
        self.from_shoulder = np.linalg.norm(body.vertices[:, None] - shoulders + (0, 0.04, 0), axis=-1).min(1)

    def sample(self, part: Part, chart: Chart) -> Sample:
        canvas, cutout, body = self.figure.canvas, self.figure.cutout, self.figure.body
        values, on_surface = chart.unwrapped(
            np.column_stack([self.pixels, self.facing, self.from_shoulder, body.scalp, body.share('head')])
        )
        places, facing, from_shoulder, scalp = values[..., :3], values[..., 3], values[..., 4], values[..., 5]
        allowed, depth = self._claim(part)
        slack = DEPTH_SLACK * canvas.scale
        shown = canvas.at(allowed, places) & (places[..., 2] < canvas.at(depth, places) + slack)
        # At the shoulder, sleeve and trunk are one surface, and no mask can part them.
        joined = (from_shoulder < 0.11) & (places[..., 2] < canvas.at(self.whole_depth, places) + slack)
        if part in (Part.TRUNK, *ARMS):
            shown |= joined & ~canvas.at(canvas.grown(cutout.hair | cutout.hands[0] | cutout.hands[1], 0.005), places)
        if part == Part.HEAD:  # Hair before the neck is the veil's.
            shown &= (values[..., 6] > 0.5) | ~canvas.at(cutout.hair, places)
        seen = on_surface & shown & (facing > -0.15) & canvas.holds(places)
        good = seen & (facing > HEAD_ON) & canvas.at(self.inner, places)
        colours = cv2.remap(self.image, places[..., :2] - 0.5, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        hair = np.where(good, canvas.at(cutout.hair, places), scalp)
        return Sample(colours.astype(np.float32), seen, good * facing, hair.astype(np.float32))

    def skin(self, side: int | None = None) -> np.ndarray:
        """The colour of a hand, or else of the other hand, or else of the face."""
        canvas, cutout = self.figure.canvas, self.figure.cutout
        hands = [] if side is None else [cutout.hands[side], cutout.hands[1 - side]]
        for mask in (*hands, cutout.head & ~cutout.hair):
            if (inner := canvas.grown(mask, -0.004)).sum() > 0.001 * canvas.scale**2:
                pixels = self.image[inner]
                lightness = pixels.sum(1)
                low, high = np.percentile(lightness, (35, 85))
                return pixels[(lightness >= low) & (lightness <= high)].mean(0)
        return np.array(USUAL_SKIN, float)

    def trust(self) -> np.ndarray:
        """(V,): whether the photo shows each vertex of the parts that have no chart."""
        canvas, cutout, body = self.figure.canvas, self.figure.cutout, self.figure.body
        trust = np.ones(len(self.pixels))
        claims = [(HANDS[side], canvas.grown(cutout.hands[side], -0.002), self.depths[1 + side]) for side in range(2)]
        claims += [(part, ~self.arms, self.depths[0]) for part in (Part.MOUTH, Part.EYES)]
        for part, allowed, depth in claims:
            pixels = self.pixels[body.among(part)]
            slack = (0.02 if part == Part.EYES else 0.004) * canvas.scale
            shown = (
                canvas.at(allowed, pixels) & canvas.holds(pixels) & (pixels[:, 2] < canvas.at(depth, pixels) + slack)
            )
            trust[body.among(part)] = shown & ((self.facing[body.among(part)] > 0.2) | (part not in HANDS))
        # A photo sees little of a shoe, and that little is the best guess for all of it.
        trust[body.among(*FEET)] = (canvas.holds(self.pixels) & ~canvas.at(self.arms, self.pixels))[body.among(*FEET)]
        return np.where(body.among(*HANDS), mesh.blurred(trust, body.average, 3) ** 2, trust)

    def _claim(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """The pixels that may be a part's, and the depth of what could hide it there."""
        canvas, cutout = self.figure.canvas, self.figure.cutout
        if part in ARMS:
            side = ARMS.index(part)
            others = canvas.grown(cutout.hair | cutout.arms[1 - side], 0.004) & ~cutout.arms[side]
            rest = canvas.grown(cutout.person & (self.depths[0] < 1e8) & ~cutout.arms[side], 0.004)
            return ~rest & ~others, self.depths[1 + side]
        allowed = ~self.arms
        if part == Part.HAIR:
            return allowed & (cutout.hair | ~cutout.person), np.full(canvas.shape, np.inf)
        if part != Part.HEAD:
            allowed &= ~canvas.grown(cutout.hair, 0.006)
        if part in LEGS and cutout.skirt is not None:
            allowed &= ~canvas.grown(cutout.skirt, 0.008)
        return allowed, self.depths[0]

    def _depth(self, faces: np.ndarray) -> np.ndarray:
        """Of the pixels around each, the furthest: near an outline, depth changes a lot within a pixel."""
        return cv2.dilate(rasterise(self.pixels, faces, self.figure.canvas.shape).depth, np.ones((3, 3)))


def atlas_of(
    sampler: Sampler, charts: dict[Part, Chart], photos: Sequence[dict[Part, Sample]], density: float
) -> Atlas:
    """`photos` are the samples of the figure's own photo, and then of any others, which fill in what that lacks."""
    own = photos[0]
    samples = {part: _merged([photo[part] for photo in photos if part in photo]) for part in own}
    pictures = {}
    for part in charts:
        if part in (Part.HEAD, Part.HAIR):
            colours = _head(sampler, samples[part], density * (1.5 if part == Part.HEAD else 1))
        else:
            colours = _completed(part, samples, pictures, density)
        alpha = cv2.GaussianBlur(cv2.erode(own[part].seen * np.float32(255), np.ones((3, 3))), (0, 0), 0.003 * density)
        pictures[part] = np.dstack([colours, alpha])
    white = np.full(3, min(1.05 * sampler.skin().max(), 235))
    swatches = {HANDS[0]: sampler.skin(0), HANDS[1]: sampler.skin(1), Part.EYES: 0.7 * white, Part.MOUTH: white}
    swatches |= {foot: np.median(pictures[leg][-1, :, :3], axis=0) for leg, foot in zip(LEGS, FEET, strict=True)}
    pictures |= {part: np.tile([*colour, 255], (SWATCH, SWATCH, 1)) for part, colour in swatches.items()}
    return _packed(pictures, charts, sampler.figure.body.face_parts)


def _merged(samples: Sequence[Sample]) -> Sample:
    """Each texel mostly from the photo that faces it best."""
    if len(samples) == 1:
        return samples[0]
    weights = np.array([cv2.blur(sample.quality, (5, 5)) ** 8 * (sample.quality > 0) for sample in samples])
    weights[0] += 1e-12
    weights /= weights.sum(0)
    colours = sum(weight[..., None] * sample.colours for weight, sample in zip(weights, samples, strict=True))
    hair = sum(weight * sample.hair for weight, sample in zip(weights, samples, strict=True))
    return Sample(colours, samples[0].seen, np.max([sample.quality for sample in samples], axis=0), hair)


def _completed(part: Part, samples: dict[Part, Sample], done: dict[Part, np.ndarray], density: float) -> np.ndarray:
    colours, known = samples[part].colours, samples[part].quality > 0
    from_middle = np.abs(np.linspace(-180, 180, known.shape[1]))
    source, shown, say = colours, known, np.ones(known.shape)
    if part in OTHER_SIDE:  # Its twin has a say too, where this limb is hidden. Nothing is mirrored.
        twin = samples[OTHER_SIDE[part]]
        source, shown, say = (
            np.hstack([colours, twin.colours]),
            np.hstack([known, twin.quality > 0]),
            np.hstack([say, 0.5 * say]),
        )
    if part == Part.TRUNK:  # The middle of the chest is where the neck, buttons, ties and prints are.
        least = np.interp(np.arange(len(known)) / density, (0.2, 0.35), (0.05, 0.3))[:, None]
        say = least + (1 - least) * mesh.ramp(from_middle, 15, 40)
    if shown.sum() < 0.001 * density**2:
        return np.broadcast_to(_neighbours_colour(part, done), colours.shape)
    cloth = Cloth.of(source, shown, say, density)
    if part in (Part.TRUNK, Part.SKIRT):
        cloth = cloth._replace(known=shown & (from_middle > 14))
    return craft(colours, known, cloth.rows, quantize(cloth, _tile_side(part, density)), density)


def _neighbours_colour(part: Part, done: dict[Part, np.ndarray]) -> np.ndarray:
    """For a part that no photo shows, that of the part that it hangs from."""
    if part == Part.TRUNK:
        return np.full(3, 60.0)
    above = done[Part.TRUNK]
    return np.median(above[int(len(above) * (0.25 if part in ARMS else 0.8)), :, :3], axis=0)


def _head(sampler: Sampler, sample: Sample, density: float) -> np.ndarray:
    """Hidden skin is the other cheek's, and hidden hair comes from the hair's own bag."""
    canvas, known = sampler.figure.canvas, sample.quality > 0
    # Where the photo sees one side of the face far better than the other, that is the better guess for both.
    is_skin = sample.hair < 0.5
    quality = cv2.GaussianBlur(sample.quality * is_skin, (0, 0), 0.008 * density)
    known &= ~is_skin | (quality > BETTER_SIDE * quality[:, ::-1])
    skin_known = known & is_skin
    plain = np.broadcast_to(0.85 * sampler.skin(), sample.colours.shape).astype(np.float32)
    mirrored = mended(plain, sample.colours[:, ::-1], skin_known[:, ::-1], density)
    skin = mended(mirrored, sample.colours, skin_known, density)
    hair = canvas.grown(sampler.figure.cutout.hair, -0.004) & sampler.inner
    if not hair.any():
        return skin
    zoom = density / canvas.scale
    left, top, width, height = cv2.boundingRect(hair.view(np.uint8))
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    window = slice(top, top + height), slice(left, left + width)
    picture = cv2.resize(sampler.image[window], size, interpolation=cv2.INTER_AREA).astype(np.float32)
    shown = cv2.resize(hair[window] * np.float32(1), size) > 0.9
    colour = np.median(sampler.image[hair], axis=0).astype(np.float32)
    grain = picture - cv2.GaussianBlur(carried_on(picture, shown), (0, 0), 0.015 * density)
    bag = quantize(Cloth(np.tile(colour, (size[1], 1)), grain, shown), _tile_side(Part.HAIR, density))
    if bag is not None:  # Hair that is out of sight hangs down.
        across, down = (np.abs(np.diff(bag.tiles, axis=axis)).sum((1, 2, 3), keepdims=True) for axis in (2, 1))
        bag = bag._replace(tiles=np.where(down > across, bag.tiles.swapaxes(1, 2), bag.tiles))
    locks = craft(sample.colours, known & ~skin_known, np.tile(colour, (len(known), 1)), bag, density)
    share = cv2.GaussianBlur(sample.hair, (0, 0), 0.004 * density)[..., None]
    return np.where(known[..., None], sample.colours, skin + share * (locks - skin))


def _tile_side(part: Part, density: float) -> int:
    return 2 * max(round(TILE.get(part, LIMB_TILE) * density / 2), 2)


def _packed(pictures: dict[Part, np.ndarray], charts: dict[Part, Chart], face_parts: np.ndarray) -> Atlas:
    """One above the other, each going on past its seam."""
    width = int(max(picture.shape[1] for picture in pictures.values()) * (1 + OVERHANG)) + 2
    corners = np.zeros((len(face_parts), 3, 2), np.float32)
    top = 0
    for part, picture in pictures.items():
        corners[face_parts == part] = (charts[part].corners if part in charts else SWATCH / 2) + np.array([0, top])
        top += len(picture)
    strips = [
        picture.round().clip(0, 255).astype(np.uint8)[:, np.arange(width) % picture.shape[1]]
        for picture in pictures.values()
    ]
    return Atlas(np.concatenate(strips), corners)
