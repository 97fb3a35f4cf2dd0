"""What the page asks for, checked, and the command lines that ask for the same."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from mmqscraft.errors import UserError

# The checksum of an upload, and its name. No other text from the page is ever opened as a file.
UPLOAD = re.compile(r'[0-9a-f]{16}/[^./\\\0][^/\\\0]*')
Upload = Annotated[str, UPLOAD]
Colour = Annotated[str, re.compile(r'#[0-9a-f]{6}')]
Ratio = Annotated[str, re.compile(r'\d+:\d+')]


@dataclass(frozen=True)
class Sitter:
    """A photo, and whom to take from it at what size."""

    photo: Upload
    more_photos: tuple[Upload, ...] = ()
    photo_person: int | Literal['all'] | None = None
    size: int | None = None


@dataclass(frozen=True)
class Sitting:
    """A photo that the user may be about to animate. With a size, it is prepared otherwise if it will be cropped."""

    sitter: Sitter
    frame: Ratio | None = None


@dataclass(frozen=True)
class Clip:
    """All that the work on a driver depends on."""

    driver: Upload
    person: int | Literal['all'] | None = None
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Setting:
    background: Literal['blur', 'driver'] | Colour | Upload | None = None
    frame: Ratio | None = None
    expression: bool = True


@dataclass(frozen=True)
class Sketch:
    """A motion in words and stick figures."""

    text: str | None = None
    start: Upload | None = None
    middle: Upload | None = None
    end: Upload | None = None
    seconds: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    """The fields of its parts are named as the arguments of `Animator.animate`. `sketch` made the driver."""

    sitter: Sitter
    clip: Clip
    setting: Setting = field(default_factory=Setting)
    sketch: Sketch | None = None


def parsed(kind: Any, value: Any, name: str = 'the request') -> Any:
    """A value from JSON as one of the types above."""
    origin = get_origin(kind)
    members = get_args(kind)
    if origin is Union:
        for member in members:
            try:
                return parsed(member, value, name)
            except UserError:
                continue
    elif origin is Annotated:
        if isinstance(value, str) and members[1].fullmatch(value):
            return value
    elif origin is Literal:
        if value in members:
            return value
    elif origin is tuple:
        if isinstance(value, list):
            return tuple(parsed(members[0], item, name) for item in value)
    elif isinstance(kind, type) and is_dataclass(kind):
        if isinstance(value, dict):
            return _parsed_fields(kind, value, name)
    elif type(value) is kind or (kind is float and type(value) is int):
        return value
    raise UserError(f'{name}: {value!r:.60} is not a value that it can have')


def _parsed_fields(kind: type, values: Mapping[str, Any], name: str) -> Any:
    types = {each.name: each.type for each in fields(kind)}
    try:
        return kind(**{key: parsed(types[key], value, key) for key, value in values.items()})
    except (KeyError, TypeError) as error:
        raise UserError(f'{name}: its fields are {", ".join(types)}') from error


def uploads_of(request: object) -> Iterator[tuple[str, str]]:
    """Each upload that a recipe or a part of one uses, after the name of its field."""
    for name, value in vars(request).items():
        if is_dataclass(value):
            yield from uploads_of(value)
        elif name != 'text':
            items = value if isinstance(value, tuple) else [value]
            yield from ((name, item) for item in items if isinstance(item, str) and UPLOAD.fullmatch(item))


def command_lines(recipe: Recipe, files: Mapping[str, str]) -> list[str]:
    """`files` has the path of each upload."""

    def options(*parts: object) -> Iterator[str]:
        for name, value in (item for part in parts for item in vars(part).items()):
            if name == 'more_photos':
                yield from (word for photo in value for word in ('--photo', files[photo]))
            elif value is False:
                yield f'--no-{name}'
            elif name not in ('photo', 'driver') and value is not None and value is not True:
                flag = f'--{name.replace("_", "-")}'
                word = str(value if name == 'text' else files.get(value, value))
                yield from [f'{flag}={word}'] if word.startswith('-') else [flag, word]

    lines = []
    driver = files[recipe.clip.driver]
    if recipe.sketch is not None:
        driver = 'motion.json'
        lines.append(['motion', *options(recipe.sketch), '--out', driver])
    settings = options(recipe.sitter, recipe.clip, recipe.setting)
    lines.append(['animate', files[recipe.sitter.photo], driver, *settings, '--out', 'again.mp4'])
    return [shlex.join(['mmqscraft', *words]) for words in lines]
