"""More training clips from few: avatars of the people in prepared clips, in the motions of the other clips."""

import logging
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.pose import motions_of
from mmqscraft.apis.prepare import Prepared
from mmqscraft.apis.prepared import PreparedPhoto
from mmqscraft.compositing.layer import over
from mmqscraft.datasets.clip_file import SUFFIX, Clip, encode_clip
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output, existing, listing, write_bytes
from mmqscraft.media.video import DEFAULT_FPS, PictureSequence
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, JOINT, found
from mmqscraft.progress import Progress, with_progress

logger = logging.getLogger(__name__)

MARK = '-avatars#'  # Training draws by the name up to `#`, so a clip's avatars together count as much as it does.
DRIVERS = 12  # The most clips that drive one avatar.
TRACKING_STRIDE = 3
TRIES = 10  # Frames from which to make an avatar.


def multiply(folder: PathLike, avatars: int = 1, length: int = 300, progress: Progress = False) -> Prepared:
    """Writes, beside each clip in the folder, so many clips of its person's avatar, of about `length` frames each.

    Each avatar is made from another part of the clip, and keeps that frame's background. Those that exist are kept.
    """
    root = existing(folder)
    paths = [path for path in listing(root, [SUFFIX]) if MARK not in path.name] if root.is_dir() else []
    if len(paths) < 2:
        raise UserError(f'{root}: needs two prepared clips or more, as each is driven by the others')
    if faces := [path for path in paths if Clip(path).layout != BODY]:
        raise UserError(f'{faces[0]}: a clip of a face, and avatars are driven only by bodies')
    check_output(root / f'clip{SUFFIX}')
    animator = Animator(detector='mediapipe')
    motion_of = cache(lambda path: _motion(Clip(path), animator))
    result = Prepared()
    jobs = [(path, number) for path in paths for number in range(avatars)]
    for path, number in with_progress(jobs, len(jobs), 'Driving avatars', progress):
        out = path.with_stem(f'{path.stem}{MARK}{number}')
        if out.exists():
            result.kept += 1
            continue
        clip = Clip(path)
        random = np.random.default_rng(zlib.crc32(out.name.encode()))
        others = [paths[index] for index in random.permutation(len(paths)) if paths[index] != path][:DRIVERS]
        try:
            photo = _avatar(clip, number, avatars, animator)
            frames, keypoints = zip(*_performed(photo, _thinned(map(motion_of, others), length, random)), strict=True)
        except UserError as error:
            logger.warning('skipped %s: %s', out, error)
            result.failures.append(f'{out}: {error}')
            continue
        write_bytes(out, encode_clip(frames, np.array(keypoints), clip.detector))
        result.written += 1
    return result


def _avatar(clip: Clip, part: int, parts: int, animator: Animator) -> PreparedPhoto:
    """From the frame in that part of the clip where the person shows most joints and most faces the camera."""
    frames = np.array_split(np.arange(len(clip)), parts)[min(part, len(clip) - 1)]
    poses = clip.keypoints[frames]
    shoulders = poses[:, JOINT['left_shoulder'], 0] - poses[:, JOINT['right_shoulder'], 0]
    *clearest, last = frames[np.argsort(-found(poses).mean(1) - shoulders, stable=True)[:TRIES]].tolist()
    for frame in clearest:
        with suppress(UserError):  # Someone who was followed into a frame may not be found in it alone.
            return animator.prepare_photo(np.array(clip.picture(frame)))
    return animator.prepare_photo(np.array(clip.picture(last)))


def _motion(clip: Clip, animator: Animator) -> Motion | None:
    """A clip stores no depth, which an avatar needs to turn. So its person is followed again."""
    pictures = [np.array(clip.picture(frame)) for frame in range(0, len(clip), TRACKING_STRIDE)]
    video = PictureSequence(pictures, str(clip.path), DEFAULT_FPS / TRACKING_STRIDE)
    with suppress(UserError):  # Nobody is in it.
        return motions_of(video, lambda: animator.detector, 0, progress=False, details=False)[0]
    return None


def _thinned(motions: Iterator[Motion | None], length: int, random: np.random.Generator) -> list[Motion]:
    """Every so many frames of each, to leave about `length` in all."""
    usable = [motion for motion in motions if motion is not None]
    if not usable:
        raise UserError('nobody was found in the other clips')
    stride = math.ceil(sum(map(len, usable)) / length)
    return [motion[random.integers(min(stride, len(motion))) :: stride] for motion in usable]


def _performed(photo: PreparedPhoto, motions: Sequence[Motion]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each frame with its unit keypoints. A joint is missing where the driver's is."""
    for motion in motions:
        joints = photo.renderer.joints(motion, retarget=True) / len(photo.plate)
        keypoints = np.dstack([joints, motion.keypoints[..., 2]])
        for layer, pose in zip(photo.renderer.frames(motion, retarget=True), keypoints, strict=True):
            yield over(layer, photo.plate), pose
