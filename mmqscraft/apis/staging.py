"""A place where the actors can perform, and the usual one: their own photo."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Protocol

import numpy as np

from mmqscraft.apis.choices import SceneChoices
from mmqscraft.apis.prepared import PreparedDriver, PreparedPhoto
from mmqscraft.compositing.backgrounds import Background, Scenery, blurred, played
from mmqscraft.compositing.framing import body_boxes, viewed
from mmqscraft.compositing.layer import Box, Layer
from mmqscraft.media.photo import size_of
from mmqscraft.models.renderer import Setting
from mmqscraft.poses.limbs import body_heights
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.progress import Progress
from mmqscraft.tracking.portrait import Portrait

BESIDE = 0.03  # In heights. A bystander who is no nearer than this is behind.
_ANKLES = [JOINT['left_ankle'], JOINT['right_ankle']]
type Take = tuple[np.ndarray, Sequence[Layer]]  # One frame's background, and its layers from far to near.


class Staging(Protocol):
    size: tuple[int, int]  # The picture's. All else is in its pixels.
    grounded: bool  # Whether its lower edge cuts someone off.

    def boxes(self) -> np.ndarray:
        """(actors, T, 4): what must stay in view."""

    def takes(self, view: Box, progress: Progress) -> Iterator[Take]:
        """Each background fills the view."""


class InPhoto:
    def __init__(
        self, photo: PreparedPhoto, driver: PreparedDriver, choices: SceneChoices, background: Background
    ) -> None:
        self.photo = photo
        self.choices = choices
        self.background = background
        self.times = driver.motion.times
        motions = (driver.motions[number] for number in driver.left_to_right(len(photo.actors)))
        self.roles = list(zip(photo.actors, motions, strict=True))
        self.size = size_of(photo.portrait.image)
        self.grounded = not all(actor.portrait.shows_feet for actor in photo.actors)

    def boxes(self) -> np.ndarray:
        floor = self.size[1] if self.grounded else np.inf
        joints = (actor.renderer.joints(motion, self.choices.retarget) for actor, motion in self.roles)
        return np.stack([body_boxes(each, floor) for each in joints])

    def takes(self, view: Box, progress: Progress) -> Iterator[Take]:
        setting = Setting(view, alone=self.background is not Scenery.PHOTO)
        choices = self.choices
        layers = [
            actor.renderer.frames(motion, choices.retarget, choices.expression, setting) for actor, motion in self.roles
        ]
        bystanders = [] if setting.alone else self.photo.bystanders
        people = [*(actor.portrait for actor in self.photo.actors), *bystanders]
        ranks = nearness(np.stack([each.pose for each in people]))
        ranks[len(layers) :] -= BESIDE * people[0].body_height
        furthest_actor = ranks[: len(layers)].min()
        ordered = [
            layers[number] if number < len(layers) else repeat(self._cut_out(people[number]), len(self.times))
            for number in ranks.argsort()
            if ranks[number] >= furthest_actor
        ]
        return zip(self._backgrounds(view), zip(*ordered, strict=True), strict=True)

    def _backgrounds(self, view: Box) -> Iterator[np.ndarray]:
        left, top, right, bottom = view
        match self.background:
            case Scenery.TRANSPARENT:
                still = np.zeros((bottom - top, right - left, 4), np.uint8)
            case Scenery.BLUR:
                still = blurred(viewed(self.photo.plate, view))
            case Scenery():
                still = viewed(self.photo.plate, view)
            case video:
                return played(video, self.times, (right - left, bottom - top))
        return repeat(still, len(self.times))

    def _cut_out(self, bystander: Portrait) -> Layer:
        return Layer.cut_out(bystander.image, np.array(bystander.mask) * ~self.photo.hole)


def nearness(poses: np.ndarray) -> np.ndarray:
    """Of people's `completed` poses. On one floor, the nearer stands lower in the picture; else they are larger."""
    ankles = poses[:, _ANKLES]
    return ankles[..., 1].max(1) if ankles[..., 2].any(1).all() else body_heights(poses)
