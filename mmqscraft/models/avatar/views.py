"""Which of a person's photos to draw them from, as they turn."""

import numpy as np

from mmqscraft.models.avatar.skeleton import JOINT

# As angles in radians: what makes up for not being the first photo, or the one in use.
FIRST_PHOTO = 0.25
IN_USE = 0.12
FROM_BEHIND = 0.9  # A photo from the opposite side has the right outline, but none of the right pixels.
FADE = 0.2  # Seconds.


def heading(skinning: np.ndarray) -> float:
    """The angle about the vertical at which the trunk stands."""
    x, _, z = skinning[[JOINT['pelvis'], JOINT['spine3']], :, 0].sum(0)
    return float(np.arctan2(-z, x))


class ViewChooser:
    """Gives the photo that is nearest in heading. It fades from one to the next, and never dwells between two."""

    def __init__(self, headings: list[float]) -> None:
        self.headings = np.array(headings)
        self.shares = np.eye(len(headings))[0]

    def __call__(self, skinning: np.ndarray, gap: float) -> dict[int, float]:
        """Each photo's share of a frame that comes `gap` seconds after the last."""
        angles = np.abs((self.headings - heading(skinning) + np.pi) % (2 * np.pi) - np.pi)
        costs = np.minimum(angles, np.pi - angles + FROM_BEHIND)
        costs[0] -= FIRST_PHOTO
        costs[self.shares.argmax()] -= IN_USE * np.isfinite(gap)
        best = costs.argmin()
        self.shares = (self.shares - gap / FADE).clip(0) if len(costs) > 1 else self.shares
        self.shares[best] += 1 - self.shares.sum()
        return {int(view): float(self.shares[view]) for view in np.flatnonzero(self.shares > 1e-6)}
