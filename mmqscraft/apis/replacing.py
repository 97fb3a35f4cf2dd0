"""The actors in the driver's own video, each in the place of the person who drives them."""

from collections.abc import Iterator, Sequence

import numpy as np
lazy import cv2

from mmqscraft.apis.choices import MAX_VIDEO_SIDE, SceneChoices
from mmqscraft.apis.prepared import Actor, PreparedDriver, PreparedPhoto
from mmqscraft.apis.staging import BESIDE, Take, nearness
from mmqscraft.compositing.erasing import without_people
from mmqscraft.compositing.framing import body_boxes, viewed
from mmqscraft.compositing.layer import Box, Layer
from mmqscraft.compositing.light import Light, relit
from mmqscraft.compositing.survey import Survey
from mmqscraft.media.photo import capped_size
from mmqscraft.media.video import read_ahead
from mmqscraft.poses.limbs import body_heights, completed
from mmqscraft.poses.motion import Motion
from mmqscraft.progress import Progress
from mmqscraft.tracking.silhouettes import mask_of
lazy from mmqscraft.models.avatar.renderer import Avatar

APART = 0.38  # In heights, between actors who share a driver.


class InDriver:
    grounded = True

    def __init__(self, photo: PreparedPhoto, driver: PreparedDriver, choices: SceneChoices) -> None:
        assert driver.video is not None
        self.driver = driver
        self.expression = choices.expression
        longest = MAX_VIDEO_SIDE if photo.size is None else photo.size * (1 if choices.frame is None else 2)
        self.size = capped_size(driver.video.size, longest)
        self.scale = self.size[0] / driver.video.size[0]
        self.numbers = driver.left_to_right(len(photo.actors))
        self.roles = []
        for place, (actor, number) in enumerate(zip(photo.actors, self.numbers, strict=True)):
            aside = place - self.numbers.index(number) - (self.numbers.count(number) - 1) / 2
            motion = driver.motions[number].transformed(self.scale, size=self.size)
            self.roles.append(_Role(actor, number, motion, aside))

    def boxes(self) -> np.ndarray:
        boxes = np.stack([body_boxes(role.poses[..., :2], self.size[1]) for role in self.roles])
        return boxes.clip(0, self.size * 2)

    def takes(self, view: Box, progress: Progress) -> Iterator[Take]:
        survey = self.driver.survey(progress)
        frames = read_ahead(without_people(survey, self.numbers, max(self.size)))
        layers = zip(*(role.layers(survey, self.expression) for role in self.roles), strict=True)
        return (
            (viewed(erased, view), self._ordered(actors, survey, index, image))
            for index, (actors, (image, erased)) in enumerate(zip(layers, frames, strict=True))
        )

    def _ordered(self, actors: Sequence[Layer], survey: Survey, index: int, image: np.ndarray) -> list[Layer]:
        """From far to near, with the video's other people where they are in front of an actor."""
        others = survey.others(index, self.numbers)
        poses = [role.poses[index] for role in self.roles]
        poses += [completed(other.pose[None] * (self.scale, self.scale, 1))[0] for other in others]
        ranks = nearness(np.stack(poses))
        ranks[len(actors) :] -= BESIDE * self.roles[0].height
        layers = []
        for who in ranks.argsort(kind='stable'):
            if who < len(actors):
                layers.append(actors[who])
            elif layers:
                opacity = cv2.blur(mask_of([others[who - len(actors)].outline], self.size), (3, 3))
                layers.append(Layer.cut_out(image, opacity))
        return layers


class _Role:
    """`motion` is in the picture's pixels, and the actor stands so many places `aside` from it."""

    def __init__(self, actor: Actor, number: int, motion: Motion, aside: float) -> None:
        self.actor = actor
        self.number = number
        self.height = float(np.median(body_heights(completed(motion.keypoints))))
        self.motion = motion.transformed(1, (aside * APART * self.height, 0))
        self.poses = completed(self.motion.keypoints)

    def layers(self, survey: Survey, expression: bool) -> Iterator[Layer]:
        portrait, avatar = self.actor
        assert isinstance(avatar, Avatar)
        own = Light.of(portrait.image, portrait.pose)
        conditions = survey.present[:, self.number], survey.lights[:, self.number]
        for layer, present, light in zip(avatar.stand_ins(self.motion, expression), *conditions, strict=True):
            yield relit(layer, own, Light(*light)) if present else Layer(layer.pixels[:0], 0, 0)
