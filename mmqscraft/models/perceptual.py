"""LPIPS on VGG16, as a loss and as a metric."""

from importlib.resources import files

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.weights import hub_weights, read_weights

VGG16 = 'timm/vgg16.tv_in1k'
_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # Their convolutions, by VGG's numbers.


class LPIPS(nn.Module):
    """torchvision's VGG16 from Hugging Face, with the channel weights of the `lpips` package.

    All are plain buffers, so that they stay out of checkpoints, optimisers and DDP.
    """

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        vgg = hub_weights(VGG16)
        channels = read_weights(str(files('lpips') / 'weights/v0.1/vgg.pth'))
        constants = {
            'mean': torch.tensor([-0.030, -0.088, -0.188])[:, None, None],
            'std': torch.tensor([0.458, 0.448, 0.450])[:, None, None],
        }
        for index, block in enumerate(_BLOCKS):
            constants[f'channels_{index}'] = channels[f'lin{index}.model.1.weight'].flatten()
            for layer in block:
                constants[f'kernel_{layer}'] = vgg[f'features.{layer}.weight'].to(memory_format=torch.channels_last)
                constants[f'bias_{layer}'] = vgg[f'features.{layer}.bias'].clone()
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        """(B,) distances between (B, 3, H, W) pictures in [-1, 1]."""
        return self.distance(self.features(a), self.features(b))

    def features(self, images: Tensor) -> list[Tensor]:
        """Each block's output, of length 1 at each pixel."""
        x = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        outputs: list[Tensor] = []
        for block in _BLOCKS:
            x = F.max_pool2d(x, 2) if outputs else x
            for layer in block:
                x = F.conv2d(x, self.get_buffer(f'kernel_{layer}'), self.get_buffer(f'bias_{layer}'), padding=1).relu_()
            outputs.append(x * (x.square().sum(1, keepdim=True) + 1e-20).rsqrt())
        return outputs

    def distance(self, a: list[Tensor], b: list[Tensor]) -> Tensor:
        # Pixels are averaged before the channels are weighted, which is the same sum for less work.
        gaps = ((x - y).square().mean((2, 3)).float() for x, y in zip(a, b, strict=True))
        return torch.cat([gap * self.get_buffer(f'channels_{index}') for index, gap in enumerate(gaps)], 1).sum(1)
