"""Files of keypoints: ours, OpenPose's, COCO's, mmpose's and Penn Action's."""
