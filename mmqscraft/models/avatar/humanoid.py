"""The avatar's skeleton as 3D programs expect one: Mixamo's names, rigid bones, y up, and facing +z on a floor at 0."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.kinematics import Pose, apply
from mmqscraft.models.avatar.posing import Build
from mmqscraft.models.avatar.skeleton import FINGERS, JOINT, SIZE, SKELETON, TURN
from mmqscraft.poses.mocap.armature import SIDES, Armature, unit
from mmqscraft.poses.mocap.rigid import Body, upright_frame

UPRIGHT = np.array([1, -1, -1])  # From the picture's axes: half a turn about x.
# In metres.
HEIGHT = 1.75  # Everyone's, as a picture does not tell it.
SOLE = np.array([(0, 0.08, 0.04), (0, 0.08, -0.15)])  # The heel and the ball, from the plain body's ankle.
TOE_JOINT = 0.02  # Above the ball.
_ANKLES = SKELETON.both('ankle')
_TRUNK = {'Hips': 'pelvis', 'Spine': 'spine1', 'Spine1': 'spine2', 'Spine2': 'spine3', 'Neck': 'neck', 'Head': 'head'}
# Each chain hangs from a bone, and names the joint that each of its own follows. Toes go with the foot.
_CHAINS = [
    ('Hips', {'UpLeg': 'hip', 'Leg': 'knee', 'Foot': 'ankle', 'ToeBase': 'ankle'}),
    ('Spine2', {'Shoulder': 'collar', 'Arm': 'shoulder', 'ForeArm': 'elbow', 'Hand': 'wrist'}),
    *(('{}Hand', {f'Hand{finger.title()}{n}': f'{finger}{n}' for n in (1, 2, 3)}) for finger in FINGERS),
    ('{}ForeArm', {'ForeArmRoll': 'forearm'}),
]


def _bones() -> dict[str, tuple[str, str]]:
    """Each bone's parent, and the avatar's joint that it follows."""
    bones = {name: (parent, _TRUNK[name]) for name, parent in zip(_TRUNK, ['Hips', *_TRUNK], strict=False)}
    for side in SIDES:
        for parent, chain in _CHAINS:
            parent = parent.format(side.title())
            for name, joint in chain.items():
                bones[side.title() + name] = parent, f'{side}_{joint}'
                parent = side.title() + name
    return bones


_BONES = _bones()
HUMANOID = Armature(
    joints=tuple(_BONES),
    parents=tuple(list(_BONES).index(parent) for parent, _ in _BONES.values()),
    spine=('Neck', 'Spine1', 'Hips'),
    neck=('Neck', 'Head'),
    feet=('LeftFoot', 'LeftToeBase', 'RightFoot', 'RightToeBase'),
    fps=30,
    metres=1,
)
FOLLOWED = np.array([JOINT[joint] for _, joint in _BONES.values()])
# The first bone that follows each of the avatar's joints. Its root, which has none, goes to the hips.
BONE_OF_JOINT = np.array([np.argmax(joint == FOLLOWED) for joint in range(len(SKELETON))])


class Humanoid:
    """One person's. At rest it stands as the plain body does, with the arms half raised."""

    def __init__(self, build: Build) -> None:
        self.rig = build.rig
        self.rest_posture = build.ease.copy()
        self.rest_posture[:, TURN] = 0
        self.rest_posture[0] = 0
        self.rest_posture[0, SIZE] = np.log(HEIGHT / _height(self.rig.pose(self.rest_posture[None])))
        self.rest = self.rig.pose(self.rest_posture[None])
        soles = soles_in(self.rest)[0]
        self.origin = self.rest.places[0, JOINT['pelvis']] * UPRIGHT
        self.origin[1] = soles[:, 1].min()
        self.joints = self.placed(self.rest.places[0, FOLLOWED])
        self.joints[HUMANOID.index('LeftToeBase', 'RightToeBase')] = soles[1::2] - self.origin + (0, TOE_JOINT, 0)

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Points in the picture's space, in its own."""
        return points * UPRIGHT - self.origin

    def pose(self, postures: np.ndarray) -> Pose:
        """With the postures' angles alone. Their slides and sizes only make up for the camera's perspective."""
        rigid = np.tile(self.rest_posture, (len(postures), 1, 1))
        rigid[..., TURN] = postures[..., TURN]
        return self.rig.pose(rigid)

    def body(self, pose: Pose, path: np.ndarray, axes: Rotation) -> Body:
        """`axes` has each bone's own at rest, and `path` the hips' (T, 3) places."""
        parents = list(HUMANOID.parents)
        offsets = axes[parents].inv().apply(HUMANOID.bones(self.joints))
        matrices = pose.turns[:, FOLLOWED] * np.outer(UPRIGHT, UPRIGHT) @ axes.as_matrix()
        local = matrices[:, parents].mT @ matrices
        local[:, 0] = matrices[:, 0]
        return Body(HUMANOID, offsets, path, [Rotation.from_matrix(turns) for turns in local.swapaxes(0, 1)])

    @cached_property
    def along_bones(self) -> Rotation:
        """Axes whose y runs down each bone, as riggers have them."""
        bones = unit(HUMANOID.bones(self.joints))
        ends = [(HUMANOID.children(bone) or [bone])[0] for bone in range(len(HUMANOID))]
        directions = bones[ends]
        for side in ('Left', 'Right'):
            hand, knuckle, toes = HUMANOID.index(f'{side}Hand', f'{side}HandMiddle1', f'{side}ToeBase')
            directions[hand] = bones[knuckle]
            directions[toes] = 0, 0, 1
        directions[HUMANOID.index('Head')] = 0, 1, 0
        return upright_frame(np.cross(directions, (0, -0.3, 1)), directions)

    @cached_property
    def in_t_pose(self) -> Rotation:
        """Axes that are the world's when the arms are held straight out and the legs straight down."""
        bones = HUMANOID.bones(self.joints)
        axes = np.tile(np.eye(3), (len(HUMANOID), 1, 1))
        for side, outwards in (('Left', (1, 0, 0)), ('Right', (-1, 0, 0))):
            arm = ('Arm', 'ForeArm', 'Hand', 'HandMiddle1')
            for limb, direction in ((arm, outwards), (('UpLeg', 'Leg', 'Foot'), (0, -1, 0))):
                for bone, end in pairwise(HUMANOID.index(*(side + name for name in limb))):
                    swing, _ = Rotation.align_vectors(bones[end], axes[bone] @ direction)
                    axes[HUMANOID.ancestry[:, bone] > 0] = swing.as_matrix() @ axes[bone]
            axes[HUMANOID.index(f'{side}Foot', f'{side}ToeBase')] = np.eye(3)  # The soles are flat already.
        return Rotation.from_matrix(axes)


def soles_in(pose: Pose) -> np.ndarray:
    """(T, 4, 3): the left heel and ball, then the right, with y up."""
    levers = pose.sizes[:, _ANKLES, None, None] * apply(pose.turns[:, _ANKLES, None], SOLE)
    return (pose.places[:, _ANKLES, None] + levers).reshape(-1, 4, 3) * UPRIGHT


def _height(rest: Pose) -> float:
    head = JOINT['head']
    skull = template().rig.joints[head, 1] - template().body.vertices[:, 1].min()
    return float(skull * rest.sizes[0, head] - rest.places[0, head, 1] - soles_in(rest)[..., 1].min())
