"""Pose detectors by name or by config."""

from collections.abc import Mapping
from typing import Any

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.tracking.detectors.base import PoseDetector
lazy from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector
lazy from mmqscraft.tracking.detectors.openmmlab import build_part, read_model_config
lazy from mmqscraft.tracking.detectors.topdown import rtmpose_m

PRESETS = ('mediapipe', 'rtmpose-m')
type DetectorChoice = PathLike | Mapping[str, Any] | PoseDetector


def is_config_file(choice: DetectorChoice) -> bool:
    return str(choice).endswith('.py')


def build_detector(choice: DetectorChoice) -> PoseDetector:
    """From a preset's name, a config dict, or a config file that defines `detector`.

    A config's types must be in mmagic's registry, as they are in a run. Elsewhere, use `apis.detector.load_detector`.
    """
    if isinstance(choice, PoseDetector):
        return choice
    if isinstance(choice, Mapping):
        return build_part(choice)
    if choice == 'mediapipe':
        return MediaPipeDetector()
    if choice == 'rtmpose-m':
        return rtmpose_m()
    if not is_config_file(choice):
        raise UserError(
            f'{choice}: no such detector; choose {", ".join(PRESETS)}, or a config file that defines `detector`'
        )
    config = read_model_config(choice)
    if 'detector' not in config:
        raise UserError(f'{choice}: this config defines no `detector`')
    return build_detector(config.detector)
