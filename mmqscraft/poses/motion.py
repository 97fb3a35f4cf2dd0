"""One person's poses over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from mmqscraft.poses.skeleton import BODY

# Each of a motion's arrays, and the shape of one frame of it.
SHAPES = frozendict(
    keypoints=(len(BODY), 3),
    depth=(len(BODY),),
    guesses=(len(BODY), 2),
    palms=(2, 3, 4),
    hands=(2, 21, 4),
    face=(468, 4),
    irises=(2, 5, 4),
)
type Landmarks = Mapping[str, np.ndarray]  # One frame of `keypoints`, and of any of the other arrays.


@dataclass(frozen=True)
class Motion:
    """`keypoints` is (frames, joints, 3) in the `BODY` layout and in pixels of a frame of `size`, if that is known.

    Poses that are not `continuous` come from unrelated pictures, and each stands alone.

    The rest is there where the source has it. Its z is in pixels too, grows away from the camera, and can be compared
    only within one frame's body, hand or face. A confidence of 0 marks what was not seen.

    Args:
        depth: (frames, BODY): each joint's z, from the middle of the hips.
        hands: (frames, 2, 21, 4): x, y, z and confidence of the left hand's points, then the right's. A hand from a
            source without depth has a z of 0 throughout.
        face: (frames, 468, 4): the same for the face's mesh.
        irises: (frames, 2, 5, 4): the middle of the right iris and four points on its rim, then the left's. Their z is
            as in `face`.
        cuts: The frames at which a new shot starts. `cuts.joined_shots` puts all shots at one size and place.
        exact: Whether the joints are those of a 3D skeleton, so that their depth is as good as their x and y.
        guesses: (frames, BODY, 2): x and y of every joint, even one that is hidden or out of the picture. They
            are smoothed less than the keypoints.
        palms: (frames, 2, 3, 4): the body network's little finger, index finger and thumb of each hand, with z as in
            `depth`. Hidden ones are guessed too, and have a low confidence.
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
    guesses: np.ndarray | None = None
    palms: np.ndarray | None = None
    irises: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, frames: slice) -> Motion:
        """Those frames, with their times counted from the first. The arrays are views of this motion's."""
        kept = range(len(self))[frames]
        end = kept[-1] + kept.step
        start_time = self.times[kept[0]]
        end_time = self.times[end] if end < len(self) else self.duration
        cuts = np.unique(np.searchsorted(kept, self.cuts))
        return replace(
            self.with_arrays({name: array[frames] for name, array in self.arrays.items()}),
            times=self.times[frames] - start_time,
            duration=float(end_time - start_time),
            cuts=tuple(cuts[(cuts > 0) & (cuts < len(kept))].tolist()),
        )

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """Those of `SHAPES` that it has."""
        return {name: array for name in SHAPES if (array := getattr(self, name)) is not None}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Motion:
        return replace(self, **arrays)  # type: ignore[arg-type]

    def copy(self) -> Motion:
        return self.with_arrays({name: array.astype(np.float32) for name, array in self.arrays.items()})

    def shots(self) -> list[Motion]:
        """Views of the stretches between cuts."""
        return [self[start:end] for start, end in pairwise((0, *self.cuts, len(self)))]

    def transformed(self, scale: ArrayLike, shift: ArrayLike = 0, size: tuple[int, int] | None = None) -> Motion:
        """Scaled and then shifted, each by one number or by an x and a y, into a frame of `size` if that is new."""
        moved = replace(self.copy(), size=size or self.size)
        transform(moved.arrays, scale, shift)
        return moved


def transform(landmarks: Landmarks, scale: ArrayLike, shift: ArrayLike = 0) -> None:
    """Scales and shifts one frame's arrays, or a motion's, in place. Missing points stay where they are."""
    depth_scale = np.sqrt(np.abs(np.prod(np.broadcast_to(scale, 2))))
    for name, array in landmarks.items():
        if name == 'depth':
            array *= depth_scale
            continue
        seen = True if name == 'guesses' else array[..., -1:] > 0
        array[..., :2] *= scale
        np.add(array[..., :2], shift, out=array[..., :2], where=seen)
        if array.shape[-1] == 4:
            array[..., 2] *= depth_scale


def scaled(landmarks: Landmarks, scale: ArrayLike) -> Landmarks:
    copy = {name: array.copy() for name, array in landmarks.items()}
    transform(copy, scale)
    return copy


def stacked(people: Sequence[Landmarks]) -> dict[str, np.ndarray]:
    """A motion's arrays from its frames. What a frame lacks is missing."""
    names = {'keypoints'}.union(*people)
    arrays = {name: np.zeros((len(people), *SHAPES[name]), np.float32) for name in names}
    for frame, person in enumerate(people):
        for name, values in person.items():
            arrays[name][frame] = values
    return arrays
