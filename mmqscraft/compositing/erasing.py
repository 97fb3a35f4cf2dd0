"""Taking people out of a video's frames."""

from collections.abc import Collection, Iterator

import numpy as np
lazy import cv2

from mmqscraft.compositing.mosaics import Backdrop, backdrops
from mmqscraft.compositing.spread import carried_on
from mmqscraft.compositing.survey import Survey
from mmqscraft.media.photo import capped_size, size_of
from mmqscraft.media.video import read_ahead
from mmqscraft.tracking.silhouettes import Outline, mask_of

WORKING_SIDE = 384
# In heights.
MARGIN = 0.02
FEATHER = 0.01
REACH = 0.2  # How far from their outline hair, a hem or a blurred hand may be.
FOREIGN = 36  # Levels by which those differ from the background.
MOST_MISMATCH = 20  # Levels. More than this, beside the hole, is no change of light.


def without_people(survey: Survey, numbers: Collection[int], longest: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each frame as it was, and without the people of these motions."""
    size = capped_size(survey.video.size, longest)
    frames = zip(read_ahead(survey.video.frames(longest)), backdrops(survey, size), strict=False)
    for index, ((_, image), backdrop) in enumerate(frames):
        yield image, _erased(image, backdrop, survey, index, numbers)


def _erased(image: np.ndarray, backdrop: Backdrop, survey: Survey, index: int, numbers: Collection[int]) -> np.ndarray:
    size = capped_size(size_of(image), WORKING_SIDE)
    height = float(survey.heights[list(numbers), index].max() * max(size))
    own = mask_of(survey.outlines(index, numbers, 1), size)
    if not own.any():
        return image
    others = _others(survey, index, numbers, size)
    behind = backdrop.seen(size_of(image))
    real, expected = (cv2.blur(cv2.resize(each, size), (3, 3)) for each in (image, behind))
    mismatch = cv2.subtract(real, expected[..., :3], dtype=cv2.CV_32F)
    to_own = _distances(own)
    to_others = _distances(others)
    foreign = (cv2.inRange(mismatch, (-FOREIGN,) * 3, (FOREIGN,) * 3) == 0) & (expected[..., 3] > 127)
    foreign &= (to_own < REACH * height) & (to_own < to_others)
    beyond = _distances(_joined(own, foreign)) - max(MARGIN * height, 1)
    share = (1 - beyond / max(FEATHER * height, 1)).clip(0, 1) * to_others.clip(max=1)

    left, top, width, tall = cv2.boundingRect(cv2.dilate((share > 0).view(np.uint8), np.ones((5, 5))))
    if not width:
        return image
    # What the background is off by beside the hole is carried inwards, for a shadow or a change of exposure.
    near = slice(top, top + tall, 2), slice(left, left + width, 2)
    mend = carried_on(mismatch[near].clip(-MOST_MISMATCH, MOST_MISMATCH), (beyond[near] > 0) & (to_others[near] > 3))
    scale = np.divide(size_of(image), size)
    (x0, y0), (x1, y1) = (np.array([(left, top), (left + width, top + tall)]) * scale).round().astype(int)
    box = slice(y0, y1), slice(x0, x1)
    patch = cv2.cvtColor(behind[box], cv2.COLOR_RGBA2RGB)
    patch = cv2.add(patch, cv2.resize(mend.round().astype(np.int16), size_of(patch)), dtype=cv2.CV_8U)
    share = cv2.resize(share[top : top + tall, left : left + width], size_of(patch))
    erased = image.copy()
    erased[box] = cv2.blendLinear(patch, image[box], share, 1 - share)
    return erased


def _others(survey: Survey, index: int, numbers: Collection[int], size: tuple[int, int]) -> np.ndarray:
    """The mask of those who stay. A neighbour's outline often takes in a hand, which then goes to the nearer bones."""
    people = survey.others(index, numbers)
    others = mask_of([person.outline for person in people], size)
    disputed = others & cv2.dilate(mask_of(survey.outlines(index, numbers, 0), size), np.ones((5, 5)))
    if not disputed.any():
        return others
    scale = (*np.divide(size, survey.video.size), 1)
    theirs = mask_of([Outline.of_bones(person.pose * scale, size) for person in people], size)
    own = mask_of([survey.frames[index].bones[number] for number in numbers], size)
    return others & ~(disputed * (_distances(own) <= _distances(theirs)))


def _distances(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(~mask, cv2.DIST_L2, 3).clip(max=1e4)


def _joined(mask: np.ndarray, more: np.ndarray) -> np.ndarray:
    """The uint8 mask, with the parts of `more` that touch it and are not mere lines."""
    more = cv2.morphologyEx(more.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    labels = cv2.connectedComponents(cv2.max(cv2.dilate(mask, np.ones((5, 5))), more))[1].astype(int)
    touching = np.zeros(labels.max() + 1, np.uint8)
    touching[labels[mask > 0]] = 255
    return cv2.max(mask, touching[labels] * more)
