"""The measures of generated motion."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.spatial.distance import cdist, pdist

from mmqscraft.poses.mocap.armature import Armature

CANDIDATES = 32
DIVERSITY_PAIRS = 300
GROUNDED = 0.05  # Metres above the height at which that joint usually stands.


def stickman_distances(poses: np.ndarray, drawn: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(n, 2): how far n drawn poses are from their `chosen` frames of (T, J, 3) `poses`, and from all on average."""
    distances = np.square(poses[:, 1:] - drawn[:, None, 1:]).sum(-1).mean(-1)
    return np.column_stack([distances[np.arange(len(drawn)), chosen], distances.mean(1)])


def stickman_similarity(distances: np.ndarray) -> float:
    """StiSim, from the `stickman_distances` of a whole test set."""
    chosen, overall = distances.mean(0)
    return float(1 - chosen / overall)


def r_precision(texts: np.ndarray, motions: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """How often a text's own motion is the nearest of 32, among the nearest two, and among the nearest three."""
    used = len(texts) // CANDIDATES * CANDIDATES
    groups = random.permutation(len(texts))[:used].reshape(-1, CANDIDATES)
    distances = np.array([cdist(texts[group], motions[group]) for group in groups])
    ranks = (distances < distances.diagonal(axis1=1, axis2=2)[..., None]).sum(-1)
    return (ranks.reshape(-1, 1) < (1, 2, 3)).mean(0)


def diversity(vectors: np.ndarray, random: np.random.Generator) -> float:
    first = random.integers(len(vectors), size=DIVERSITY_PAIRS)
    second = (first + random.integers(1, len(vectors), DIVERSITY_PAIRS)) % len(vectors)
    return float(np.linalg.norm(vectors[first] - vectors[second], axis=-1).mean())


def multimodality(vectors: np.ndarray, conditions: Sequence[Hashable]) -> float | None:
    """The mean distance between motions that were made for the same condition, if any were."""
    groups = defaultdict(list)
    for vector, condition in zip(vectors, conditions, strict=True):
        groups[condition].append(vector)
    spreads = [pdist(group).mean() for group in groups.values() if len(group) > 1]
    return float(np.mean(spreads)) if spreads else None


def bone_variation(joints: np.ndarray, armature: Armature) -> float:
    """The standard deviation over time of a bone's length, as a share of its mean; the mean over the bones."""
    lengths = np.linalg.norm(armature.bones(joints)[:, 1:], axis=-1)
    return float((lengths.std(0) / lengths.mean(0).clip(1e-9)).mean())


def foot_sliding(joints: np.ndarray, armature: Armature) -> float:
    """The mean speed over the floor, in metres a second, of the slower foot while it is on the ground.

    `joints` are in metres. The slower, because a swinging foot may skim the floor without sliding.
    """
    toes = joints[:, armature.both('toe')]
    speeds = np.linalg.norm(np.diff(toes[..., ::2], axis=0), axis=-1) * armature.fps
    low = toes[..., 1] < np.percentile(toes[..., 1].min(1), 10) + GROUNDED
    slowest = np.where(low[1:] & low[:-1], speeds, np.inf).min(1)
    grounded = slowest[np.isfinite(slowest)]
    return float(grounded.mean()) if len(grounded) else 0.0
