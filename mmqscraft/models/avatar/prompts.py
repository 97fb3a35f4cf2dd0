"""The plain body laid over a photo. It tells the segmenter where to look, and stands in where there is none."""

import numpy as np

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import Body, Part
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.marks import MARK
from mmqscraft.models.avatar.masks import NOWHERE, hull, overlap
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.tracking.segmenter import Segmenter, load_sam


class Prompter:
    """`vertices`, the marks' `places` and the `face`'s mesh are in metres. `seen` are the marks that were found."""

    def __init__(
        self,
        canvas: Canvas,
        body: Body,
        vertices: np.ndarray,
        places: np.ndarray,
        seen: np.ndarray,
        face: np.ndarray | None,
    ) -> None:
        self.canvas = canvas
        self.places = canvas.pixels(places)[:, :2]
        self.seen = seen & canvas.holds(self.places)
        raster = rasterise(canvas.pixels(vertices), body.faces, canvas.shape)
        self.body = raster.covered
        self.parts = np.where(self.body, body.face_parts[raster.faces].astype(int), -1)
        if face is None:
            self.face = self.showing(Part.HEAD) & (body.scalp[body.faces[raster.faces, 0]] < 0.5)
        else:
            self.face = hull(canvas.pixels(face), canvas.shape)
        sam = load_sam()
        self.segmenter = None if sam is None else Segmenter(sam, canvas.image)

    def showing(self, *parts: Part) -> np.ndarray:
        return np.isin(self.parts, parts)

    def pair(self, name: str) -> np.ndarray:
        """(2, 2): a left and a right mark."""
        return self.places[marks.both(name)]

    def points(self, *names: str) -> np.ndarray:
        """Those of the marks that were seen."""
        chosen = [MARK[name] for name in names]
        return self.places[chosen][self.seen[chosen]]

    def along(self, start: str, end: str, shares: tuple[float, ...] = (0.5,)) -> np.ndarray:
        """Points on a bone, if it was seen."""
        ends = [MARK[start], MARK[end]]
        points = self.places[ends[0]] + np.outer(shares, np.diff(self.places[ends], axis=0))
        return points[self.canvas.holds(points) & self.seen[ends].any()]

    def readings(self, on: np.ndarray, off: np.ndarray = NOWHERE, box: np.ndarray | None = None) -> list[np.ndarray]:
        """The masks that the segmenter takes a prompt to mean, if there is a segmenter."""
        if self.segmenter is None or not len(on):
            return []
        return [logits > 0 for logits in self.segmenter.candidates(on, off, box)]

    def refined(
        self, guess: np.ndarray, on: np.ndarray, off: np.ndarray = NOWHERE, box: np.ndarray | None = None
    ) -> np.ndarray:
        """The reading that is most like the guess."""
        return max(self.readings(on, off, box), key=lambda mask: overlap(mask, guess), default=guess.copy())
