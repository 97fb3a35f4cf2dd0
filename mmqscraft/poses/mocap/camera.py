"""A 3D motion as a camera sees it: as poses that drive a photo, and as a drawing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter1d

from mmqscraft.errors import UserError
from mmqscraft.media.video import DEFAULT_FPS
from mmqscraft.poses.mocap.armature import SIDES, Armature, unit
from mmqscraft.poses.mocap.captures import Take
from mmqscraft.poses.mocap.features import headings, turned
from mmqscraft.poses.mocap.rigid import upright_frame
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, JOINT, bones

SIDE = 512
PIXELS_PER_METRE = 190
EYE_LEVEL = 1.1  # In metres.
VIDEO_RATES = (23.9, 60.1)  # Any other rate becomes the default one.
# In metres from where the person started: the camera begins to follow, and has them in the middle again.
LEEWAY = 0.4
CAUGHT_UP = 1.8
# For the left side, in metres from between the shoulders: leftwards, up the neck, and forwards.
FACE = {'nose': (0, 0.18, 0.105), 'eye': (0.032, 0.207, 0.082), 'ear': (0.075, 0.195, 0)}
COLOURS = {'left': '#d9480f', 'right': '#1971c2'}


@dataclass(frozen=True)
class Camera:
    """It has no perspective, so the person keeps their size. Angles are in degrees.

    Args:
        azimuth: Round the person as they start: 0 is in front, 90 at their left, 180 behind.
        elevation: How far it looks down.
    """

    azimuth: float = 0.0
    elevation: float = 0.0

    def __post_init__(self) -> None:
        if not (abs(self.azimuth) <= 360 and abs(self.elevation) <= 90):
            raise UserError(f'camera {self.azimuth}, elevation {self.elevation}: the limits are ±360 and ±90 degrees')

    def film(self, take: Take, name: str) -> Motion:
        fps = take.fps if VIDEO_RATES[0] <= take.fps <= VIDEO_RATES[1] else DEFAULT_FPS
        joints = take.at(fps)
        facing = headings(joints, take.armature)[0] + np.radians(self.azimuth)
        joints = turned(joints - joints[0, 0] * (1, 0, 1), -facing)
        pelvis_x, _, pelvis_z = joints[:, 0].T
        off_centre = np.sign(pelvis_x) * np.interp(np.abs(pelvis_x), (0, LEEWAY, CAUGHT_UP), (0, LEEWAY, 0))
        # Mirrored through its ends, a steady walk is followed to the last frame.
        reach = round(1.2 * fps)
        pan = gaussian_filter1d(np.pad(pelvis_x - off_centre, reach, 'reflect', reflect_type='odd'), reach / 4)
        pan = pan[reach:-reach]
        looked_at = np.column_stack([pan, np.full_like(pan, EYE_LEVEL), pelvis_z])
        x, y, z = np.moveaxis(_body_points(joints, take.armature) - looked_at[:, None], -1, 0)
        tilt = np.radians(self.elevation)
        down = z * np.sin(tilt) - y * np.cos(tilt)
        away = -z * np.cos(tilt) - y * np.sin(tilt)
        hips_away = away[:, [JOINT['left_hip'], JOINT['right_hip']]].mean(1, keepdims=True)
        pixels = SIDE / 2 + PIXELS_PER_METRE * np.dstack([x, down])
        return Motion(
            name,
            keypoints=np.dstack([pixels, np.ones_like(x)]).astype(np.float32),
            times=np.arange(len(joints)) / fps,
            duration=len(joints) / fps,
            size=(SIDE, SIDE),
            depth=(PIXELS_PER_METRE * (away - hips_away)).astype(np.float32),
            exact=True,
        )


def _body_points(joints: np.ndarray, armature: Armature) -> np.ndarray:
    """(T, BODY, 3). Armatures have no face, heels or toe tips, so those are placed by the head and the feet."""
    points = dict(zip(armature.joints, joints.swapaxes(0, 1), strict=True))
    collar = (points['left_shoulder'] + points['right_shoulder']) / 2
    up = unit(points['head'] - collar) + unit(points['head'] - points['spine2'])
    head = upright_frame(points['left_shoulder'] - points['right_shoulder'], up)
    points['nose'] = collar + head.apply(FACE['nose'])
    for side, sign in zip(SIDES, (1, -1), strict=True):
        for part in ('eye', 'ear'):
            points[f'{side}_{part}'] = collar + head.apply(np.multiply(FACE[part], (sign, 1, 1)))
        knee, ankle, toe = (points[f'{side}_{part}'] for part in ('knee', 'ankle', 'toe'))
        points[f'{side}_big_toe'] = ankle + 0.17 * unit(toe - ankle)
        points[f'{side}_heel'] = ankle + 0.055 * unit(ankle - knee) - 0.04 * unit(toe - ankle)
    return np.stack([points[name] for name in BODY], axis=1)


def preview(motion: Motion) -> Iterator[np.ndarray]:
    """Frames of a filmed motion as a stick figure whose left side is orange and whose right is blue."""
    limbs = [(a, b) for a, b in bones(BODY) if min(a, b) >= JOINT['left_shoulder']]
    for pose in 2 * motion.keypoints[..., :2]:  # Drawn at twice the size, for smooth edges.
        picture = Image.new('RGB', (2 * SIDE, 2 * SIDE), 'white')
        pen = ImageDraw.Draw(picture)
        for a, b in limbs:
            side, other = (BODY[joint].partition('_')[0] for joint in (a, b))
            pen.line([*pose[a], *pose[b]], COLOURS[side] if side == other else 'gray', 12)
        centre = (pose[JOINT['left_ear']] + pose[JOINT['right_ear']]) / 2
        for point, radius, fill in ((centre, 42, None), (pose[JOINT['nose']], 7, 'gray')):
            pen.ellipse([*(point - radius), *(point + radius)], fill, 'gray', 8)
        yield np.array(picture.reduce(2))
