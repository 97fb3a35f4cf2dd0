"""A trained network as one safetensors file, with its config as JSON. Opening it runs no code from it."""

import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, check_output, check_version, existing, write_bytes
from mmqscraft.models.assembly import build_network
from mmqscraft.weights import load_strictly, read_checkpoint, under
lazy from mmqscraft.models.layered.network import LayeredQSCraft
lazy from mmqscraft.models.qscraft.network import QSCraft
lazy from mmqscraft.models.stickmotion.network import StickMotion

FORMAT = 'mmqscraft-model'
PEOPLE_FORMAT = 'mmqscraft-people'  # What `fit` writes.
VERSION = 1
STARTER = Path(__file__).parents[1] / 'starter.safetensors'
MOTION_STARTER = STARTER.with_name('motion_starter.safetensors')
HOW_TO_GET_ONE = 'make one with `mmqscraft fit`, or with `mmqscraft train` and then `mmqscraft export`'
PICTURE_MODELS = ('QSCraft', 'LayeredQSCraft')
MOTION_MODEL = 'StickMotion'


@dataclass(frozen=True)
class Model[Network: nn.Module]:
    network: Network
    description: str  # The network's config, as JSON.
    detector: str  # What found the poses that it was trained on.

    @property
    def kind(self) -> str:
        """The network's type by name, so that telling models apart imports none of the others."""
        return type(self.network).__name__


class _Stored(NamedTuple):
    weights: dict[str, Tensor]
    description: str
    detector: str


def load_model(path: PathLike) -> Model[QSCraft | LayeredQSCraft]:
    """One that animates photos."""
    model = _load(path)
    if model.kind == MOTION_MODEL:
        raise UserError(f'{path}: this model makes motions, not pictures; give it to `mmqscraft motion`')
    return model


def load_motion_model(path: PathLike) -> Model[StickMotion]:
    model = _load(path)
    if model.kind != MOTION_MODEL:
        raise UserError(f'{path}: this model makes pictures, not motions; give it to `mmqscraft animate`')
    return model


def holds_people(path: PathLike) -> bool:
    try:
        with safe_open(Path(path), 'np') as file:
            return (file.metadata() or {}).get('format') == PEOPLE_FORMAT
    except SafetensorError, OSError:  # Loading it as a network says what is wrong.
        return False


def _load(path: PathLike) -> Model[Any]:
    """From a model file, from a checkpoint of the last stage, or from a finished run's work folder."""
    path = Path(path)
    if not path.exists():
        raise UserError(f'{path}: no such model; {HOW_TO_GET_ONE}')
    if path.is_dir():
        path = _final_checkpoint(path)
    stored = _read_checkpoint(path) if path.suffix == '.pth' else _read_model_file(existing(path))
    try:
        model = Model(build_network(json.loads(stored.description)), stored.description, stored.detector)
        if model.kind not in (*PICTURE_MODELS, MOTION_MODEL):
            raise ValueError('it is only a part of a model')
    except Exception as error:  # Wrong arguments raise all kinds.
        raise UserError(f'{path}: cannot build the model that it describes: {reason(error)}') from error
    load_strictly(model.network, stored.weights, path)
    model.network.eval().requires_grad_(False)
    return model


def _final_checkpoint(run: Path) -> Path:
    for stage in ('scrabble', 'motion', ''):
        if (final := run / stage / 'final.pth').is_file():
            return final
    raise UserError(f'{run}: holds no finished run; name a model file or a checkpoint of the last stage')


def save_model(model: Model[Any], out: PathLike) -> None:
    weights = {name: weight.cpu().contiguous() for name, weight in model.network.state_dict().items()}
    metadata = {
        'format': FORMAT,
        'version': str(VERSION),
        'network': model.description,
        'detector': model.detector,
        'crc32': _checksum(weights),
    }
    write_bytes(out, save(weights, metadata))


def check_model_output(out: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    if Path(out).suffix != '.safetensors':
        raise UserError(f"{out}: a model file's name must end in .safetensors")
    return check_output(out, inputs)


def export(checkpoint: PathLike, out: PathLike) -> Path:
    """Writes the model file for a checkpoint or a work folder."""
    target = check_model_output(out, [checkpoint] if Path(checkpoint).is_file() else [])
    save_model(_load(checkpoint), target)
    return target


def _checksum(weights: Mapping[str, Tensor]) -> str:
    total = 0
    for name in sorted(weights):
        total = zlib.crc32(weights[name].numpy().data, total)
    return f'{total:08x}'


def _read_model_file(path: Path) -> _Stored:
    try:
        with safe_open(path, 'pt') as file:
            metadata = file.metadata() or {}
            if metadata.get('format') == PEOPLE_FORMAT:
                raise UserError(f'{path}: holds avatars from `fit`, not a network; give it to `mmqscraft animate`')
            if metadata.get('format') != FORMAT:
                raise UserError(f'{path}: not an mmqscraft model file; {HOW_TO_GET_ONE}')
            check_version(path, metadata['version'], VERSION)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(weights) != metadata['crc32']:
            raise UserError(f'{path}: the model file is damaged: its weights do not match their checksum')
        return _Stored(weights, metadata['network'], metadata['detector'])
    except (SafetensorError, OSError, KeyError, TypeError) as error:
        raise UserError(f'{path}: not a model file, or a truncated or damaged one ({reason(error)})') from error


def _read_checkpoint(path: Path) -> _Stored:
    checkpoint = read_checkpoint(path)
    meta = checkpoint.get('meta', {})
    if 'network' not in meta:
        raise UserError(
            f'{path}: not a checkpoint of the scrabble stage or the motion stage, which alone hold a whole model'
        )
    detector = meta.get('dataset_meta', {}).get('detector', 'labels')
    return _Stored(under('network.', checkpoint['state_dict']), meta['network'], detector)
