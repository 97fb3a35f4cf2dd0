"""Any of mmpose's top-down 2D body models."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy from mmpose.apis import inference_topdown, init_model

from mmqscraft.compat import require_extra
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.poses.skeleton import convert, found, person_box, thresholded
from mmqscraft.tracking.detectors.base import MAX_PEOPLE, Detection, PoseDetector
from mmqscraft.tracking.detectors.boxes import MMDetBoxes
from mmqscraft.tracking.detectors.openmmlab import build_part, load_model, read_model_config, scope_of

# A top-down model gives a pose for any box. With fewer joints than this, nobody is there.
LEAST_JOINTS = 6
_BODY_JOINTS = 12  # Shoulders, elbows, wrists, hips, knees and ankles.
_PUBLISHED = 'https://download.openmmlab.com/mmpose/v1/projects/rtmposev1/'


class MMPoseDetector(PoseDetector):
    """A region is a box.

    Args:
        config: An mmpose config, by path or as `mmpose::configs/...`.
        checkpoint: Its weights, by path or URL.
        boxes: What finds people, or its config: `MMDetBoxes`, `DetrBoxes` or `WholeFrame`.
        name: What reports and model files call it.
    """

    def __init__(
        self,
        config: PathLike,
        checkpoint: PathLike,
        boxes: Mapping[str, Any] | Callable[[np.ndarray], np.ndarray],
        threshold: float = 0.3,
        name: str | None = None,
        device: str | None = None,
    ) -> None:
        require_extra(mmpose=True)
        self.config = read_model_config(config)
        self.threshold = threshold
        self.name = name or f'mmpose {Path(config).stem}'
        if 'Topdown' not in str(self.config.get('model', {}).get('type')):
            raise UserError(f'{config}: not the config of a top-down pose model')
        with scope_of(self.config, 'mmpose'):
            self.model = load_model(init_model, self.config, checkpoint, device)
        self.joints = list(self.model.dataset_meta['keypoint_id2name'].values())
        if found(convert(np.ones((len(self.joints), 3)), self.joints)).sum() < _BODY_JOINTS:
            raise UserError(f'{config}: this model does not find the joints of a body')
        self.boxes = build_part(boxes) if isinstance(boxes, Mapping) else boxes

    def search(self, image: np.ndarray, known: Sequence[Detection]) -> list[Detection]:
        return self.estimate(image, list(self.boxes(image)[:MAX_PEOPLE]))

    def estimate(self, image: np.ndarray, regions: Sequence[np.ndarray]) -> list[Detection]:
        if not regions:
            return []
        with scope_of(self.config, 'mmpose'):
            results = inference_topdown(self.model, np.ascontiguousarray(image[..., ::-1]), np.stack(regions))
        people = []
        for instances in (result.pred_instances for result in results):
            if instances.keypoints.shape[-1] != 2:
                raise UserError(f'{self.config.filename}: this model gives 3D keypoints; choose a 2D one')
            joints = np.column_stack([instances.keypoints[0], instances.keypoint_scores[0]])
            pose = thresholded(convert(joints, self.joints), self.threshold)
            if found(pose).sum() >= LEAST_JOINTS:
                people.append(Detection(pose, person_box(pose)))
        return people


def rtmpose_m() -> MMPoseDetector:
    """RTMPose-m on COCO's joints, with the person detector that mmpose pairs it with."""
    boxes = MMDetBoxes(
        'mmpose::demo/mmdetection_cfg/rtmdet_m_640-8xb32_coco-person.py',
        _PUBLISHED + 'rtmdet_m_8xb32-100e_coco-obj365-person-235e8209.pth',
    )
    return MMPoseDetector(
        'mmpose::configs/body_2d_keypoint/rtmpose/coco/rtmpose-m_8xb256-420e_coco-256x192.py',
        _PUBLISHED + 'rtmpose-m_simcc-coco_pt-aic-coco_420e-256x192-d8dd5ca4_20230127.pth',
        boxes,
        name='rtmpose-m',
    )
