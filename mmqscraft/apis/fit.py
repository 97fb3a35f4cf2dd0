"""Videos in, a model that knows their people better out, within a time limit."""

import json
import logging
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmqscraft.apis.prepare import clip_data
from mmqscraft.compat import require_extra
from mmqscraft.datasets.bodies.clips import rendered_clip
from mmqscraft.datasets.clip_file import SUFFIX
from mmqscraft.datasets.videos import find_videos
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, existing, write_bytes
from mmqscraft.media.excerpt import Excerpt
from mmqscraft.media.video import Video, open_video
from mmqscraft.models.model_file import check_model_output
from mmqscraft.poses.cleaning import corrected
from mmqscraft.poses.skeleton import is_person
from mmqscraft.progress import with_progress
from mmqscraft.tracking.detectors import build_detector
from mmqscraft.tracking.video import track_video

logger = logging.getLogger(__name__)

MIN_MINUTES, MAX_MINUTES = 0.5, 7 * 24 * 60
PREPARING, RENDERING = 0.25, 0.08  # The most of the time that each may take.
REHEARSED = range(40, 640)  # Looks that the starter was trained on.
SECONDS_PER_FRAME = 0.08  # To prepare one, roughly.
FRAMES_PER_SECOND, LEAST_FRAMES, MOST_FRAMES = 8, 16, 4000  # Of each video.
CLIP_SIDE = 384
HELD_OUT = 0.12  # The end of each video.


class Fitted(NamedTuple):
    """The losses are on the held-out frames: the starter's, and the written model's."""

    path: Path
    steps: int
    before: float
    after: float


def fit(
    videos: PathLike | Sequence[PathLike],
    out: PathLike,
    minutes: float,
    options: Mapping[str, Any] | None = None,
    progress: bool = False,
    started: float | None = None,
) -> Fitted:
    """Fine-tunes the starter model. The minutes count from `started`, in seconds since 1970, or else from now."""
    if not MIN_MINUTES <= minutes <= MAX_MINUTES:
        raise UserError(f'minutes {minutes}: must be between {MIN_MINUTES} and {MAX_MINUTES}')
    deadline = (started or time.time()) + 60 * minutes
    roots = [existing(root) for root in ([videos] if isinstance(videos, str | os.PathLike) else videos)]
    paths = _video_paths(roots)
    out = check_model_output(out, [root for root in roots if root.is_file()])
    require_extra()
    from mmqscraft.engine.recipe import Recipe
    from mmqscraft.engine.running import train

    with tempfile.TemporaryDirectory(prefix='mmqscraft-fit-') as scratch:
        data, scores = Path(scratch, 'data'), Path(scratch, 'scores.json')
        if not (count := _prepare(paths, data / 'train', time.time() + 60 * minutes * PREPARING, progress)):
            raise UserError(
                f'{", ".join(map(str, roots))}: no video shows a person in {LEAST_FRAMES // 2} frames or more'
            )
        _rehearse(data / 'train', (count + 1) // 2, time.time() + 60 * minutes * RENDERING)
        held_out = {'root': str(data), 'span': (1 - HELD_OUT, 1), 'photo_span': (0, 1), 'cropped': 0.0}
        budget = {'type': 'BudgetHook', 'deadline': deadline - 2, 'held_out': held_out, 'progress': progress}
        budget |= {'samples': int(np.clip(8 * minutes, 8, 160)), 'out': str(out), 'scores': str(scores)}
        settings = {'train_dataloader.dataset.span': (0, 1 - HELD_OUT), 'default_hooks.budget': budget}
        train(Recipe('stages/layered_fit', Path(scratch, 'run'), data, settings | dict(options or {})))
        history = json.loads(scores.read_text())
    return Fitted(out, history[-1][0], history[0][1], min(score for _, score in history))


def _rehearse(folder: Path, videos: int, deadline: float) -> None:
    """Adds rendered people, to be drawn as often as so many videos. Without them, the model forgets other clothes."""
    for look in REHEARSED:
        write_bytes(folder / f'rendered{look % videos}#{look}{SUFFIX}', rendered_clip(look))
        if time.time() > deadline:
            break


def _video_paths(roots: Sequence[Path]) -> list[Path]:
    paths: dict[Path, Path] = {}
    for root in roots:
        if not (clips := find_videos(root)):
            raise UserError(f'{root}: holds no videos and no folders of frames')
        paths |= {clip.path.resolve(): clip.path for clip in clips}
    return list(paths.values())


def _prepare(paths: Sequence[Path], folder: Path, deadline: float, progress: bool) -> int:
    """Prepares as many frames of as many videos as there is time for, spread evenly. Returns how many videos."""
    most = max(int((deadline - time.time()) / SECONDS_PER_FRAME / LEAST_FRAMES), 1)
    if len(paths) > most:
        logger.warning('there is time for only %d of the %d videos; allow more minutes to use all', most, len(paths))
        paths = [paths[index] for index in np.linspace(0, len(paths) - 1, most).astype(int)]
    videos: list[Video] = [open_video(path) for path in paths]  # A damaged one stops the work before it starts.
    detector, written = build_detector('mediapipe'), 0
    for index, video in enumerate(with_progress(videos, len(videos), 'Preparing clips', progress)):
        seconds = (deadline - time.time()) / (len(videos) - index)
        count = min(seconds / SECONDS_PER_FRAME, video.duration * FRAMES_PER_SECOND, MOST_FRAMES)
        # Finding the poses is the first of three passes, and about half of the work.
        excerpt = Excerpt(video, max(int(count), LEAST_FRAMES), LEAST_FRAMES, time.time() + seconds / 2)
        try:
            keypoints = corrected(track_video(excerpt, detector, person=0)).keypoints
            if (shown := is_person(keypoints)).sum() < LEAST_FRAMES // 2:
                raise UserError(f'{video.name}: a person is seen in only {shown.sum()} frames')
        except UserError as error:
            if len(videos) == 1:
                raise
            logger.warning('skipped %s', error)
            continue
        excerpt.keep(shown)
        write_bytes(folder / f'{index}{SUFFIX}', clip_data(excerpt, keypoints[shown], CLIP_SIDE, True, detector.name))
        written += 1
    return written
