"""A prepared clip: its frames, keypoints and any masks, in one safetensors file that allows random access."""

import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mmqscraft.errors import UserError, reason
from mmqscraft.files import check_version
from mmqscraft.poses.skeleton import BODY, Layout, convert, whole_layout

SUFFIX = '.clip'
FORMAT = 'mmqscraft-clip'
VERSION = 1


def encode_clip(
    frames: Iterable[np.ndarray],
    keypoints: np.ndarray,
    detector: str,
    origin: str = '',
    layout: Layout = BODY,
    **maps: Iterable[np.ndarray],
) -> bytes:
    """`keypoints` is (frames, layout, 3) with x and y in [0, 1]. `origin` tells whether the clip is up to date.

    `maps`, such as `masks`, have a uint8 picture for each frame, and are stored without loss.
    """
    tensors = {'keypoints': np.ascontiguousarray(keypoints, np.float32)}
    tensors['jpegs'], tensors['offsets'] = _packed(frames, format='JPEG', quality=95, subsampling=0)
    for name, pictures in maps.items():
        tensors[name], tensors[f'{name}_offsets'] = _packed(pictures, format='PNG', compress_level=3)
    metadata = {
        'format': FORMAT,
        'version': str(VERSION),
        'joints': json.dumps(layout),
        'detector': detector,
        'origin': origin,
    }
    return save(tensors, metadata)


def _packed(pictures: Iterable[np.ndarray], **encoding: Any) -> tuple[np.ndarray, np.ndarray]:
    data = io.BytesIO()
    offsets = [0]
    for picture in pictures:
        Image.fromarray(picture).save(data, **encoding)
        offsets.append(data.tell())
    return np.frombuffer(data.getbuffer(), np.uint8), np.array(offsets, np.int64)


class Clip:
    """Its `keypoints` are in its `layout`, which is `BODY` or `FACE`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.file = safe_open(path, 'np')
        except (SafetensorError, OSError) as error:
            raise UserError(f'{path}: a damaged clip ({reason(error)}); run `mmqscraft prepare` again') from error
        metadata = self.file.metadata() or {}
        if metadata.get('format') != FORMAT:
            raise UserError(f'{path}: not an mmqscraft clip; run `mmqscraft prepare` again')
        check_version(path, metadata.get('version', 'none'), VERSION)
        self.detector = metadata['detector']
        self.origin = metadata['origin']
        joints = json.loads(metadata['joints'])
        self.layout = whole_layout(joints)
        self.keypoints = convert(self.file.get_tensor('keypoints'), joints, self.layout)

    def __len__(self) -> int:
        return len(self.keypoints)

    def has(self, name: str) -> bool:
        return name in self.file.keys()  # noqa: SIM118

    def picture(self, index: int, name: str = 'jpegs') -> Image.Image:
        """A frame as it is stored, or one of its maps."""
        start, end = self.file.get_slice('offsets' if name == 'jpegs' else f'{name}_offsets')[index : index + 2]
        return Image.open(io.BytesIO(self.file.get_slice(name)[int(start) : int(end)].tobytes()))

    def frame(self, index: int, size: int, box: Sequence[float] = (0, 0, 1, 1)) -> np.ndarray:
        """(size, size, 3) pixels of the part x0, y0, x1, y1 of a frame."""
        image = self.picture(int(index))
        x0, y0, x1, y1 = (edge * image.width for edge in box)
        return np.array(image.resize((size, size), Image.Resampling.BICUBIC, (x0, y0, x1, y1)))
