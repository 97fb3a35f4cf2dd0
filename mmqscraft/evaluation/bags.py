"""A picture of Scrabble at work, as in the paper's Figs. 1 and 3."""

from pathlib import Path

import numpy as np
import torch
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from mmqscraft.errors import UserError
from mmqscraft.files import PathLike, check_output, replacing
from mmqscraft.media.crop import Square
from mmqscraft.media.photo import Picture, read_photo, size_of
from mmqscraft.media.provenance import STATEMENT
from mmqscraft.media.writers import save_picture
from mmqscraft.models.model_file import load_model
from mmqscraft.models.qscraft.network import QSCraft, to_pixels, to_signed
from mmqscraft.models.qscraft.scrabble import Scrabble
from mmqscraft.poses.drawing import cell_centres


def tile_origins(source: torch.Tensor, patchwork: torch.Tensor, grid: int) -> torch.Tensor:
    """For each tile of the patchwork, the index of the nearest source tile that has its code."""
    centres = cell_centres(grid)
    return torch.cdist(centres, centres).masked_fill(patchwork[:, None] != source, torch.inf).argmin(1)


def rearranged(image: np.ndarray, origins: np.ndarray, grid: int) -> np.ndarray:
    """The picture with each tile replaced by the tile that `origins` names."""
    side = len(image) // grid
    tiles = image.reshape(grid, side, grid, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3)
    return tiles[origins].reshape(grid, grid, side, side, 3).swapaxes(1, 2).reshape(image.shape)


@torch.no_grad()
def draw_bags(source: Picture, target: Picture, model: PathLike, out: PathLike) -> Path:
    """Draws both pictures' code histograms, and which of the source's tiles spell the target."""
    out = check_output(out, [source, target, model if Path(model).is_file() else None])
    if out.suffix.lower() not in ('.png', '.jpg', '.pdf', '.svg'):
        raise UserError(f'{out}: choose a .png, .jpg, .pdf or .svg file')
    network = load_model(model).network
    if not isinstance(network, QSCraft):
        raise UserError(f"{model}: a layered model, whose bag needs poses; give one from the paper's recipe")
    autoencoder = network.autoencoder
    grid = network.transformer.grid
    pictures = np.stack([_middle(read_photo(picture), network.size) for picture in (source, target)])
    latents, tokens, _ = autoencoder.encode(to_signed(torch.from_numpy(pictures)))
    patchwork = Scrabble()(latents[1:], tokens[:1], autoencoder.quantize.codebook)
    origins = tile_origins(tokens[0], patchwork[0], grid).numpy()
    x, y = cell_centres(grid).numpy().T
    places = np.stack([x, y, 1 - x], axis=-1)
    panels = {
        'Source': pictures[0],
        'Target': pictures[1],
        "The source's tiles, rearranged": rearranged(pictures[0], origins, grid),
        'Crafted from that patchwork': to_pixels(autoencoder.decode(patchwork))[0].numpy(),
        'Source tiles, coloured by place': places.reshape(grid, grid, 3),
        'Which went where': places[origins].reshape(grid, grid, 3),
    }
    figure = Figure((12, 6.4), layout='constrained')
    axes = figure.subplot_mosaic('0123;45hh')
    for index, (title, picture) in enumerate(panels.items()):
        axes[str(index)].imshow(picture, interpolation='nearest')
        axes[str(index)].set(title=title, xticks=[], yticks=[])
    used, positions = tokens.unique(return_inverse=True)
    for name, sign, row in zip(('Source', 'Target'), (1, -1), positions, strict=True):
        axes['h'].bar(np.arange(len(used)), sign * row.bincount(minlength=len(used)).numpy(), 1, label=name)
    shared = torch.isin(tokens[1], tokens[0]).float().mean()
    axes['h'].set(
        title=f"{shared:.0%} of the target's tokens are in the source's bag", xlabel='Codes in use', ylabel='Tiles'
    )
    axes['h'].yaxis.set_major_formatter(lambda value, _: f'{abs(value):g}')
    axes['h'].legend()
    with replacing(out) as draft:
        if out.suffix.lower() in ('.pdf', '.svg'):
            figure.savefig(draft, metadata={'Title': STATEMENT})
        else:
            pixels, size = FigureCanvasAgg(figure).print_to_buffer()
            save_picture(np.frombuffer(pixels, np.uint8).reshape(*size[::-1], 4)[..., :3], draft)
    return out


def _middle(image: np.ndarray, resolution: int) -> np.ndarray:
    width, height = size_of(image)
    side = min(width, height)
    return Square((width - side) // 2, (height - side) // 2, side).cut(image, resolution)
