"""What goes behind the person: reading the user's choice, and fitting it to the picture."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum, auto
from itertools import count, repeat

import numpy as np
from PIL import ImageColor
lazy import cv2

from mmqscraft.errors import UserError
from mmqscraft.media.photo import size_of
from mmqscraft.media.video import Footage, Frame, Video, open_video, read_ahead

BLUR = 0.015  # Of the longer side.
EARLY = 0.002  # Seconds. A frame that starts so soon after another's time is shown with it.
type BackgroundChoice = Footage | tuple[int, int, int] | None


class Scenery(StrEnum):
    """The backgrounds that need no file."""

    PHOTO = auto()
    BLUR = auto()
    TRANSPARENT = auto()
    DRIVER = auto()


type Background = Scenery | Video


def is_transparent(choice: BackgroundChoice) -> bool:
    return isinstance(choice, str) and choice.lower() == Scenery.TRANSPARENT


def open_background(choice: BackgroundChoice) -> Background:
    """A picture is a video of one frame, and a colour a picture of one pixel. A word wins over a file of that name."""
    match choice:
        case None:
            return Scenery.PHOTO
        case str() if choice.lower() in Scenery:
            return Scenery(choice.lower())
        case str():
            return open_video(_colour_or_path(choice))
        case (int() | float() | np.number(), *_):
            return open_video(_pixel(choice))
    return open_video(choice)  # type: ignore[arg-type]


def _colour_or_path(text: str) -> np.ndarray | str:
    with suppress(ValueError):  # A shell takes an unquoted # for a comment, so it may be left out.
        return _pixel(ImageColor.getcolor(f'#{text}' if re.fullmatch(r'(?i)[0-9a-f]{6}', text) else text, 'RGB'))
    if not text or not os.path.exists(text):
        raise UserError(f'background {text}: no such file; nor is it a colour, blur, transparent or driver')
    return text


def _pixel(colour: object) -> np.ndarray:
    levels = np.array(colour)
    if levels.shape != (3,) or levels.dtype.kind not in 'iu' or not 0 <= levels.min() <= levels.max() <= 255:
        raise UserError(f'background {colour}: a colour is three whole numbers from 0 to 255')
    return levels.astype(np.uint8)[None, None]


def played(video: Video, times: np.ndarray, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """What a looping player shows at each time, cropped to fill `size`."""
    longest = math.ceil(max(video.size) * np.divide(size, video.size).max())
    if video.length == 1:
        ((_, picture),) = video.frames(longest)
        yield from repeat(_filling(picture, size), len(times))
        return
    frames = read_ahead(_looped(video, longest))
    shown = _filling(next(frames)[1], size)
    coming = next(frames)
    for time in times:
        due = None
        while coming[0] <= time + EARLY:
            due = coming[1]
            coming = next(frames)
        shown = shown if due is None else _filling(due, size)
        yield shown


def _looped(video: Video, longest: int) -> Iterator[Frame]:
    for loop in count():
        for time, image in video.frames(longest):
            yield time + loop * video.duration, image


def _filling(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Its middle, at that size."""
    width, height = (size / np.divide(size, size_of(image)).max()).round().clip(1).astype(int)
    left = (image.shape[1] - width) // 2
    top = (image.shape[0] - height) // 2
    middle = image[top : top + height, left : left + width]
    return middle if size_of(middle) == size else cv2.resize(middle, size)


def blurred(image: np.ndarray, share: float = BLUR) -> np.ndarray:
    """By a share of its longer side. It is done in a small copy, so that the size costs no time."""
    scale = min(3 / (share * max(image.shape[:2])), 1)
    size = np.ceil(np.multiply(size_of(image), scale)).astype(int).tolist()
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), share * max(size)), size_of(image))
