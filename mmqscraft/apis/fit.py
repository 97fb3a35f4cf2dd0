"""Videos in, the avatars of their people out, from all the sides that they show."""

import logging
import math
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmqscraft.datasets.videos import find_videos
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, existing
from mmqscraft.media.excerpt import Excerpt
from mmqscraft.media.video import Video, open_video
from mmqscraft.models.avatar.likeness import matching
from mmqscraft.models.avatar.people_file import save_people
from mmqscraft.models.avatar.selection import MOST_VIEWS, Verdict, best_photo, judge, more_views
from mmqscraft.models.avatar.takes import LEAST_FRAMES, Take, takes_of
from mmqscraft.models.model_file import check_model_output
from mmqscraft.progress import Progress, with_progress
from mmqscraft.tracking.detectors import build_detector
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.video import track_everyone

logger = logging.getLogger(__name__)

MIN_MINUTES, MAX_MINUTES = 0.5, 7 * 24 * 60
WATCHING, CHOOSING = 0.5, 0.85  # The shares of the time by which each must end. Judging and writing take the rest.
FRAMES_PER_SECOND, FRAMES = 15, (64, 600)  # Tracked in each video; the least and the most.
MOST_PEOPLE, MOST_TAKES = 16, 8  # Takes of each. Their frames are kept in memory.


class Fitted(NamedTuple):
    path: Path | None  # None if there was no gain, and so nothing was written.
    people: list[tuple[str, Verdict]]  # The video that first shows each, and the gain. Only those with one are stored.


def fit(
    videos: PathLike | Sequence[PathLike], out: PathLike, minutes: float | None = None, *, progress: Progress = False
) -> Fitted:
    """Stops when there is no more to gain, or else after about so many minutes."""
    if minutes is not None and not MIN_MINUTES <= minutes <= MAX_MINUTES:
        raise UserError(f'minutes {minutes}: must be between {MIN_MINUTES} and {MAX_MINUTES}')
    start = time.time()
    seconds = math.inf if minutes is None else 60 * minutes
    roots = [existing(root) for root in ([videos] if isinstance(videos, str | os.PathLike) else videos)]
    paths = _video_paths(roots)
    out = check_model_output(out, [root for root in roots if root.is_file()])
    opened = [open_video(path) for path in paths]  # A damaged one stops the work before it starts.
    detector = build_detector('mediapipe')
    if not (people := _people(opened, detector, start + WATCHING * seconds, progress)):
        raise UserError(f'{", ".join(map(str, roots))}: no video shows a person clearly in {LEAST_FRAMES} frames')
    verdicts = []
    kept = []
    for number, takes in enumerate(people):
        deadline = _share(start + CHOOSING * seconds, len(people) - number)
        first = best_photo(takes[0])
        more = more_views(takes, first, deadline)
        views = [first, *with_progress(more, MOST_VIEWS - 1, f'Adding views of person {number}', progress)]
        verdict = judge(takes, views)
        verdicts.append((takes[0].name, verdict))
        if verdict.is_gain:
            kept.append([view.figure for view in views])
        takes.clear()  # With the frames go the figures that were tried and not kept.
    if kept:
        save_people(kept, detector.name, out)
    return Fitted(out if kept else None, verdicts)


def _video_paths(roots: Sequence[Path]) -> list[Path]:
    paths: dict[Path, Path] = {}
    for root in roots:
        if not (clips := find_videos(root)):
            raise UserError(f'{root}: holds no videos and no folders of frames')
        paths |= {clip.path.resolve(): clip.path for clip in clips}
    return list(paths.values())


def _people(videos: Sequence[Video], detector: PoseDetector, deadline: float, progress: Progress) -> list[list[Take]]:
    """Each person's takes."""
    people: list[list[Take]] = []
    for number, video in enumerate(videos):
        if people and time.time() > deadline:
            logger.warning('there was time for only %d of the %d videos; allow more minutes', number, len(videos))
            break
        try:
            takes = _takes(video, detector, _share(deadline, len(videos) - number), progress)
        except UserError as error:
            if len(videos) == 1:
                raise
            logger.warning('skipped %s', error)
            continue
        for take in sorted(takes, key=lambda take: -len(take.stills)):
            if people and time.time() > deadline:
                logger.warning('%s: there was no time for all of its people and shots; allow more minutes', video.name)
                break
            _assign(take, people)
    return people


def _takes(video: Video, detector: PoseDetector, deadline: float, progress: Progress) -> list[Take]:
    count = int(np.clip(round(video.duration * FRAMES_PER_SECOND), *FRAMES))
    excerpt = Excerpt(video, count, 2 * LEAST_FRAMES, deadline)
    if not (takes := takes_of(excerpt, track_everyone(excerpt, detector, progress))):
        raise UserError(f'{video.name}: nobody is seen clearly, with both shoulders, in {LEAST_FRAMES} frames')
    return takes


def _assign(take: Take, people: list[list[Take]]) -> None:
    """To the person whom it shows, who may be a new one."""
    person = matching(best_photo(take).figure, [[best_photo(each).figure for each in takes] for takes in people])
    if person is None and len(people) < MOST_PEOPLE:
        people.append([take])
    elif person is not None and len(people[person]) < MOST_TAKES:
        people[person].append(take)
    else:
        logger.warning('%s: left out a shot; the limit is %d people, in %d each', take.name, MOST_PEOPLE, MOST_TAKES)


def _share(deadline: float, jobs: int) -> float:
    """When the first of so many equal jobs must end."""
    return time.time() + (deadline - time.time()) / jobs
