"""What a figure looks like from all sides: what the photos show of each chart, completed, in one atlas."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.compositing.spread import carried_on
from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS, FEET, HANDS, LEGS, Part
from mmqscraft.models.avatar.charts import FINER, OVERHANG, Chart
from mmqscraft.models.avatar.masks import box_of
from mmqscraft.models.avatar.sampler import Sample, Sampler
from mmqscraft.models.avatar.scrabble import Bag, Cloth, craft, mended, quantize

# The side of a tile, in metres.
TILES = {Part.TRUNK: 0.06, Part.SKIRT: 0.07, Part.HAIR: 0.03} | dict.fromkeys((*ARMS, *LEGS), 0.04)
TWINS = {part: twin for pair in (ARMS, LEGS) for part, twin in (pair, pair[::-1])}
PLACKET = 14  # Degrees to each side of the front's middle, where buttons and zips are.
BETTER_SIDE = 0.62  # Of the quality. A cheek that is seen worse than this beside the other is not used.
SWATCH = 4  # Texels a side, of the plain colours that hands, feet, eyes and teeth are tinted from.
UNKNOWN_CLOTH = 60.0


class Atlas(NamedTuple):
    pixels: np.ndarray  # (H, W, 4), whose alpha is where the figure's own photo shows the surface.
    corners: np.ndarray  # (F, 3, 2)


def atlas_of(
    sampler: Sampler, charts: dict[Part, Chart], photos: Sequence[dict[Part, Sample]], density: float
) -> Atlas:
    """`photos` are the samples of the figure's own photo, and then of any others, which fill in what that lacks."""
    samples = {part: _merged([photo[part] for photo in photos if part in photo]) for part in charts}
    trunk = _cloth(Part.TRUNK, samples, np.full(3, UNKNOWN_CLOTH), density)
    top, shoulders, hips = (np.median(trunk[int(len(trunk) * down)], axis=0) for down in (0.1, 0.25, 0.8))
    pictures = {}
    for part, sample in samples.items():
        if part in (Part.HEAD, Part.HAIR):
            colours = _head(sampler, sample, top, density * FINER.get(part, 1))
        else:
            colours = (
                trunk if part == Part.TRUNK else _cloth(part, samples, shoulders if part in ARMS else hips, density)
            )
        alpha = cv2.GaussianBlur(cv2.erode(sample.seen * np.float32(255), np.ones((3, 3))), (0, 0), 0.003 * density)
        pictures[part] = np.dstack([colours, alpha])
    _join_borders(pictures, charts, samples, density)
    white = sampler.white()
    swatches = dict.fromkeys(HANDS, sampler.skin(of_hands=True)) | {Part.EYES: 0.7 * white, Part.MOUTH: white}
    swatches |= {foot: np.median(pictures[leg][-1, :, :3], axis=0) for leg, foot in zip(LEGS, FEET, strict=True)}
    pictures |= {part: np.tile([*colour, 255], (SWATCH, SWATCH, 1)) for part, colour in swatches.items()}
    return _packed(pictures, charts, sampler.figure.body.face_parts)


def _join_borders(
    pictures: dict[Part, np.ndarray], charts: dict[Part, Chart], samples: dict[Part, Sample], density: float
) -> None:
    """Bends the guessed colours on both sides of each border between charts until they meet, in place."""
    count = max(chart.faces.max() for chart in charts.values()) + 1
    sums, shared = np.zeros((count, 4)), np.zeros(count, int)
    texels = {part: tuple((chart.corners % chart.shape[::-1]).astype(int).T[::-1]) for part, chart in charts.items()}
    for part, chart in charts.items():
        say = (0.01 + samples[part].quality[texels[part]])[..., None]
        sums[chart.faces.T] += np.dstack([say * cv2.blur(pictures[part], (5, 5))[texels[part]][..., :3], say])
        shared[chart.faces] += 1
    colours = sums[:, :3] / sums[:, 3:].clip(1e-9)
    for part, chart in charts.items():
        values, on_surface = chart.unwrapped(np.column_stack([colours, shared > 1]))
        known = samples[part].quality > 0
        border = on_surface & (values[..., 3] > 0.9) & ~known
        guess = pictures[part][..., :3].astype(np.float32)
        pictures[part][..., :3] = mended(
            guess, np.where(border[..., None], values[..., :3], guess), border | known, density
        )


def _merged(samples: Sequence[Sample]) -> Sample:
    """Each texel mostly from the photo that faces it best."""
    if len(samples) == 1:
        return samples[0]
    weights = np.array([cv2.blur(sample.quality, (5, 5)) ** 8 * (sample.quality > 0) for sample in samples])
    weights[0] += 1e-12
    weights = weights / weights.sum(0)
    return samples[0]._replace(
        colours=np.einsum('phw,phwc->hwc', weights, [sample.colours for sample in samples]),
        quality=np.max([sample.quality for sample in samples], axis=0),
        hair=np.einsum('phw,phw->hw', weights, [sample.hair for sample in samples]),
    )


