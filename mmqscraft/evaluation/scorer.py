"""Scoring generated frames against the real ones, a clip at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
lazy from mmagic.evaluation import psnr, ssim

from mmqscraft.compat import require_extra
from mmqscraft.devices import pick_device
from mmqscraft.errors import UserError
from mmqscraft.evaluation import formulas
from mmqscraft.evaluation.faces import FaceLandmarks
from mmqscraft.evaluation.features import DINO, Identity, Inception, changes
from mmqscraft.models.perceptual import LPIPS, VGG16
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.poses.skeleton import BODY, FACE, is_person, person_box
from mmqscraft.tracking.detectors import DetectorChoice, build_detector

require_extra()

MEASURES = ('pixels', 'lpips', 'keypoints', 'fid', 'identity')
MAX_PSNR = 60.0  # A repeated frame 0 equals the real one, and an infinite score would swamp the mean.
MIN_BOX = 32
Scores = dict[str, np.ndarray]  # A value, or for FID a feature vector, for each frame that has one.
Box = tuple[slice, slice]


def pixel_boxes(keypoints: np.ndarray, side: int) -> dict[int, Box]:
    """The rows and columns around the person, for each frame of (T, joints, 3) unit keypoints that has one."""
    boxes = {}
    for frame in np.flatnonzero(is_person(keypoints)).tolist():
        low, high = (person_box(keypoints[frame]).clip(0, 1) * side).round().astype(int).reshape(2, 2)
        low = np.minimum(low, (low + high - MIN_BOX) // 2).clip(0, max(side - MIN_BOX, 0))
        high = np.maximum(high, low + MIN_BOX)
        boxes[frame] = slice(low[1], high[1]), slice(low[0], high[0])
    return boxes


@dataclass
class Footage:
    """(T, H, W, 3) frames, and what is measured on them alone, so that the real ones are measured once."""

    frames: np.ndarray
    boxes: Mapping[int, Box]
    scorer: Scorer

    @cached_property
    def people(self) -> list[np.ndarray]:
        return [self.frames[frame][box] for frame, box in self.boxes.items()]

    @cached_property
    def poses(self) -> np.ndarray:
        fresh = changes(list(self.frames))
        detected = (self.scorer.detector.first_person(frame) for frame in self.frames[fresh])
        poses = [np.zeros((len(self.scorer.layout), 3)) if pose is None else pose for pose in detected]
        return np.stack(poses)[np.cumsum(fresh) - 1]

    @cached_property
    def identities(self) -> np.ndarray:
        return self.scorer.identity.of(self.people)

    @cached_property
    def fid_features(self) -> Scores:
        sets = {'FID': list(self.frames), 'person_FID': self.people}
        return {
            name: self.scorer.inception.of(pictures).astype(np.float16) for name, pictures in sets.items() if pictures
        }


class Scorer:
    """`measures` chooses among `MEASURES`. `person_*` scores are taken in a box around the real frame's joints.

    With `faces`, the joints are a face's landmarks, and `detector` is not used.
    """

    def __init__(self, measures: Sequence[str], detector: DetectorChoice, inception: str, faces: bool = False) -> None:
        if unknown := set(measures) - set(MEASURES):
            raise UserError(f'measures: there is no {unknown.pop()}; choose from {", ".join(MEASURES)}')
        self.measures = measures
        self.layout = FACE if faces else BODY
        self.device = pick_device()
        self.method: dict[str, str] = {}
        if 'lpips' in measures:
            self.lpips = LPIPS().to(self.device)
            self.method['LPIPS weights'] = VGG16
        if 'keypoints' in measures:
            self.detector = FaceLandmarks() if faces else build_detector(detector)
            self.method['detector'] = f'{self.detector.name}, threshold {self.detector.threshold}'
        if 'fid' in measures:
            self.inception = Inception(inception).to(self.device).to(memory_format=torch.channels_last)
            self.method['FID weights'] = inception
        if 'identity' in measures:
            self.identity = Identity().to(self.device)
            self.method['identity weights'] = DINO

    def score(self, real: np.ndarray, keypoints: np.ndarray, rows: Mapping[str, np.ndarray]) -> dict[str, Scores]:
        """The scores of each row's (T, H, W, 3) frames. FID's real features come as `real_FID`."""
        boxes = pixel_boxes(keypoints, real.shape[1])
        truth = Footage(real, boxes, self)
        made = [Footage(frames, boxes, self) for frames in rows.values()]
        perceptual: list[Scores] = [{} for _ in rows]
        if 'lpips' in self.measures:
            whole = self._lpips(list(real), [list(row.frames) for row in made])
            people = self._lpips(truth.people, [row.people for row in made])
            perceptual = [{'LPIPS': a, 'person_LPIPS': b} for a, b in zip(whole, people, strict=True)]
        return {
            name: self._score(truth, footage, lpips)
            for name, footage, lpips in zip(rows, made, perceptual, strict=True)
        }

    def _score(self, real: Footage, made: Footage, perceptual: Scores) -> Scores:
        scores: dict[str, Sequence[float] | np.ndarray] = {}
        frames = list(zip(real.frames, made.frames, strict=True))
        people = list(zip(real.people, made.people, strict=True))
        if 'pixels' in self.measures:
            scores['L1'] = [formulas.l1(a, b) for a, b in frames]
            scores['person_L1'] = [formulas.l1(a, b) for a, b in people]
            scores['PSNR'] = [min(psnr(a, b), MAX_PSNR) for a, b in frames]
            scores['SSIM'] = [ssim(a, b) for a, b in frames]
            scores['flicker'] = formulas.flicker(real.frames, made.frames)
            scores['change'] = formulas.change_ratio(real.frames, made.frames, real.boxes)
        scores |= perceptual
        if 'keypoints' in self.measures:
            scores['AKD'] = formulas.keypoint_distances(real.poses, made.poses)
            scores['MKR'] = formulas.missing_rates(real.poses, made.poses)
        if 'identity' in self.measures and people:
            scores['identity'] = np.square(real.identities - made.identities).sum(-1)
        if 'fid' in self.measures:
            scores |= made.fid_features | {f'real_{name}': features for name, features in real.fid_features.items()}
        return {name: np.asarray(values) for name, values in scores.items() if len(values)}

    @torch.no_grad()
    def _lpips(self, real: list[np.ndarray], rows: list[list[np.ndarray]]) -> np.ndarray:
        """(rows, pictures). Each real picture goes through VGG once, for all the rows."""

        def features(pictures: list[np.ndarray]) -> Iterator[list[torch.Tensor]]:
            for picture, fresh in zip(pictures, changes(pictures), strict=False):
                if fresh:
                    latest = self.lpips.features(to_signed(torch.tensor(picture, device=self.device))[None])
                yield latest

        frames = zip(*map(features, [real, *rows]), strict=True)
        distances = [[float(self.lpips.distance(truth, one)) for one in made] for truth, *made in frames]
        return np.reshape(distances, (len(real), len(rows))).T


def summarise(clips: Sequence[Scores], per_clip: bool) -> dict[str, float]:
    """Means over all frames, as published, or `per_clip` over each clip first."""

    def gathered(name: str) -> list[np.ndarray]:
        return [clip[name] for clip in clips if name in clip]

    summary = {}
    for name in dict.fromkeys(name for clip in clips for name in clip if not name.startswith('real_')):
        if not name.endswith('FID'):
            values = [values.mean() for values in gathered(name)] if per_clip else np.concatenate(gathered(name))
            summary[name] = float(np.mean(values))
        elif len(features := np.concatenate(gathered(name))) > 1:
            summary[name] = formulas.frechet_distance(np.concatenate(gathered(f'real_{name}')), features)
    return summary
