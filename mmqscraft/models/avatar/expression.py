"""A driver's expressions as changes to another face."""

import numpy as np

from mmqscraft.models.avatar.face import aligned, most_alike
from mmqscraft.models.avatar.marks import has_face
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.smoothing import averaged

CANDIDATES = 500
FADING = 0.15  # Seconds in which an expression comes and goes with the sight of the face.
STRENGTH = np.array([1, 1, 0.5])


class Expressions:
    """Changes count from the driver's frame that is most like the photo, so that neither need be neutral.

    `face` is the photo's mesh at rest, and `seen_face` the same as the photo has it.
    """

    def __init__(self, motion: Motion, face: np.ndarray | None, seen_face: np.ndarray | None) -> None:
        self.faces = motion.face
        self.face = face
        self.shares = np.zeros(len(motion))
        if face is None or seen_face is None or motion.face is None:
            return
        found = has_face(motion)
        if frames := np.flatnonzero(found).tolist():
            candidates = motion.face[frames[:: len(frames) // CANDIDATES + 1], :, :3]
            self.reference = most_alike(candidates, face, aligned(seen_face[None], face)[1][0])
            nearby = averaged(found * 1.0, motion.times, FADING) if motion.continuous else found
            self.shares = found * (2 * nearby - 1).clip(0)

    def __getitem__(self, frame: int) -> np.ndarray | None:
        """The (468, 3) moves of the face's points at rest."""
        if not self.shares[frame] or self.faces is None or self.face is None:
            return None
        now = aligned(self.faces[frame : frame + 1, :, :3], self.face)[0][0]
        return (now - self.reference) * (self.shares[frame] * STRENGTH)
