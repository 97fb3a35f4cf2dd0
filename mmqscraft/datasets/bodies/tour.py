"""The training tour's clips: so few people that a tiny model learns them in minutes."""

from pathlib import Path

import numpy as np

from mmqscraft.datasets.bodies.dance import Dance
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.datasets.clip_file import SUFFIX, encode_clip
from mmqscraft.files import write_bytes
from mmqscraft.progress import Progress, with_progress

TOUR_LOOKS = (14, 16)  # In plain clothes that stand out from the backdrop.
TOUR_TURNING = 0.1
DANCES = range(100, 112)
TIMES = 0.4 * np.arange(100)
SIDE = 128


def write_tour_clips(folder: Path, progress: Progress = False) -> None:
    """A prepared clip of each dance, with its true joints."""
    for seed in with_progress(DANCES, len(DANCES), 'Rendering people', progress):
        look = TOUR_LOOKS[seed % len(TOUR_LOOKS)]
        person = Person(look)
        dance = Dance(seed, TOUR_TURNING)
        shots = [person.shoot(dance.posture(time), SIDE) for time in TIMES]
        keypoints = np.stack([shot.pose for shot in shots]) / (SIDE, SIDE, 1)
        clip = encode_clip((shot.image for shot in shots), keypoints, 'mediapipe')
        write_bytes(folder / f'person{look}-dance{seed}{SUFFIX}', clip)
