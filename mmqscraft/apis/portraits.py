"""Finding the chosen people in the photos that a user gives."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mmqscraft.apis.choices import ALL, MIN_SIDE, Choice, PhotoChoices
from mmqscraft.apis.people import fault_of, is_from_behind
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike
from mmqscraft.media.photo import Picture, capped_size, read_photo, scaled_size, size_of
from mmqscraft.media.video import DEFAULT_FPS
from mmqscraft.poses.files.keypoints import read_keypoints
from mmqscraft.poses.proportions import standing_height
from mmqscraft.poses.retarget import centred
from mmqscraft.poses.skeleton import found_points
from mmqscraft.tracking.detectors.base import PoseDetector
from mmqscraft.tracking.photo import Gathering
from mmqscraft.tracking.portrait import Portrait

logger = logging.getLogger(__name__)

RIVAL = 0.5  # Of the largest person's size. Someone larger than this may be the one who was meant.


class Cast(NamedTuple):
    """The people of the first photo, from left to right."""

    actors: list[Portrait]  # Those who are animated.
    bystanders: list[Portrait]
    other_sides: list[Portrait]  # The only actor in the other photos.


def read_cast(photo: Picture, choices: PhotoChoices, detector: Callable[[], PoseDetector], details: bool) -> Cast:
    """With `details`, hands and faces are looked for too, and a photo that cannot give a 3D body is refused."""
    with blaming('photo'):
        image = read_photo(photo)
        if choices.photo_pose is None:
            cast = _detected(Gathering(image, detector(), name_of(photo)), choices.photo_person, details)
        else:
            cast = Cast([_posed(image, choices.photo_pose, details)], [], [])
    size = scaled_size(size_of(image), choices.size) if choices.size else capped_size(size_of(image), choices.max_size)
    actors = [portrait.resized(size) for portrait in cast.actors]
    other_sides = []
    for number, other in enumerate(choices.more_photos, 2):
        with blaming('more_photos'):
            people = Gathering(read_photo(other), detector(), name_of(other, f'photo {number}'))
            other_sides.append(_no_taller(_detected(people, None, details).actors[0], actors[0]))
    return Cast(actors, [portrait.resized(size) for portrait in cast.bystanders], other_sides)


def warn_if_faceless(photo: Picture, portraits: Sequence[Portrait]) -> None:
    if all(map(is_from_behind, portraits)):
        name = name_of(photo)
        logger.warning('%s: seen from behind, so the person will have no face; add their front with --photo', name)


def name_of(photo: Picture, unnamed: str = 'the photo') -> str:
    return str(photo) if isinstance(photo, str | os.PathLike) else unnamed


def _detected(people: Gathering, choice: Choice, details: bool) -> Cast:
    chosen = _chosen(people, choice)
    portraits = people.portraits(chosen if details else ())
    faults = {number: fault for number in chosen if (fault := fault_of(portraits[number], details))}
    if len(faults) == len(chosen):
        raise UserError(f'{people.name}: {faults[chosen[0]]}')
    for number, fault in faults.items():
        logger.warning('%s: person %d stays still, as %s', people.name, number, fault)
        chosen.remove(number)
    bystanders = [portrait for number, portrait in enumerate(portraits) if number not in chosen]
    return Cast([portraits[number] for number in chosen], bystanders, [])


def _chosen(people: Gathering, choice: Choice) -> list[int]:
    count = len(people.bodies)
    if choice == ALL:
        return list(range(count))
    if choice is None:
        if (people.sizes > RIVAL * people.sizes.max()).sum() > 1:
            middles = (np.median(found_points(body['keypoints'])[:, 0]) for body in people.bodies)
            places = ', '.join(f'{n} is {x / people.small.shape[1]:.0%} across' for n, x in enumerate(middles))
            logger.warning('%s: several people (%s); animating the largest, %d', people.name, places, people.largest)
        return [people.largest]
    if choice >= count:
        with blaming('photo_person'):
            raise UserError(f'{people.name}: there is no person {choice}; found {count}, counted from 0 on the left')
    return [choice]


@blaming('photo_pose')
def _posed(image: np.ndarray, keypoints_file: PathLike, for_body: bool) -> Portrait:
    landmarks = read_keypoints(keypoints_file, DEFAULT_FPS)[:1]
    if landmarks.size is not None:
        landmarks = centred(landmarks, size_of(image))
    portrait = Portrait(image, landmarks.keypoints[0], landmarks)
    if fault := fault_of(portrait, for_body):
        raise UserError(f'{keypoints_file}: {fault}')
    return portrait


def _no_taller(portrait: Portrait, first: Portrait) -> Portrait:
    scale = standing_height(first.keypoints) / standing_height(portrait.keypoints)
    longest = max(round(scale * max(size_of(portrait.image))), MIN_SIDE)
    return portrait.resized(capped_size(size_of(portrait.image), longest))
