"""The measures that are plain arithmetic."""

from collections.abc import Mapping

import numpy as np

from mmqscraft.poses.skeleton import found


def keypoint_distances(real: np.ndarray, generated: np.ndarray) -> np.ndarray:
    """AKD of each frame of (T, joints, 3) poses that share a joint. As published: the mean of |dx| and |dy|."""
    shared = found(real) & found(generated)
    errors = (np.abs(real - generated)[..., :2].mean(-1) * shared).sum(-1)
    return errors[shared.any(-1)] / shared.sum(-1)[shared.any(-1)]


def missing_rates(real: np.ndarray, generated: np.ndarray) -> np.ndarray:
    """MKR of each frame with a real joint: the share of its joints that the generated frame lacks."""
    present = found(real).sum(-1)
    lost = (found(real) & ~found(generated)).sum(-1)
    return lost[present > 0] / present[present > 0]


def frechet_distance(a: np.ndarray, b: np.ndarray) -> float:
    """FID's distance between two sets of (N, d) features.

    It equals mmagic's, which raises when there are fewer pictures than features and calls a SciPy option that is gone.
    """
    root_a = _covariance_root(a)
    root_b = _covariance_root(b)
    overlap = np.linalg.norm(root_a @ root_b.T, 'nuc')
    shift = np.square(a.mean(0, np.float64) - b.mean(0, np.float64)).sum()
    return max(float(shift + np.square(root_a).sum() + np.square(root_b).sum() - 2 * overlap), 0.0)


def _covariance_root(features: np.ndarray) -> np.ndarray:
    """R, with the covariance RᵀR and no more rows than there are pictures."""
    return np.linalg.qr(features - features.mean(0, np.float64), mode='r') / np.sqrt(len(features) - 1)


def l1(a: np.ndarray, b: np.ndarray) -> float:
    """The mean absolute difference of 8-bit pixels, on a scale of 0 to 1."""
    return float(np.abs(a.astype(np.int16) - b).mean() / 255)


def flicker(real: np.ndarray, generated: np.ndarray) -> np.ndarray:
    """For each step of (T, H, W, 3) clips, the L1 between the real change and the generated one."""
    changes = (np.diff(clip.astype(np.int16), axis=0) for clip in (real, generated))
    return np.array([l1(a, b) for a, b in zip(*changes, strict=True)])


def change_ratio(real: np.ndarray, generated: np.ndarray, boxes: Mapping[int, tuple[slice, slice]]) -> list[float]:
    """How much the person's box changes from frame to frame, against the real clip's. Empty if that is still."""
    theirs, ours = (
        sum(l1(clip[frame - 1][box], clip[frame][box]) for frame, box in boxes.items() if frame)
        for clip in (real, generated)
    )
    return [ours / theirs] if theirs else []
