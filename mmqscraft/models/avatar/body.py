"""The plain body that every avatar starts from. `tools/bake_body.py` makes its file from anny's.

Every person is scaled to this body, which is 1.83 m tall, so "metres" are its own and not theirs.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy import sparse
from scipy.spatial import KDTree

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.kinematics import Rig
from mmqscraft.models.avatar.marks import MARKS, carrier
from mmqscraft.models.avatar.skeleton import JOINT, below

BODY_FILE = Path(__file__).with_name('body.safetensors')
ARMS_IN_FRONT = 0.13  # Metres.
SKIRT_IN_FRONT = 0.07
_SIDED_SHAPES = (
    *('browDown', 'browOuterUp', 'cheekSquint', 'eyeBlink', 'eyeSquint', 'eyeWide', 'jaw', 'noseSneer'),
    *(f'mouth{shape}' for shape in ('', 'Dimple', 'Frown', 'LowerDown', 'Press', 'Smile', 'Stretch', 'UpperUp')),
)
# ARKit's, but for the gaze and the tongue.
FACE_SHAPES = (
    *(f'{shape}{side}' for shape in _SIDED_SHAPES for side in ('Left', 'Right')),
    *('browInnerUp', 'cheekPuff', 'jawForward', 'jawOpen'),
    *(f'mouth{shape}' for shape in ('Close', 'Funnel', 'Pucker', 'RollLower', 'RollUpper', 'ShrugLower', 'ShrugUpper')),
)


class Part(IntEnum):
    TRUNK = 0
    HEAD = 1
    LEFT_ARM = 2
    RIGHT_ARM = 3
    LEFT_HAND = 4
    RIGHT_HAND = 5
    LEFT_LEG = 6
    RIGHT_LEG = 7
    LEFT_FOOT = 8
    RIGHT_FOOT = 9
    EYES = 10
    MOUTH = 11
    HAIR = 12
    SKIRT = 13


class Region(IntEnum):
    """Parts that have one outline together."""

    BODY = 0
    HEAD = 1
    LEFT_ARM = 2
    RIGHT_ARM = 3


_REGIONS = np.full(len(Part), Region.BODY)
_REGIONS[[Part.HEAD, Part.EYES, Part.MOUTH, Part.HAIR]] = Region.HEAD
_REGIONS[[Part.LEFT_ARM, Part.LEFT_HAND]] = Region.LEFT_ARM
_REGIONS[[Part.RIGHT_ARM, Part.RIGHT_HAND]] = Region.RIGHT_ARM
ARMS = Part.LEFT_ARM, Part.RIGHT_ARM
HANDS = Part.LEFT_HAND, Part.RIGHT_HAND
LEGS = Part.LEFT_LEG, Part.RIGHT_LEG
FEET = Part.LEFT_FOOT, Part.RIGHT_FOOT


@dataclass(frozen=True)
class Body:
    """A skinned mesh at rest, in metres."""

    vertices: np.ndarray  # (V, 3)
    faces: np.ndarray  # (F, 3)
    weights: np.ndarray  # (V, joints)
    parts: np.ndarray  # (V,)
    tints: np.ndarray  # (V, 3): the colour of nails, creases and teeth, relative to the skin's.
    scalp: np.ndarray  # (V,): 1 where hair grows.
    looseness: np.ndarray  # (V,): how much of a swing's lag it takes.

    def joined(self, other: Body) -> Body:
        shifted = replace(other, faces=other.faces + len(self.vertices))
        return Body(
            *(np.concatenate([getattr(self, name), getattr(shifted, name)]) for name in self.__dataclass_fields__)
        )

    def among(self, *parts: Part) -> np.ndarray:
        return np.isin(self.parts, parts)

    def share(self, *joints: str) -> np.ndarray:
        """(V,): how much of each vertex the joints carry."""
        return self.weights[:, [JOINT[joint] for joint in joints]].sum(1)

    @cached_property
    def face_parts(self) -> np.ndarray:
        """The part of most of each triangle's corners."""
        return np.sort(self.parts[self.faces], 1)[:, 1]

    @cached_property
    def regions(self) -> np.ndarray:
        return _REGIONS[self.parts]

    @cached_property
    def face_regions(self) -> np.ndarray:
        return _REGIONS[self.face_parts]

    @cached_property
    def nearness(self) -> np.ndarray:
        """(V, 3) metres by which arms are drawn nearer. A detector's depths would often sink them into the clothes."""
        forearms = self.weights[:, below('left_elbow') | below('right_elbow')].sum(1)
        shares = (
            mesh.blurred(forearms, self.average, 12) * 0.6
            + 0.4 * mesh.blurred(self.among(*ARMS, *HANDS) * 1.0, self.average, 12) ** 3
        )
        nearer = ARMS_IN_FRONT * shares + SKIRT_IN_FRONT * self.among(Part.SKIRT) * mesh.ramp(self.looseness, 0, 0.1)
        return (nearer[:, None] * (0, 0, -1)).astype(np.float32)

    @cached_property
    def skin(self) -> sparse.csr_array:
        return sparse.csr_array(self.weights.astype(np.float32))

    @cached_property
    def average(self) -> sparse.csr_array:
        return mesh.averaging(self.faces, len(self.vertices))

    @cached_property
    def stiffness(self) -> sparse.csr_array:
        return mesh.laplacian(self.vertices, self.faces)


@dataclass(frozen=True)
class Template:
    body: Body
    rig: Rig
    face_points: np.ndarray  # (468, 3): the face's mesh, as the detector finds it on this body.
    face_anchors: np.ndarray  # (N, 2): a vertex, and a point of the face's mesh that it follows.
    face_shapes: np.ndarray  # (FACE_SHAPES, 468, 3): how each moves the face's mesh.

    @cached_property
    def twins(self) -> np.ndarray:
        """Each vertex's mirror image."""
        return KDTree(self.body.vertices).query(self.body.vertices * (-1, 1, 1))[1]


@cache
def template() -> Template:
    stored = load_file(BODY_FILE)
    body = Body(**{name: stored[name] for name in Body.__dataclass_fields__})
    body = replace(body, weights=body.weights / body.weights.sum(1, keepdims=True, dtype=np.float32))
    rig = Rig(stored['joints'], stored['marks'], np.array([carrier(name) for name in MARKS]))
    return Template(body, rig, stored['face_points'], stored['face_anchors'], stored['face_shapes'].astype(float))
