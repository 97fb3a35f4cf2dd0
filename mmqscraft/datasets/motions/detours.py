"""New poses and motions from old ones, by turning limbs towards those of another pose."""

from functools import cache

import numpy as np

from mmqscraft.poses.mocap.armature import Armature, unit
from mmqscraft.poses.mocap.features import CONTACTS, ROOT, local_poses, position_block

# The chance that a detour moves the trunk, the left arm, the right arm, and the legs.
CHANCES = (0.5, 0.8, 0.8, 0.3)
SECONDS = (0.5, 4.0)  # Each way.


@cache
def _parts(armature: Armature) -> np.ndarray:
    """(J,): which of the four parts the bone that ends at each joint belongs to."""
    left, right, *legs = armature.ancestry[:, armature.both('elbow') + armature.both('hip')].T
    return (left + 2 * right + 3 * sum(legs)).astype(int)


def limb_weights(random: np.random.Generator, armature: Armature, count: int) -> np.ndarray:
    """(count, J): how far each bone is to turn."""
    weights = (random.random((count, len(CHANCES))) < CHANCES) * random.uniform(0.3, 1.5, (count, len(CHANCES)))
    return weights.clip(0, 1)[:, _parts(armature)]


def blended(own: np.ndarray, other: np.ndarray, weights: np.ndarray, armature: Armature) -> np.ndarray:
    """(N, J, 3) poses whose bones have turned by (N, J) `weights` towards the other's, and kept their lengths."""
    bones = armature.bones(own)
    share = weights[..., None]
    start, end = unit(bones), unit(armature.bones(other))
    # Between opposite directions, a limb swings out to its side and forwards, not through the body.
    outwards = np.array([[{'l': 1, 'r': -1}.get(name[0], 0), 0, 0.5] for name in armature.joints])
    bulge = share * (1 - share) * np.square(1 - (start * end).sum(-1, keepdims=True)) * 0.7
    turned = unit(start + share * (end - start) + bulge * outwards) * np.linalg.norm(bones, axis=-1, keepdims=True)
    poses = armature.ancestry @ turned
    feet = armature.index(*armature.feet)
    poses[..., 1] += (own[:, feet, 1].min(1) - poses[:, feet, 1].min(1))[:, None]
    return poses


def with_detour(
    motion: np.ndarray, frame: int, pose: np.ndarray, random: np.random.Generator, armature: Armature
) -> np.ndarray:
    """Features that bend towards the pose around the frame. They must have no rotations or velocities."""
    reach = np.exp(random.uniform(*np.log(SECONDS))) * armature.fps
    span = slice(max(int(frame - reach), 0), int(frame + reach) + 1)
    nearness = np.cos(np.pi / 2 * ((np.arange(len(motion))[span] - frame) / reach).clip(-1, 1)) ** 2
    weights = limb_weights(random, armature, 1)
    if np.abs(motion[span, 1:3]).mean() * armature.fps * armature.metres > 0.08:  # Legs that travel are busy.
        weights = weights * (_parts(armature) != 3)
    own = local_poses(motion[span], armature)
    poses = blended(own, pose[None], nearness[:, None] * weights, armature)
    motion = motion.copy()
    motion[span, ROOT - 1] = poses[:, 0, 1]
    motion[span, position_block(armature)] = poses[:, 1:].reshape(len(own), -1)
    feet = armature.index(*armature.feet)
    motion[span, -CONTACTS:] *= (poses - own)[:, feet, 1] * armature.metres < 0.04
    return motion
