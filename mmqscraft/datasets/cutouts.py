"""Prepared clips as the layered recipe's training samples: the person cut out of a few frames."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageOps
from torch import Tensor

from mmqscraft.datasets.bodies.render import LABELS_PER_HEIGHT
from mmqscraft.datasets.clip_file import Clip
from mmqscraft.datasets.clips import FramePairs, Sample
from mmqscraft.errors import UserError
from mmqscraft.models.layered.framing import Crop, cut, cutout
from mmqscraft.poses.limbs import LIMBS, body_heights, completed, steadied
from mmqscraft.poses.skeleton import BODY, is_person, mirror_order

_MIRRORED_LABELS = np.array([0, *np.add(mirror_order(LIMBS), 1)], np.uint8)


def _recoloured(colours: Tensor, random: np.random.Generator) -> Tensor:
    """The channels in another order, each with other ends to its range: often darker, or a negative."""
    ends = random.uniform((0, 0.5), (0.2, 1)) + random.normal(0, 0.08, (3, 2))
    low, high = torch.tensor(ends).float().clamp(0, 1).T
    shares = (1 + int(random.choice([-1, 1])) * colours[:, random.permutation(3)]) / 2
    return 2 * (low[:, None, None] + shares * (high - low)[:, None, None]) - 1


class Cutouts(FramePairs):
    """One frame as the photo, then `targets` more of the same clip, all mirrored half of the time.

    Only rendered people have labels; in other clips, no pixel belongs to any of the `limbs`.

    Args:
        photo_span: The part of each clip that the photo comes from, if it is not `span`.
        cropped: The share of samples whose picture ends above the feet.
        recolour: The share of samples whose colours are changed, so that a few clips' clothes are not learned.
    """

    def __init__(
        self,
        root: str,
        split: str = 'train',
        size: int = 64,
        span: Sequence[float] = (0, 1),
        photo_span: Sequence[float] | None = None,
        targets: int = 2,
        max_gap: int | None = None,
        cropped: float = 0.06,
        recolour: float = 0.0,
    ) -> None:
        super().__init__(root, split, size, BODY, span, max_gap)
        self.targets = targets
        self.cropped = cropped
        self.recolour = recolour
        self.photo_span = photo_span

    def __getitem__(self, index: int) -> Sample:
        random = np.random.default_rng(index)
        clip, frames = self._draw_clip(random)
        if not clip.has('masks'):
            raise UserError(f'{clip.path}: has no masks; run `mmqscraft prepare` again with --masks')
        photos = self.frames_of(clip, self.photo_span)
        photo = random.choice(photos[is_person(clip.keypoints[photos])])
        near = frames[(frames != photo) & (abs(frames - photo) <= (self.max_gap or len(clip)))]
        chosen = [photo, *random.choice(near if len(near) else frames, self.targets, replace=len(near) < self.targets)]
        side = clip.picture(0).width
        keypoints = clip.keypoints[chosen]
        mirrored = random.random() < 0.5
        if mirrored:
            keypoints = keypoints[:, mirror_order(BODY)] * (-1, 1, 1) + (1, 0, 0)
        bottom = random.uniform(0.55, 0.85) if random.random() < self.cropped else 1.0
        if bottom < 1 and is_person(shown := keypoints * (keypoints[..., 1:2] < bottom)).all():
            keypoints = shown
        poses = completed(keypoints * (side, side, 1))
        heights = body_heights(poses)
        crops = Crop.around(poses, steadied(heights, heights[0]))
        parts = [
            self._cut(clip, int(frame), square, mirrored, round(bottom * side), is_photo=not order)
            for order, (frame, square) in enumerate(zip(chosen, crops.square, strict=True))
        ]
        sample = {name: torch.stack([part[name] for part in parts]) for name in parts[0]}
        if random.random() < self.recolour:
            sample['cutouts'][:, :3] = _recoloured(sample['cutouts'][:, :3], random)
        return sample | {'joints': torch.from_numpy(crops.joints), 'heights': torch.from_numpy(crops.height)}

    def _cut(self, clip: Clip, frame: int, square: np.ndarray, mirrored: bool, bottom: int, is_photo: bool) -> Sample:
        def read(name: str) -> Image.Image:
            picture = clip.picture(frame, name)
            return (ImageOps.mirror(picture) if mirrored else picture).crop((0, 0, picture.width, bottom))

        picture = read('jpegs')
        labelled = clip.has('labels')
        labels = read('labels') if labelled else Image.new('RGB', picture.size)
        body = labels.getchannel(0).point([0] + [255] * 255)
        # The photo has the detector's mask, as a user's will; a target has the true one, if that is known.
        mask = body if labelled and not is_photo else read('masks')
        places = (cutout(labels, body, square, self.size)[1:3] + 1) * (255 / 2 / LABELS_PER_HEIGHT)
        names = cut(labels.getchannel(0), square, 2 * self.size, Image.Resampling.NEAREST)
        quarters = F.pixel_unshuffle(torch.from_numpy(_MIRRORED_LABELS[names] if mirrored else names)[None], 2).long()
        limbs = torch.zeros(len(LIMBS) + 1, self.size, self.size).scatter_add_(0, quarters, torch.ones(quarters.shape))
        known = Image.new('L', picture.size, 255 if mask.getbbox() else 0)
        return {
            'cutouts': torch.from_numpy(np.concatenate([cutout(picture, mask, square, self.size), places])),
            'inside': torch.from_numpy(cut(known, square, self.size))[None] / 255,
            'limbs': limbs[1:] / 4,
        }
