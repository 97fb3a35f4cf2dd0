"""The face's mesh and irises, by MediaPipe's network, found where the body has its head."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import expit

from mmqscraft.poses.face_mesh import AROUND_EYES, EYELIDS, LIPS
from mmqscraft.poses.motion import Landmarks
from mmqscraft.poses.skeleton import JOINT, found
from mmqscraft.tracking.detectors.crops import Crop
from mmqscraft.tracking.detectors.finder import Finder
from mmqscraft.tracking.detectors.networks import Network

_FINDER = Finder(
    Network('face_detection_short_range', ['regressors', 'classificators'], signed=True), 128, [(16, 2), (8, 6)]
)
_OUTPUTS = ('mesh_identity', 'lips', 'left_eye', 'right_eye', 'left_iris', 'right_iris')  # As the picture has them.
_LANDMARKER = Network(
    'face_landmark_with_attention', ['conv_faceflag', *(f'output_{name}' for name in _OUTPUTS)], float32=True
)
_HEAD = [JOINT[name] for name in ('nose', 'left_eye', 'right_eye', 'left_ear', 'right_ear')]
_SHOULDERS = [JOINT['left_shoulder'], JOINT['right_shoulder']]
_RIGHT_CORNER = 33  # The outer corners of the eyes.
_LEFT_CORNER = 263
_NOSE_TIP = 1
_ROOM = 1.5
_SETTLED = 0.06  # Of half the crop's side. If the mesh asks for a crop further off than this, it gets another look.
_MAX_ROUNDS = 4
_SURE = 0.999  # With no body to vouch for it, any round pattern passes for a likely face.


class FaceTracker:
    """Follows one face from frame to frame."""

    def __init__(self) -> None:
        self.last: np.ndarray | None = None
        self.first_frame = True

    def __call__(self, image: np.ndarray, body: Landmarks) -> np.ndarray | None:
        """(478, 4): x, y, z and confidence of the mesh's points, and then of each iris's five."""
        head = body['keypoints'][_HEAD]
        self.last = self._find(image, head, body['keypoints'][_SHOULDERS]) if found(head)[:3].all() else None
        self.first_frame = False
        return self.last

    def _find(self, image: np.ndarray, head: np.ndarray, shoulders: np.ndarray) -> np.ndarray | None:
        for crop in self._crops(head):
            face = _settled(image, crop)
            if face is not None and _sits_on(face, head[0, :2], shoulders):
                return face
        return None

    def _crops(self, head: np.ndarray) -> Iterator[Crop]:
        """The places to try, the likeliest first."""
        if self.last is not None:
            yield _around(self.last)
        nose, left_eye, right_eye = head[:3, :2]
        box = Crop.around(head[found(head), :2], _upwards(right_eye, left_eye), 192)
        for room in (1.9, 2.8):  # From the side, the ears are nearer to the nose than the face is tall.
            yield Crop((box.centre + nose) / 2, room * box.up, 192)
        if self.first_frame:  # It may be a photo, whose face is all that an avatar has.
            upright = np.array([0, -np.hypot(*box.up)])
            for room, up in product((2.3, 1.6, 3.3), (box.up, upright)):
                yield Crop(nose, room * up, 192)


def find_face(image: np.ndarray) -> np.ndarray | None:
    """The mesh of the clearest large face, without help from a body."""
    points = _FINDER(image)  # The eyes, the nose, the mouth and the ears.
    if points is None:
        return None
    box = Crop.around(points, _upwards(*points[:2]), 192)
    face = _settled(image, Crop(box.centre, 1.9 * box.up, 192))
    return face if face is not None and face[0, 3] > _SURE else None


def _sits_on(face: np.ndarray, nose: np.ndarray, shoulders: np.ndarray) -> bool:
    """In profile the body's eyes may change sides, and the network then finds a face that is upside down."""
    up = _around(face).up
    size = np.hypot(*up)
    above_shoulders = (nose - shoulders[:, :2].mean(0)) @ up / size if found(shoulders).all() else 0
    return bool(np.hypot(*(face[_NOSE_TIP, :2] - nose)) < 0.4 * size and above_shoulders > -0.5 * size)


def _settled(image: np.ndarray, crop: Crop) -> np.ndarray | None:
    for _ in range(_MAX_ROUNDS):
        logit, *parts = _LANDMARKER(crop.pixels(image))
        if logit <= 0:
            return None
        points = _refined(*parts)
        confidence = np.full(len(points), expit(logit))
        face = np.column_stack([crop.to_picture(points[:, :2]), points[:, 2] * crop.scale, confidence])
        better = _around(face)
        if np.abs([better.centre - crop.centre, better.up - crop.up]).max() < _SETTLED * np.hypot(*crop.up):
            break
        crop = better
    return face


def _refined(mesh: np.ndarray, lips: np.ndarray, *eyes_and_irises: np.ndarray) -> np.ndarray:
    """The mesh with the closer look's x and y for the lips and the eyes. An iris has the depth of its lids."""
    points = mesh.reshape(-1, 3)
    points[LIPS, :2] = lips.reshape(-1, 2)
    points[AROUND_EYES, :2] = np.reshape(eyes_and_irises[:2], (2, -1, 2))
    irises = np.empty((2, 5, 3))
    irises[..., :2] = np.reshape(eyes_and_irises[2:], (2, 5, 2))
    irises[..., 2] = points[EYELIDS, 2].mean((1, 2))[:, None]
    return np.vstack([points, *irises])


def _around(face: np.ndarray) -> Crop:
    box = Crop.around(face[:, :2], _upwards(face[_RIGHT_CORNER, :2], face[_LEFT_CORNER, :2]), 192)
    return Crop(box.centre, _ROOM * box.up, 192)


def _upwards(right_eye: np.ndarray, left_eye: np.ndarray) -> np.ndarray:
    x, y = left_eye - right_eye
    return np.array([y, -x])
