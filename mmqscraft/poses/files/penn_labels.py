"""Penn Action's label files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from mmqscraft.errors import UserError, reason
from mmqscraft.poses.skeleton import PENN_13, convert


class PennLabels(NamedTuple):
    keypoints: np.ndarray  # (frames, BODY, 3) in pixels.
    size: tuple[int, int]
    split: str


def read_penn_labels(path: Path) -> PennLabels:
    try:
        labels = loadmat(path)
        # MATLAB's pixel centres are 1, 2, ...; ours are 0.5, 1.5, ...
        joints = np.stack([labels['x'] - 0.5, labels['y'] - 0.5, labels['visibility'] > 0], axis=-1)
        if joints.shape[1:] != (len(PENN_13), 3):
            raise ValueError(f'it has {joints.shape[1]} joints, not {len(PENN_13)}')
        height, width = labels['dimensions'].ravel()[:2]
        split = 'train' if labels['train'].item() == 1 else 'test'
    except KeyError as error:
        raise UserError(f'{path}: not a Penn Action label file: it has no {error}') from error
    except Exception as error:  # SciPy raises all kinds on a damaged file.
        raise UserError(f'{path}: not a Penn Action label file, or a damaged one ({reason(error)})') from error
    return PennLabels(convert(joints * joints[..., 2:], PENN_13), (int(width), int(height)), split)
