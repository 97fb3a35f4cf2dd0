"""A surface through known values, as a soap film spans a wire, but with their grain and their steps."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
lazy import cv2

from mmqscraft.compositing.spread import local_mean

DOWNWARDS = 0.12  # How far a colour reaches down for each step across. Scenes come in horizontal bands.
# In levels a pixel.
STEP = 2.0  # A steeper slope is an edge, which no colour should leak over.
NOISE = 0.22
ROUNDS = 3


def membrane(values: np.ndarray, hole: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """The (H, W, C) levels outside the hole. Inside, each draws the surface to itself by its (H, W) `pull`.

    It minimises the total variation, by reweighted least squares. `spread` is far quicker, but blurs every edge.
    """
    height, width = hole.shape
    steps = sparse.vstack(
        [sparse.kron(sparse.eye_array(height), _steps(width)), sparse.kron(_steps(height), sparse.eye_array(width))],
        'csr',
    )
    free = hole.ravel()
    flat = values.reshape(height * width, -1).copy()
    springs = pull.ravel()[free]
    wanted = springs[:, None] * flat[free]
    ties = grain = _grain(values, hole)
    for _ in range(ROUNDS):
        laplacian = (steps.T @ sparse.diags_array(ties) @ steps).tocsr()[free]
        system = laplacian[:, free] + sparse.diags_array(springs)
        load = wanted - laplacian[:, ~free] @ flat[~free]
        flat[free] = splu(system.tocsc(), 'MMD_AT_PLUS_A', options={'SymmetricMode': True}).solve(load)
        ties = grain / np.sqrt(1 + np.square(steps @ flat).mean(1) / STEP**2)
    return flat.reshape(values.shape)


def _steps(length: int) -> sparse.csr_array:
    return sparse.eye_array(length - 1, length, k=1) - sparse.eye_array(length - 1, length)


def _grain(values: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """How tightly neighbours across, then down, are tied: more where the surroundings change less that way."""
    slopes = [np.square(cv2.Sobel(values, -1, *order, scale=1 / 8)).mean(-1) for order in ((1, 0), (0, 1))]
    across, down = local_mean(np.dstack(slopes), ~hole, margin=1).transpose(2, 0, 1) + NOISE**2
    ratio = DOWNWARDS * across / down
    return np.concatenate([(1 / ratio[:, 1:]).ravel(), ratio[1:].ravel()], dtype=float).clip(max=1)
