"""Retargeting as it happens: each posture comes from one frame and the past."""

from collections import deque

import numpy as np

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.busts import bust_postures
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
from mmqscraft.models.avatar.skeleton import ACROSS, PLACE, SIZE, SLIDE, TURN, usual_posture
from mmqscraft.poses.motion import Motion

# The seconds in which each catches up.
STEADYING = 0.25  # A joint that hardly moves.
CHANGING = 0.4  # From a bust to the whole body, or back.
SETTLING = 0.6  # The driver's size, and what is seen of them.
RESTING = 3.0  # The height at which a driver without legs is at rest.
HABIT = 20.0  # A bust's usual posture. Were it quicker, a head that is kept turned would drift back.
# A change so large is movement, not jitter, and is followed at once.
QUICK_TURN = 0.12  # Radians.
QUICK_STEP = 0.06  # Metres.
SHOWN = 0.4  # The share of recent frames in which a limb must be seen to be driven.
LEAST_JUMP = 0.04  # Metres.
STEPS = 5, 2  # Of the solver, for the body and for a hand.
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
        self.usual = np.zeros_like(self.bearing)
        self.seconds_as_bust = 0.0
        self.wholeness = 0.0  # 0 while only the head and shoulders are driven, and 1 for the whole body.
        self.shown = np.zeros(len(marks.MARKS))
        self.scale = 0.0  # Pixels a metre.
        self.travel = np.zeros(2)
        self.level = 0.0  # Of the floor, or of the shoulders at rest.

    def __call__(self, frame: Motion, gap: float) -> np.ndarray:
        """The figure's (J, CHANNELS) posture. `gap` is the seconds since the last frame, and infinite at the first."""
        solved = self._solve(frame, gap)
        ease = self.driver.ease.copy()
        ease[0] = 0  # The root is in pixels, whatever the build.
        change = difference(solved[0] - ease, self.bearing)
        self.bearing += change * _share(gap, STEADYING, np.linalg.norm(change[:, TURN], axis=1)[:, None] / QUICK_TURN)
        theirs = (ease + self.bearing)[None]

        shown = self.shown > SHOWN
        anchor = anchor_of(places_of(self.driver, solved), self.stands)[0]
        self._travel((anchor - np.divide(frame.size or 0, 2)) / self.scale, bool(shown[ANKLES].any()), gap)
        whole = not (marks.is_bust(shown) or self.figure.is_bust)
        self.wholeness += np.clip(whole - self.wholeness, -gap / CHANGING, gap / CHANGING)
        if self.wholeness > 0.99:
            self.seconds_as_bust = 0
            return self._body(theirs, shown)
        bust = bust_postures(theirs, ease + self._usual(gap), self.driver.rig, self.figure)[0]
        return bust + self.wholeness * difference(self._body(theirs, shown), bust) if self.wholeness > 0.01 else bust

    def _solve(self, frame: Motion, gap: float) -> np.ndarray:
        """The driver's (1, J, CHANNELS) posture, in the camera's pixels."""
        scale = pixels_per_metre(self.driver.rig, frame)
        sightings = Sightings.of(frame, scale)
        self._measure(sightings)
        solved = follow(self.driver, sightings, np.zeros(0), STEPS)
        solved[:, 0, SLIDE] *= scale
        solved[:, 0, SIZE] += np.log(scale)
        self.scale += _share(gap, SETTLING) * (np.exp(solved[0, 0, SIZE]) - self.scale)
        self.shown += _share(gap, SETTLING) * (sightings.seen[0] - self.shown)
        return solved

    def _usual(self, gap: float) -> np.ndarray:
        """The mean bearing since the driver came close, which slowly forgets."""
        self.usual += _share(gap, np.clip(self.seconds_as_bust, 1e-6, HABIT)) * difference(self.bearing, self.usual)
        self.seconds_as_bust += min(gap, STEADYING)
        return self.usual

    def _body(self, theirs: np.ndarray, shown: np.ndarray) -> np.ndarray:
        figure = self.figure
        theirs = theirs.copy()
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
