"""The data sets of StickMotion's stages. In training, a sample is drawn with its index as the seed."""

from typing import Any

import numpy as np
import torch
from scipy.interpolate import interp1d
from torch.utils.data import Dataset

from mmqscraft.datasets.motions.detours import blended, limb_weights, with_detour
from mmqscraft.datasets.motions.sources import MIN_FRAMES, read_library, read_recordings
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.models.stickmotion.denoiser import MAX_FRAMES, SLOTS
from mmqscraft.models.stickmotion.losses import windows
from mmqscraft.poses.mocap.armature import ARMATURES
from mmqscraft.poses.mocap.features import CONTACTS, local_poses, position_block, statistics

TEST_PLACES = np.array([1, 4, 7]) / 8
LENGTH_BANDS = 4


class Motions(Dataset[dict[str, Any]]):
    """Args:
    root: HumanML3D, KIT-ML, or a folder of BVH files with captions. None gives `count` of our own actions.
    mirror: Add each BVH file's mirror image. The published sets have theirs already.
    labelled: `root` holds the default model's captures, which `labels.py` captions.
    """

    def __init__(
        self,
        root: PathLike | None,
        split: str,
        armature: str = 'humanml3d',
        count: int = 1100,
        mirror: bool = False,
        labelled: bool = False,
    ) -> None:
        self.name = str(root or 'our own actions')
        self.armature = ARMATURES[armature]
        if labelled:
            self.recordings = read_library(str(root), split)
        else:
            self.recordings = read_recordings(root, split, self.armature, count, mirror)

    def __len__(self) -> int:
        return len(self.recordings)

    def statistics(self) -> tuple[np.ndarray, np.ndarray]:
        return statistics([recording.features for recording in self.recordings], self.armature)

    def any_poses(self, random: np.random.Generator, count: int) -> np.ndarray:
        clips = [self.recordings[index].features for index in random.integers(len(self.recordings), size=count)]
        frames = (random.random(count) * [len(clip) for clip in clips]).astype(int)
        return local_poses(np.array([clip[frame] for clip, frame in zip(clips, frames, strict=True)]), self.armature)

    def sample(self, motion: np.ndarray, caption: str, frames: np.ndarray, given: np.ndarray) -> dict[str, Any]:
        padded = np.zeros((MAX_FRAMES, motion.shape[1]), np.float32)
        padded[: len(motion)] = motion
        poses = local_poses(padded[frames], self.armature)
        return dict(motion=padded, length=len(motion), caption=caption, poses=poses, frames=frames, given=given)  # noqa: C408


class StillPoses(Motions):
    """A sample is `poses` poses. The share `mixed` of them take some of their limbs from others."""

    def __init__(self, poses: int = 16, mixed: float = 0.0, **source: Any) -> None:
        super().__init__(**source)
        self.poses = poses
        self.mixed = mixed

    def __getitem__(self, index: int) -> dict[str, Any]:
        random = np.random.default_rng(index)
        own, other = self.any_poses(random, 2 * self.poses).reshape(2, self.poses, -1, 3)
        weights = limb_weights(random, self.armature, self.poses) * (random.random((self.poses, 1)) < self.mixed)
        return {'poses': blended(own, other, weights, self.armature).astype(np.float32)}


class MotionSamples(Motions):
    """A motion with a caption, and the poses of three stickmen, each of which may be left out.

    Args:
        chance: Of having the text; of having stickmen; and then of having each.
        drawn: The chance of having stickmen, if it differs.
        stretch: How much faster or slower a motion may be played, as a share.
        detours: The chance that the motion around a stickman's frame bends towards some other pose. With few
            clips, the model would otherwise recall the clip and ignore the stickman.
        batch: So many samples in a row have similar lengths, which spares padding.
    """

    def __init__(
        self,
        chance: float = 0.7,
        drawn: float | None = None,
        stretch: float = 0.0,
        detours: float = 0.0,
        batch: int = 1,
        **source: Any,
    ) -> None:
        super().__init__(**source)
        self.chances = [chance, chance if drawn is None else drawn, *[chance] * SLOTS]
        self.stretch = stretch
        self.detours = detours
        self.batch = batch
        if (stretch or detours) and self.recordings[0].features.shape[1] > position_block(
            self.armature
        ).stop + CONTACTS:
            raise UserError(f'{self.name}: `stretch` and `detours` are for BVH files; this data set has its own config')
        self.by_length = np.argsort([len(recording.features) for recording in self.recordings], kind='stable')
        self.windows = windows(torch.arange(MAX_FRAMES + 1)).numpy()

    def __getitem__(self, index: int) -> dict[str, Any]:
        random = np.random.default_rng(index)
        # Ranks take indices in turn, so bands in turn would leave each rank with one.
        band = np.random.default_rng([index // self.batch, 1]).integers(LENGTH_BANDS)
        place = (band + random.random()) / LENGTH_BANDS
        _, motion, captions = self.recordings[self.by_length[int(place * len(self.by_length))]]
        motion = self._cropped(motion, random)
        has_text, has_stickmen, *kept = random.random(2 + SLOTS) < self.chances
        first, last = self.windows[len(motion)].T
        frames = random.integers(first, last + 1)
        given = np.array(kept) & has_stickmen
        for frame in frames[given & (random.random(SLOTS) < self.detours)]:
            motion = with_detour(motion, frame, self.any_poses(random, 1)[0], random, self.armature)
        return self.sample(motion, captions[random.integers(len(captions))] if has_text else '', frames, given)

    def _cropped(self, motion: np.ndarray, random: np.random.Generator) -> np.ndarray:
        speed = min((1 + self.stretch) ** random.uniform(-1, 1), (len(motion) - 1) / (MIN_FRAMES - 1))
        length = min(int((len(motion) - 1) / speed) + 1, MAX_FRAMES)
        start = random.integers(int(max(len(motion) - 1 - (length - 1) * speed, 0)) + 1)
        if speed == 1:
            return motion[start : start + length]
        times = (start + speed * np.arange(length)).clip(0, len(motion) - 1)
        played = interp1d(np.arange(len(motion)), motion, axis=0, copy=False, assume_sorted=True)(times)
        played[:, :3] *= speed
        return played.astype(np.float32)


class HeldOutMotions(Motions):
    """Each motion `repeats` times, with one of its captions and stickmen at 1/8, 1/2 and 7/8 of its length."""

    def __init__(self, repeats: int = 1, stickmen: bool = True, **source: Any) -> None:
        super().__init__(**source)
        self.repeats = repeats
        self.stickmen = stickmen

    def __len__(self) -> int:
        return self.repeats * len(self.recordings)

    def __getitem__(self, index: int) -> dict[str, Any]:
        recording = index % len(self.recordings)
        _, motion, captions = self.recordings[recording]
        motion = motion[:MAX_FRAMES]
        caption = captions[int(np.random.default_rng(index).integers(len(captions)))]
        frames = (TEST_PLACES * len(motion)).astype(int)
        return self.sample(motion, caption, frames, np.full(SLOTS, self.stickmen)) | {
            'index': index,
            'recording': recording,
        }
