"""Which pixels are the person's, and which of those are an arm's, a hand's or the hair's."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import ARMS, FEET, HANDS, Body, Part
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.marks import MARK
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.poses.mocap.armature import SIDES
from mmqscraft.tracking.segmenter import Segmenter, load_sam

# In metres: how far a sleeve, and a hand's outline, can lie from the plain body's.
SLEEVE, FINGER = 0.09, 0.025
STRANGER = 0.07
WIDER_THAN_LEGS = 0.46
NOWHERE = np.zeros((0, 2))


class Cutout(NamedTuple):
    """Masks on the canvas."""

    person: np.ndarray
    arms: list[np.ndarray]  # With their hands.
    hands: list[np.ndarray]
    head: np.ndarray  # With its hair.
    hair: np.ndarray
    skirt: np.ndarray | None  # It runs on up the trunk.


class Cutter:
    """Starts from the plain body in the photo's pose: its vertices and marks in the canvas's pixels."""

    def __init__(
        self,
        canvas: Canvas,
        body: Body,
        pixels: np.ndarray,
        places: np.ndarray,
        seen: np.ndarray,
        face: np.ndarray | None,
    ) -> None:
        self.canvas = canvas
        self.places = places[:, :2]
        self.seen = seen & canvas.holds(places)
        raster = rasterise(pixels, body.faces, canvas.shape)
        self.parts = np.where(raster.covered, body.face_parts[raster.faces].astype(int), -1)
        self.face = (self.parts == Part.HEAD) & (body.scalp[body.faces[raster.faces, 0]] < 0.5)
        if face is not None:
            self.face = _hull(face, canvas.shape)
        sam = load_sam()
        self.segmenter = sam and Segmenter(sam, canvas.image)

    def cut(self, rough: np.ndarray) -> Cutout:
        """`rough` is the detector's own mask of the person."""
        person = self._person(rough)
        hands = [self._hand(side, person) for side in range(2)]
        person |= hands[0] | hands[1] | self._shoe(0) | self._shoe(1)
        arms = [(self._arm(side, person) | hands[side]) & ~hands[1 - side] for side in range(2)]
        rest = person & ~arms[0] & ~arms[1]
        return Cutout(person, arms, hands, *self._head(rest), self._skirt(person, rest))

    def _person(self, rough: np.ndarray) -> np.ndarray:
        limbs = [self._along(f'{side}_{a}', f'{side}_{b}') for side in SIDES for a, b in _PROMPTED_BONES]
        on = np.vstack([self._seen('nose'), *limbs])
        on = on[self.canvas.at(rough, on)]
        box = _box(rough | (self.parts >= 0) & self.canvas.grown(rough, 0.1))
        mask = self._best(rough, on, NOWHERE, box) > 0
        # A chair or a neighbour may have been taken along. A second look is told so.
        strangers = mask & ~self.canvas.grown(rough | (self.parts >= 0), STRANGER)
        if strangers.sum() > 0.02 * mask.sum():
            mask = self._best(rough, on, _spread_over(self.canvas.grown(strangers, -0.01), 5), box) > 0
        mask |= self.canvas.grown(rough, -0.035) & self.canvas.grown(self.parts >= 0, -0.02)
        near = self.canvas.grown(rough, -0.005) | (self.parts >= 0)
        return _without_specks(_touching(mask, near), 0.0003 * self.canvas.scale**2)

    def _hand(self, side: int, person: np.ndarray) -> np.ndarray:
        plain = self.parts == HANDS[side]
        if not self.seen[marks.HANDS[side]].any() or not plain.any():
            # It may be in a pocket. Only what has the face's colours is taken for it.
            skin = _likeness(self.canvas.image, self.face, [(self.parts == Part.TRUNK) & person]) > 0.5
            return _without_specks(self.canvas.grown(plain, FINGER) & person & skin, 0.0004 * self.canvas.scale**2)
        reach = self.canvas.grown(plain, FINGER)
        on = self.places[marks.HANDS[side, [0, 5, 17, 10]]]
        on[0] = on[:3].mean(0)
        mask = self._best(plain, on[self.canvas.at(plain, on)], NOWHERE, _box(self.canvas.grown(plain, 0.01))) > 0
        return mask & reach if _overlap(mask & reach, plain) > 0.4 else plain & person

    def _shoe(self, side: int) -> np.ndarray:
        """Shoes are often of the floor's colours, and left out of the person."""
        plain = self.parts == FEET[side]
        on = self._along(f'{SIDES[side]}_ankle', f'{SIDES[side]}_big_toe', shares=(0.4, 0.75))
        mask = self._best(plain, on, NOWHERE, _box(self.canvas.grown(plain, 0.02))) > 0
        return (
            mask & self.canvas.grown(plain, 0.05)
            if _overlap(mask, plain) > 0.35 and self.canvas.grown(plain, 0.05)[mask].mean() > 0.9
            else np.zeros_like(plain)
        )

    def _arm(self, side: int, person: np.ndarray) -> np.ndarray:
        plain = (self.parts == ARMS[side]) & person
        names = [f'{SIDES[side]}_{joint}' for joint in ('shoulder', 'elbow', 'wrist')]
        on = np.vstack([self._along(*names[:2], shares=(0.35, 0.8)), self._along(*names[1:], shares=(0.3, 0.8))])
        on = on[self.canvas.at(plain, on)]
        if not len(on):
            return plain
        reach = self.canvas.grown(plain, SLEEVE)
        trunk = self.canvas.grown(self.parts == Part.TRUNK, -0.03) & ~self.canvas.grown(plain, 0.07)
        mask = self._best(plain, on, _spread_over(trunk, 4), _box(self.canvas.grown(plain, 0.03) & person)) > 0
        mask &= person
        # Where the sleeve and the trunk are of one cloth, the mask runs on over the trunk.
        leaks = self.canvas.grown(mask & ~reach, SLEEVE - 0.02) & ~self.canvas.grown(plain, 0.02)
        return _touching(mask & ~leaks, plain) | self.canvas.grown(plain, -0.02)

    def _head(self, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The head with its hair, and the hair alone, out of the person without their arms."""
        canvas = self.canvas
        plain = np.isin(self.parts, (Part.HEAD, Part.EYES, Part.MOUTH)) & rest
        ears, shoulders = (self.places[marks.both(name)].mean(0) for name in ('ear', 'shoulder'))
        up = (ears - shoulders) / np.linalg.norm(ears - shoulders).clip(1e-6) * canvas.scale
        y, x = np.indices(canvas.shape, np.float32)
        height = ((x - ears[0]) * up[0] + (y - ears[1]) * up[1]) / canvas.scale**2
        crown = rest & (height > -0.02) & canvas.grown(plain, 0.2) & ~self.face
        sure = canvas.grown(crown & (height > 0.02), -0.006)
        clothes = rest & (height < -0.16) & canvas.grown(self.parts >= 0, -0.01) & ~plain
        clothes &= (height < -0.36) | (np.abs(x - shoulders[0]) < 0.04 * canvas.scale) | ~canvas.grown(plain, 0.13)
        if not sure.any():
            return plain | crown, crown
        likeness = _likeness(canvas.image, sure, [clothes, canvas.grown(self.face, -0.01)])
        likeness += np.where(height < -0.1, 5 * (height + 0.1), 0) + 1.0 * ~canvas.grown(self.parts >= 0, 0.02) - 0.5
        if self.segmenter is not None:
            off = np.vstack([self._seen('nose'), _spread_over(canvas.grown(clothes, -0.03), 2)])
            masks = [logits > 0 for logits in self.segmenter.candidates(_spread_over(sure, 4), off)]
            likeness += np.where(max(masks, key=lambda mask: likeness[mask & rest].sum()), 1.2, -1.2)
        hair = (cv2.GaussianBlur(likeness, (0, 0), 0.004 * canvas.scale) > 0) & rest & ~self.face
        hair = _touching(_without_specks(hair | crown, 0.0006 * canvas.scale**2), sure) & rest
        return plain | hair | self.face & rest, hair

    def _skirt(self, person: np.ndarray, rest: np.ndarray) -> np.ndarray | None:
        """The garment that spans both legs, if there is one."""
        canvas, metre = self.canvas, self.canvas.scale
        hips, knees, ankles = (self.places[marks.both(name)] for name in ('hip', 'knee', 'ankle'))
        crotch = hips.mean(0) + 0.3 * (knees - hips).mean(0)
        on = np.vstack([hips + 0.35 * (knees - hips), crotch])
        if not (canvas.holds(on) & canvas.at(rest, on)).all() or crotch[1] < hips[:, 1].mean() + 0.04 * metre:
            return None
        rows = np.arange(len(rest))
        lower = rest & (rows > crotch[1])[:, None]
        between = np.interp(rows, *np.array([hips.mean(0), knees.mean(0), ankles.mean(0)]).T[::-1])
        parted = np.flatnonzero(
            (rows > crotch[1]) & ~canvas.at(canvas.grown(rest, -0.002), np.column_stack([between, rows]))
        )
        gap = parted[0] if len(parted) else len(rows)
        garment = self._best(lower & (rows < gap)[:, None], on, self._along_shins(), None) > 0
        garment = _touching(
            canvas.grown(canvas.grown(garment & lower, -0.01), 0.012) & lower, canvas.grown(_dots(on, rest.shape), 0.03)
        )
        widths = garment.sum(1) / metre
        if not (widths > 0.15).any():
            return None
        hem = np.flatnonzero(widths > 0.15)[-1]
        flares = np.percentile(widths[widths > 0.15], 30) > WIDER_THAN_LEGS
        ends_early = hem < ankles[:, 1].min() - 0.16 * metre
        spans = gap > crotch[1] + 0.7 * (hem - crotch[1])
        # Trousers that are held together go on below the supposed hem in the same colours.
        above, below = (
            canvas.image[rest & (np.abs(rows - hem - shift * metre) < 0.03 * metre)[:, None]] for shift in (-0.06, 0.07)
        )
        goes_on = len(below) > 0 and np.abs(np.median(above, axis=0) - np.median(below, axis=0)).max() < 18
        if hem < crotch[1] + 0.03 * metre or not spans or not (flares or (ends_early and not goes_on)):
            return None
        hems = np.where(garment.any(0), len(rows) - garment[::-1].argmax(0), crotch[1])
        cloth = _touching(canvas.grown(canvas.grown(rest & (rows[:, None] < hems), -0.025), 0.03), garment) & rest
        # It goes on behind the hands, and it hangs without hollows.
        cloth[: max(int(hips[:, 1].min() - 0.05 * metre), 0)] = False
        return (
            (
                _hull(np.argwhere(cloth)[:, ::-1], rest.shape) & person
                | canvas.grown(canvas.grown(rest, -0.02), 0.02) & (rows < crotch[1])[:, None]
                | (self.parts == Part.TRUNK) & person
            )
            if cloth.any()
            else None
        )

    def _along_shins(self) -> np.ndarray:
        return np.vstack([self._seen(f'{side}_big_toe') for side in SIDES])

    def _best(self, guess: np.ndarray, on: np.ndarray, off: np.ndarray, box: np.ndarray | None) -> np.ndarray:
        """The logits of the reading that is most like the guess."""
        if self.segmenter is None or not len(on):
            return guess - 0.5
        return max(self.segmenter.candidates(on, off, box), key=lambda logits: _overlap(logits > 0, guess))

    def _seen(self, name: str) -> np.ndarray:
        return self.places[[MARK[name]]][self.seen[[MARK[name]]]]

    def _along(self, start: str, end: str, shares: tuple[float, ...] = (0.5,)) -> np.ndarray:
        a, b = self.places[[MARK[start], MARK[end]]]
        points = a + np.outer(shares, b - a)
        return points[self.canvas.holds(points) & self.seen[[MARK[start], MARK[end]]].any()]


_PROMPTED_BONES = ('shoulder', 'hip'), ('elbow', 'wrist'), ('hip', 'knee'), ('knee', 'ankle'), ('ankle', 'big_toe')


def _likeness(image: np.ndarray, own: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """For each pixel, the log of how much likelier its colour is in one mask than in any of the others."""
    bins = np.ravel_multi_index(
        tuple(np.moveaxis(cv2.cvtColor(image, cv2.COLOR_RGB2Lab) // (16, 4, 4), -1, 0)), (16, 64, 64)
    )
    counts = (
        np.bincount(bins[mask], minlength=16 * 64 * 64).reshape(16, 64, 64) / max(mask.sum(), 1)
        for mask in (own, *others)
    )
    mine, *theirs = (gaussian_filter(count, 0.7).ravel() + 2e-4 for count in counts)
    return np.log(mine / np.max(theirs, axis=0)).clip(-3, 3).astype(np.float32)[bins]


def _hull(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), cv2.convexHull(points[:, :2].astype(np.int32)), 1) > 0


def _dots(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    mask[tuple(points.astype(int).T[::-1])] = True
    return mask


def _box(mask: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.array([[x, y], [x + width, y + height]])


def _overlap(a: np.ndarray, b: np.ndarray) -> float:
    return np.count_nonzero(a & b) / max(np.count_nonzero(a | b), 1)


def _spread_over(mask: np.ndarray, count: int) -> np.ndarray:
    points = np.argwhere(mask)[:, ::-1]
    return points[((np.arange(count) + 0.5) / count * len(points)).astype(int)] if len(points) else NOWHERE


def _touching(mask: np.ndarray, core: np.ndarray) -> np.ndarray:
    """The islands of the mask that reach into the core."""
    _, islands = cv2.connectedComponents(mask.view(np.uint8))
    return np.isin(islands, np.unique(islands[core & mask]))


def _without_specks(mask: np.ndarray, area: float) -> np.ndarray:
    """With holes and islands of fewer pixels than `area` gone."""
    for _ in range(2):
        _, islands, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        mask = ~(mask & (stats[islands, cv2.CC_STAT_AREA] >= area))
    return mask
