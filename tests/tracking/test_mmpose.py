import json

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.registry import DefaultScope
from torchvision.ops import box_convert, box_iou
lazy from mmdet.apis import inference_detector, init_detector
lazy from mmpose.apis import inference_topdown, init_model

from mmqscraft.apis.detector import load_detector
from mmqscraft.apis.pose import find_poses
from mmqscraft.compat import require_extra
from mmqscraft.errors import UserError
from mmqscraft.media.photo import read_photo
from mmqscraft.poses.skeleton import found, person_box, pose_distance
from mmqscraft.tracking.detectors.boxes import DetrBoxes, MMDetBoxes, WholeFrame
from mmqscraft.tracking.detectors.openmmlab import read_model_config
from mmqscraft.tracking.detectors.topdown import MMPoseDetector
from tests.figures import Figure
from tests.footage import dance, on_wall
from tests.helpers import real_data

require_extra(mmpose=True)

RTMPOSE = 'mmpose::configs/body_2d_keypoint/rtmpose/coco/rtmpose-m_8xb256-420e_coco-256x192.py'
RTMDET = 'mmpose::demo/mmdetection_cfg/rtmdet_m_640-8xb32_coco-person.py'
CODEC = dict(type='MSRAHeatmap', input_size=(64, 64), heatmap_size=(32, 32), sigma=1.5)
PIPELINE = [dict(type='LoadImage'), dict(type='GetBBoxCenterScale'), dict(type='TopdownAffine', input_size=(64, 64))]
TINY = dict(
    default_scope='mmpose',
    model=dict(
        type='TopdownPoseEstimator',
        data_preprocessor=dict(type='PoseDataPreprocessor', mean=[128] * 3, std=[64] * 3, bgr_to_rgb=True),
        backbone=dict(
            type='ResNet',
            depth=18,
            stem_channels=16,
            base_channels=16,
            num_stages=2,
            strides=(1, 1),
            dilations=(1, 2),
            out_indices=(1,),
        ),
        head=dict(
            type='HeatmapHead',
            in_channels=32,
            out_channels=17,
            deconv_out_channels=(32,),
            deconv_kernel_sizes=(4,),
            loss=dict(type='KeypointMSELoss'),
            decoder=CODEC,
        ),
    ),
    train_dataloader=dict(dataset=dict(type='CocoDataset')),
    test_dataloader=dict(dataset=dict(type='CocoDataset', pipeline=[*PIPELINE, dict(type='PackPoseInputs')])),
)


@pytest.fixture(scope='module')
def tiny_pose(tmp_path_factory):
    """The config and checkpoint of an mmpose model, trained on one figure with mmpose's own pipeline and loss."""
    folder = tmp_path_factory.mktemp('mmpose')
    random = np.random.default_rng(0)
    Config(TINY).dump(folder / 'tiny.py')
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope('mmpose'):
        model = init_model(str(folder / 'tiny.py'), device='cpu').train()
        pipeline = Compose([*PIPELINE, dict(type='GenerateTarget', encoder=CODEC), dict(type='PackPoseInputs')])
    samples = []
    for seed in range(400):
        figure = Figure(0, seed)
        pose = figure.keypoints(0) * (96, 96, 1)
        sample = dict(img=figure.draw(0, 96)[..., ::-1].copy(), bbox_score=np.ones(1), keypoints=pose[None, :17, :2])
        box = person_box(pose) + random.normal(0, 3, 4)
        samples.append(pipeline(sample | dict(bbox=box[None], keypoints_visible=np.ones((1, 17)))))
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(700):
        batch = pseudo_collate([samples[index] for index in random.integers(400, size=8)])
        optimizer.zero_grad()
        model(**model.data_preprocessor(batch, True), mode='loss')['loss_kpt'].backward()
        optimizer.step()
    torch.save({'state_dict': model.state_dict()}, folder / 'tiny.pth')
    return str(folder / 'tiny.py'), str(folder / 'tiny.pth')


