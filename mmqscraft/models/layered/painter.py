"""Frames at the photo's own resolution: the layered model's person, over the plate."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from mmqscraft.compositing.plate import filled
from mmqscraft.compositing.spread import spread
from mmqscraft.devices import autocast
from mmqscraft.models.layered.canvas import Blocks, Window
from mmqscraft.models.layered.finishing import finished
from mmqscraft.models.layered.framing import Framed, cutout
from mmqscraft.models.layered.network import L, LayeredQSCraft
from mmqscraft.models.layered.rig import Maps, Rig
from mmqscraft.models.layered.sheets import Detail
from mmqscraft.poses.limbs import completed, statures, steadied
from mmqscraft.poses.smoothing import averaged
from mmqscraft.tracking.portrait import Portrait

FRAMES_PER_BATCH = 8
BLOCKS_PER_HEIGHT = 256  # At least. Finer than that, only the outline and the photo's own detail change.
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
        self.photo, self.plate = (
            self._tensor(image).permute(2, 0, 1).contiguous()
            for image in (self.portrait.image, filled(self.portrait.image, self.portrait.hole))
        )
        self.square, self.detail = framed.square[0], self._detail(portraits, framed.square)
        self.hole, self.limbs = self._tensor(self.portrait.hole), self.source.limbs[0].softmax(0)
        self.shape, self.step = self.portrait.hole.shape, max(int(self.portrait.stature / BLOCKS_PER_HEIGHT), 1)

    def frames(self, keypoints: np.ndarray, times: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """An (H, W, 3) frame for each (BODY, 3) pose. Without `times`, the poses have nothing to do with each other."""
        poses = completed(keypoints, times)
        heights = statures(poses) if times is None else averaged(statures(poses), times, 0.5)
        framed = Framed.around(poses, steadied(heights, self.portrait.stature))
        for start in range(0, len(poses), FRAMES_PER_BATCH):
            batch = slice(start, start + FRAMES_PER_BATCH)
            yield from self._batch(Framed(*(part[batch] for part in framed)), poses[batch])

    @torch.no_grad()
    def _batch(self, framed: Framed, poses: np.ndarray) -> Iterator[np.ndarray]:
        rig = self._rig(framed)
        with autocast(self.device, self.precision):
            layout = self.network(self.source, rig)
        parts = zip(finished(layout, rig), framed.square, self._stillness(poses), strict=True)
        for index, part in enumerate(parts):
            yield np.dstack(list(self._frame(layout.maps, index, *part).cpu().numpy()))

    def _frame(self, maps: Maps, index: int, fields: Tensor, square: np.ndarray, still: Tensor) -> Tensor:
        frame, unmoved = self.plate.clone(), torch.tensordot(still, self.limbs, 1)
        # A limb that has not moved keeps the photo's pixels, with their fringe and their shadow, where no other passes.
        free = self.hole.half() if still.any() else None
        for window in Window.over(fields[L] > 0.2, square, self.shape, self.step):
            # The model gives each cell's cover. Enlarged and steepened, that is an edge a pixel or two wide.
            steepness = max(1.6 * window.square[2] / self.network.size, 2.5)
            opacity = window.enlarged((fields[L] - 0.5) * steepness, cubic=True).add_(0.5).clamp_(0, 1)
            blocks = Blocks.under(opacity, self.step)
            points = torch.stack(window.places(blocks.row, blocks.column, self.step)[::-1], -1)
            frames = torch.full_like(blocks.row, index)
            crafted = self.network.craft(self.source, maps, frames, points, _at(fields, points), self.detail)
            assert crafted.sharp is not None
            person = blocks.sharpened(crafted.colours, crafted.sharp, self.detail)
            _blend(frame[:, window.rows, window.columns], person.add_(1).mul_(127.5).clamp_(0, 255), opacity)
            if free is not None:
                free[window.rows, window.columns] *= 1 - opacity * blocks.picture(1 - still[None] @ crafted.shares)[0]
        if free is not None:
            for window in Window.over(unmoved > 1e-3, self.square, self.shape):
                rows, columns, _ = window
                kept = window.enlarged(unmoved).mul_(free[rows, columns])
                _blend(frame[:, rows, columns], self.photo[:, rows, columns].float(), kept)
        return frame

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
            layers.append(torch.dstack([colours, mask]))
        centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2 - squares[:, :2], (boxes[:, 2:] - boxes[:, :2]) / 2
        stack = torch.cat(layers).float().permute(2, 0, 1)[None].div_(255)
        stack[:, :3].mul_(2).sub_(1)
        return Detail(stack, self._tensor(np.hstack([centres, halves]) / squares[:, 2:]).float())

    def _rig(self, framed: Framed) -> Rig:
        return Rig.of(self._tensor(framed.joints)[None], self._tensor(framed.stature)[None])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)


def _at(maps: Tensor, points: Tensor) -> Tensor:
    """(C, N) values of (C, S, S) maps."""
    return F.grid_sample(maps[None], points[None, None], padding_mode='border', align_corners=False)[0, :, 0]


def _blend(pixels: Tensor, colours: Tensor, opacity: Tensor) -> None:
    """In place, for (3, H, W) uint8 pixels."""
    pixels.copy_(pixels.float().lerp_(colours, opacity).round_().short())  # Straight to uint8 is slower.
