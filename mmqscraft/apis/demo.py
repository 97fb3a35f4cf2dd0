"""Demos that need no data and no downloads: the starter model at work, and a tour of the paper's training."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmqscraft.apis.animate import Animator
from mmqscraft.compat import require_extra
from mmqscraft.datasets.bodies.dance import Dance, rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.datasets.clip_file import SUFFIX, encode_clip
from mmqscraft.datasets.figures import FPS, Figure
from mmqscraft.files import PathLike, check_output, replacing, write_bytes
from mmqscraft.media.writers import Output, Timeline
from mmqscraft.models.model_file import STARTER, export
from mmqscraft.progress import with_progress

LOOKS, TRAINING_DANCES, FRAMES = 4, 3, 100
PHOTO_LOOK, DRIVER_LOOK, DANCE = 12, 0, 9  # The starter is trained on looks and dances from 40 up.


def write_figure_clips(
    folder: Path, dances: range, frames: int = FRAMES, looks: int = LOOKS, progress: bool = False
) -> None:
    """Prepared clips of each look in dances of its own, with their true joints."""
    clips = [(look, dance * looks + look) for look in range(looks) for dance in dances]
    times = np.arange(frames) * 0.2
    for look, dance in with_progress(clips, len(clips), 'Drawing figures', progress):
        figure = Figure(look, dance)
        keypoints = np.stack([figure.keypoints(time) for time in times])
        clip = encode_clip((figure.draw(time, 128) for time in times), keypoints, 'mediapipe')
        write_bytes(folder / f'figure{look}-dance{dance}{SUFFIX}', clip)


def write_drawn_video(draw: Callable[[float], np.ndarray], out: Path, seconds: float) -> None:
    times = np.arange(round(seconds * FPS)) / FPS
    with replacing(out) as draft, Output(out, out.suffix).writer(draft, Timeline(times, len(times) / FPS)) as write:
        for time in times:
            write(draw(time))


def demo(out: PathLike, progress: bool = False) -> Path:
    """The starter model animates a rendered person whom it has never seen. Leaves all that it used in `out`."""
    folder = check_output(Path(out, 'animation.mp4')).parent
    if not (folder / 'model.safetensors').exists():  # One that is there may have been trained.
        write_bytes(folder / 'model.safetensors', STARTER.read_bytes())
    photo = Image.fromarray(Person(PHOTO_LOOK).shoot(rest_posture(arms=0.45), 1536).image).reduce(3)
    driver, dance = Person(DRIVER_LOOK), Dance(DANCE, turning=0.3)
    return _animate(folder, None, photo, lambda time: driver.shoot(dance.posture(time), 256, time).image, progress)


def training_tour(out: PathLike, options: Mapping[str, Any] | None = None, progress: bool = False) -> Path:
    """Trains the paper's recipe on simple figures, and animates one. Training that was cut off goes on."""
    require_extra()
    from mmqscraft.engine.recipe import Recipe
    from mmqscraft.engine.running import train

    folder = check_output(Path(out, 'animation.mp4')).parent
    write_figure_clips(folder / 'data' / 'train', range(TRAINING_DANCES), progress=progress)
    quiet = {'log_level': 'ERROR', 'custom_hooks': [{'type': 'ProgressHook'}] if progress else []}
    checkpoint = train(Recipe('qscraft_demo', folder, folder / 'data', quiet | dict(options or {})), resume=True)
    model = export(checkpoint, folder / 'model.safetensors')
    # A figure that the model knows, driven by another in a dance that it has never seen.
    photo, driver = Image.fromarray(Figure(look=0, dance=100).draw(0, 256)), Figure(look=LOOKS + 1, dance=101)
    return _animate(folder, model, photo, lambda time: driver.draw(time, 256), progress)


def _animate(
    folder: Path, model: Path | None, photo: Image.Image, driver: Callable[[float], np.ndarray], progress: bool
) -> Path:
    with replacing(folder / 'photo.png') as draft:
        photo.save(draft)
    write_drawn_video(driver, folder / 'driver.mp4', seconds=6)
    return Animator(model, progress=progress).animate(
        folder / 'photo.png', folder / 'driver.mp4', folder / 'animation.mp4', comparison=folder / 'comparison.mp4'
    )
