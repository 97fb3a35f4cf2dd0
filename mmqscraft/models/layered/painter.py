"""The layered model's person, at the photo's own resolution."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from mmqscraft.compositing.layer import Layer
from mmqscraft.compositing.spread import spread
from mmqscraft.devices import autocast
from mmqscraft.models.layered.canvas import Blocks, Canvas, Window
from mmqscraft.models.layered.finishing import final_fields
from mmqscraft.models.layered.framing import Crop, cutout
from mmqscraft.models.layered.network import Fields, LayeredQSCraft
from mmqscraft.models.layered.rig import Maps, Rig
from mmqscraft.models.layered.sheets import Detail
from mmqscraft.poses.limbs import body_heights, completed, steadied
from mmqscraft.poses.smoothing import averaged
from mmqscraft.tracking.portrait import Portrait

FRAMES_PER_BATCH = 8
BLOCKS_PER_HEIGHT = 256  # At least. Finer than that, only the outline and the photo's own detail change.
# In heights. A limb that has moved less than the first is the photo's own; past the second, all the model's.
STILL = 0.01
MOVED = 0.025


class Painter:
    """Draws in the first portrait's pixels. All the portraits give the person."""

    @torch.no_grad()
    def __init__(self, network: LayeredQSCraft, portraits: Sequence[Portrait], precision: str = 'auto') -> None:
        self.network = network
        self.precision = precision
        self.device = next(network.parameters()).device
        self.portrait = portraits[0]
        self.shape = self.portrait.hole.shape
        self.step = max(int(self.portrait.body_height / BLOCKS_PER_HEIGHT), 1)
        self.photo = self._tensor(self.portrait.image).permute(2, 0, 1).contiguous()
        self.hole = self._tensor(self.portrait.hole)

        poses = np.stack([portrait.pose for portrait in portraits])
        crops = Crop.around(poses, np.array([portrait.body_height for portrait in portraits]))
        cutouts = torch.stack([self._cutout(*pair) for pair in zip(portraits, crops.square, strict=True)])
        self.source = network.quantize(cutouts[None], self._rig(crops))
        self.detail = self._detail(portraits, crops.square)
        self.photo_square = crops.square[0]
        self.photo_limbs = self.source.limbs[0].softmax(0)

    def layers(
        self, keypoints: np.ndarray, times: np.ndarray | None = None, keep_still: bool = True
    ) -> Iterator[Layer]:
        """One for each (BODY, 3) pose. Without `times`, the poses have nothing to do with each other.

        With `keep_still`, limbs that have not moved are the photo's own pixels.
        """
        poses = completed(keypoints, times)
        heights = body_heights(poses) if times is None else averaged(body_heights(poses), times, 0.5)
        crops = Crop.around(poses, steadied(heights, self.portrait.body_height))
        for start in range(0, len(poses), FRAMES_PER_BATCH):
            batch = slice(start, start + FRAMES_PER_BATCH)
            yield from self._batch(Crop(*(part[batch] for part in crops)), poses[batch], keep_still)

    @torch.no_grad()
    def _batch(self, crops: Crop, poses: np.ndarray, keep_still: bool) -> Iterator[Layer]:
        rig = self._rig(crops)
        with autocast(self.device, self.precision):
            prediction = self.network(self.source, rig)
        fields = final_fields(prediction, rig)
        stillness = self._stillness(poses) * keep_still
        for index, square in enumerate(crops.square):
            yield self._layer(prediction.maps, index, fields[index], square, stillness[index])

    def _layer(self, maps: Maps, index: int, fields: Tensor, square: np.ndarray, stillness: Tensor) -> Layer:
        cover = Fields.of(fields).outline[0]
        unmoved = torch.tensordot(stillness, self.photo_limbs, 1)
        drawn_windows = Window.over(cover > 0.2, square, self.shape, self.step)
        kept_windows = Window.over(unmoved > 1e-3, self.photo_square, self.shape)
        canvas = Canvas(drawn_windows + kept_windows, self.device)
        # A limb that has not moved keeps the photo's pixels, with their fringe and their shadow, where no other passes.
        free = self.hole.half() if kept_windows else None
        for window in drawn_windows:
            # The model gives each cell's cover. Enlarged and steepened, that is an edge a pixel or two wide.
            steepness = max(1.6 * window.square[2] / self.network.size, 2.5)
            opacity = window.enlarged((cover - 0.5) * steepness, cubic=True).add_(0.5).clamp_(0, 1)
            blocks = Blocks.under(opacity, self.step)
            y, x = window.places(blocks.row, blocks.column, self.step)
            points = torch.stack([x, y], -1)
            frames = torch.full_like(blocks.row, index)
            crafted = self.network.craft(self.source, maps, frames, points, _at(fields, points), self.detail)
            assert crafted.sharp is not None
            person = blocks.sharpened(crafted.colours, crafted.sharp, self.detail)
            canvas.paint(window, person.add_(1).mul_(127.5).clamp_(0, 255), opacity)
            if free is not None:
                moving = blocks.picture(1 - stillness[None] @ crafted.shares)[0]
                free[window.rows, window.columns] *= 1 - opacity * moving
        if free is not None:
            for window in kept_windows:
                opacity = window.enlarged(unmoved).mul_(free[window.rows, window.columns])
                canvas.paint(window, self.photo[:, window.rows, window.columns].float(), opacity)
        return canvas.layer()

    def _stillness(self, poses: np.ndarray) -> Tensor:
        """(T, limbs), from 1 for a limb that is where it is in the photo to 0."""
        photo_and_poses = self._tensor(np.concatenate([self.portrait.pose[None], poses]))
        rig = Rig.of(photo_and_poses, photo_and_poses.new_ones(len(photo_and_poses)))
        ends = torch.stack([rig.start, rig.start + rig.bone])
        shifted = (ends[:, 1:] - ends[:, :1]).norm(dim=-1).amax(0) / self.portrait.body_height
        turned = (rig.facing[1:] - rig.facing[:1]).norm(dim=-1)
        moved = shifted + 0.02 * turned
        return ((MOVED - moved) / (MOVED - STILL)).clamp(0, 1)

    def _cutout(self, portrait: Portrait, square: np.ndarray) -> Tensor:
        """Its colours come from well inside the mask, whose edge has some of the background's."""
        picture = Image.fromarray(portrait.image)
        whole = self._tensor(cutout(picture, portrait.mask, square, self.network.size))
        core = self._tensor(cutout(picture, portrait.core, square, self.network.size))
        colours = spread(core[None, :3], (4 * core[None, 3:]).clamp(max=1))[0]
        return torch.cat([colours, whole[3:]])

    def _detail(self, portraits: Sequence[Portrait], squares: np.ndarray) -> Detail:
        """The other photos' boxes are stretched to the first's size, which is not resampled."""
        boxes = np.array([portrait.box for portrait in portraits])
        sizes = boxes[:, 2:] - boxes[:, :2]

        def boxed(picture: Image.Image, portrait: Portrait) -> Tensor:
            resized = picture.resize(tuple(sizes[0].tolist()), Image.Resampling.LANCZOS, portrait.box)
            return self._tensor(np.array(resized))

        photos = [torch.dstack([boxed(Image.fromarray(p.image), p), boxed(p.core, p)]) for p in portraits]
        stack = torch.cat(photos).float().permute(2, 0, 1)[None].div_(255)
        stack[:, :3].mul_(2).sub_(1)
        centres = boxes[:, :2] + sizes / 2 - squares[:, :2]
        return Detail(stack, self._tensor(np.hstack([centres, sizes / 2]) / squares[:, 2:]))

    def _rig(self, crops: Crop) -> Rig:
        return Rig.of(self._tensor(crops.joints)[None], self._tensor(crops.height)[None])

    def _tensor(self, array: np.ndarray) -> Tensor:
        """Floats become float32 before they leave the host, as Apple's GPUs have no float64."""
        return torch.tensor(array.astype(np.float32) if array.dtype.kind == 'f' else array, device=self.device)


def _at(maps: Tensor, points: Tensor) -> Tensor:
    """(C, N) values of (C, S, S) maps."""
    return F.grid_sample(maps[None], points[None, None], padding_mode='border', align_corners=False)[0, :, 0]
