"""Building a network from a nested config, in which any dict with a `type` is a module."""

from collections.abc import Callable, Mapping
from typing import Any

from mmqscraft.models.layered.network import LayeredQSCraft
from mmqscraft.models.qscraft.condition import PoseCoordinates, PoseFlow, PoseImage, PoseVQ
from mmqscraft.models.qscraft.craft import VQAutoencoder, VQDecoder, VQEncoder
from mmqscraft.models.qscraft.network import QSCraft
from mmqscraft.models.qscraft.quantize import Quantizer
from mmqscraft.models.qscraft.transformer import BagTransformer
from mmqscraft.models.stickmotion.denoiser import Denoiser
from mmqscraft.models.stickmotion.encoders import StickmanEncoder, TextEncoder
from mmqscraft.models.stickmotion.network import StickMotion

# The only types that a model file may name.
NETWORKS = {
    network.__name__: network
    for network in (
        *(QSCraft, VQAutoencoder, VQEncoder, Quantizer, VQDecoder, BagTransformer),
        *(PoseCoordinates, PoseImage, PoseFlow, PoseVQ, LayeredQSCraft),
        *(StickMotion, StickmanEncoder, TextEncoder, Denoiser),
    )
}


def assemble(config: Mapping[str, Any], make: Callable[[dict[str, Any]], Any]) -> Any:
    """Calls `make` on each module's config, innermost first. OpenMMLab's `*_cfg` arguments stay configs."""
    return make(
        {
            key: assemble(value, make)
            if isinstance(value, Mapping) and 'type' in value and not key.endswith('_cfg')
            else value
            for key, value in config.items()
        }
    )


def describe(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config as plain data, with each type by name."""

    def plain(module: dict[str, Any]) -> dict[str, Any]:
        kind = module['type']
        if isinstance(kind, str):
            return module | {'type': kind.removeprefix('mmagic.').removeprefix('mmqscraft.registry.')}
        return module | {'type': kind.__name__ if kind in NETWORKS.values() else f'{kind.__module__}.{kind.__name__}'}

    return assemble(config, plain)


def build_network(description: Mapping[str, Any]) -> Any:
    """The network that `describe` described."""

    def make(module: dict[str, Any]) -> Any:
        if (kind := module.pop('type')) not in NETWORKS:
            raise ValueError(f'{kind!r} is not one of the networks that a model file may hold')
        return NETWORKS[kind](**module)

    return assemble(description, make)
