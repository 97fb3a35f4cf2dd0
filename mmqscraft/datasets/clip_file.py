"""A prepared clip: its frames as JPEGs and its keypoints, in one safetensors file that allows random access."""

import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mmqscraft.errors import UserError, reason
from mmqscraft.poses.skeleton import BODY, convert

SUFFIX = '.clip'
FORMAT, VERSION = 'mmqscraft-clip', '1'


def encode_clip(frames: Iterable[np.ndarray], keypoints: np.ndarray, detector: str, origin: str = '') -> bytes:
    """`keypoints` is (frames, BODY, 3) with x and y in [0, 1]. `origin` tells whether the clip is up to date."""
    data, offsets = io.BytesIO(), [0]
    for frame in frames:
        Image.fromarray(frame).save(data, 'JPEG', quality=95, subsampling=0)
        offsets.append(data.tell())
    tensors: dict[str, np.ndarray] = {
        'jpegs': np.frombuffer(data.getbuffer(), np.uint8),
        'offsets': np.array(offsets, np.int64),
        'keypoints': np.ascontiguousarray(keypoints, np.float32),
    }
    metadata = {
        'format': FORMAT,
        'version': VERSION,
        'joints': json.dumps(BODY),
        'detector': detector,
        'origin': origin,
    }
    return save(tensors, metadata)


class Clip:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.file = safe_open(path, 'np')
        except (SafetensorError, OSError) as error:
            raise UserError(f'{path}: a damaged clip ({reason(error)}); run `mmqscraft prepare` again') from error
        metadata = self.file.metadata() or {}
        if (metadata.get('format'), metadata.get('version')) != (FORMAT, VERSION):
            raise UserError(f'{path}: not a version {VERSION} clip; if a newer mmqscraft made it, upgrade')
        self.detector, self.origin = metadata['detector'], metadata['origin']
        self.offsets = self.file.get_tensor('offsets')
        self.keypoints = convert(self.file.get_tensor('keypoints'), json.loads(metadata['joints']))

    def __len__(self) -> int:
        return len(self.keypoints)

    def frame(self, index: int, size: int, box: Sequence[float] = (0, 0, 1, 1)) -> np.ndarray:
        """(size, size, 3) pixels of the part x0, y0, x1, y1 of a frame."""
        data = self.file.get_slice('jpegs')[int(self.offsets[index]) : int(self.offsets[index + 1])]
        image = Image.open(io.BytesIO(data.tobytes()))
        x0, y0, x1, y1 = (edge * image.width for edge in box)
        return np.array(image.resize((size, size), Image.Resampling.BICUBIC, (x0, y0, x1, y1)))
