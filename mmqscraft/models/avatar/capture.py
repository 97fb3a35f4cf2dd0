"""Motion capture: the avatar's postures as a humanoid's motion over a floor."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import interp1d
from scipy.spatial.transform import Rotation

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.humanoid import Humanoid
from mmqscraft.models.avatar.posing import gaps_of, on_own_build
from mmqscraft.models.avatar.retarget import SHOWN
from mmqscraft.models.avatar.skeleton import JOINT, TURN, below
from mmqscraft.models.avatar.travel import path_of
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.mocap.rigid import Body
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import found


def captured(motion: Motion) -> Body:
    """On the driver's own build, from a T-pose, in as many frames but evenly spaced."""
    build, postures, _, shown = on_own_build(template().rig, joined_shots(motion))
    if (shown[marks.both('knee')] <= SHOWN).all():  # Legs that are out of the picture stand at ease.
        postures[:, JOINT['spine1'], TURN] += postures[:, JOINT['pelvis'], TURN]
        lower = below('left_hip') | below('right_hip')
        lower[JOINT['pelvis']] = True
        postures[:, lower] = build.ease[lower]
    gaps = gaps_of(motion)
    period = motion.duration
    if len(motion) > 1:
        times, period = np.linspace(motion.times[0], motion.times[-1], len(motion), retstep=True)
        postures = interp1d(motion.times, postures, axis=0, kind='linear' if motion.continuous else 'nearest')(times)
        gaps = np.where(np.isinf(gaps), gaps, period)
    humanoid = Humanoid(build)
    body = performed(humanoid, postures, gaps, shows_feet(motion), humanoid.in_t_pose)
    return body._replace(armature=replace(body.armature, fps=1 / period))


def performed(humanoid: Humanoid, postures: np.ndarray, gaps: np.ndarray, may_jump: bool, axes: Rotation) -> Body:
    return humanoid.body(humanoid.pose(postures), path_of(humanoid, postures, gaps, may_jump), axes)


def shows_feet(motion: Motion) -> bool:
    return bool(found(motion.keypoints[:, marks.both('ankle')]).mean() > 0.5)
