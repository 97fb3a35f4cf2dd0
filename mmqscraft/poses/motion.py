"""One person's poses over time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Motion:
    """`keypoints` is (frames, joints, 3) in the `BODY` layout and in pixels of a frame of `size`, if that is known.

    Poses that are not `continuous` come from unrelated pictures, and each stands alone.
    """

    name: str
    keypoints: np.ndarray
    times: np.ndarray
    duration: float
    size: tuple[int, int] | None
    continuous: bool = True

    def __len__(self) -> int:
        return len(self.times)
