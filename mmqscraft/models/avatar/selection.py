"""Choosing the few frames from which a person is drawn best, and judging the choice on frames that had no say in it."""

import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.compositing.layer import Layer, over
from mmqscraft.compositing.spread import carried_on
from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar.renderer import Avatar
from mmqscraft.models.avatar.takes import Still, Take
from mmqscraft.models.avatar.views import distances, heading
from mmqscraft.poses.skeleton import person_box

MOST_VIEWS = 12
MOST_HELD_OUT = 16
LEAST_PROMISE = 0.015  # Radians by which a new view must bring the mean frame's nearest view nearer.
TRIALS = 3  # Frames on which a new view must beat the ones before it.
PATIENCE = 3  # Views in a row that may fail.
MARGIN = 0.05  # The share by which an error must fall to count as a gain.
JUDGED_SIDE, PATCH, SLACK = 256, 9, 4  # Pixels.


class Verdict(NamedTuple):
    """The mean error of the held-out frames, in [0, 1]: drawn from the first view alone, and from all."""

    views: int
    before: float
    after: float

    @property
    def is_gain(self) -> bool:
        return self.after < (1 - MARGIN) * self.before


def best_photo(take: Take) -> Still:
    """The frame that someone would choose as their one photo: a flawless one, from the front."""
    return min(take.stills, key=lambda still: still.flaws + 0.3 * abs(heading(still.skinning)))


def more_views(takes: Sequence[Take], first: Still, deadline: float) -> Iterator[Still]:
    """Frames to add to the first, the most useful first. The deadline is in seconds since 1970."""
    stills = [first, *(still for take in takes for still in take.stills if still is not first)]
    skinnings = np.array([still.skinning for still in stills])
    flaws = np.array([still.flaws for still in stills])
    costs = np.array([distances(skinnings, skinning) for skinning in skinnings]) + flaws  # By frame and view.
    avatar = cache(lambda view: Avatar([stills[view].figure]))
    error = cache(lambda frame, view: _error(avatar(view), stills[frame]))
    chosen = np.array([0])
    untried = np.arange(len(stills)) > 0
    failures = 0
    while len(chosen) < MOST_VIEWS and failures < PATIENCE and time.time() < deadline:
        nearest = chosen[costs[:, chosen].argmin(1)]
        savings = (costs[:, chosen].min(1, keepdims=True) - costs).clip(0) * untried
        np.fill_diagonal(savings, 0)  # Any frame draws itself well.
        view = savings.mean(0).argmax()
        if savings[:, view].mean() < LEAST_PROMISE:
            return
        untried[view] = False
        frames = _spread(np.flatnonzero(savings[:, view] > savings[:, view].max() / 2).tolist(), TRIALS)
        before = sum(error(frame, nearest[frame]) for frame in frames)
        if sum(error(frame, view) for frame in frames) < (1 - MARGIN) * before:
            chosen = np.append(chosen, view)
            failures = 0
            yield stills[view]
        else:
            failures += 1


def judge(takes: Sequence[Take], views: Sequence[Still]) -> Verdict:
    held_out = _spread([still for take in takes for still in take.held_out], MOST_HELD_OUT)
    figures = [view.figure for view in views]
    before, after = (
        float(np.mean([_error(avatar, still) for still in held_out]))
        for avatar in (Avatar(figures[:1]), Avatar(figures))
    )
    return Verdict(len(views), before, after)


def _spread[T](items: Sequence[T], most: int) -> list[T]:
    count = min(len(items), most)
    return [items[int((number + 0.5) * len(items) / count)] for number in range(count)]


def _error(avatar: Avatar, still: Still) -> float:
    """The mean difference between a frame and the avatar in its pose, on its background, in the person's box."""
    portrait = still.portrait
    width, height = size_of(portrait.image)
    left, top, right, bottom = person_box(portrait.keypoints, 0.15).clip(0, (width, height) * 2).astype(int)
    zoom = min(JUDGED_SIDE / max(right - left, bottom - top), 1)

    def small(picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture[top:bottom, left:right], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    real = small(portrait.image)
    background = carried_on(real.astype(np.float32), small(portrait.hole * np.float32(1)) == 0).astype(np.uint8)
    (layer,) = avatar.frames(still.landmarks, retarget=False)
    drawn = small(_in_drivers_frame(layer, avatar.size, (width, height)))
    return _mismatch(over(Layer(drawn, 0, 0), background), real)


def _mismatch(made: np.ndarray, real: np.ndarray) -> float:
    """Each patch is compared with the best one nearby. Pixel for pixel, a blur would beat detail that is a bit off."""
    padded = np.pad(made, ((SLACK, SLACK), (SLACK, SLACK), (0, 0)), 'edge')
    height, width = real.shape[:2]
    shifted = (padded[y : y + height, x : x + width] for y, x in np.ndindex(2 * SLACK + 1, 2 * SLACK + 1))
    gaps = [cv2.blur(cv2.absdiff(each, real).sum(-1, np.float32), (PATCH, PATCH)) for each in shifted]
    return float(np.min(gaps, axis=0).mean() / (3 * 255))


def _in_drivers_frame(layer: Layer, photo_size: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """(H, W, 4) pixels of a frame of `size`. Without retargeting, that was centred on the photo and as high as it."""
    if not layer.pixels.size:
        return np.zeros((size[1], size[0], 4), np.uint8)
    scale = size[1] / photo_size[1]
    shift = scale * np.array([layer.left - photo_size[0] / 2, layer.top]) + (size[0] / 2, 0) + (scale - 1) / 2
    return cv2.warpAffine(layer.pixels, np.column_stack([scale * np.eye(2), shift]), size)
