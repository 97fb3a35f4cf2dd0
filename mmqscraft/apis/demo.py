"""Demos that need no data: the avatar at work, and a tour of the paper's training."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.ledger import Ledger
from mmqscraft.compat import require_extra
from mmqscraft.datasets.bodies.dance import Dance, rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.datasets.bodies.tour import TOUR_LOOKS, TOUR_TURNING, write_tour_clips
from mmqscraft.files import PathLike
from mmqscraft.media.writers import Output, Timeline, save_picture
from mmqscraft.models.model_file import export
from mmqscraft.progress import Progress
lazy from mmqscraft.engine.recipe import Recipe
lazy from mmqscraft.engine.running import train

PHOTO_LOOK = 27  # With a skirt and long hair.
DRIVER_LOOK = 0
DANCE = 9  # The tour trains on dances from 100 up.
TURN = 2.8, 5.4  # The seconds between which the driver turns round.
DRIVER_SIDE = 320
FPS = 25
SECONDS = 6
PHOTO = 'photo.png'
DRIVER = 'driver.mp4'
MODEL = 'model.safetensors'
ANIMATION = 'animation.mp4'
COMPARISON = 'comparison.mp4'


def _demo_folder(out: PathLike, to_write: Sequence[str]) -> Ledger:
    """Users give their own photos, videos and models the same names."""
    folder = Ledger(out, 'demo')
    for name in (ANIMATION, COMPARISON, *to_write):
        folder.origin(name)
    return folder


def write_drawn_video(draw: Callable[[float], np.ndarray], path: Path, seconds: float) -> None:
    times = np.arange(round(seconds * FPS)) / FPS
    with Output(path, path.suffix).writer(path, Timeline(times, len(times) / FPS)) as write:
        for time in times:
            write(draw(time))


def demo(out: PathLike, progress: Progress = False) -> Path:
    """Animates a rendered person from one photo, through a full turn. Leaves all that it used in `out`."""
    folder = _demo_folder(out, [PHOTO, DRIVER])
    return _animate(folder, Animator(progress=progress), _photo(PHOTO_LOOK, 512), turning_dance)


def training_tour(out: PathLike, options: Mapping[str, Any] | None = None, progress: bool = False) -> Path:
    """Trains the paper's recipe on a few rendered people, and animates one. Training that was cut off goes on."""
    require_extra()
    folder = _demo_folder(out, [PHOTO, DRIVER, MODEL])
    folder.claim_folders(['data', 'craft', 'scrabble'])
    data = folder.path / 'data'
    write_tour_clips(data / 'train', progress)
    quiet = {'log_level': 'ERROR', 'custom_hooks': [{'type': 'ProgressHook'}] if progress else []}
    checkpoint = train(Recipe('qscraft_demo', folder.path, data, quiet | dict(options or {})), resume=True)
    with folder.writing(MODEL) as draft:
        export(checkpoint, draft)
    # A person whom the model knows, driven by another in a dance that it has never seen.
    animator = Animator(folder.path / MODEL, progress=progress)
    return _animate(folder, animator, _photo(TOUR_LOOKS[0], 256), Dance(DANCE, TOUR_TURNING).posture)


def turning_dance(time: float) -> np.ndarray:
    posture = Dance(DANCE, turning=0.15).posture(time)
    posture[0, 0] += np.pi * (1 - np.cos(np.interp(time, TURN, (0, np.pi))))
    return posture


def _photo(look: int, side: int) -> Image.Image:
    """Shot at three times the size, for smooth edges."""
    return Image.fromarray(Person(look).shoot(rest_posture(arms=0.45), 3 * side).image).reduce(3)


def _animate(folder: Ledger, animator: Animator, photo: Image.Image, dance: Callable[[float], np.ndarray]) -> Path:
    driver = Person(DRIVER_LOOK)
    with folder.writing(PHOTO) as draft:
        save_picture(np.array(photo), draft)
    with folder.writing(DRIVER) as draft:
        write_drawn_video(lambda time: driver.shoot(dance(time), DRIVER_SIDE, time).image, draft, SECONDS)
    with folder.writing(ANIMATION) as animation, folder.writing(COMPARISON) as comparison:
        animator.animate(folder.path / PHOTO, folder.path / DRIVER, animation, comparison=comparison)
    return folder.path / ANIMATION
