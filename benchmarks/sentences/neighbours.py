"""Names a motion by its nearest neighbours among the source clips. It sees no key-posed or generated motion."""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.sentences.judge import Classifier
from mmqscraft.datasets.motions.library import captured_stretches
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.build import mirror_image
from mmqscraft.poses.mocap.features import CONTACTS, to_features

WINDOW = 16


def nearest_neighbours(root: Path) -> Classifier:
    names, rows = [], []
    for caption, joints in captured_stretches(root, held_out=False):
        rows += [_windows(joints), _windows(mirror_image(joints))]
        names += [caption] * 2 * len(rows[-1])
    known = np.concatenate(rows)

    def classify(joints: np.ndarray) -> str:
        nearest = (np.square(known).sum(1) - 2 * _windows(joints) @ known.T).argmin(1)
        return Counter(names[row] for row in nearest).most_common(1)[0][0]

    return classify


def _windows(joints: np.ndarray) -> np.ndarray:
    features = to_features(joints, HUMANML3D)[:, :-CONTACTS]
    features[:, :3] *= HUMANML3D.fps / 2
    return sliding_window_view(features, WINDOW, axis=0)[::2, :, ::3].reshape(-1, features.shape[1] * 6)
