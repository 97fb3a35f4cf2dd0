"""The people whom `fit` made, as one safetensors file of plain arrays. Opening it runs no code from it."""

import io
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy import sparse

from mmqscraft.errors import UserError, reason
from mmqscraft.files import PathLike, check_version, write_bytes
from mmqscraft.models.avatar.body import Body, Part, template
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.cutout import Cutout
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.kinematics import Rig
from mmqscraft.models.avatar.marks import MARKS, Sightings
from mmqscraft.models.avatar.matte import Matte
from mmqscraft.models.avatar.posing import Build
from mmqscraft.models.avatar.skeleton import CHANNELS, PLACE, SKELETON
from mmqscraft.models.model_file import PEOPLE_FORMAT

VERSION = 1
type Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class People:
    name: str
    figures: list[list[Figure]]  # Each person's.
    detector: str  # What found their landmarks.


def save_people(people: Sequence[Sequence[Figure]], detector: str, out: PathLike) -> None:
    arrays = {
        f'{person}/{view}/{name}': np.ascontiguousarray(array)
        for person, figures in enumerate(people)
        for view, figure in enumerate(figures)
        for name, array in _arrays(figure).items()
    }
    metadata = {'format': PEOPLE_FORMAT, 'version': str(VERSION), 'detector': detector, 'crc32': _checksum(arrays)}
    write_bytes(out, save(arrays, metadata))


