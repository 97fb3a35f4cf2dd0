"""A video's background without its people, pieced together from the frames that show each part of it."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
lazy import cv2

from mmqscraft.compositing.camera import corners_of, to_pixels, travel_of
from mmqscraft.compositing.plate import filled
from mmqscraft.compositing.survey import Survey
from mmqscraft.media.photo import capped_size, size_of
from mmqscraft.tracking.silhouettes import mask_of

# One mosaic serves until the camera has moved by so much of a frame, or for so many seconds.
LONGEST_TRAVEL = 0.35
LONGEST = 20
LEAST_CONTEXT = 3  # Seconds on each side of its own frames that it may draw on; or as many as it lasts.
SAMPLES = 11
SAMPLE_GAP = 0.1  # Seconds.
PLANNING_SIDE = 192
# In heights, around an outline.
MARGIN = 0.03
FEATHER = 0.04
LARGEST_SIDE = 1280
_AGREEMENT = np.exp(-np.square(np.arange(256, dtype=np.float32) / 30)) + 1e-6  # By the levels from the median.


class Backdrop(NamedTuple):
    """One frame's background."""

    mosaic: np.ndarray  # RGBA. The alpha is 255 where the video shows it, and 0 where it is guessed.
    to_mosaic: np.ndarray  # From shares of the frame to its pixels.

    def seen(self, size: tuple[int, int]) -> np.ndarray:
        matrix = self.to_mosaic @ np.linalg.inv(to_pixels(size))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return cv2.warpPerspective(self.mosaic, matrix, size, None, flags, cv2.BORDER_REPLICATE)


def backdrops(survey: Survey, size: tuple[int, int]) -> Iterator[Backdrop]:
    """For each frame, when it is read at this size. One mosaic is held at a time."""
    for shot in survey.shots():
        start = shot.start
        earlier = None
        while start < shot.stop:
            stretch = _Stretch(survey, shot, start, capped_size(size, LARGEST_SIDE))
            mosaic = stretch.mosaic(earlier)
            yield from (Backdrop(mosaic, stretch.maps[index]) for index in stretch.frames)
            start = stretch.frames.stop
            if (step := survey.frames[start % len(survey.frames)].step) is not None:
                earlier = Backdrop(mosaic, stretch.maps[start - 1] @ step)


