"""The quick worker's functions: what the page tells about an input as soon as it is chosen."""

from functools import cache
from pathlib import Path
from typing import Any

from mmqscraft.apis.previews import driver_timing, people_in, warm_up, write_driver_preview, write_photo_preview
from mmqscraft.web.recipes import Sketch
from mmqscraft.web.worker import Link
lazy from mmqscraft.apis.drawings import example_poses, understand
lazy from mmqscraft.apis.motion import MotionMaker


@cache
def _maker() -> MotionMaker:
    return MotionMaker()


def wake(link: Link) -> None:
    warm_up()


def people(link: Link, photo: str) -> list[dict[str, Any]]:
    """Their boxes are in shares of the photo's sides."""
    found, size = people_in(photo)
    return [
        person._asdict() | {'box': [edge / side for edge, side in zip(person.box, size * 2, strict=True)]}
        for person in found
    ]


def timing(link: Link, driver: str) -> dict[str, Any]:
    return driver_timing(driver)._asdict()


def preview_photo(link: Link, photo: str, out: Path) -> None:
    write_photo_preview(photo, out)


def preview_driver(link: Link, driver: str, out: Path) -> None:
    write_driver_preview(driver, out, progress=link.progress)


def stickman(link: Link, drawing: str) -> dict[str, Any]:
    return understand(drawing).as_json()


def poses(link: Link) -> dict[str, Any]:
    return example_poses()


def actions(link: Link) -> list[str]:
    return _maker().actions


def motion(link: Link, sketch: Sketch, out: str) -> dict[str, Any]:
    """Writes the driver, and gives the figure that the page plays."""
    made = _maker().make(**vars(sketch), out=out)
    armature = made.body.armature
    misses = [f'the {slot} pose: {strike.miss}' for slot, strike in made.strikes.items() if strike.miss]
    return {
        'names': armature.joints,
        'parents': armature.parents,
        'fps': armature.fps,
        'joints': made.body.joints.astype(float).round(3).tolist(),
        'plan': made.plan,
        'times': made.times,
        'notes': link.notes + misses,
    }
