"""A frozen encoder's latents, kept on disk. A large encoder takes far longer than the step that they are for."""

import hashlib
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor

from mmqscraft.files import write_bytes
from mmqscraft.models.qscraft.craft import VQAutoencoder

_LAST_WEIGHTS = 'encoder.conv_out.bias', 'quant_conv.weight'


class LatentCache:
    """A file is named after its picture and the encoder's last weights, so any stages and runs may share a folder."""

    def __init__(self, autoencoder: VQAutoencoder, folder: str) -> None:
        self.autoencoder = autoencoder
        self.folder = Path(folder)

    def __call__(self, pictures: Tensor) -> Tensor:
        """The (B, l, c) latents of (B, 3, H, W) pictures."""
        weights = b''.join(_bytes(self.autoencoder.get_parameter(name)) for name in _LAST_WEIGHTS)
        return torch.stack([self._latents(picture, weights) for picture in pictures]).to(pictures.device)

    def _latents(self, picture: Tensor, weights: bytes) -> Tensor:
        path = self.folder / f'{hashlib.sha256(weights + _bytes(picture)).hexdigest()[:32]}.safetensors'
        if not path.exists():
            with torch.no_grad():
                latents = self.autoencoder.latents_exactly(picture[None])[0]
            write_bytes(path, save({'latents': latents.cpu().contiguous()}))
        return load(path.read_bytes())['latents']


def _bytes(tensor: Tensor) -> bytes:
    return tensor.detach().cpu().numpy().tobytes()