def load_people(path: PathLike) -> People:
    try:
        with safe_open(Path(path), 'np') as file:
            metadata = file.metadata()
            check_version(path, metadata['version'], VERSION)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(arrays) != metadata['crc32']:
            raise UserError(f'{path}: the model file is damaged: its arrays do not match their checksum')
        people = [[_figure(view) for view in _groups(person)] for person in _groups(arrays)]
        return People(str(path), people, metadata['detector'])
    except (SafetensorError, OSError, LookupError, TypeError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(f'{path}: a truncated or damaged model file ({reason(error)})') from error


def _checksum(arrays: Arrays) -> str:
    total = 0
    for name in sorted(arrays):
        total = zlib.crc32(name.encode() + arrays[name].tobytes(), total)
    return f'{total:08x}'


def _groups(arrays: Arrays) -> list[Arrays]:
    """Split by the number with which each name starts."""
    groups: dict[int, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        number, _, rest = name.partition('/')
        groups.setdefault(int(number), {})[rest] = array
    return [groups[number] for number in sorted(groups)]


def _arrays(figure: Figure) -> Arrays:
    """Only the canvas's box is kept, with the person's colours alone. Its corner becomes the origin."""
    canvas, body, cutout, rig = figure.canvas, figure.body, figure.cutout, figure.build.rig
    corner = np.divide(canvas.box[:2], canvas.photo_scale)
    posture = figure.pose.postures[0].copy()
    posture[0, PLACE] -= corner
    masks = [cutout.person, *cutout.arms, *cutout.hands, cutout.head, cutout.hair]
    masks += [] if cutout.skirt is None else [cutout.skirt]
    arrays = {
        'scale': np.array([canvas.photo_scale]),
        'picture': _png(np.dstack([figure.matte.colours, (255 * figure.matte.opacity).round().astype(np.uint8)])),
        'masks': _png(np.packbits(np.dstack(masks), axis=-1, bitorder='little')[..., 0]),
        'joints': rig.joints,
        'marks': rig.marks,
        'ease': figure.build.ease,
        'posture': posture,
        'sightings': figure.sightings.points[0] - (*corner, 0),
        'certainty': figure.sightings.weights[0],
        'vertices': body.vertices.astype(np.float32),
        'faces': body.faces.astype(np.uint16),
        'parts': body.parts.astype(np.uint8),
        'skin_weights': body.skin.data.astype(np.float16),
        'skin_joints': body.skin.indices.astype(np.uint8),
        'skin_counts': np.diff(body.skin.indptr).astype(np.uint8),
    }
    arrays |= {name: getattr(body, name).astype(np.float16) for name in ('tints', 'scalp', 'looseness')}
    optional = {'face': figure.face, 'irises': figure.irises}
    return arrays | {name: array.astype(np.float32) for name, array in optional.items() if array is not None}


def _figure(arrays: Arrays) -> Figure:
    _check(arrays)
    picture = _pixels(arrays['picture'], 'RGBA')
    matte = Matte(picture[..., 3] / np.float32(255), picture[..., :3].copy())
    canvas = Canvas(matte.colours, float(arrays['scale'][0]), (0, 0, picture.shape[1], picture.shape[0]))
    bits = Image.fromarray(_pixels(arrays['masks'], 'L')).resize(canvas.shape[::-1], Image.Resampling.NEAREST)
    person, *limbs, head, hair, skirt = np.unpackbits(np.array(bits)[None], axis=0, bitorder='little').view(bool)
    cutout = Cutout(person, limbs[:2], limbs[2:], head, hair, skirt if skirt.any() else None)
    rig = Rig(arrays['joints'], arrays['marks'], template().rig.carriers)
    return Figure(
        canvas=canvas,
        build=Build(rig, arrays['ease']),
        sightings=Sightings(arrays['sightings'][None], arrays['certainty'][None]),
        pose=rig.pose(arrays['posture'][None]),
        body=_body(arrays),
        face=arrays['face'].astype(float) if 'face' in arrays else None,
        cutout=cutout,
        matte=matte,
        irises=arrays.get('irises'),
    )


def _body(arrays: Arrays) -> Body:
    count = len(arrays['vertices'])
    owners = np.repeat(np.arange(count), arrays['skin_counts'])
    entries = arrays['skin_weights'].astype(np.float32), (owners, arrays['skin_joints'])
    weights = sparse.coo_array(entries, (count, len(SKELETON))).toarray()
    return Body(
        vertices=arrays['vertices'].astype(np.float32),
        faces=arrays['faces'].astype(np.int32),
        weights=weights / weights.sum(1, keepdims=True).clip(1e-6),
        parts=arrays['parts'],
        tints=arrays['tints'].astype(np.float32),
        scalp=arrays['scalp'].astype(np.float32),
        looseness=arrays['looseness'].astype(np.float32),
    )


def _check(arrays: Arrays) -> None:
    """The compiled loops that draw a mesh do not check its indices."""
    count = len(arrays['vertices'])
    shapes = {
        'joints': (len(SKELETON), 3),
        'faces': (len(arrays['faces']), 3),
        'face': template().face_points.shape,
        'irises': (2, 3),
        **dict.fromkeys(('ease', 'posture'), (len(SKELETON), CHANNELS)),
        **dict.fromkeys(('marks', 'sightings', 'certainty'), (len(MARKS), 3)),
        **dict.fromkeys(('vertices', 'tints'), (count, 3)),
        **dict.fromkeys(('parts', 'scalp', 'looseness'), (count,)),
    }
    for name, array in arrays.items():
        if array.shape != shapes.get(name, (array.size,)) or not np.isfinite(array).all():
            raise ValueError(f'its {name} array has the wrong shape, or is not finite')
    for name, end in (('faces', count), ('parts', len(Part))):
        if arrays[name].dtype.kind != 'u' or arrays[name].max() >= end:
            raise ValueError(f'its {name} are out of range')
    if count < len(template().body.vertices) or arrays['scale'][0] <= 0:
        raise ValueError('it holds no whole body')


def _png(pixels: np.ndarray) -> np.ndarray:
    Image.fromarray(pixels).save(data := io.BytesIO(), 'PNG')
    return np.frombuffer(data.getvalue(), np.uint8)


def _pixels(png: np.ndarray, mode: str) -> np.ndarray:
    return np.array(Image.open(io.BytesIO(png.tobytes()), formats=['PNG']).convert(mode))
