# For --detector: any mmpose top-down model. `boxes` may also be MMDetBoxes or WholeFrame.
detector = dict(
    type='MMPoseDetector',
    config='mmpose::configs/body_2d_keypoint/rtmpose/coco/rtmpose-m_8xb256-420e_coco-256x192.py',
    checkpoint='https://download.openmmlab.com/mmpose/v1/projects/rtmposev1/'
    'rtmpose-m_simcc-coco_pt-aic-coco_420e-256x192-d8dd5ca4_20230127.pth',
    boxes=dict(type='DetrBoxes', model='facebook/detr-resnet-50'),
    threshold=0.3,
)
