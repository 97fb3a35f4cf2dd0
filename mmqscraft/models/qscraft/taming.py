"""Starting from taming-transformers' ImageNet VQGAN."""

from pathlib import Path

from mmqscraft.errors import UserError
from mmqscraft.models.qscraft.craft import VQAutoencoder
from mmqscraft.weights import load_strictly, read_weights

SOURCE = 'https://github.com/CompVis/taming-transformers#overview-of-pretrained-models'


def load_taming(autoencoder: VQAutoencoder, path: str) -> None:
    """Loads a Lightning checkpoint's autoencoder, and leaves its discriminator and LPIPS."""
    if not Path(path).is_file():
        raise UserError(
            f'{path}: no such file. Save the checkpoint of "VQGAN ImageNet (f=16), {autoencoder.quantize.num_codes}" '
            f'from {SOURCE} there, or train from scratch with --cfg-options stages.craft.model.taming=None '
            'stages.craft.model.autoencoder.quantizer.revive_after=100'
        )
    weights = {name: weight for name, weight in read_weights(path).items() if not name.startswith('loss.')}
    load_strictly(autoencoder, {'quantize.idle_steps': autoencoder.quantize.idle_steps} | weights, path)
