"""Prepared clips as training pairs and as test clips."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from mmqscraft.datasets.clip_file import SUFFIX, Clip
from mmqscraft.errors import UserError
from mmqscraft.files import listing
from mmqscraft.poses.skeleton import COCO_17, FACE, convert, coordinates, is_person, mirror_order, whole_layout

Sample = dict[str, Any]


class PreparedClips(Dataset[Sample]):
    """The clips in `root/split`. Only their names are held; a clip is opened when it is needed.

    Args:
        size: The side to which frames are resized.
        span: The part of each clip to use, as shares of its length.
    """

    def __init__(self, root: str, split: str, size: int, joints: Sequence[str], span: Sequence[float]) -> None:
        self.folder = Path(root, split)
        self.size = size
        self.joints = tuple(joints)
        self.layout = whole_layout(joints)
        self.span = span
        self.paths = listing(self.folder, [SUFFIX]) if self.folder.is_dir() else []
        if not self.paths:
            raise UserError(
                f'{self.folder}: no prepared clips here. Run `mmqscraft prepare VIDEOS --out {self.folder}`, '
                'or point --data at prepared ones; docs/data.md says where to get the data sets'
            )
        self.metainfo = {'detector': self.open(self.paths[0]).detector, 'faces': self.layout == FACE}

    def open(self, path: Path) -> Clip:
        clip = Clip(path)
        if clip.layout != self.layout:
            held, advice = ('a face', 'without') if clip.layout == FACE else ('a body', 'with')
            raise UserError(f"{path}: has the joints of {held}, not the config's; prepare it {advice} --faces")
        return clip

    def frames_of(self, clip: Clip, span: Sequence[float] | None = None) -> np.ndarray:
        return np.arange(*(round(share * len(clip)) for share in span or self.span))

    def pose(self, keypoints: np.ndarray) -> np.ndarray:
        return coordinates(convert(keypoints, self.layout, self.joints))


class FramePairs(PreparedClips):
    """Two random frames of one clip. A sample depends on its index alone, which is its seed.

    As in FOMM, it draws a video (a clip's name up to `#`), then one of its clips, then the frames.

    Args:
        max_gap: The most frames that may lie between the two.
        flip: Mirror half of the pairs.
        zoom: Crop both frames alike, to between `1 - zoom` and 1 of their side.
        frames_per_clip: Draw from only so many frames, spread over the clip, so that their latents can be kept.
    """

    def __init__(
        self,
        root: str,
        split: str = 'train',
        size: int = 256,
        joints: Sequence[str] = COCO_17,
        span: Sequence[float] = (0, 1),
        max_gap: int | None = None,
        flip: bool = False,
        zoom: float = 0.0,
        frames_per_clip: int | None = None,
    ) -> None:
        super().__init__(root, split, size, joints, span)
        self.max_gap = max_gap
        self.flip = flip
        self.zoom = zoom
        self.frames_per_clip = frames_per_clip
        videos = defaultdict(list)
        for path in self.paths:
            videos[path.stem.partition('#')[0]].append(path)
        self.videos = list(videos.values())

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Sample:
        random = np.random.default_rng(index)
        clip, frames = self._draw_clip(random)
        source = random.choice(frames)
        near = frames[(frames != source) & (abs(frames - source) <= (self.max_gap or len(clip)))]
        target = random.choice(near) if len(near) else source
        side = 1 - self.zoom * random.random()
        corner = random.random(2) * (1 - side)
        mirrored = self.flip and random.random() < 0.5
        sample: Sample = {}
        for name, frame in (('source', source), ('target', target)):
            image = clip.frame(frame, self.size, (*corner, *np.minimum(corner + side, 1)))
            keypoints = (clip.keypoints[frame] - (*corner, 0)) / (side, side, 1)
            if mirrored:
                image = image[:, ::-1].copy()
                keypoints = keypoints[mirror_order(self.layout)] * (-1, 1, 1) + (1, 0, 0)
            sample |= {name: torch.from_numpy(image), f'{name}_pose': torch.from_numpy(self.pose(keypoints))}
        return sample

    def usable_frames(self, clip: Clip) -> np.ndarray:
        frames = self.frames_of(clip)
        frames = frames[is_person(clip.keypoints[frames])]
        count = min(len(frames), self.frames_per_clip or len(frames))
        return frames[np.linspace(0, len(frames) - 1, count).round().astype(int)]

    def _draw_clip(self, random: np.random.Generator) -> tuple[Clip, np.ndarray]:
        """A clip and its usable frames."""
        for _ in range(1000):
            clips = self.videos[random.integers(len(self.videos))]
            clip = self.open(clips[random.integers(len(clips))])
            if len(frames := self.usable_frames(clip)):
                return clip, frames
        raise UserError(f'{self.folder}: these clips have almost no frames with a person')


class ReconstructionClips(PreparedClips):
    """Video reconstruction: frame 0 is the source, and the clip's own poses drive it.

    Args:
        stride: Rebuild every so many frames.
        max_clips: Use only this many clips, spread over the split.
        shuffle_poses: A control: each frame gets the pose of a random other frame of its clip.
    """

    def __init__(
        self,
        root: str,
        split: str = 'test',
        size: int = 256,
        joints: Sequence[str] = COCO_17,
        span: Sequence[float] = (0, 1),
        stride: int = 1,
        max_clips: int | None = None,
        shuffle_poses: bool = False,
    ) -> None:
        super().__init__(root, split, size, joints, span)
        self.stride = stride
        self.shuffle_poses = shuffle_poses
        self.paths = self.paths[:: max(1, len(self.paths) // (max_clips or len(self.paths)))][:max_clips]

    def __len__(self) -> int:
        return len(self.paths)

    def choose(self, clip: Clip) -> tuple[int, np.ndarray]:
        """The source frame, and the frames to rebuild."""
        frames = self.frames_of(clip)[:: self.stride]
        return 0, frames if len(frames) else np.array([len(clip) - 1])

    def __getitem__(self, index: int) -> Sample:
        clip = self.open(self.paths[index])
        source, frames = self.choose(clip)
        driving = np.random.default_rng(0).permutation(frames) if self.shuffle_poses else frames
        arrays = {
            'source': clip.frame(source, self.size),
            'source_pose': self.pose(clip.keypoints[source]),
            'frames': np.stack([clip.frame(frame, self.size) for frame in frames]),
            'poses': self.pose(clip.keypoints[driving]),
            'keypoints': clip.keypoints[frames],
            'indices': frames,
        }
        return {'name': clip.path.stem, 'length': len(clip)} | {
            name: torch.from_numpy(array) for name, array in arrays.items()
        }


class PosePairs(ReconstructionClips):
    """Pose-guided generation: one source and one target frame of each clip, drawn with the clip's name as seed."""

    def choose(self, clip: Clip) -> tuple[int, np.ndarray]:
        frames = np.flatnonzero(is_person(clip.keypoints))
        frames = frames if len(frames) > 1 else np.arange(len(clip))
        # The legacy generator, because NumPy promises never to change its stream.
        pair = np.random.RandomState(zlib.crc32(clip.path.stem.encode())).choice(frames, 2, replace=len(frames) < 2)
        return pair[0], pair[1:]
