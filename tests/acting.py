"""Drivers with known joints, on the rendered people's skeleton, which has nothing in common with the avatar's rig.

Lengths are in standing heights; x runs right, y down, and z towards the camera.
"""

import numpy as np
from PIL import Image

from mmqscraft.compositing.layer import over
from mmqscraft.datasets.bodies.dance import SIDES, Build, rest_posture, skeleton
from mmqscraft.models.avatar.marks import MARK
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, JOINT

USUAL = Build(spine=0.3, neck=0.12, shoulder=0.1, hip=0.052, upper_arm=0.165, forearm=0.145, thigh=0.24, shin=0.23)
SIDE = 512
PIXELS = 380  # A standing height.
GROUND = np.array([256, 470, 0])
LOOK = 0  # A plain dark top and checked trousers, before a violet wall.
YELLOW, RED, GREEN = (255, 230, 0), (255, 0, 0), (0, 255, 0)
# Of each finger, from the thumb on: its first point, towards the thumb and up; its lean that way; its three bones.
FINGERS = (
    ((0.014, 0.012), 0.75, (0.022, 0.018, 0.015)),
    ((0.015, 0.052), 0.1, (0.023, 0.014, 0.012)),
    ((0.003, 0.054), 0.0, (0.026, 0.016, 0.013)),
    ((-0.008, 0.051), -0.1, (0.024, 0.015, 0.012)),
    ((-0.018, 0.046), -0.2, (0.019, 0.011, 0.011)),
)


def standing(arms=0.45, yaw=0.0, stride=0.0):
    posture = rest_posture(arms)
    posture[0, 0] = yaw
    posture[1:3, 0] = stride
    return posture


def joints_of(postures, build=USUAL):
    """(T, BODY, 3)"""
    return np.array([[skeleton(build, posture).points[name] for name in BODY] for posture in postures])


def filmed(joints, hands=None, fps=30):
    """Without perspective. `hands` is (T, 2, 21, 3)."""

    def seen(points):
        return (GROUND + PIXELS * points * (1, 1, -1)).astype(np.float32)

    def sure(points):
        return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)

    points = seen(joints)
    return Motion(
        'acted',
        sure(points[..., :2]),
        np.arange(len(joints)) / fps,
        len(joints) / fps,
        (SIDE, SIDE),
        depth=points[..., 2],
        hands=None if hands is None else sure(seen(hands)),
        exact=True,
    )


def acted(postures, fps=30):
    return filmed(joints_of(postures), fps=fps)


def raised_hands(joints, curls):
    """Hands that point up, with their palms to the camera. `curls` is each finger's bend at each joint, (T, 2, 5)."""
    hands = np.zeros((len(joints), 2, 21, 3))
    for side, (name, sign) in enumerate(SIDES):
        for finger, (start, lean, bones) in enumerate(FINGERS):
            bends = curls[:, side, finger, None] * (1, 2, 2.7)
            steps = np.stack([np.sin(lean) * np.cos(bends), np.cos(lean) * np.cos(bends), np.sin(bends)], -1)
            first = 1 + 4 * finger
            hands[:, side, first : first + 4] = (*start, 0)
            hands[:, side, first + 1 : first + 4] += np.cumsum(steps * np.array(bones)[:, None], axis=1)
        hands[:, side] = hands[:, side] * (-sign, -1, 1) + joints[:, [JOINT[f'{name}_wrist']]]
    return hands


def photo_of(person, posture):
    """With smooth edges, and the shot that it was shrunk from, which has twice its size."""
    shot = person.shoot(posture, 2 * SIDE)
    return np.array(Image.fromarray(shot.image).reduce(2)), shot


def printed(photo, shot, first, second):
    """With two letters between the shoulders, which are patches of those colours."""
    x, y = (shot.pose[[JOINT['left_shoulder'], JOINT['right_shoulder']], :2].mean(0) / 2).astype(int)
    photo = photo.copy()
    photo[y + 25 : y + 45, x - 16 : x - 2] = first
    photo[y + 25 : y + 45, x + 2 : x + 16] = second
    return photo


def marks_of(photo, motion, retarget=True):
    """Each of the avatar's marks by name, as (T, 3) metres from the corner of the prepared photo."""
    rig = photo.renderer.figure.build.rig
    places = rig.marks_in(rig.pose(np.concatenate(list(photo.renderer.postures(motion, retarget)))))
    return {name: places[:, index] for name, index in MARK.items()}


def covered(photo, motion, retarget=True):
    """(T, H, W): where the person is opaque."""
    black = np.zeros_like(photo.portrait.image)
    layers = photo.renderer.frames(motion, retarget)
    return np.stack([(over(layer, black + 255) - over(layer, black)).max(-1) < 32 for layer in layers])
