"""Building a network from a nested config, in which any dict with a `type` is a module."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

# The only types that a model file may name, and where each is. A type is imported when a file names it.
NETWORKS = {
    'QSCraft': 'mmqscraft.models.qscraft.network',
    'VQAutoencoder': 'mmqscraft.models.qscraft.craft',
    'VQEncoder': 'mmqscraft.models.qscraft.craft',
    'VQDecoder': 'mmqscraft.models.qscraft.craft',
    'Quantizer': 'mmqscraft.models.qscraft.quantize',
    'Mender': 'mmqscraft.models.qscraft.mender',
    'BagTransformer': 'mmqscraft.models.qscraft.transformer',
    'PoseCoordinates': 'mmqscraft.models.qscraft.condition',
    'PoseOnTiles': 'mmqscraft.models.qscraft.condition',
    'PoseImage': 'mmqscraft.models.qscraft.condition',
    'PoseFlow': 'mmqscraft.models.qscraft.condition',
    'PoseVQ': 'mmqscraft.models.qscraft.condition',
    'LayeredQSCraft': 'mmqscraft.models.layered.network',
    'StickMotion': 'mmqscraft.models.stickmotion.network',
    'StickmanEncoder': 'mmqscraft.models.stickmotion.encoders',
    'TextEncoder': 'mmqscraft.models.stickmotion.encoders',
    'Denoiser': 'mmqscraft.models.stickmotion.denoiser',
}


def assemble(config: Mapping[str, Any], make: Callable[[dict[str, Any]], Any]) -> Any:
    """Calls `make` on each module's config, innermost first. OpenMMLab's `*_cfg` arguments stay configs."""
    arguments = dict(config)
    for key, value in config.items():
        if isinstance(value, Mapping) and 'type' in value and not key.endswith('_cfg'):
            arguments[key] = assemble(value, make)
    return make(arguments)


def describe(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config as plain data, with each type by name."""
    return assemble(config, lambda module: module | {'type': _type_name(module['type'])})


def _type_name(kind: str | type) -> str:
    if isinstance(kind, str):
        return kind.removeprefix('mmagic.').removeprefix('mmqscraft.registry.')
    is_ours = NETWORKS.get(kind.__name__) == kind.__module__
    return kind.__name__ if is_ours else f'{kind.__module__}.{kind.__name__}'


def build_network(description: Mapping[str, Any]) -> Any:
    """The network that `describe` described."""

    def make(module: dict[str, Any]) -> Any:
        name = module.pop('type')
        if name not in NETWORKS:
            raise ValueError(f'{name!r} is not one of the networks that a model file may hold')
        return getattr(import_module(NETWORKS[name]), name)(**module)

    return assemble(description, make)
