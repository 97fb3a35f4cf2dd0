"""The losses of the stickman encoder and of the denoiser."""

import torch
from torch import Tensor, nn

OTHER_CANDIDATES = 0.1
ROUNDING = 0.05  # A robust loss squares errors below about this.
# Where in a motion each stickman's pose comes from, as shares of its length: r = 1/8.
WINDOWS = ((0, 1 / 4), (3 / 8, 5 / 8), (3 / 4, 1))


def windows(lengths: Tensor) -> Tensor:
    """(B, 3, 2): the first and the last frame of each stickman's window."""
    lengths = lengths[:, None, None]
    frames = (lengths * torch.tensor(WINDOWS, device=lengths.device)).long()
    return frames.minimum(lengths - 1)


def candidates_loss(candidates: Tensor, bones: Tensor) -> tuple[Tensor, Tensor]:
    """For (B, n, bones, 3) guesses: the loss, in which the best one counts most, and that one's error."""
    errors = (candidates.float() - bones[:, None]).square().mean((2, 3))
    best = errors.amin(1)
    return (best + OTHER_CANDIDATES * (errors.sum(1) - best)).mean(), best.mean()


class MotionLoss(nn.Module):
    """L_motion + W L_index. The other terms are ours, for short runs.

    Args:
        index_weight: W.
        velocity_weight: Of the error in the change from frame to frame, against jitter.
        window_weight: Of the log chance that a stickman's frame is in its window. In a motion that repeats, or ends
            as it began, L_index cannot tell the windows apart.
        robust: Errors count by their size, not its square, so that a dance's large ones do not drown a gesture's.
    """

    def __init__(
        self, index_weight: float = 1.0, velocity_weight: float = 0.0, window_weight: float = 0.0, robust: bool = False
    ) -> None:
        super().__init__()
        self.index_weight = index_weight
        self.velocity_weight = velocity_weight
        self.window_weight = window_weight
        self.penalty = _rounded_size if robust else torch.square

    def forward(
        self, guess: Tensor, scores: Tensor, motion: Tensor, lengths: Tensor, frames: Tensor, given: Tensor, pose: slice
    ) -> dict[str, Tensor]:
        """The stickmen that are (B, 3) `given` were drawn from `frames`. `pose` is the features' position block."""
        times = torch.arange(motion.shape[1], device=motion.device)
        valid = times < lengths[:, None]
        error = guess - motion
        chances = scores.softmax(1)
        drawn = motion[..., pose].take_along_dim(frames[..., None], 1)
        distances = (guess[:, :, None, pose] - drawn[:, None]).square().mean(-1)
        terms = {
            'loss_motion': _mean(self.penalty(error).mean(-1), valid),
            'loss_index': self.index_weight * ((chances * distances).sum(1) * given).mean(),
        }
        if self.velocity_weight:
            jitter = self.penalty(error[..., pose].diff(dim=1)).mean(-1)
            terms['loss_velocity'] = self.velocity_weight * _mean(jitter, valid[:, 1:])
        if self.window_weight:
            first, last = windows(lengths)[:, None].unbind(-1)
            inside = (chances * ((times[:, None] >= first) & (times[:, None] <= last))).sum(1)
            terms['loss_window'] = -self.window_weight * ((inside + 1e-9).log() * given).mean()
        return terms


def _rounded_size(errors: Tensor) -> Tensor:
    return (errors.square() + ROUNDING**2).sqrt() - ROUNDING


def _mean(values: Tensor, valid: Tensor) -> Tensor:
    return (values * valid).sum() / valid.sum()
