"""Skeletons, keypoint files, detectors, tracking and retargeting."""
