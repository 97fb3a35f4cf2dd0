"""One person's poses over time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Motion:
    """`keypoints` is (frames, joints, 3) in the `BODY` layout and in pixels of a frame of `size`, if that is known.

    Poses that are not `continuous` come from unrelated pictures, and each stands alone.

    The rest is there where the source has it. Its z is in pixels too, grows away from the camera, and can be compared
    only within one frame's body, hand or face. A confidence of 0 marks what was not seen.

    Args:
        depth: (frames, BODY): each joint's z, from the middle of the hips.
        hands: (frames, 2, 21, 4): x, y, z and confidence of the left hand's points, then the right's.
        face: (frames, 468, 4): the same for the face's mesh.
        cuts: The frames at which a new shot starts.
        exact: Whether the joints are those of a 3D skeleton, so that their depth is as good as their x and y.
    """

    name: str
    keypoints: np.ndarray
    times: np.ndarray
    duration: float
    size: tuple[int, int] | None
    continuous: bool = True
    depth: np.ndarray | None = None
    hands: np.ndarray | None = None
    face: np.ndarray | None = None
    cuts: tuple[int, ...] = ()
    exact: bool = False

    def __len__(self) -> int:
        return len(self.times)
