"""QS-Craft's three steps on a chart: quantize what is seen, scrabble the rest from that bag, craft the whole."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.spatial.distance import cdist

from mmqscraft.compositing.spread import carried_on
from mmqscraft.models.avatar import mesh
from mmqscraft.models.qscraft.quantize import Quantizer
from mmqscraft.models.qscraft.scrabble import Scrabble

CODES = 16
LLOYD_ROUNDS = 6
# A tile is part of a print or a button if it departs from its rows by so many times the usual, and by so many levels.
UNUSUAL, NOTICEABLE = 1.6, 3.0
SEAM = 0.035  # Metres over which what was seen fades into what is guessed.
ENOUGH_TILES = 150  # Fewer would repeat plainly, so they are laid more faintly.
FLATTENED = 0.6  # The share of its mean that a tile loses. That is mostly the light where it came from.
GRAIN = 0.85  # The strength of the tiles.


class Cloth(NamedTuple):
    """A picture, as each row's own colour and each texel's departure from that."""

    rows: np.ndarray  # (h, 3)
    grain: np.ndarray  # (h, w, 3)
    known: np.ndarray  # (h, w)

    @classmethod
    def of(cls, colours: np.ndarray, known: np.ndarray, say: np.ndarray, density: float) -> Cloth:
        """Stripes, belts and hems go round a body, so a row's colour is its median, weighted by each column's `say`."""
        weights = known * say
        order = colours.argsort(1)
        running = np.take_along_axis(np.broadcast_to(weights[..., None], colours.shape), order, 1).cumsum(1)
        middles = (running >= running[:, -1:] / 2).argmax(1, keepdims=True)
        medians = np.take_along_axis(colours, np.take_along_axis(order, middles, 1), 1)[:, 0]
        totals = weights.sum(1)
        shown = np.flatnonzero(totals >= 0.3 * np.percentile(totals[totals > 0], 80))
        medians = median_filter(medians[shown], (int(0.02 * density) | 1, 1), mode='nearest')
        # Where a row is busy, its median jumps about, and the rows around it tell more.
        steps = np.abs(colours - np.roll(colours, max(int(0.01 * density), 1), 1)).mean(-1)
        busy = (steps * weights).sum(1)[shown] / totals[shown]
        busy = mesh.ramp(median_filter(busy, int(0.1 * density) | 1, mode='nearest'), 16, 30)[:, None]
        medians += busy * (gaussian_filter1d(medians, 0.06 * density, 0, mode='nearest') - medians)
        margin = min(int(0.015 * density), len(shown) // 3)
        inner = slice(margin, len(shown) - margin)
        rows = np.column_stack(
            [np.interp(np.arange(len(colours)), shown[inner], channel) for channel in medians[inner].T]
        )
        return cls(rows.astype(np.float32), (colours - rows[:, None]).astype(np.float32), known)


class Bag(NamedTuple):
    """The N tiles of a cloth that may be used again."""

    tiles: np.ndarray  # (N, side, side, 3) of grain.
    corners: np.ndarray  # (N, 2): the row and the column of each.
    tokens: torch.Tensor  # (N,)
    codebook: torch.Tensor


def quantize(cloth: Cloth, side: int) -> Bag | None:
    """None if too little is known for a tile. Codes that stand out from the rest of the cloth are left out."""
    if min(cloth.known.shape) < side:
        return None
    stride = max(side // 4, 1)
    whole = sliding_window_view(cloth.known, (side, side))[::stride, ::stride].all((2, 3))
    if not len(corners := np.argwhere(whole) * stride):
        return None
    tiles = np.moveaxis(sliding_window_view(cloth.grain, (side, side), (0, 1))[tuple(corners.T)], 1, -1)
    strengths = np.sqrt(np.square(tiles).mean((1, 2, 3)))
    tiles -= FLATTENED * tiles.mean((1, 2), keepdims=True)
    latents = _latents(cloth.rows[corners[:, 0] + side // 2], strengths)
    quantizer = _learned_quantizer(latents)
    tokens = quantizer(latents[None]).tokens[0]
    code_strengths = np.bincount(tokens, strengths) / np.bincount(tokens).clip(1)
    plain = code_strengths[tokens.numpy()] <= UNUSUAL * np.percentile(strengths, 35) + NOTICEABLE
    return Bag(tiles[plain], corners[plain], tokens[plain], quantizer.codebook)


def scrabble(bag: Bag, rows: np.ndarray, width: int) -> np.ndarray:
    """Which of the bag's tiles goes at each place of a grid, with half a tile between places, over a whole chart.

    The codes come from the bag alone. Among a code's tiles, neighbours in the photo stay neighbours where they can.
    """
    stride = bag.tiles.shape[1] // 2
    tops, lefts = np.arange(-stride, len(rows), stride), np.arange(0, width, stride)
    places = np.stack(np.meshgrid(tops, lefts, indexing='ij'), -1).reshape(-1, 2)
    first, period = bag.corners.min(0), np.ptp(bag.corners, axis=0) + stride
    distances = cdist(((places - first) % period + first) * (2, 1), bag.corners * (2, 1), 'cityblock')
    # Far from any tile, the nearest would be laid again and again. Chance picks among those nearly as near.
    distances += distances.min(1, keepdims=True) * np.random.default_rng(0).random(distances.shape)
    strengths = np.sqrt(np.square(bag.tiles).mean((1, 2, 3)))[distances.argmin(1)]
    wanted = _latents(rows[(places[:, 0] + stride).clip(max=len(rows) - 1)], strengths)
    patchwork = Scrabble()(wanted[None], bag.tokens[None], bag.codebook)[0]
    others = (patchwork[:, None] != bag.tokens).numpy()
    return (distances + 1e6 * others).argmin(1).reshape(len(tops), len(lefts))


def craft(colours: np.ndarray, known: np.ndarray, rows: np.ndarray, bag: Bag | None, density: float) -> np.ndarray:
    """The whole chart: what is known, and elsewhere the rows' colours and the bag's tiles, with the seams hidden."""
    guess = np.broadcast_to(rows[:, None], colours.shape).astype(np.float32)
    if bag is not None:
        guess += (
            GRAIN
            * min(len(bag.tiles) / ENOUGH_TILES, 1) ** 0.5
            * _laid(bag.tiles[scrabble(bag, rows, known.shape[1])], known.shape)
        )
    return mended(guess, colours, known, density)


def mended(guess: np.ndarray, colours: np.ndarray, known: np.ndarray, density: float) -> np.ndarray:
    """The known colours, and elsewhere the guess, bent near them so that no seam shows."""
    if not known.any():
        return guess
    distance = cv2.distanceTransform((~known).view(np.uint8), cv2.DIST_L2, 3) / density
    mismatch = carried_on(colours - guess, known)
    return guess + mismatch * np.exp(-distance / SEAM)[..., None]


def _latents(colours: np.ndarray, strengths: np.ndarray) -> torch.Tensor:
    return torch.tensor(np.column_stack([colours / 40, 1.5 * np.log(strengths + NOTICEABLE)]), dtype=torch.float32)


def _learned_quantizer(latents: torch.Tensor) -> Quantizer:
    """Its codes are the k-means of one photo's latents."""
    quantizer = Quantizer(min(CODES, len(latents)), latents.shape[1]).eval().requires_grad_(False)
    codes = quantizer.embedding.weight
    codes.copy_(latents[latents.sum(1).argsort()[torch.linspace(0, len(latents) - 1, len(codes)).long()]])
    for _ in range(LLOYD_ROUNDS):
        tokens = quantizer(latents[None]).tokens[0]
        codes.scatter_reduce_(0, tokens[:, None].expand_as(latents), latents, 'mean', include_self=False)
    return quantizer


def _laid(tiles: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A (rows, columns, side, side, 3) grid of tiles that overlap by half, blended. Its sides join up."""
    stride = tiles.shape[2] // 2
    fade = mesh.ramp((np.arange(stride, dtype=np.float32) + 0.5) / stride, 0.2, 0.8)
    down, across = fade[:, None, None], fade[:, None]
    tiles = down * tiles[1:, :, :stride] + (1 - down) * tiles[:-1, :, stride:]
    cells = across * tiles[:, :, :, :stride] + (1 - across) * np.roll(tiles[:, :, :, stride:], 1, 1)
    return cells.transpose(0, 2, 1, 3, 4).reshape(len(cells) * stride, -1, 3)[: shape[0], : shape[1]]
