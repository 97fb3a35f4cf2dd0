"""LPIPS on VGG16, as a loss and as a metric."""

import warnings
from importlib.resources import files

import torch
from torch import Tensor, nn
lazy import lpips

from mmqscraft.weights import hub_weights, read_weights

VGG16 = 'timm/vgg16.tv_in1k'


class LPIPS(nn.Module):
    """The `lpips` package's network, with torchvision's VGG16 weights from Hugging Face."""

    def __init__(self) -> None:
        super().__init__()
        with warnings.catch_warnings(), torch.random.fork_rng([]):
            warnings.simplefilter('ignore')  # It calls torchvision by an older name.
            self.net = lpips.LPIPS(net='vgg', pnet_rand=True, pretrained=False, verbose=False)
        # lpips would open its file with `torch.load`, which refuses that old format.
        self.net.load_state_dict(read_weights(str(files(lpips) / 'weights/v0.1/vgg.pth')), strict=False)
        vgg = hub_weights(VGG16)
        self.net.net.load_state_dict(
            {name: vgg['features.' + name.partition('.')[2]] for name in self.net.net.state_dict()}
        )
        self.net.to(memory_format=torch.channels_last)
        # As plain buffers, these constants stay out of checkpoints, optimisers and DDP.
        for module in self.net.modules():
            for name, tensor in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
                delattr(module, name)
                module.register_buffer(name, tensor.detach(), persistent=False)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        """(B,) distances between (B, 3, H, W) pictures in [-1, 1]."""
        return self.distance(self.features(a), self.features(b))

    def features(self, images: Tensor) -> list[Tensor]:
        """Five of VGG's layers, of length 1 at each pixel."""
        layers = self.net.eval().net(self.net.scaling_layer(images.contiguous(memory_format=torch.channels_last)))
        return [layer * (layer.square().sum(1, keepdim=True) + 1e-20).rsqrt() for layer in layers]

    def distance(self, a: list[Tensor], b: list[Tensor]) -> Tensor:
        # Pixels are averaged before the channels are weighted, which is the same sum for less work.
        gaps = ((x - y).square().mean((2, 3), keepdim=True) for x, y in zip(a, b, strict=True))
        layers = [weigh(gap).float() for weigh, gap in zip(self.net.lins, gaps, strict=True)]
        return torch.cat(layers, 1).flatten(1).sum(1)
