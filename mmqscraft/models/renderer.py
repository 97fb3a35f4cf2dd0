"""What every model that animates photos has in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from mmqscraft.compositing.layer import Box, Layer
from mmqscraft.poses.motion import Motion
from mmqscraft.tracking.portrait import Portrait


@dataclass(frozen=True)
class RenderOptions:
    """Args:
    precision: 'auto' is bfloat16 on hardware that has it.
    top_k: Sample each token from this many of the likeliest, with `seed`; 1 is greedy.
    device: By default, the best one present.
    """

    precision: str = 'auto'
    top_k: int = 1
    seed: int = 0
    device: str | None = None


@dataclass(frozen=True)
class Setting:
    """Where the layers will be put.

    Args:
        view: The part of the photo's plane to draw, which may reach past the photo. Only the avatar draws there.
        alone: Draw only the person, without the fringes and shadows that suit only the photo's own background.
    """

    view: Box | None = None
    alone: bool = False


ON_PHOTO = Setting()


class Renderer(Protocol):
    """Draws one photo's person, for any number of motions."""

    details: ClassVar[bool]  # Whether it uses hands, face and depth, which take longer to find.
    cuts_out: ClassVar[bool]  # Whether its layers hold the person without a background.
    hole: np.ndarray  # (H, W) bool: the first photo's pixels that must be filled in to make the plate.

    def __init__(self, portraits: Sequence[Portrait], model: Any, options: RenderOptions) -> None:
        """Refuses the options that it has no use for, and then does all the work that needs no motion."""

    def frames(
        self, motion: Motion, retarget: bool, expression: bool = True, setting: Setting = ON_PHOTO
    ) -> Iterator[Layer]:
        """The person in each pose, in the first photo's pixels.

        Without `retarget`, the joints are used as they lie. Without `expression`, the face keeps the photo's.
        """

    def joints(self, motion: Motion, retarget: bool) -> np.ndarray:
        """(T, BODY, 2): where `frames` draws them."""
