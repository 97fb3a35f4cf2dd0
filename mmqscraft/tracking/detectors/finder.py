"""MediaPipe's single-shot detectors, which score a grid of anchors and give a box and a few points for each."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from mmqscraft.media.photo import size_of
from mmqscraft.tracking.detectors.crops import Crop
from mmqscraft.tracking.detectors.networks import Network

SAME_BOX = 0.3  # The intersection over union from which two boxes are averaged.


class Finder:
    """`grids` has, for each of the network's layers, its cells along a side and the anchors in each cell."""

    def __init__(self, network: Network, resolution: int, grids: Sequence[tuple[int, int]]) -> None:
        self.network = network
        self.resolution = resolution
        self.anchors = resolution * np.concatenate([_cell_centres(cells).repeat(count, 0) for cells, count in grids])

    def __call__(self, image: np.ndarray) -> np.ndarray | None:
        """The (N, 2) points of the likeliest find, if there is one."""
        size = np.array(size_of(image))
        crop = Crop(size / 2, np.array([0, -size.max() / 2]), self.resolution)
        boxes, logits = self.network(crop.pixels(image, black_border=True))
        likely = logits >= 0
        if not likely.any():
            return None
        boxes = boxes[likely].reshape(likely.sum(), -1, 2)  # A centre, a size, and then the points.
        points = boxes + self.anchors[likely, None]
        scores = expit(logits[likely])
        weights = scores * (_overlaps(points[:, 0], boxes[:, 1], scores.argmax()) > SAME_BOX)
        return crop.to_picture(np.average(points[:, 2:], 0, weights)) if weights.any() else None


def _cell_centres(cells: int) -> np.ndarray:
    return (np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) / cells


def _overlaps(centres: np.ndarray, sizes: np.ndarray, chosen: np.intp) -> np.ndarray:
    """Each box's intersection with the chosen one, over their union."""
    low = centres - sizes / 2
    high = centres + sizes / 2
    shared = (np.minimum(high, high[chosen]) - np.maximum(low, low[chosen])).clip(0).prod(-1)
    return shared / (sizes.prod(-1) + sizes[chosen].prod() - shared).clip(1e-9)
