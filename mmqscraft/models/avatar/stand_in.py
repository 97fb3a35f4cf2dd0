"""A figure in the driver's own place: as tall as they are, with its feet where theirs are."""

import numpy as np

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.posing import STRETCH, Build, on_own_build
from mmqscraft.models.avatar.retarget import (
    ANKLES,
    HIPS,
    NOSE,
    PLACED,
    SHOULDERS,
    SHOWN,
    TOES,
    anchor_of,
    places_of,
    reaching,
    touch_misses,
    with_own_lengths,
)
from mmqscraft.models.avatar.skeleton import PLACE, SIZE
from mmqscraft.poses.motion import Motion


def stood_in(motion: Motion, figure: Figure) -> tuple[np.ndarray, float]:
    """Its (T, J, CHANNELS) postures in the driver's frame, and that frame's pixels a metre."""
    driver, theirs, scale, shown_share = on_own_build(template().rig, motion)
    shown = shown_share > SHOWN
    stands = bool(shown[ANKLES].any())
    ours = with_own_lengths(theirs, driver, figure, shown)
    ours[:, 0, SIZE] = theirs[:, 0, SIZE] + np.log(_span(driver, shown) / _span(figure.build, shown))
    their_places = places_of(driver, theirs)
    our_places = places_of(figure.build, ours)
    shifts = anchor_of(their_places, stands) - anchor_of(our_places, stands)
    if not stands:  # A face matters more than the shoulders under it.
        shifts += np.median((their_places - our_places)[:, NOSE, :2] - shifts, axis=0)
    ours[:, 0, PLACE] += shifts
    our_places[..., :2] += shifts[:, None]
    of_feet = stands * (their_places - our_places)[:, ANKLES + TOES]
    of_feet[..., 1] -= np.median(of_feet[..., 1], axis=0)  # Each has feet of their own size.
    of_feet[:, 2:] -= np.median(of_feet[:, 2:] - of_feet[:, :2], axis=0)
    of_hands = shown[marks.both('wrist')].any() * touch_misses(their_places, our_places)
    goals = our_places[:, PLACED] + np.concatenate([of_feet, of_hands], 1)
    for first in range(0, len(ours), STRETCH):
        frames = slice(first, first + STRETCH)
        ours[frames] = reaching(figure.build, ours[frames], goals[frames])
    return ours, scale


def _span(build: Build, shown: np.ndarray) -> float:
    """From the nose down as far as the driver is seen, or across the face in a close-up, at a log size of 0."""
    places = places_of(build, build.ease[None])[0] / np.exp(build.ease[0, SIZE])
    for joints in (ANKLES, HIPS):
        if shown[joints].any():
            return float(np.linalg.norm(places[joints].mean(0) - places[NOSE]))
    points = places[marks.FACE if shown[marks.FACE].any() else SHOULDERS]
    return float(np.linalg.norm(points - points.mean(0), axis=1).mean())
