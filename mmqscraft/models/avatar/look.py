"""All that is needed to draw a person as one photo shows them, in any pose."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmqscraft.models.avatar.body import Body, template
from mmqscraft.models.avatar.charts import charts_of
from mmqscraft.models.avatar.eyes import USUAL_IRIS, Eye
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.mouth import Mouth
from mmqscraft.models.avatar.openings import Opening, Picture
from mmqscraft.models.avatar.posing import Build
from mmqscraft.models.avatar.sampler import Sampler
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.models.avatar.texture import Atlas, atlas_of
from mmqscraft.models.avatar.veil import Veil, veil_of

TEXELS_PER_METRE = 150, 480  # The least and the most.
# Pixels a metre, or across the person. A smaller photo is kept at twice its size, so that sampling it blurs less.
SMALL_PHOTO = 700


@dataclass(frozen=True)
class Look:
    build: Build
    posture: np.ndarray  # The photo's.
    body: Body
    openings: list[Opening]
    photo: np.ndarray  # (h, w, 3): the person's own colours.
    places: np.ndarray  # (V, 2): each vertex in `photo`.
    trust: np.ndarray  # (V,)
    atlas: Atlas
    veil: Veil
    softness: float  # Of its outlines, in metres.


class Wardrobe:
    """The looks of one person's figures. Each has its own photo where that shows them, and the others' elsewhere."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        self.density = float(np.clip(figures[0].canvas.scale, *TEXELS_PER_METRE))
        self.samplers = [Sampler(figure) for figure in figures]
        self.charts = [charts_of(figure.body, template().rig, self.density) for figure in figures]
        self.samples = [
            {part: sampler.sample(part, chart) for part, chart in charts.items()}
            for sampler, charts in zip(self.samplers, self.charts, strict=True)
        ]

    def look(self, view: int) -> Look:
        sampler = self.samplers[view]
        figure = sampler.figure
        samples = [self.samples[view], *self.samples[:view], *self.samples[view + 1 :]]
        zoom = 2 if min(figure.canvas.photo_scale, max(figure.canvas.shape)) < SMALL_PHOTO else 1
        photo = cv2.resize(figure.matte.colours, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LANCZOS4)
        margin = round(figure.overhang * figure.canvas.photo_scale * zoom)
        return Look(
            build=figure.build,
            posture=figure.pose.postures[0],
            body=figure.body,
            openings=_openings(sampler),
            photo=cv2.copyMakeBorder(photo, margin, margin, margin, margin, cv2.BORDER_REFLECT),
            places=(figure.points[:, :2] * figure.canvas.photo_scale - figure.canvas.box[:2]) * zoom + margin,
            trust=sampler.trust(),
            atlas=atlas_of(sampler, self.charts[view], samples, self.density),
            veil=veil_of(figure, photo),
            softness=figure.matte.softness / figure.canvas.photo_scale,
        )


def _openings(sampler: Sampler) -> list[Opening]:
    figure = sampler.figure
    if figure.face is None:
        return []
    projection = figure.skinning[JOINT['head'], :2] * figure.canvas.photo_scale
    projection[:, 3] -= figure.canvas.box[:2]
    picture = Picture(figure.matte.colours, projection)
    irises = [USUAL_IRIS] * 2 if figure.irises is None else figure.irises
    eyes = [Eye(side, figure.face, iris, picture) for side, iris in enumerate(irises)]
    return [*eyes, Mouth(figure.face, picture, sampler.white())]
