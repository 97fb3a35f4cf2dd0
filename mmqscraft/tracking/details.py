"""The hands and the face of a person whose body has been found."""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from mmqscraft.poses.face_mesh import POINTS
from mmqscraft.poses.motion import SHAPES, Landmarks
from mmqscraft.tracking.chest import ChestTracker
from mmqscraft.tracking.detectors.face import FaceTracker
from mmqscraft.tracking.detectors.hands import HandTracker, same_hand, wrist_distance


class DetailTracker:
    """Follows both hands and the face from frame to frame, on two cores. Use it in a `with` block."""

    def __init__(self, hand: type[HandTracker] = HandTracker, face: type[FaceTracker] = FaceTracker) -> None:
        self.hands = hand(0), hand(1)
        self.face = face()
        self.chest = ChestTracker()
        self.threads = ThreadPoolExecutor(2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.threads.shutdown()

    def __call__(self, image: np.ndarray, body: Landmarks) -> Landmarks:
        """One frame of `hands`, `face`, `irises` and steadier `guesses`, in the picture's pixels as the body is."""
        had_face = self.face.first_frame or self.face.last is not None
        guesses = self.threads.submit(self.chest, image, body, had_face) if 'guesses' in body else None
        left, right, face = self.threads.map(lambda tracker: tracker(image, body), (*self.hands, self.face))
        if left is not None and right is not None and same_hand(left, right):
            further = int(wrist_distance(right, body, 1) > wrist_distance(left, body, 0))
            self.hands[further].last = None
        hands = [np.zeros(SHAPES['hands'][1:]) if hand.last is None else hand.last for hand in self.hands]
        details = {'hands': np.stack(hands), 'face': np.zeros(SHAPES['face']), 'irises': np.zeros(SHAPES['irises'])}
        if face is not None:
            details |= {'face': face[:POINTS], 'irises': face[POINTS:].reshape(SHAPES['irises'])}
        if guesses is not None:
            details['guesses'] = guesses.result()
        return details
