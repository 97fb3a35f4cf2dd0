"""The metric that mmengine's validation and test loops call, and its report."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from rich.console import Console
from rich.table import Table

from mmqscraft.evaluation.features import STANDARD_INCEPTION
from mmqscraft.evaluation.puppet import puppet_frames
from mmqscraft.evaluation.scorer import MEASURES, Scorer, Scores, summarise
from mmqscraft.models.stage import clip_poses
from mmqscraft.tracking.detectors import DetectorChoice
from mmqscraft.tracking.portrait import Portrait

logger = logging.getLogger(__name__)


class ClipMetric(BaseMetric):
    """Scores whole clips. Results are named `result/L1` and so on, and `repeat/L1` for repeating the source frame.

    Args:
        detector: Finds the joints for AKD and MKR, in each frame alone. Clips of faces are scored by their landmarks.
        inception: FID's weights: the standard ones, or a Hugging Face repository with timm's Inception v3.
        per_clip: Average each clip first. Published figures average all frames alike.
        repeat: Also score the source frame, repeated.
        puppet: Also score a cut-out puppet with no learning. It needs the data set's `joints` to be `BODY`.
    """

    default_prefix = ''

    def __init__(
        self,
        measures: Sequence[str] = MEASURES,
        detector: DetectorChoice = 'mediapipe',
        inception: str = STANDARD_INCEPTION,
        per_clip: bool = False,
        repeat: bool = True,
        puppet: bool = False,
    ) -> None:
        super().__init__()
        self.measures = measures
        self.detector = detector
        self.inception = inception
        self.per_clip = per_clip
        self.repeat = repeat
        self.puppet = puppet

    @cached_property
    def scorer(self) -> Scorer:
        data = self.dataset_meta or {}
        faces = data.get('faces', False)
        scorer = Scorer(self.measures, self.detector, self.inception, faces)
        prepared_with = data.get('detector', 'labels')
        if 'keypoints' in self.measures and not faces and prepared_with not in ('labels', scorer.detector.name):
            logger.warning(
                "the clips' poses are from %s, but AKD and MKR are from %s; to match them, set test_evaluator.detector",
                prepared_with,
                scorer.detector.name,
            )
        return scorer

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for clip in (sample['clip'] for sample in data_samples):
            real = clip['frames'].numpy()
            rows = {'result': clip['generated'].numpy()}
            if self.repeat:
                rows['repeat'] = clip['source'].numpy()[None].repeat(len(real), 0)
            if self.puppet:
                photo_pose, poses = clip_poses(clip)
                rows['puppet'] = puppet_frames(Portrait(clip['source'].numpy(), photo_pose), poses)
            scores = self.scorer.score(real, clip['keypoints'].numpy(), rows)
            if 'codes' in clip:
                scores['result']['codes'] = np.full(len(real), clip['codes'])
            self.results.append({'scores': scores, 'frames': len(real), 'side': real.shape[1]})

    def compute_metrics(self, results: list[dict[str, Any]]) -> dict[str, Any]:
        clips: list[dict[str, Scores]] = [result['scores'] for result in results]
        rows = {row: summarise([clip[row] for clip in clips], self.per_clip) for row in clips[0]}
        frames = sum(result['frames'] for result in results)
        averaged = 'clips' if self.per_clip else 'frames'
        data = f'{frames} frames of {len(clips)} clips at {results[0]["side"]} px, averaged over {averaged}'
        method = '; '.join([data, *(f'{name}: {value}' for name, value in self.scorer.method.items())])
        return report(rows, method)


def report(rows: Mapping[str, Mapping[str, float]], method: str) -> dict[str, Any]:
    """Logs the table, and returns its scores under names such as `result/L1`."""
    print_log(f'\n{table(rows)}{method}', 'current')
    named = {f'{row}/{name}': value for row, scores in rows.items() for name, value in scores.items()}
    return {**named, 'method': method}


def table(rows: Mapping[str, Mapping[str, float]]) -> str:
    names = list(dict.fromkeys(name for scores in rows.values() for name in scores))
    grid = Table('', *names, box=None)
    for row, scores in rows.items():
        grid.add_row(row, *(f'{scores[name]:.4g}' if name in scores else '-' for name in names))
    console = Console(width=200, color_system=None, markup=False)
    with console.capture() as text:
        console.print(grid)
    return text.get()
