"""A person's frames in a video, each with its pose and with how poor a photo it would be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mmqscraft.media.photo import capped_size
from mmqscraft.media.video import Video
from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.figure import Figure, fit_figure
from mmqscraft.models.avatar.posing import on_own_build
from mmqscraft.poses.cleaning import clean_motion, corrected
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.skeleton import found, is_person, person_box
from mmqscraft.tracking.portrait import Portrait

LONGEST_SIDE = 1920
LEAST_HEIGHT = 64  # Pixels.
LEAST_FRAMES, MOST_FRAMES = 8, 100  # Of a take.
HELD_OUT_EVERY = 8  # Frames. The two beside a held-out frame are so like it that they are dropped.
BLURRED, CUT_OFF, ARMS_ACROSS = 0.15, 0.6, 0.15  # What each flaw costs, in the radians of `views.distances`.
JPEG = cv2.IMWRITE_JPEG_QUALITY, 98, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444


@dataclass(eq=False)
class Still:
    jpeg: np.ndarray  # Raw frames would fill the memory.
    landmarks: Motion
    skinning: np.ndarray
    flaws: float

    @property
    def portrait(self) -> Portrait:
        return Portrait(_decoded(self.jpeg, cv2.IMREAD_COLOR_RGB), self.landmarks.keypoints[0], self.landmarks)

    @cached_property
    def figure(self) -> Figure:
        return fit_figure(self.portrait)


@dataclass
class Take:
    """One person, seen without a break."""

    name: str
    stills: list[Still]
    held_out: list[Still]


def takes_of(video: Video, tracks: Sequence[Motion]) -> list[Take]:
    """`tracks` are everyone's landmarks, as the detector gives them."""
    size = capped_size(video.size, LONGEST_SIDE)
    tracks = [track.transformed(np.divide(size, video.size), size=size) for track in tracks]
    spans = []
    for track in tracks:
        clear = _is_clear(track, [other for other in tracks if other is not track])
        for run in _runs(corrected(track)):
            frames = run[clear[run]]
            if len(frames) >= LEAST_FRAMES:
                spans.append((clean_motion(track[run[0] : run[-1] + 1]), run[0], frames))
    wanted = sorted({frame for *_, frames in spans for chosen in _split(frames) for frame in chosen})
    jpegs = {
        frame: cv2.imencode('.jpg', image[..., ::-1], JPEG)[1]
        for frame, (_, image) in zip(wanted, video.frames(LONGEST_SIDE, set(wanted)), strict=True)
    }
    return [
        _take(motion, frames - start, {frame - start: jpeg for frame, jpeg in jpegs.items()})
        for motion, start, frames in spans
    ]


def _runs(motion: Motion) -> Iterator[np.ndarray]:
    """The frames between cuts and absences, after which it may be someone else."""
    frames = np.flatnonzero(is_person(motion.keypoints))
    breaks = (np.diff(frames) > LEAST_FRAMES // 2) | (np.diff(np.searchsorted(motion.cuts, frames, 'right')) > 0)
    yield from np.split(frames, np.flatnonzero(breaks) + 1)


def _is_clear(track: Motion, others: Sequence[Motion]) -> np.ndarray:
    """(T,): whether the person is large enough, both shoulders show, and nobody overlaps them."""
    clear = is_person(track.keypoints) & found(track.keypoints[:, marks.both('shoulder')]).all(1)
    for frame in np.flatnonzero(clear):
        clear[frame] = standing_height(track.keypoints[frame]) >= LEAST_HEIGHT
        low, high = person_box(track.keypoints[frame], 0.03).reshape(2, 2)
        for pose in (other.keypoints[frame] for other in others):
            clear[frame] &= not (found(pose) & ((pose[:, :2] > low) & (pose[:, :2] < high)).all(1)).any()
    return clear


def _split(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames that may be used, and those that are held out."""
    frames = frames[:: -(-len(frames) // MOST_FRAMES)]
    apart = np.abs(np.arange(len(frames)) % HELD_OUT_EVERY - HELD_OUT_EVERY // 2)
    return frames[apart > 1], frames[apart == 0]


def _take(motion: Motion, frames: np.ndarray, jpegs: dict[int, np.ndarray]) -> Take:
    rig = template().rig
    _, postures, scale, _ = on_own_build(rig, motion)
    pose = rig.pose(postures)
    skinnings = rig.skinning(pose)
    places = rig.marks_in(pose)[..., :2] * scale
    usable, held_out = _split(frames)
    sharpness = np.array([_sharpness(jpegs[frame], motion.keypoints[frame]) for frame in usable])
    flaws = CUT_OFF * ((places < 0) | (places > motion.size))[:, marks.JOINTS].any(-1).mean(1)
    flaws += ARMS_ACROSS * np.array([_arms_across(each) for each in places])
    flaws[usable] += BLURRED * np.log(sharpness.max() / sharpness)

    def stills(chosen: np.ndarray) -> list[Still]:
        return [Still(jpegs[frame], motion[frame : frame + 1], skinnings[frame], flaws[frame]) for frame in chosen]

    return Take(motion.name, stills(usable), stills(held_out))


def _decoded(jpeg: np.ndarray, mode: int) -> np.ndarray:
    return np.asarray(cv2.imdecode(jpeg, mode))


def _sharpness(jpeg: np.ndarray, keypoints: np.ndarray) -> float:
    """How strong the strongest edges on the person are."""
    left, top, right, bottom = person_box(keypoints).clip(0).astype(int)
    grey = _decoded(jpeg, cv2.IMREAD_GRAYSCALE)[top : bottom + 1, left : right + 1]
    return 1 + float(np.percentile(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), 98))


def _arms_across(places: np.ndarray) -> float:
    """The share of the elbows and hands that lie over the trunk."""
    trunk = cv2.convexHull(places[marks.both('shoulder') + marks.both('hip')].astype(np.float32))
    arms = places[marks.both('elbow') + marks.both('wrist') + marks.both('middle1')]
    return float(np.mean([cv2.pointPolygonTest(trunk, point, False) > 0 for point in arms.tolist()]))
