"""A driver's joints as they lie in its frame, without retargeting."""

from collections.abc import Iterator

import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.posing import difference, stretches
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import centred

# Metres between two poses' joints, on average: the same but for the detector's noise, and plainly another.
SAME, OTHER = 0.025, 0.06


def in_frame(motion: Motion, figure: Figure) -> Iterator[np.ndarray]:
    """The figure's postures, a stretch at a time. A video that starts with the photo starts exactly in its pose."""
    canvas = figure.canvas
    return _from_photo(stretches(figure.build, centred(motion, size_of(canvas.photo)), canvas.photo_scale), figure)


def _from_photo(parts: Iterator[np.ndarray], figure: Figure) -> Iterator[np.ndarray]:
    rig, seen = figure.build.rig, np.flatnonzero(figure.sightings.seen[0, marks.JOINTS])
    error = None
    for postures in parts:
        misses = rig.marks_in(rig.pose(postures), seen) - figure.places[seen]
        likeness = mesh.ramp(np.linalg.norm(misses[..., :2], axis=-1).mean(1), OTHER, SAME)
        if error is None:  # Smoothing has moved the first frame a little.
            error = likeness[0] * difference(figure.pose.postures[0], postures[0])
        yield postures + likeness[:, None, None] * error
