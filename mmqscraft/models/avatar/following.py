"""Retargeting as it happens: each posture comes from one frame and the past."""

from collections import deque

import numpy as np

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.marks import Sightings
from mmqscraft.models.avatar.performance import FLOOR_SPEED
from mmqscraft.models.avatar.posing import Build, difference, follow, measure_build, pixels_per_metre
from mmqscraft.models.avatar.retarget import (
    ANKLES,
    GRIPS,
    NOSE,
    PLACED,
    anchor_of,
    places_of,
    reaching,
    share_that_fits,
    step_back,
    touch_misses,
    with_own_lengths,
)
from mmqscraft.models.avatar.skeleton import ACROSS, PLACE, SIZE, TURN, usual_posture
from mmqscraft.poses.motion import Motion

# The seconds in which each catches up: a joint that hardly moves, the driver's size and what is seen of them, and
# the height at which a driver without legs is at rest.
STEADYING = 0.25
SETTLING = 0.6
RESTING = 3.0
# A change so large is movement, not jitter, and is followed at once.
QUICK_TURN = 0.12  # Radians.
QUICK_STEP = 0.06  # Metres.
SHOWN = 0.4  # The share of recent frames in which a limb must be seen to be driven.
LEAST_JUMP = 0.04  # Metres.
STEPS = 5, 3  # Of the solver, for the body and for a hand.
# The driver's build is measured again after so many samples, which are so many frames apart.
SAMPLES = 6
SAMPLE_EVERY = 10


class Follower:
    """Each frame is solved afresh, so that a wrong one cannot lead the next astray."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.stands = bool(figure.sightings.seen[0, ANKLES].any())
        self.driver = Build(template().rig, usual_posture())
        self.samples: deque[Sightings] = deque(maxlen=SAMPLES)
        self.frames = 0
        self.bearing = np.zeros_like(self.driver.ease)  # The driver's steadied posture, less their ease.
        self.shown = np.zeros(len(marks.MARKS))
        self.scale = 0.0  # Pixels a metre.
        self.travel = np.zeros(2)
        self.level = 0.0  # Of the floor, or of the shoulders at rest.

    def __call__(self, frame: Motion, gap: float) -> np.ndarray:
        """The figure's (J, CHANNELS) posture. `gap` is the seconds since the last frame, and infinite at the first."""
        figure = self.figure
        scale = pixels_per_metre(self.driver.rig, frame)
        sightings = Sightings.of(frame, scale)
        self._measure(sightings)
        solved = follow(self.driver, sightings, np.zeros(0), STEPS)
        self.scale += _share(gap, SETTLING) * (scale * np.exp(solved[0, 0, SIZE]) - self.scale)
        self.shown += _share(gap, SETTLING) * (sightings.seen[0] - self.shown)
        shown = self.shown > SHOWN
        anchor = scale * anchor_of(places_of(self.driver, solved), self.stands)[0]
        self._travel((anchor - np.divide(frame.size or 0, 2)) / self.scale, bool(shown[ANKLES].any()), gap)

        change = difference(solved[0] - self.driver.ease, self.bearing)
        self.bearing += change * _share(gap, STEADYING, np.linalg.norm(change[:, TURN], axis=1)[:, None] / QUICK_TURN)
        theirs = (self.driver.ease + self.bearing)[None]
        theirs[:, 0, ACROSS:] = figure.pose.postures[:, 0, ACROSS:]
        ours = with_own_lengths(theirs, self.driver, figure, shown)
        places = places_of(figure.build, ours)
        start = anchor_of(figure.places[None], self.stands)[0]
        shift = start - anchor_of(places, self.stands)
        shift += self.travel * share_that_fits(self.travel[None], places[..., :2] + shift, figure, self.stands)
        ours[:, 0, PLACE] += shift
        places[..., :2] += shift
        if shown[marks.both('wrist')].any():
            places[:, GRIPS] += touch_misses(places_of(self.driver, theirs), places)
            ours = reaching(figure.build, ours, places[:, PLACED])
        if self.stands:
            step_back(ours, places[:, NOSE, 1], figure, start)
        return ours[0]

    def _measure(self, sightings: Sightings) -> None:
        """Again and again: someone who starts at the keyboard shows their legs only later."""
        if self.frames % SAMPLE_EVERY == 0:
            self.samples.append(sightings)
        if self.frames % (SAMPLES * SAMPLE_EVERY) == 0:
            self.driver = measure_build(
                template().rig, Sightings(*map(np.concatenate, zip(*self.samples, strict=True)))
            )
        self.frames += 1

    def _travel(self, anchor: np.ndarray, on_feet: bool, gap: float) -> None:
        """`anchor` is in metres from the middle of the camera's picture."""
        across, down = anchor
        if self.stands:
            self.level = max(down, self.level - FLOOR_SPEED * gap) if on_feet else -np.inf
            travel = (across, min(down - self.level + LEAST_JUMP, 0)) if on_feet else (0, 0)
        else:
            self.level += _share(gap, RESTING) * (down - self.level)
            travel = (across, down - self.level)
        change = travel - self.travel
        self.travel += change * _share(gap, STEADYING, np.abs(change) / QUICK_STEP * (on_feet or not self.stands))


def _share(gap: float, seconds: float, haste: np.ndarray | float = 0.0) -> np.ndarray:
    """How much of the way to its goal a value goes in one frame."""
    return 1 - np.exp(-gap / seconds - np.square(haste))
