"""Which pixels of a picture are the person's."""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from scipy.special import expit, logit
lazy import cv2

from mmqscraft.media.photo import size_of
from mmqscraft.poses.limbs import ENDS, body_heights, completed
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector

LEVELS = 16  # For each channel of the colour histograms.


def segmenter() -> MediaPipeDetector:
    return MediaPipeDetector(segment=True)


def person_mask(image: np.ndarray, pose: np.ndarray) -> np.ndarray | None:
    """The (H, W) uint8 mask of the person with this pose, from any detector, if MediaPipe sees someone there."""
    seen = segmenter().look_at(image, pose)
    if seen is None or seen.mask is None:
        return None
    # MediaPipe's mask often lacks a shoe or a whole limb that its joints have.
    return refined(image, np.maximum(seen.mask, 0.75 * around_bones(size_of(image), pose, 0.014, 0.022)), pose)


def around_bones(size: tuple[int, int], keypoints: np.ndarray, radius: float, ends: float | None = None) -> np.ndarray:
    """The pixels within so many heights of a limb that was seen, or within `ends` of a hand or a foot."""
    pose = completed(keypoints[None])
    unit = float(body_heights(pose)[0])
    canvas = Image.new('1', size)
    pen = ImageDraw.Draw(canvas)

    def stroke(start: np.ndarray, end: np.ndarray, heights: float) -> None:
        if min(start[2], end[2]) > 0:
            pen.line([*start[:2], *end[:2]], 1, round(2 * heights * unit))
            for point in (start[:2], end[:2]):
                pen.ellipse([*(point - heights * unit), *(point + heights * unit)], 1)

    for name, joints in ENDS.items():
        start, end = (pose[0, [JOINT[joint] for joint in group]].mean(0) for group in joints)
        stroke(start, end, 0.04 + radius if name == 'torso' else radius)
        if name.endswith('forearm'):
            stroke(end, end + (end - start) * (0.25, 0.25, 0), ends or radius)
        if name.endswith('foot'):
            stroke(pose[0, JOINT[name.replace('foot', 'heel')]], end, ends or radius)
    return np.array(canvas)


def refined(image: np.ndarray, rough: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """A detector's rough (H, W) likelihoods as a uint8 mask, with its edge moved to where the person's colours end."""

    def blurred(values: np.ndarray, heights: float) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), max(heights * standing_height(pose), 0.5))

    prior = blurred(rough.astype(np.float32), 0.007).clip(1e-3, 1 - 1e-3)
    near = cv2.blur(prior, (int(0.12 * standing_height(pose)) + 1,) * 2) > 0.02
    bins = np.ravel_multi_index(tuple(np.moveaxis(image // (256 // LEVELS), -1, 0)), (LEVELS,) * 3)
    likelihood = prior
    for _ in range(2):
        counts = (np.bincount(bins[near], side[near] ** 2, LEVELS**3) for side in (likelihood, 1 - likelihood))
        inside, outside = (gaussian_filter(c.reshape((LEVELS,) * 3), 0.6).ravel() / (c.sum() + 1e-9) for c in counts)
        evidence = np.log((inside + 1e-5) / (outside + 1e-5)).clip(-4, 4).astype(np.float32)
        likelihood = expit(logit(prior) + blurred(evidence[bins], 0.0035))
    return (255 * (2 * likelihood - 0.5).clip(0, 1)).round().astype(np.uint8)
