"""Another method's videos, in the place of a model."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.model import BaseModel
from torch import nn
lazy from mmagic.structures import DataSample

from mmqscraft.datasets.videos import find_videos
from mmqscraft.errors import UserError
from mmqscraft.files import existing, listing
from mmqscraft.media.photo import PHOTO_SUFFIXES, resize
from mmqscraft.media.video import open_video
from mmqscraft.models.stage import Batch, clip_result, unbatched


class SavedResults(BaseModel):
    """`folder` has a video or a frame folder named after each test clip, or for pose-guided pairs a picture."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = existing(folder)
        pictures = listing(self.folder, PHOTO_SUFFIXES) if self.folder.is_dir() else []
        self.paths = {path.stem: path for path in pictures}
        self.paths |= {Path(clip.name).name: clip.path for clip in find_videos(self.folder)}
        self.unused = nn.Parameter(torch.zeros(()))  # DDP refuses a model without weights.

    def forward(self, mode: str, **batch: Any) -> list[DataSample]:
        return [clip_result(clip, torch.from_numpy(self._frames(clip))) for clip in unbatched(batch)]

    def _frames(self, clip: Batch) -> np.ndarray:
        if clip['name'] not in self.paths:
            raise UserError(f'{self.folder}: has no video, frame folder or picture named {clip["name"]}')
        video = open_video(self.paths[clip['name']])
        wanted = clip['indices'].tolist()
        side = clip['frames'].shape[1]
        if video.size[0] != video.size[1]:
            raise UserError(f'{video.name}: is {video.size[0]}x{video.size[1]}, but the test clips are square')
        if video.length == 1 == len(wanted):
            wanted = [0]
        elif video.length != clip['length']:
            raise UserError(f'{video.name}: has {video.length} frames, but the test clip has {clip["length"]}')
        return np.stack([resize(image, (side, side)) for _, image in video.frames(only=set(wanted))])
