"""What a user can choose, by the step that it changes. These are the keywords of `Animator`'s methods."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Final, Literal, NamedTuple, NoReturn

from mmqscraft.compositing.backgrounds import BackgroundChoice
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike
from mmqscraft.media.photo import Picture
from mmqscraft.media.video import DEFAULT_FPS, MAX_SIDE
from mmqscraft.models.renderer import RenderOptions

ALL: Final = 'all'
type Choice = int | Literal['all'] | None  # Of a person.

MIN_SIDE = 32
MAX_VIDEO_SIDE = 1920
MAX_PHOTOS = 8
MAX_FPS = 1000
MAX_RATIO = 4  # Of a frame's longer side to its shorter.
_NUMBER = r'(\d+\.?\d*|\.\d+)'


@dataclass(frozen=True)
class PhotoChoices:
    """Args:
    photo_person: Counted from 0 on the left, or 'all'. By default, the largest.
    size: The frames' longer side. By default it is the photo's, up to `max_size`.
    photo_pose: A file of the photo's keypoints, in the place of detecting them.
    more_photos: The same person from other sides.
    options: In the place of the animator's.
    """

    photo_person: Choice = None
    size: int | None = None
    max_size: int | None = MAX_VIDEO_SIDE
    photo_pose: PathLike | None = None
    more_photos: Sequence[Picture] = ()
    options: RenderOptions | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, 'more_photos', tuple(self.more_photos))
        _check_person('photo_person', self.photo_person)
        if self.size is not None and not MIN_SIDE <= self.size <= MAX_SIDE:
            _refuse('size', f'size {self.size}: must be between {MIN_SIDE} and {MAX_SIDE}')
        if len(self.more_photos) >= MAX_PHOTOS:
            _refuse('more_photos', f'{1 + len(self.more_photos)} photos: the limit is {MAX_PHOTOS}')
        if self.more_photos and self.photo_person == ALL:
            _refuse('more_photos', 'more photos are of one person, so they cannot be used to animate all')
        if self.photo_pose is not None and self.photo_person is not None:
            _refuse('photo_person', f'{self.photo_pose}: these keypoints choose the person, so choose no other')


@dataclass(frozen=True)
class DriverChoices:
    """Args:
    person: Counted from 0 by prominence, or 'all', for a photo of several.
    start, end: In seconds, or as 'm:ss'.
    fps: For a driver that has no timing of its own.
    """

    person: Choice = None
    start: float | str | None = None
    end: float | str | None = None
    fps: float = DEFAULT_FPS
    sound: bool = True

    def __post_init__(self) -> None:
        _check_person('person', self.person)
        if not 0.01 <= self.fps <= MAX_FPS:
            _refuse('fps', f'fps {self.fps}: must be between 0.01 and {MAX_FPS}')
        start, end = self.span
        if end is not None and end <= start:
            _refuse('end', f'end {self.end}: must be after the start')

    @property
    def span(self) -> tuple[float, float | None]:
        """The start and the end, in seconds."""
        return _seconds('start', self.start or 0), None if self.end is None else _seconds('end', self.end)


@dataclass(frozen=True)
class SceneChoices:
    """Changing these redoes neither the photo's work nor the driver's.

    Args:
        retarget: If not, the driver's joints are used as they lie in its frame.
        expression: If not, the face keeps the photo's.
        background: A colour, a picture, a video, 'blur', 'transparent', or 'driver' to take the driver's place.
        frame: The frames' shape, as '9:16' or as their width over their height.
    """

    retarget: bool = True
    expression: bool = True
    background: BackgroundChoice = None
    frame: str | float | None = None

    def __post_init__(self) -> None:
        if self.ratio is not None and not 1 / MAX_RATIO <= self.ratio <= MAX_RATIO:
            _refuse('frame', f'frame {self.frame}: must be between 1:{MAX_RATIO} and {MAX_RATIO}:1')

    @property
    def ratio(self) -> float | None:
        if not isinstance(self.frame, str):
            return self.frame
        sides = re.fullmatch(f'{_NUMBER}(?:[:x/]{_NUMBER})?', self.frame.strip())
        if not sides or not float(sides[2] or 1):
            _refuse('frame', f'frame {self.frame}: give the width and the height, such as 9:16')
        return float(sides[1]) / float(sides[2] or 1)


class Choices(NamedTuple):
    photo: PhotoChoices
    driver: DriverChoices
    scene: SceneChoices

    @classmethod
    def of(cls, **keywords: Any) -> Choices:
        if unknown := keywords.keys() - KEYWORDS:
            raise TypeError(f'unexpected argument {unknown.pop()!r}')
        return cls(
            *(step(**{name: keywords[name] for name in names & keywords.keys()}) for step, names in _NAMES.items())
        )


_NAMES: dict[type, set[str]] = {
    step: {field.name for field in fields(step)} for step in (PhotoChoices, DriverChoices, SceneChoices)
}
KEYWORDS = frozenset().union(*_NAMES.values())


def _refuse(argument: str, message: str) -> NoReturn:
    with blaming(argument):
        raise UserError(message)


def _check_person(argument: str, person: Choice) -> None:
    if person != ALL and person is not None and (isinstance(person, str) or person < 0):
        _refuse(argument, f'{argument.replace("_", " ")} {person}: people are counted from 0')


def _seconds(argument: str, time: float | str) -> float:
    if not isinstance(time, str) and 0 <= time < float('inf'):
        return time
    clock = re.fullmatch(rf'{_NUMBER}|\d+(:[0-5]?\d){{1,2}}(\.\d*)?', str(time).strip())
    if not clock:
        _refuse(argument, f'{argument} {time}: give seconds from 0, such as 12.5, or a time such as 1:05')
    return sum(float(part) * 60**place for place, part in enumerate(reversed(clock[0].split(':'))))
