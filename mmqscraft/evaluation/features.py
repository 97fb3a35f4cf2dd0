"""The pretrained networks behind FID and the identity distance."""

from collections.abc import Sequence
from itertools import batched, compress, pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
lazy import timm
lazy from mmagic.evaluation.functional import InceptionV3
lazy from transformers import Dinov2Model

from mmqscraft.compat import require_extra
from mmqscraft.errors import UserError, reason
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.weights import hub_error, hub_weights

STANDARD_INCEPTION = 'pt_inception-2015-12-05'
TIMM_INCEPTION = 'timm/inception_v3.tv_in1k'
DINO = 'facebook/dinov2-small'
_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]


def changes(pictures: Sequence[np.ndarray]) -> list[bool]:
    """Which differ from the one before. The others, such as a repeated source frame, need not be measured again."""
    return [True, *(not np.array_equal(a, b) for a, b in pairwise(pictures))]


class Features(nn.Module):
    side: int

    @torch.no_grad()
    def of(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        """(N, d) features of (H, W, 3) pictures of any sizes."""
        device = next(self.parameters()).device
        batch_size = 4 if device.type == 'cpu' else 32
        fresh = changes(pictures)
        rows = []
        for group in batched(compress(pictures, fresh), batch_size, strict=False):
            images = (to_signed(torch.tensor(picture, device=device))[None] for picture in group)
            batch = torch.cat([F.interpolate(image, self.side, mode='bilinear') for image in images])
            batch = batch.contiguous(memory_format=torch.channels_last)
            rows.append(self.eval()(batch).cpu().numpy())
        return np.concatenate(rows)[np.cumsum(fresh) - 1]


class Inception(Features):
    """The standard FID network through mmagic, or torchvision's ImageNet weights, which give other numbers."""

    side = 299

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.standard = weights == STANDARD_INCEPTION
        if self.standard:
            require_extra()
            try:
                self.net = InceptionV3(resize_input=False, normalize_input=False)
            except OSError as error:
                raise UserError(
                    f'{weights}: cannot download these weights ({reason(error)}). '
                    f'Other FID weights: --cfg-options test_evaluator.inception={TIMM_INCEPTION}'
                ) from error
        else:
            self.net = timm.create_model('inception_v3', num_classes=0)
            stored = hub_weights(weights)
            self.net.load_state_dict({name: stored[name] for name in self.net.state_dict()})

    def forward(self, images: Tensor) -> Tensor:
        return self.net(images)[0].flatten(1) if self.standard else self.net(images)


class Identity(Features):
    """Unit-length DINOv2 features, in the place of the re-identification network of the published AED."""

    side = 224

    def __init__(self) -> None:
        super().__init__()
        try:
            self.net = Dinov2Model.from_pretrained(DINO, use_safetensors=True)
        except OSError as error:
            raise hub_error(DINO, error) from error

    def forward(self, images: Tensor) -> Tensor:
        normalised = ((images + 1) / 2 - _MEAN.to(images)) / _STD.to(images)
        return F.normalize(self.net(normalised).pooler_output, dim=-1)
