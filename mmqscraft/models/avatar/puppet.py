"""The avatar, drawn for each of a driver's frames as it comes."""

from collections import deque
from dataclasses import replace

import numpy as np

from mmqscraft.compositing.layer import Layer
from mmqscraft.models.avatar.expression import FADING, Expression, Mimicry
from mmqscraft.models.avatar.following import Follower
from mmqscraft.models.avatar.marks import has_face
from mmqscraft.models.avatar.renderer import Avatar, Show
from mmqscraft.poses.motion import Motion, stacked

LEAST_GAP = 1e-3  # Seconds.
# The driver's own features are told from so many recent faces, which are so many frames apart.
FACES = 40
FACE_EVERY = 8


class Puppet:
    def __init__(self, avatar: Avatar) -> None:
        self.avatar = avatar
        self.follow = Follower(avatar.figure)
        self.show = Show(avatar, lambda view, _: self._expression(view, self.frame))
        self.time = -np.inf
        self.faces: deque[Motion] = deque(maxlen=FACES)
        self.faces_seen = 0
        self.mimicries: dict[int, Mimicry] = {}  # By view.
        self.face_share = 0.0

    def __call__(self, frame: Motion, time: float) -> Layer:
        gap = max(time - self.time, LEAST_GAP)
        self.time = max(time, self.time)
        self.frame = frame
        rig = self.avatar.figure.build.rig
        skinning = rig.skinning(rig.pose(self.follow(frame, gap)[None]))[0]
        self._watch_face(frame, gap)
        return self.avatar.layer(self.show(skinning, gap))

    def _watch_face(self, frame: Motion, gap: float) -> None:
        if not has_face(frame)[0]:
            self.face_share = 0
            return
        self.face_share = min(self.face_share + gap / FADING, 1)
        if self.faces_seen % FACE_EVERY == 0:
            self.faces.append(frame)
            self.mimicries.clear()
        self.faces_seen += 1

    def _expression(self, view: int, frame: Motion) -> Expression | None:
        figure = self.avatar.figures[view]
        if not self.face_share or figure.face is None or frame.face is None:
            return None
        if view not in self.mimicries:
            arrays = stacked([{name: array[0] for name, array in each.arrays.items()} for each in self.faces])
            sample = replace(frame.with_arrays(arrays), times=np.arange(len(self.faces)))
            self.mimicries[view] = Mimicry(figure, sample)
        irises = None if frame.irises is None else frame.irises[0]
        return self.mimicries[view](frame.face[0], irises).scaled(self.face_share)