def test_a_trained_models_keypoints_land_on_the_joints_through_a_video(tiny_pose):
    figure = Figure(0, 1000)
    times = np.arange(20) / 10
    frames = [on_wall(figure.draw(time, 256), (500, 300), 200) for time in times]
    detector = MMPoseDetector(*tiny_pose, boxes=lambda image: np.array([[250.0, 70, 400, 300]]), threshold=0.2)
    poses = find_poses(frames, detector=detector, fps=10).keypoints
    truth = np.stack([figure.keypoints(time) for time in times]) * (256, 256, 1) + (200, 44, 0)
    error = np.mean([pose_distance(a, b) for a, b in zip(poses, truth, strict=True)])
    print(f'{error:.4f} body sizes, {found(poses[:, :17]).mean():.0%} of the joints')
    assert found(poses[:, :17]).mean() > 0.9
    assert error < min(0.03, np.mean([pose_distance(truth.mean(0), pose) for pose in truth]) / 2)


def test_a_config_file_names_the_detector_and_leaves_the_scope_alone(tiny_pose, tmp_path):
    config = dict(type='MMPoseDetector', config=tiny_pose[0], checkpoint=tiny_pose[1], boxes=dict(type='WholeFrame'))
    (tmp_path / 'detector.py').write_text(f'detector = {config}')
    with DefaultScope.overwrite_default_scope('mmagic'):
        assert len(load_detector(tmp_path / 'detector.py').people(Figure(0, 0).draw(0, 256)[30:, 40:-40])) == 1
        assert DefaultScope.get_current_instance().scope_name == 'mmagic'


def test_rtmpose_m_gives_what_inference_topdown_gives(tmp_path):
    box = np.array([[80.0, 20, 240, 250]])
    with DefaultScope.overwrite_default_scope('mmpose'):
        model = init_model(read_model_config(RTMPOSE), device='cpu')
        theirs = inference_topdown(model, dance()[0][..., ::-1].copy(), box)[0].pred_instances
    # In the old format, as mmpose publishes its models.
    torch.save({'state_dict': model.state_dict()}, tmp_path / 'random.pth', _use_new_zipfile_serialization=False)
    (ours,) = MMPoseDetector(RTMPOSE, tmp_path / 'random.pth', lambda image: box, threshold=0).people(dance()[0])
    np.testing.assert_allclose(ours[:17], np.column_stack([theirs.keypoints[0], theirs.keypoint_scores[0]]), 1e-5)


def test_rtmdet_gives_mmdets_own_boxes_with_or_without_compiled_ops(tmp_path):
    with DefaultScope.overwrite_default_scope('mmdet'):
        model = init_detector(read_model_config(RTMDET), palette='random', device='cpu')
        theirs = inference_detector(model, dance()[0][..., ::-1].copy()).pred_instances
    torch.save({'state_dict': model.state_dict()}, tmp_path / 'random.pth')
    ours = MMDetBoxes(RTMDET, tmp_path / 'random.pth', threshold=0)(dance()[0])
    assert len(ours)
    assert sorted(ours.tolist()) == sorted(theirs.bboxes.tolist())


def test_a_detector_never_runs_without_all_its_weights(tiny_pose, tmp_path):
    config, checkpoint = tiny_pose
    weights = torch.load(checkpoint)['state_dict']
    del weights['head.final_layer.bias']
    torch.save(weights, tmp_path / 'part.pth')
    for bad, message in (
        (None, 'needs a checkpoint'),
        ('absent.pth', 'no such file'),
        (tmp_path / 'part.pth', '1 miss'),
    ):
        with pytest.raises(UserError, match=message):
            MMPoseDetector(config, bad, WholeFrame())


def test_detr_finds_the_annotated_people_in_a_real_photo():
    folder = real_data('keypoints/coco')
    annotations = json.loads((folder / 'test_coco.json').read_text())['annotations']
    people = [person['bbox'] for person in annotations if person['image_id'] == 197388 and person['num_keypoints']]
    boxes = torch.from_numpy(DetrBoxes()(read_photo(folder / '000000197388.jpg')))
    assert box_iou(box_convert(torch.tensor(people), 'xywh', 'xyxy'), boxes).amax(1).min() > 0.7
