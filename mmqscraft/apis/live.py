"""The photo's person as the mirror image of whoever is before a camera."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.apis.detector import load_detector
from mmqscraft.apis.prepared import PreparedPhoto
from mmqscraft.compositing.layer import flattened
from mmqscraft.devices import keep_freed_memory
from mmqscraft.errors import UserError
from mmqscraft.media.video import Frame, read_ahead
from mmqscraft.models.avatar.renderer import Avatar
from mmqscraft.parallel import small_matrices
from mmqscraft.tracking.live import track_live
lazy from mmqscraft.models.avatar.puppet import Puppet


class Reflection(NamedTuple):
    frame: np.ndarray  # (H, W, 3) RGB, in the photo's size.
    seen: bool  # If nobody is before the camera, the frame before is repeated, or at first the photo.


def mirror(photo: PreparedPhoto, pictures: Iterable[Frame]) -> Iterator[Reflection]:
    """One for each of the camera's pictures, which are (seconds, RGB array) pairs. None waits for a later picture.

    The next picture is taken and tracked in another thread while this one is drawn.
    """
    avatars = [actor.renderer for actor in photo.actors if isinstance(actor.renderer, Avatar)]
    if not avatars:
        raise UserError('only the avatar can follow a camera; prepare the photo with the default model')
    puppets = [Puppet(avatar) for avatar in avatars]
    flipped = ((time, cv2.flip(image, 1)) for time, image in pictures)
    frame = photo.portrait.image
    keep_freed_memory()
    with small_matrices():
        for time, landmarks in read_ahead(track_live(flipped, load_detector('mediapipe')), 1):
            if landmarks is not None:
                frame = flattened([puppet(landmarks, time) for puppet in puppets], photo.plate)
            yield Reflection(frame, landmarks is not None)
