"""What finds the landmarks for AKD and MKR in clips of faces."""

import numpy as np

from mmqscraft.poses.face_poses import face_pose
from mmqscraft.tracking.detectors.face import find_face


class FaceLandmarks:
    """All 68 are found together, so MKR is the share of frames in which the face is lost."""

    name = 'mediapipe face mesh'
    threshold = 0.5

    def first_person(self, image: np.ndarray) -> np.ndarray | None:
        mesh = find_face(image)
        return None if mesh is None else face_pose(mesh)
