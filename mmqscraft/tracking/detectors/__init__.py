"""Pose detectors by name."""

from collections.abc import Mapping
from typing import Any

from mmqscraft.compat import require_opencv
from mmqscraft.errors import UserError
from mmqscraft.files import PathLike
from mmqscraft.tracking.detectors.base import PoseDetector

PRESETS = ('mediapipe', 'rtmpose-m')
DetectorChoice = PathLike | Mapping[str, Any] | PoseDetector


def build_detector(choice: DetectorChoice) -> PoseDetector:
    """From a preset's name, a config dict, or a config file that defines `detector`."""
    if isinstance(choice, PoseDetector):
        return choice
    if choice == 'mediapipe':
        require_opencv()
        from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector

        return MediaPipeDetector()
    if choice == 'rtmpose-m':
        from mmqscraft.tracking.detectors.topdown import rtmpose_m

        return rtmpose_m()
    if not isinstance(choice, Mapping) and not str(choice).endswith('.py'):
        raise UserError(
            f'{choice}: no such detector; choose {", ".join(PRESETS)}, or a config file that defines `detector`'
        )
    from mmqscraft.engine.recipe import find_config, read_config
    from mmqscraft.registry import MODELS

    if isinstance(choice, Mapping):
        return MODELS.build(dict(choice))
    config = read_config(find_config(choice))
    if 'detector' not in config:
        raise UserError(f'{choice}: this config defines no `detector`')
    return build_detector(config.detector)
