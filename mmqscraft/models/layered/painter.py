"""Frames at the photo's own resolution: the layered model's person, over the plate."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from mmqscraft.devices import autocast
from mmqscraft.models.layered.finishing import finished
from mmqscraft.models.layered.network import L, LayeredQSCraft
from mmqscraft.models.layered.plate import filled
from mmqscraft.models.layered.rig import Maps, Rig
from mmqscraft.models.layered.sheets import Detail, spread, stacked
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.poses.framing import Framed, cutout
from mmqscraft.poses.limbs import completed, statures, steadied
from mmqscraft.poses.portrait import Portrait
from mmqscraft.poses.smoothing import averaged

FRAMES_PER_BATCH = 8
PIXELS_PER_BATCH = 2**16
# In heights. A limb that has moved less than the first is the photo's own; past the second, all the model's.
STILL, MOVED = 0.01, 0.025


class Painter:
    """The first of the portraits gives the background; all of them give the person."""

    @torch.no_grad()
    def __init__(self, network: LayeredQSCraft, portraits: Sequence[Portrait], precision: str = 'auto') -> None:
        self.network, self.precision, self.portrait = network, precision, portraits[0]
        self.device = next(network.parameters()).device
        framed = Framed.around(np.stack([p.pose for p in portraits]), np.array([p.stature for p in portraits]))
        cutouts = torch.stack([self._cutout(*pair) for pair in zip(portraits, framed.square, strict=True)])
        self.source = network.quantize(cutouts[None], self._rig(framed))
        self.square, self.detail = framed.square[0], self._detail(portraits, framed.square)
        self.plate = self._tensor(filled(self.portrait.image, self.portrait.hole))
        self.hole = self._tensor(np.flatnonzero(self.portrait.hole))
        self.behind = self._tensor(self.portrait.image).view(-1, 3)[self.hole]
        width = self.plate.shape[1]
        points = torch.stack([self.hole % width, self.hole // width], -1) + 0.5 - self._tensor(self.square[:2])
        self.hole_limbs = _at(self.source.limbs[0].softmax(0), points / float(self.square[2]))

    def frames(self, keypoints: np.ndarray, times: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """An (H, W, 3) frame for each (BODY, 3) pose. Without `times`, the poses have nothing to do with each other."""
        poses = completed(keypoints, times)
        heights = statures(poses) if times is None else averaged(statures(poses), times, 0.5)
        framed = Framed.around(poses, steadied(heights, self.portrait.stature))
        for start in range(0, len(poses), FRAMES_PER_BATCH):
            batch = slice(start, start + FRAMES_PER_BATCH)
            yield from self._batch(Framed(*(part[batch] for part in framed)), poses[batch])

    @torch.no_grad()
    def _batch(self, framed: Framed, poses: np.ndarray) -> list[np.ndarray]:
        rig = self._rig(framed)
        with autocast(self.device, self.precision):
            layout = self.network(self.source, rig)
        parts = zip(finished(layout, rig), framed.square, self._stillness(poses), strict=True)
        return [self._frame(layout.maps, index, *part).cpu().numpy() for index, part in enumerate(parts)]

    def _frame(self, maps: Maps, index: int, fields: Tensor, square: np.ndarray, still: Tensor) -> Tensor:
        frame = self.plate.clone()
        pixels, moving = frame.view(-1, 3), torch.zeros(frame.shape[:2], device=self.device).flatten()
        covered = self._covered(fields[L], square)
        for where, points, opacity in zip(*(part.split(PIXELS_PER_BATCH) for part in covered), strict=True):
            frames = torch.full_like(where, index)
            colours, _, shares = self.network.craft(self.source, maps, frames, points, _at(fields, points), self.detail)
            person = (colours.T * 127.5 + 127.5).clamp(0, 255)
            pixels[where] = pixels[where].float().lerp(person, opacity[:, None]).round().byte()
            moving[where] = opacity * (1 - still @ shares)
        if still.any():  # A limb that has not moved keeps the photo's pixels, with their fringe and their shadow.
            kept = (still @ self.hole_limbs) * (1 - moving[self.hole])
            pixels[self.hole] = pixels[self.hole].float().lerp(self.behind.float(), kept[:, None]).round().byte()
        return frame

    def _covered(self, outline: Tensor, square: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """The person's pixels: their indices in the frame, their points in the square, and their opacities."""
        (height, width), (x, y, half) = self.plate.shape[:2], square.tolist()
        cell, shown = 2 * half / len(outline), outline > 0.2
        axes = []
        for centre, cells, side in ((x, shown.any(0), width), (y, shown.any(1), height)):
            first, last = cells.nonzero()[[0, -1], 0].tolist() if cells.any() else (0, 0)
            low, high = (min(max(round(centre - half + edge * cell), 0), side) for edge in (first - 1, last + 2))
            steps = torch.arange(low, high, device=self.device)
            places = (steps + 0.5 - centre) / half
            axes.append((steps, places, _enlarging(places, len(outline))))
        (columns, xs, across), (rows, ys, down) = axes
        # The model gives each cell's cover. Enlarged and steepened, that is an edge a pixel or two wide.
        opacity = ((down @ outline @ across.T - 0.5) * max(0.8 * cell, 2.5) + 0.5).clamp(0, 1)
        row, column = opacity.nonzero(as_tuple=True)
        return rows[row] * width + columns[column], torch.stack([xs[column], ys[row]], -1), opacity[row, column]

    def _stillness(self, poses: np.ndarray) -> Tensor:
        """(T, limbs), from 1 for a limb that is where it is in the photo to 0."""
        both = self._tensor(np.concatenate([self.portrait.pose[None], poses]))
        rig = Rig.of(both, torch.ones_like(both[:, 0, 0]))
        ends = torch.stack([rig.start, rig.start + rig.bone])
        moved = (ends[:, 1:] - ends[:, :1]).norm(dim=-1).amax(0) / self.portrait.stature
        moved = moved + 0.02 * (rig.facing[1:] - rig.facing[:1]).norm(dim=-1)
        return ((MOVED - moved) / (MOVED - STILL)).clamp(0, 1)

    def _cutout(self, portrait: Portrait, square: np.ndarray) -> Tensor:
        """Its colours come from well inside the mask, whose edge has some of the background's."""
        picture = Image.fromarray(portrait.image)
        whole, core = (
            self._tensor(cutout(picture, mask, square, self.network.size)) for mask in (portrait.mask, portrait.core)
        )
        colours = spread(core[None, :3], (4 * core[None, 3:]).clamp(max=1))[0]
        return torch.cat([colours, whole[3:]])

    def _detail(self, portraits: Sequence[Portrait], squares: np.ndarray) -> Detail:
        """The other photos' boxes are stretched to the first's size, which is not resampled."""
        boxes = np.array([portrait.box for portrait in portraits])
        size, layers = tuple((boxes[0, 2:] - boxes[0, :2]).tolist()), []
        for portrait in portraits:
            colours, mask = (
                self._tensor(np.array(picture.resize(size, Image.Resampling.LANCZOS, portrait.box)))
                for picture in (Image.fromarray(portrait.image), portrait.core)
            )
            layers.append(torch.cat([to_signed(colours), mask[None] / 255]))
        centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2 - squares[:, :2], (boxes[:, 2:] - boxes[:, :2]) / 2
        return Detail(stacked(torch.stack(layers)), self._tensor(np.hstack([centres, halves]) / squares[:, 2:]).float())

    def _rig(self, framed: Framed) -> Rig:
        return Rig.of(self._tensor(framed.joints)[None], self._tensor(framed.stature)[None])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)


def _at(maps: Tensor, points: Tensor) -> Tensor:
    """(C, N) values of (C, S, S) maps."""
    return F.grid_sample(maps[None], points[None, None], padding_mode='border', align_corners=False)[0, :, 0]


def _enlarging(places: Tensor, cells: int) -> Tensor:
    """The (N, cells) weights of Catmull-Rom interpolation at places from -1 to 1."""
    gap = ((places[:, None] + 1) * (cells / 2) - 0.5 - torch.arange(cells, device=places.device)).abs().clamp(max=2)
    return torch.where(gap < 1, (1.5 * gap - 2.5) * gap * gap + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2)
