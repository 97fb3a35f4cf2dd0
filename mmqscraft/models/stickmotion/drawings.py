"""The figure in a person's drawing, as the stickman that the encoder takes."""

import torch
from torch import Tensor

from mmqscraft.models.stickmotion.stickmen import framed, resampled
from mmqscraft.poses.sketches.figure import Figure


def stickman_of(figure: Figure) -> Tensor:
    """(6, 64, 2), with y upwards."""
    strokes = [resampled(torch.tensor(line * (1, -1))) for line in (figure.head, figure.spine, *figure.limbs)]
    return framed(torch.stack(strokes)).float()
