"""Telling whether two figures are one person in the same clothes, from whatever side each is seen."""

import logging
from collections.abc import Sequence

import cv2
import numpy as np

from mmqscraft.models.avatar.body import Region
from mmqscraft.models.avatar.copies import no_finer
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.people_file import People
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.skeleton import JOINT, SKELETON

logger = logging.getLogger(__name__)

BAND = 0.16  # Metres.
BODY_BANDS, ARM_BANDS = 9, 3
LEAST_AREA = 0.004  # Square metres of a zone that must show.
LEAST_ZONES = 3
SHADES = (20, 50, 80)  # Percentiles. Their spread tells a pattern from plain cloth.
LIGHTNESS = 0.5  # How much it counts beside the hue, as it changes with the light.
SAME = 9.0  # In CIELAB's units: the most by which one person's palettes differ.


def palette(figure: Figure) -> np.ndarray:
    """(zones, SHADES, 3) CIELAB colours of the hair, the face, and bands around the body and arms. NaN where hidden."""
    canvas = figure.canvas
    colours = cv2.resize(figure.matte.colours, canvas.shape[::-1], interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(colours / np.float32(255), cv2.COLOR_RGB2Lab) * (LIGHTNESS, 1, 1)
    hidden = np.full((len(SHADES), 3), np.nan)
    least = LEAST_AREA * canvas.scale**2
    return np.array([np.percentile(lab[zone], SHADES, 0) if zone.sum() > least else hidden for zone in _zones(figure)])


def unlikeness(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Between two palettes, over the zones that both show. Infinite if those are too few to tell."""
    gaps = np.linalg.norm(ours - theirs, axis=-1).mean(1)
    gaps = gaps[~np.isnan(gaps)]
    return float(np.sqrt(np.square(gaps).mean())) if len(gaps) >= LEAST_ZONES else np.inf


def matching(figure: Figure, people: Sequence[Sequence[Figure]]) -> int | None:
    """Which of the people the figure shows, if any."""
    own = palette(figure)
    gaps = [min(unlikeness(own, palette(view)) for view in views) for views in people]
    return int(np.argmin(gaps)) if min(gaps, default=np.inf) <= SAME else None


def views_like(photo: Figure, people: People) -> list[Figure]:
    """The stored figures of the photo's person, if any, no finer than the photo."""
    person = matching(photo, people.figures)
    if person is None:
        logger.warning("%s: nobody in it looks like the photo's person, so the photo alone is used", people.name)
        return []
    return [no_finer(view, photo.canvas.photo_scale) for view in people.figures[person]]


def _zones(figure: Figure) -> list[np.ndarray]:
    canvas, body, cutout = figure.canvas, figure.body, figure.cutout
    raster = rasterise(canvas.pixels(figure.points), body.faces, canvas.shape)
    vertices = body.faces[raster.faces, 0]
    joints = figure.build.rig.joints
    down = (body.vertices[:, 1] - joints[JOINT['left_shoulder'], 1]) // BAND
    out = np.linalg.norm(body.vertices[:, None] - joints[SKELETON.both('shoulder')], axis=-1).min(1) // BAND
    inner = canvas.grown(cutout.person, -0.008)
    arms = cutout.arms[0] | cutout.arms[1]
    dressed = inner & raster.covered & ~cutout.head
    trunk = dressed & ~arms & (body.regions[vertices] == Region.BODY)
    sleeves = dressed & arms & (body.regions[vertices] >= Region.LEFT_ARM)
    return [
        inner & cutout.hair,
        inner & cutout.head & ~cutout.hair & (figure.face is not None),
        *(trunk & (down[vertices] == band) for band in range(BODY_BANDS)),
        *(sleeves & (out[vertices] == band) for band in range(ARM_BANDS)),
    ]