class _Stretch:
    """The `frames` that share a mosaic, and the `maps` to it of those and their neighbours."""

    def __init__(self, survey: Survey, shot: range, start: int, size: tuple[int, int]) -> None:
        self.survey = survey
        self.frame_size = size
        ahead = range(start, min(start + round(LONGEST / survey.period) + 1, shot.stop))
        own = self._chained(ahead, LONGEST_TRAVEL)
        self.frames = range(start, start + len(own))
        context = max(len(own), round(LEAST_CONTEXT / survey.period))
        maps = self._chained(range(start, max(start - context, shot.start) - 1, -1), 1)
        maps |= self._chained(range(start, min(self.frames.stop + context, shot.stop)), 1)
        corners = np.vstack([corners_of(to_pixels(size) @ each) for each in own.values()]) + 0.5
        left, top = corners.min(0).round()
        self.size = tuple((corners.max(0).round() - (left, top)).astype(int).tolist())
        shift = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
        self.maps = {index: shift @ to_pixels(size) @ each for index, each in maps.items()}

    def mosaic(self, earlier: Backdrop | None) -> np.ndarray:
        """`earlier` is the last mosaic as the first frame sees it. It stands in for what no frame here shows."""
        colours, seen = _merged(list(self._views(self._samples())))
        known = seen
        if earlier is not None:
            matrix = self.maps[self.frames.start] @ np.linalg.inv(earlier.to_mosaic)
            old = cv2.warpPerspective(earlier.mosaic, matrix, self.size)
            known = seen | (cv2.warpPerspective(np.full_like(earlier.mosaic[..., 0], 255), matrix, self.size) == 255)
            colours = np.where(seen[..., None], colours, old[..., :3])
        return np.dstack([filled(colours, ~known), 255 * seen.view(np.uint8)])

    def _chained(self, frames: range, travel: float) -> dict[int, np.ndarray]:
        """Their maps to the first of them, until the camera has moved so far."""

        def maps() -> Iterator[tuple[int, np.ndarray]]:
            matrix = np.eye(3)
            yield frames[0], matrix
            for index in frames[1:]:
                step = self.survey.frames[max(index, index - frames.step)].step
                assert step is not None
                matrix = matrix @ np.linalg.matrix_power(step, frames.step)
                yield index, matrix

        return dict(takewhile(lambda each: travel_of(each[1]) < travel, maps()))

    def _clear(self, index: int, size: tuple[int, int]) -> np.ndarray:
        """From 0 to 255, how far a frame shows the background, in a mosaic of this size."""
        survey = self.survey
        small = capped_size(self.frame_size, min(max(size), 2 * PLANNING_SIDE))
        everyone = range(len(survey.motions))
        outlines = [*survey.outlines(index, everyone, 2), *(each.outline for each in survey.others(index, everyone))]
        distances = cv2.distanceTransform(~mask_of(outlines, small), cv2.DIST_L2, 3)
        beyond = distances / (survey.heights[:, index].max() * max(small)) - MARGIN
        clear = (255 * (beyond / FEATHER).clip(0, 1)).astype(np.uint8)
        matrix = to_pixels(size) @ np.linalg.inv(to_pixels(self.size)) @ self.maps[index]
        return cv2.warpPerspective(clear, matrix @ np.linalg.inv(to_pixels(small)), size)

    def _samples(self) -> list[int]:
        """Each in turn shows most of what the others have shown least."""
        candidates = sorted(self.maps)[:: max(round(SAMPLE_GAP / self.survey.period), 1)]
        size = capped_size(self.size, PLANNING_SIDE)
        clear = np.array([self._clear(index, size).ravel() > 0 for index in candidates], np.float32)
        wanted = np.ones(clear.shape[1], np.float32)
        samples: list[int] = []
        for _ in range(min(SAMPLES, len(candidates))):
            best = max(set(range(len(candidates))) - set(samples), key=(clear @ wanted).item)
            samples.append(best)
            wanted *= 1 - 0.5 * clear[best]
        return sorted(candidates[sample] for sample in samples)

    def _views(self, samples: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """These frames on the mosaic, each with how clear it is."""
        times = self.survey.video.times
        video = self.survey.video.trimmed(times[samples[0]], times[samples[-1]] + self.survey.period / 2)
        frames = video.frames(max(self.frame_size), only={index - samples[0] for index in samples})
        for index, (_, image) in zip(samples, frames, strict=False):
            matrix = self.maps[index] @ np.linalg.inv(to_pixels(size_of(image)))
            warped = cv2.warpPerspective(image, matrix, self.size, None, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
            yield warped, self._clear(index, self.size)


def _merged(views: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's colour, and whether any view shows it. It is a mean of those near the median, to hide the seams."""
    median = _median(views)
    sums = np.zeros(median.shape, np.float32)
    total = np.zeros(median.shape[:2], np.float32)
    for image, clear in views:
        weights = cv2.LUT(cv2.cvtColor(cv2.absdiff(image, median), cv2.COLOR_RGB2GRAY), _AGREEMENT) * clear
        sums += weights[..., None] * image
        total += weights
    return cv2.convertScaleAbs(sums / total[..., None].clip(1e-9)), total > 0


def _median(views: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """It forgets a hand that one outline missed. Of two middle values it takes the lighter, which is less in shadow."""
    stack = np.stack([np.where(clear[..., None], image, 255) for image, clear in views])  # The hidden are sorted last.
    for turn in range(len(stack)):  # An odd-even sort, as NumPy's is slow along a short axis.
        for lower, upper in zip(stack[turn % 2 :: 2], stack[turn % 2 + 1 :: 2], strict=False):
            lower[:], upper[:] = np.minimum(lower, upper), np.maximum(lower, upper)
    counts = np.sum([clear > 0 for _, clear in views], 0, np.uint8)
    return np.take_along_axis(stack, counts[None, ..., None] // 2, 0)[0]
