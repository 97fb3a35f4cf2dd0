"""An avatar and its motion as a skinned, textured glTF model."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mmqscraft.media.gltf import INDICES, VERTICES, Gltf
from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.capture import performed, shows_feet
from mmqscraft.models.avatar.drawing import Drawing
from mmqscraft.models.avatar.expression import Expressions
from mmqscraft.models.avatar.humanoid import BONE_OF_JOINT, HUMANOID, UPRIGHT, Humanoid
from mmqscraft.models.avatar.kinematics import apply
from mmqscraft.models.avatar.posing import gaps_of
from mmqscraft.models.avatar.renderer import Avatar
from mmqscraft.models.avatar.shape_keys import SHAPE_KEYS, key_weights
from mmqscraft.models.avatar.surfaces import Surface, surfaces_of
from mmqscraft.poses.mocap.armature import unit
from mmqscraft.poses.motion import Motion

LEAST_MOVE = 5e-5  # Metres. A shape key lists only the vertices that it moves further.
INFLUENCES = 4  # Bones that move a vertex. Most engines take no more.


class Track(NamedTuple):
    node: int
    path: str
    values: np.ndarray


def glb_of(avatar: Avatar, motion: Motion, retarget: bool, expression: bool) -> bytes:
    """The bones are the first nodes."""
    figure = avatar.figure
    humanoid = Humanoid(figure.build)
    postures = np.concatenate(list(avatar.postures(motion, retarget)))
    stands = bool(figure.sightings.seen[0, marks.both('ankle')].any())
    body = performed(humanoid, postures, gaps_of(motion), stands and shows_feet(motion), humanoid.along_bones)

    gltf = Gltf()
    skin = _skeleton(gltf, humanoid)
    person = gltf.add('nodes', name='Person', mesh=_mesh(gltf, avatar, humanoid), skin=skin)
    gltf.add('scenes', nodes=[gltf.add('nodes', name='Armature', children=[0]), person])
    tracks = [Track(bone, 'rotation', _quaternions(turns)) for bone, turns in enumerate(body.turns)]
    tracks.append(Track(0, 'translation', body.path))
    if expression and (expressions := Expressions(motion, figure)).shares.any():
        weights = [key_weights(expressions[frame]) for frame in range(len(motion))]
        tracks.append(Track(person, 'weights', np.concatenate(weights)))
    _animation(gltf, motion.times - motion.times[0], tracks)
    return bytes(gltf)


def _skeleton(gltf: Gltf, humanoid: Humanoid) -> int:
    axes = humanoid.along_bones
    rest = humanoid.body(humanoid.rest, humanoid.joints[:1], axes)
    for bone, name in enumerate(HUMANOID.joints):
        place = rest.offsets[bone] if bone else rest.path[0]
        children = {'children': below} if (below := HUMANOID.children(bone)) else {}
        gltf.add(
            'nodes', name=name, translation=place.tolist(), rotation=rest.turns[bone][0].as_quat().tolist(), **children
        )
    inverses = np.tile(np.eye(4), (len(HUMANOID), 1, 1))
    inverses[:, :3, :3] = axes.inv().as_matrix()
    inverses[:, :3, 3] = -axes.inv().apply(humanoid.joints)
    return gltf.add(
        'skins', joints=list(range(len(HUMANOID))), skeleton=0, inverseBindMatrices=gltf.accessor(inverses.mT)
    )


def _mesh(gltf: Gltf, avatar: Avatar, humanoid: Humanoid) -> int:
    drawing = avatar.drawing(0)
    skinning = humanoid.rig.skinning(humanoid.rest)[0]
    surfaces = surfaces_of(drawing, skinning, avatar.scale, avatar.figure.face)
    primitives = [_primitive(gltf, surface, drawing, skinning, humanoid) for surface in surfaces]
    return gltf.add('meshes', name='Person', primitives=primitives, extras={'targetNames': SHAPE_KEYS})


def _primitive(gltf: Gltf, surface: Surface, drawing: Drawing, skinning: np.ndarray, humanoid: Humanoid) -> dict:
    body = drawing.look.body
    maps = mesh.blended(body.skin, skinning)[surface.sources]
    attributes = {
        'POSITION': humanoid.placed(mesh.moved(maps, surface.vertices)),
        'NORMAL': unit(apply(maps[..., :3], drawing.normals[surface.sources])) * UPRIGHT,
        'TEXCOORD_0': surface.texels / size_of(surface.texture),
        **_influences(body.weights[surface.sources]),
    }
    moves = apply(maps[..., :3], surface.moves) * UPRIGHT
    moves[np.linalg.norm(moves, axis=-1) < LEAST_MOVE] = 0
    matt = {'baseColorTexture': {'index': gltf.texture(surface.texture, surface.name)}, 'metallicFactor': 0}
    return {
        'attributes': {name: gltf.accessor(values, VERTICES) for name, values in attributes.items()},
        'indices': gltf.accessor(surface.faces.ravel().astype(np.uint32), INDICES),
        'material': gltf.add('materials', name=surface.name, pbrMetallicRoughness=matt, doubleSided=True),
        'targets': [{'POSITION': gltf.sparse_accessor(each)} for each in moves],
    }


def _influences(weights: np.ndarray) -> dict[str, np.ndarray]:
    """Each vertex's strongest bones, from its (V, joints) weights on the avatar's skeleton."""
    joints = np.argsort(-weights, axis=1)[:, :INFLUENCES]
    shares = np.take_along_axis(weights, joints, 1).clip(0).astype(np.float32)
    return {
        'JOINTS_0': (BONE_OF_JOINT[joints] * (shares > 0)).astype(np.uint8),
        'WEIGHTS_0': shares / shares.sum(1, keepdims=True),
    }


def _animation(gltf: Gltf, times: np.ndarray, tracks: list[Track]) -> None:
    clock = gltf.accessor(times.astype(float))
    samplers = [{'input': clock, 'output': gltf.accessor(track.values)} for track in tracks]
    targets = [{'node': track.node, 'path': track.path} for track in tracks]
    channels = [{'sampler': index, 'target': target} for index, target in enumerate(targets)]
    gltf.add('animations', name='Motion', samplers=samplers, channels=channels)


def _quaternions(turns: Rotation) -> np.ndarray:
    """Each with the sign that is nearer to the one before, or some programs would go the long way round."""
    quaternions = turns.as_quat()
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(1) < 0, -1, 1)
    return quaternions * np.cumprod([1, *flips])[:, None]
