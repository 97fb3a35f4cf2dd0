"""Motions and sentences in one space, for FID, R-precision, MM-Dist and diversity.

It is trained here, on the data set at hand. Scores from it cannot be compared with published ones.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.stickmotion.language import Language
from mmqscraft.models.stickmotion.network import Standardiser
from mmqscraft.poses.mocap.features import CONTACTS

TEMPERATURE = 0.1


class MotionEvaluator(nn.Module):
    """Both encoders give (B, width) vectors of length 1."""

    def __init__(self, features: int, language: str, text_features: int, width: int = 512) -> None:
        super().__init__()
        self.language = Language(language, text_features)
        self.standardiser = Standardiser(features)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width if index else features - CONTACTS, width, 5, stride=2, padding=2) for index in range(3)
        )
        self.words = nn.Sequential(nn.Linear(text_features, width), nn.GELU())
        self.motion_head, self.text_head = (
            nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)) for _ in range(2)
        )

    def motions(self, features: Tensor, lengths: Tensor) -> Tensor:
        x = self.standardiser(features)[..., :-CONTACTS]
        valid = torch.arange(x.shape[1], device=x.device) < lengths[:, None]
        for convolution in self.convolutions:
            x = F.gelu(convolution((x * valid[..., None]).mT).mT)
            valid = valid[:, ::2]
        return _pooled(self.motion_head, x, valid)

    def sentences(self, sentences: Sequence[str]) -> Tensor:
        words, present = self.language(sentences, self.standardiser.mean.device)
        return _pooled(self.text_head, self.words(words), present)

    def forward(self, features: Tensor, lengths: Tensor, sentences: Sequence[str]) -> Tensor:
        """The contrastive loss: each motion should pick its own sentence from the batch, and the reverse."""
        logits = self.motions(features, lengths) @ self.sentences(sentences).T / TEMPERATURE
        own = torch.arange(len(logits), device=logits.device)
        return (F.cross_entropy(logits, own) + F.cross_entropy(logits.T, own)) / 2


def _pooled(head: nn.Module, x: Tensor, valid: Tensor) -> Tensor:
    mean = (x * valid[..., None]).sum(1) / valid.sum(1, keepdim=True)
    return F.normalize(head(mean).float(), dim=-1)
