"""A tour that needs no data and no downloads: draw figures, train both stages on them, and animate one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmqscraft.apis.animate import Animator
from mmqscraft.compat import require_mmcv
from mmqscraft.datasets.clip_file import SUFFIX, encode_clip
from mmqscraft.datasets.figures import FPS, Figure
from mmqscraft.engine.model_file import export
from mmqscraft.files import PathLike, check_output, replacing, write_bytes
from mmqscraft.media.writers import Output, Timeline
from mmqscraft.progress import with_progress

LOOKS, TRAINING_DANCES, FRAMES = 4, 3, 100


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


def write_figure_video(figure: Figure, out: Path, seconds: float, side: int = 256) -> None:
    times = np.arange(round(seconds * FPS)) / FPS
    with replacing(out) as draft, Output(out, out.suffix).writer(draft, Timeline(times, len(times) / FPS)) as write:
        for time in times:
            write(figure.draw(time, side))


def demo(out: PathLike, options: Mapping[str, Any] | None = None, progress: bool = False) -> Path:
    """Leaves the model, the photo, the driver and the animation in `out`. Training that was cut off goes on."""
    require_mmcv()
    from mmqscraft.engine.recipe import Recipe
    from mmqscraft.engine.running import train

    folder = check_output(Path(out, 'animation.mp4')).parent
    write_figure_clips(folder / 'data' / 'train', range(TRAINING_DANCES), progress=progress)
    quiet = {'log_level': 'ERROR', 'custom_hooks': [{'type': 'ProgressHook'}] if progress else []}
    checkpoint = train(Recipe('qscraft_demo', folder, folder / 'data', quiet | dict(options or {})), resume=True)
    model = export(checkpoint, folder / 'model.safetensors')
    # A figure that the model knows, driven by another in a dance that it has never seen.
    with replacing(folder / 'photo.png') as draft:
        Image.fromarray(Figure(look=0, dance=100).draw(0, 256)).save(draft)
    write_figure_video(Figure(look=LOOKS + 1, dance=101), folder / 'driver.mp4', seconds=6)
    return Animator(model, progress=progress).animate(
        folder / 'photo.png', folder / 'driver.mp4', folder / 'animation.mp4', comparison=folder / 'comparison.mp4'
    )
