"""Driving the head and shoulders alone, where the photo or the driver shows no more.

The rest stays as in the photo, since any other pose of it would be a guess. Angles are yaw, pitch and roll.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.kinematics import PARENTS, Pose, Rig
from mmqscraft.models.avatar.skeleton import JOINT, PLACE, SIZE, SKELETON, TURN

# The most by which each differs from the photo's.
CHEST_TURN = np.radians([20, 10, 12])
SHRUG = np.radians(8)
GROWTH = 0.08
TRAVEL = np.array([0.06, 0.03])  # Metres, across and down.
NECK_TURN = np.radians([150, 70, 80])  # It is only neared: a driver's profile comes out a tenth less turned.
LEEWAY = np.radians(25)  # So much between the photo's head and the driver's usual one is put down to their cameras.
OVER_EDGE = 0.025  # Metres by which the head may leave the picture.
HEAD_REACH = np.array([0.1, 0.15])  # From the face's middle to the head's side, and to its top or the chin.
CHEST, HEAD = JOINT['spine3'], JOINT['head']
SPINE = [JOINT[f'spine{number}'] for number in (1, 2, 3)]
NECK = [JOINT['neck'], HEAD]
SHOULDERS = np.array(marks.both('shoulder'))
COLLARS = SKELETON.both('collar')


def bust_postures(
    theirs: np.ndarray, usual: np.ndarray, rig: Rig, figure: Figure, leeway: float = LEEWAY
) -> np.ndarray:
    """The figure's (T, J, CHANNELS) postures, for those of a driver with this rig and this `usual` posture."""
    pose, at_rest, photo = rig.pose(theirs), rig.pose(usual[None]), figure.pose
    swing = _angles(pose, CHEST) - _angles(at_rest, CHEST)
    # Arms that the photo shows would move with the trunk, out of their pockets and off their hips.
    is_free = figure.is_bust
    kept_swing = is_free * _within(swing, CHEST_TURN)
    head = _angles(pose, HEAD) + _within(_angles(photo, HEAD) - _angles(at_rest, HEAD), leeway)
    head -= (swing - kept_swing) * (0, 1, 1)  # It bows and leans only as far as the trunk takes it.
    head = _angles(photo, HEAD) + kept_swing + _within(head - _angles(photo, HEAD) - kept_swing, NECK_TURN)

    ours = photo.postures.repeat(len(theirs), 0)
    if is_free:
        ours[:, COLLARS, TURN] += _within((theirs - usual)[:, COLLARS, TURN], SHRUG)
        _aim(figure.build.rig, ours, SPINE, _angles(photo, CHEST) + kept_swing)
    _aim(figure.build.rig, ours, NECK, head)
    if is_free:
        ours[:, 0, SIZE] += _within(theirs[:, 0, SIZE] - usual[0, SIZE], GROWTH)
        ratio = photo.sizes[0, 0] / at_rest.sizes[0, 0]
        travel = ratio * (_middle(rig, pose, SHOULDERS) - _middle(rig, at_rest, SHOULDERS))
        _place(figure, ours, _within(travel, TRAVEL))
    return ours


def _angles(pose: Pose, joint: int) -> np.ndarray:
    """(T, 3). Someone who turns their back counts as turning to the front again, after their profile."""
    angles = Rotation.from_matrix(pose.turns[:, joint]).as_euler('YXZ')
    angles[:, 0] = np.arcsin(np.sin(angles[:, 0]))
    return angles


def _within(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    """Small ones stay as they are, and large ones near the limit."""
    return limit * np.tanh(values / np.maximum(limit, 1e-9))


def _aim(rig: Rig, postures: np.ndarray, chain: list[int], angles: np.ndarray) -> None:
    """Turns each joint of a chain by its share, in place, until the last has these angles."""
    goal = Rotation.from_euler('YXZ', angles)
    for done, joint in enumerate(chain):
        turns = rig.pose(postures).turns
        parent, own, last = (Rotation.from_matrix(turns[:, each]) for each in (PARENTS[joint], joint, chain[-1]))
        share = (goal * last.inv()) ** (1 / (len(chain) - done))
        postures[:, joint, TURN] = (parent.inv() * share * own).as_rotvec()


def _middle(rig: Rig, pose: Pose, chosen: np.ndarray) -> np.ndarray:
    """(T, 2), of some marks."""
    return rig.marks_in(pose, chosen)[..., :2].mean(1)


def _place(figure: Figure, postures: np.ndarray, travel: np.ndarray) -> None:
    """Moves the shoulders by `travel` from the photo's, in place, as far as the head then stays in the picture."""
    rig = figure.build.rig
    pose = rig.pose(postures)
    shift = travel + _middle(rig, figure.pose, SHOULDERS) - _middle(rig, pose, SHOULDERS)
    start = _middle(rig, figure.pose, marks.HEAD)
    move = _middle(rig, pose, marks.HEAD) + shift - start
    room = np.where(move < 0, start, figure.canvas.photo_size - start) - HEAD_REACH
    postures[:, 0, PLACE] += shift + _within(move, room.clip(0) + OVER_EDGE) - move
