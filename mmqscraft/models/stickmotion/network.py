"""The whole of StickMotion, as a model file holds it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mmqscraft.devices import full_precision
from mmqscraft.models.stickmotion.denoiser import SLOTS, Denoiser
from mmqscraft.models.stickmotion.diffusion import sample
from mmqscraft.models.stickmotion.encoders import StickmanEncoder, TextEncoder, Tokens
from mmqscraft.models.stickmotion.language import Language
from mmqscraft.poses.mocap.armature import ARMATURES


class Standardiser(nn.Module):
    """Holds the training set's mean and spread of each feature."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer('mean', torch.zeros(features))
        self.register_buffer('spread', torch.ones(features))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def undo(self, standardised: Tensor) -> Tensor:
        return standardised * self.spread + self.mean


class StickMotion(nn.Module):
    """Args:
    armature: The skeleton that it moves: 'humanml3d' or 'kit'.
    guidance: w, the strength of the conditions in the first stage of sampling.
    sampling_steps: How many of the paper's 50 steps to take.
    repertoire: It was trained on the captions of `repertoire.py`, so a sentence is first read as a list of those.
    """

    def __init__(
        self,
        stickman_encoder: StickmanEncoder,
        text_encoder: TextEncoder,
        denoiser: Denoiser,
        armature: str = 'humanml3d',
        guidance: float = 2.0,
        sampling_steps: int = 50,
        repertoire: bool = False,
    ) -> None:
        super().__init__()
        self.stickman_encoder = stickman_encoder.requires_grad_(False)
        self.text_encoder = text_encoder
        self.denoiser = denoiser
        self.armature = ARMATURES[armature]
        self.guidance = guidance
        self.sampling_steps = sampling_steps
        self.repertoire = repertoire
        self.language = Language(text_encoder.language, text_encoder.features)
        self.standardiser = Standardiser(denoiser.features)
        width = stickman_encoder.out
        self.slots = nn.Parameter(torch.randn(SLOTS, width))
        self.stickman_mlp = nn.Sequential(nn.Linear(width, width), nn.LeakyReLU(), nn.Linear(width, width))

    def conditions(self, sentences: Sequence[str], stickmen: Tensor, given: Tensor) -> tuple[Tokens, Tokens]:
        """B sentences, empty for none, and (B, 3, 6, 64, 2) stickmen, of which those (B, 3) `given` count."""
        with full_precision(given.device):  # As in sampling, so that training sees the same vectors.
            vectors = torch.zeros(*given.shape, self.stickman_encoder.out, device=given.device)
            if given.any():
                vectors[given] = self.stickman_encoder.eval()(stickmen[given])
        vectors = nn.functional.layer_norm(vectors, vectors.shape[-1:])
        text = self.text_encoder(self.language(sentences, given.device))
        return text, Tokens(self.stickman_mlp(vectors + self.slots), given)

    @torch.no_grad()
    def forward(
        self, sentences: Sequence[str], stickmen: Tensor, given: Tensor, lengths: Tensor, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """(B, L, features) motions, and the (B, 3) frame of each stickman."""
        conditions = self.conditions(sentences, stickmen, given)
        motions, frames = sample(self.denoiser, lengths, *conditions, self.guidance, generator, self.sampling_steps)
        return self.standardiser.undo(motions), frames
