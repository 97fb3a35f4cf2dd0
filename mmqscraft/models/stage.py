"""What every training stage shares: building its parts, and the steps that mmengine's loops call."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.model import BaseModel
from torch import Tensor
lazy from mmagic.registry import MODELS
lazy from mmagic.structures import DataSample

from mmqscraft.compat import require_extra
from mmqscraft.devices import autocast
from mmqscraft.errors import UserError
from mmqscraft.models.assembly import assemble
from mmqscraft.models.qscraft.network import to_pixels
from mmqscraft.poses.skeleton import BODY

require_extra()

Batch = Mapping[str, Any]
Config = Mapping[str, Any]
PICTURED_FRAMES = 6


def build(config: Mapping[str, Any] | None) -> Any:
    """A module from mmagic's registry, the modules among its arguments first."""
    return None if config is None else assemble(config, MODELS.build)


def resized(images: Tensor, size: int) -> Tensor:
    if images.shape[-1] == size:
        return images
    return F.interpolate(images.float(), (size, size), mode='bicubic', antialias=True)


def unbatched(batch: Batch) -> list[Batch]:
    return [dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)]


def clip_poses(clip: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The source's pose and the driving ones, as keypoints in pixels. The data set's `joints` must be `BODY`."""
    points = torch.cat([clip['source_pose'][None], clip['poses']]).cpu().numpy()
    if points.shape[1] != len(BODY):
        raise UserError('dataset.joints: the layered model and the puppet need the BODY layout')
    poses = np.dstack([points * len(clip['source']), points[..., 0] >= 0]).astype(np.float32)
    return poses[0], poses[1:]


def clip_result(clip: Batch, generated: Tensor, **extra: Any) -> DataSample:
    """A clip with its (T, H, W, 3) generated frames, for the metrics, and a few of them for the visualiser."""
    result = {key: value.cpu() if isinstance(value, Tensor) else value for key, value in clip.items()}
    result['generated'] = generated.cpu()
    shown = torch.linspace(0, len(generated) - 1, min(len(generated), PICTURED_FRAMES)).long()
    driver = result['frames'][shown]
    columns = {'source': result['source'].expand_as(driver), 'driver': driver, 'result': result['generated'][shown]}
    pictures = {f'{name}_picture': column.flatten(0, 1).numpy() for name, column in columns.items()}
    # The visualiser cuts a name at its first dot, slash or space.
    label = ''.join(letter if letter.isalnum() else '-' for letter in clip['name'])
    return DataSample(clip=result | extra, label=label, **pictures)


class Stage(BaseModel):
    """Trains on batches of frame pairs; validates and tests on whole clips."""

    def __init__(self, size: int, precision: str) -> None:
        super().__init__()
        self.size = size
        self.precision = precision

    @abstractmethod
    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Terms named `loss_*` add up to the loss; the others are for the log."""

    @abstractmethod
    def generate(self, clip: Batch) -> tuple[Tensor, Tensor | None]:
        """The clip's (T, 3, H, W) frames as the model makes them, and the source's tokens if they are to be counted."""

    def forward(self, mode: str, **batch: Any) -> Any:
        with autocast(next(self.parameters()).device, self.precision):
            if mode == 'loss':
                return self.loss(batch)
            return [self._predict(clip) for clip in unbatched(batch)]

    def at_own_size(self, images: Tensor) -> Tensor:
        return resized(images, self.size)

    def _predict(self, clip: Batch) -> DataSample:
        generated, bag = self.generate(clip)
        counts = {} if bag is None else {'codes': len(bag.unique())}
        return clip_result(clip, to_pixels(resized(generated, clip['frames'].shape[1])), **counts)