def _cloth(part: Part, samples: dict[Part, Sample], otherwise: np.ndarray, density: float) -> np.ndarray:
    """A chart of clothes or of a bare limb, completed. It has the colour `otherwise` if no photo shows any of it."""
    # A limb's twin has a say too, where the limb is hidden. Nothing is mirrored.
    sources = [samples[part], *([samples[TWINS[part]]] if part in TWINS else [])]
    colours, known = samples[part].colours, samples[part].quality > 0
    shown = np.hstack([source.quality > 0 for source in sources])
    if shown.sum() < 0.001 * density**2:
        return np.broadcast_to(otherwise, colours.shape)
    from_middle = np.abs(np.linspace(-180, 180, known.shape[1]))
    say = np.repeat([1, 0.5][: len(sources)], known.shape[1])
    if part == Part.TRUNK:  # The middle of the chest is where the neck, ties and prints are.
        least = np.interp(np.arange(len(known)) / density, (0.2, 0.35), (0.05, 0.3))[:, None]
        say = least + (1 - least) * mesh.ramp(from_middle, 15, 40)
    cloth = Cloth.of(np.hstack([source.colours for source in sources]), shown, say, density)
    if part in (Part.TRUNK, Part.SKIRT):
        cloth = cloth._replace(known=shown & (from_middle > PLACKET))
    return craft(colours, known, cloth.rows, quantize(cloth, _tile_side(part, density)), density)


def _head(sampler: Sampler, sample: Sample, collar: np.ndarray, density: float) -> np.ndarray:
    """Hidden skin is the other cheek's, down to a collar of this colour. Hidden hair comes from the hair's own bag."""
    is_skin = sample.hair < 0.5
    quality = cv2.GaussianBlur(sample.quality * is_skin, (0, 0), 0.008 * density)
    known = (sample.quality > 0) & (~is_skin | (quality > BETTER_SIDE * quality[:, ::-1]))
    plain = 0.85 * sampler.skin()
    plain = (plain + sample.collar[..., None] * (collar - plain)).astype(np.float32)
    mirrored = mended(plain, sample.colours[:, ::-1], (known & is_skin)[:, ::-1], density)
    skin = mended(mirrored, sample.colours, known & is_skin, density)
    hair = sampler.figure.canvas.grown(sampler.figure.cutout.hair, -0.004) & sampler.inner
    if not hair.any():
        return skin
    rows = np.tile(np.median(sampler.image[hair], axis=0), (len(known), 1))
    locks = craft(sample.colours, known & ~is_skin, rows, _hair_bag(sampler, hair, rows[0], density), density)
    share = cv2.GaussianBlur(sample.hair, (0, 0), 0.004 * density)[..., None]
    return np.where(known[..., None], sample.colours, skin + share * (locks - skin))


def _hair_bag(sampler: Sampler, hair: np.ndarray, colour: np.ndarray, density: float) -> Bag | None:
    """Straight from the photo, which shows more hair than any one chart does."""
    (left, top), (right, bottom) = box_of(hair)
    zoom = density / sampler.figure.canvas.scale
    size = max(round((right - left) * zoom), 1), max(round((bottom - top) * zoom), 1)
    picture = cv2.resize(sampler.image[top:bottom, left:right], size, interpolation=cv2.INTER_AREA).astype(np.float32)
    shown = cv2.resize(hair[top:bottom, left:right] * np.float32(1), size) > 0.9
    grain = picture - cv2.GaussianBlur(carried_on(picture, shown), (0, 0), 0.015 * density)
    bag = quantize(Cloth(np.tile(colour, (size[1], 1)), grain, shown), _tile_side(Part.HAIR, density))
    if bag is None:
        return None
    # Hair that is out of sight hangs down.
    across, down = (np.abs(np.diff(bag.tiles, axis=axis)).sum((1, 2, 3), keepdims=True) for axis in (2, 1))
    return bag._replace(tiles=np.where(down > across, bag.tiles.swapaxes(1, 2), bag.tiles))


def _tile_side(part: Part, density: float) -> int:
    return 2 * max(round(TILES[part] * density / 2), 2)


def _packed(pictures: dict[Part, np.ndarray], charts: dict[Part, Chart], face_parts: np.ndarray) -> Atlas:
    """One above the other, each going on past its seam."""
    columns = np.arange(int(max(picture.shape[1] for picture in pictures.values()) * (1 + OVERHANG)) + 2)
    corners = np.zeros((len(face_parts), 3, 2), np.float32)
    strips: list[np.ndarray] = []
    for part, picture in pictures.items():
        top = sum(map(len, strips))
        corners[face_parts == part] = (charts[part].corners if part in charts else SWATCH / 2) + np.array([0, top])
        strips.append(picture.round().clip(0, 255).astype(np.uint8)[:, columns % picture.shape[1]])
    return Atlas(np.concatenate(strips), corners)
