"""Validation pictures that say that they are synthetic."""

from pathlib import Path
from typing import Any

import numpy as np
from mmengine.visualization import LocalVisBackend

from mmqscraft.media.writers import save_picture


class LabelledVisBackend(LocalVisBackend):
    """The same files in the same places. OpenCV, which mmengine writes them with, stores no metadata."""

    def add_image(self, name: str, image: np.ndarray, step: int = 0, **kwargs: Any) -> None:
        folder = Path(self._save_dir, 'vis_image')
        folder.mkdir(parents=True, exist_ok=True)
        save_picture(image, folder / f'{name}_{step}.png')
