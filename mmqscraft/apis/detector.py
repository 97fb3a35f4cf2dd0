"""The pose detector that a user names."""

from collections.abc import Mapping
from importlib import import_module

from mmqscraft.tracking.detectors import DetectorChoice, build_detector, is_config_file
from mmqscraft.tracking.detectors.base import PoseDetector
lazy from mmqscraft.engine.recipe import find_config


def load_detector(choice: DetectorChoice) -> PoseDetector:
    """From a preset's name, a config dict, or a config file: the user's own, or one that ships."""
    if is_config_file(choice):
        choice = find_config(str(choice))
    if is_config_file(choice) or isinstance(choice, Mapping):
        import_module('mmqscraft.registry')
    return build_detector(choice)
