"""The layered model: a puppet of the photo's limbs, and networks that learn what the puppet gets wrong."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmqscraft.models.layered.rig import FOREARMS, LIMB_COUNT, SUMMARY, Maps, Rig, cell_steps
from mmqscraft.models.layered.scrabble import PICKS, Bag, TileScrabble
from mmqscraft.models.layered.sheets import Detail, Sharp, cut_sheets, fetch, stacked
from mmqscraft.models.layered.unet import UNet
from mmqscraft.models.qscraft.quantize import Quantizer

SHEET_RADIUS = 0.16  # In heights: how far from its bone a limb's sheet is read.
MAX_SHIFT = 0.06  # In heights: the most that the decoder may shift a sheet.
# A mirror image reverses prints and partings, so it must fit clearly better than the photo. Training sees more of it.
MIRROR_COST = 0.9
LEAST_SHARE = 0.03  # A limb with less of a pixel than this is not fetched.
PHOTO_INPUTS = LIMB_COUNT + 7
FRAME_INPUTS = 2 * LIMB_COUNT + 8
FRAME_SUMMARY = SUMMARY + 4 * LIMB_COUNT
TILE_PLACES = LIMB_COUNT + 12
FIELD_CHANNELS = (LIMB_COUNT, 1, 1, 2, 1, 3)
TILE_LEVEL = 2


class Source(NamedTuple):
    """All that is worked out once from (B, P) photos."""

    rig: Rig
    limbs: Tensor  # (B * P, limbs, S, S) logits of whose each pixel is.
    girths: Tensor  # (B, limbs): how thick each limb is, and so how loose the clothes are.
    sheets: Tensor
    bag: Bag | None


class Fields(NamedTuple):
    """What the decoder says of each place. They travel as one tensor, so that one call samples them all."""

    limbs: Tensor  # Logits of which limb is in front.
    outline: Tensor  # The logit of being on the person.
    painting: Tensor  # The logit of taking the paint, and not the sheets' colour.
    shifts: Tensor  # On the sheets.
    light: Tensor
    paint: Tensor

    @classmethod
    def of(cls, channels: Tensor, dim: int = 0) -> Fields:
        return cls(*channels.split(FIELD_CHANNELS, dim))


class Prediction(NamedTuple):
    """How to make F frames, at the model's resolution but good for any."""

    maps: Maps
    fields: Tensor  # (F, C, S, S): see `Fields`.
    owned: Tensor  # (F, limbs, S, S): where each limb of the puppet has the photo's pixels.
    palette: Tensor | None  # (F, PICKS, 3, S, S): the patchwork's colours.


class Crafted(NamedTuple):
    """For each of N points."""

    colours: Tensor  # (3, N)
    fetched: Tensor  # (C + 1, N): what the sheets hold there, before any paint.
    shares: Tensor  # (limbs, N)
    sharp: Sharp | None  # With detail: what the colours still lack.


class LayeredQSCraft(nn.Module):
    """Pictures are in [-1, 1]. A cutout is (3 + 1 + any, size, size): colours, the mask, and maps to carry along.

    Args:
        size: The side of the grid that the networks work on. The frames' resolution is the photo's.
        widths, depths: The decoder's levels; `photo_widths` and `photo_depths` are the encoder's.
        quantizer: None leaves out Quantize and Scrabble, for the ablation.
        transformer: The sizes for `TileScrabble`.
    """

    def __init__(
        self,
        quantizer: Quantizer | None,
        size: int = 64,
        widths: Sequence[int] = (32, 48, 80, 112),
        depths: Sequence[int] = (1, 2, 2, 2),
        photo_widths: Sequence[int] = (16, 32, 64, 96),
        photo_depths: Sequence[int] = (1, 2, 2, 1),
        transformer: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.size = size
        self.encoder = UNet(PHOTO_INPUTS, SUMMARY, LIMB_COUNT, photo_widths, photo_depths)
        self.decoder = UNet(FRAME_INPUTS, FRAME_SUMMARY, sum(FIELD_CHANNELS[:-1]) + PICKS, widths, depths)
        self.scrabble = (
            None
            if quantizer is None
            else TileScrabble(quantizer, widths[TILE_LEVEL], photo_widths[1], TILE_PLACES, **(transformer or {}))
        )
        self.to(memory_format=torch.channels_last)

    def quantize(self, cutouts: Tensor, rig: Rig) -> Source:
        """(B, P, C, size, size) cutouts of P photos of each person, and their (B, P) poses."""
        photos = cutouts.shape[1]
        cutouts = cutouts.flatten(0, 1)
        colours, mask, carried = cutouts.tensor_split([3, 4], 1)
        flat = rig.flattened()
        distance, along, side = flat.fields(self.size)
        spots = flat.spots(self.size)

        inputs = torch.cat([colours * mask, mask, _nearness(distance), spots], 1)
        levels, context = self.encoder.encode(inputs.contiguous(memory_format=torch.channels_last), flat.summary())
        limbs = 4 * self.encoder.decode(levels, context) + _prior(distance)
        if not self.training:  # A hand left on the chest is a ghost, so in doubt a pixel is the hand's.
            limbs[:, FOREARMS] += 3 * (1.5 - distance[:, FOREARMS] / 0.08).clamp(0, 1) * along[:, FOREARMS]

        shares = limbs.detach().softmax(1)
        sheets = stacked(cut_sheets(torch.cat([colours, carried], 1), mask, shares))
        owned = (shares * mask).unflatten(0, (-1, photos))
        girths = 30 * (owned * distance.view_as(owned)).sum((1, 3, 4)) / (owned.sum((1, 3, 4)) + 2) - 1
        if self.scrabble is None:
            return Source(rig, limbs, girths, sheets, None)

        rows = cell_steps(self.size, mask.device)[:, None]
        below_head = (rows - flat.start[:, :1, 1:, None]) / flat.height[..., None]
        on_limb = [(shares * field).sum(1, keepdim=True) for field in (along, 20 * side, 20 * distance)]
        facing = flat.facing[:, :2].flatten(1)[..., None, None].expand(-1, -1, self.size, self.size)
        places = torch.cat([2 * shares, *on_limb, spots, facing, 15 * below_head * shares[:, :1], mask], 1)
        bag = self.scrabble.quantize(levels[1], places[..., ::2, ::2], cutouts[..., ::2, ::2], photos)
        return Source(rig, limbs, girths, sheets, bag)

    def forward(self, source: Source, rig: Rig) -> Prediction:
        """For (B, T) poses."""
        maps = Maps.between(rig, source.rig, MIRROR_COST / 2 if self.training else MIRROR_COST)
        flat = rig.flattened()
        distance, along, side = flat.fields(self.size)
        colours, owned, shares = self._puppet(source, maps, distance)
        on_limb = [(shares * field).sum(1, keepdim=True) for field in (along, side.clamp(-0.1, 0.1) * 10)]
        inputs = torch.cat([colours, owned, _nearness(distance), flat.spots(self.size), *on_limb], 1)
        girths = source.girths.repeat_interleave(rig.start.shape[1], 0)
        summary = torch.cat([flat.summary(), maps.summary, 2 * girths], 1)
        levels, context = self.decoder.encode(inputs.contiguous(memory_format=torch.channels_last), summary)

        palette = None
        if self.scrabble is not None and source.bag is not None:
            patchwork, palette = self.scrabble(source.bag, levels[TILE_LEVEL])
            levels[TILE_LEVEL] = levels[TILE_LEVEL] + patchwork
            palette = F.interpolate(palette, self.size, mode='bilinear').unflatten(1, (PICKS, 3))

        outputs = self.decoder.decode(levels, context).contiguous()
        limbs, outline, painting, shifts, light, picks = outputs.split([*FIELD_CHANNELS[:-1], PICKS], 1)
        fields = Fields(
            limbs=4 * limbs + _prior(distance),
            outline=4 * outline + 3 * owned.amax(1, keepdim=True) + _prior(distance).amax(1, keepdim=True),
            painting=3 * painting - 2,
            shifts=MAX_SHIFT * flat.height[..., None] * (0.5 * shifts).tanh(),
            light=1 + 0.3 * light.tanh(),
            paint=colours + picks[:, :3] if palette is None else ((3 * picks).softmax(1)[:, :, None] * palette).sum(1),
        )
        return Prediction(maps, torch.cat(fields, 1), owned, palette)

    def craft(
        self, source: Source, maps: Maps, frames: Tensor, points: Tensor, values: Tensor, detail: Detail | None = None
    ) -> Crafted:
        """The person at (N, 2) points of the (N,) frames, whose fields have the (C, N) values there."""
        fields = Fields.of(values)
        shares = (fields.limbs.softmax(0) - LEAST_SHARE).relu()
        shares = shares / shares.sum(0)
        limb, pixel = shares.nonzero(as_tuple=True)
        frame_limbs = frames[pixel] * LIMB_COUNT + limb
        samples, sharp = fetch(source.sheets, maps, frame_limbs, points[pixel], fields.shifts.T[pixel], detail)
        fetched = samples.new_zeros(len(samples), len(points)).index_add(1, pixel, samples * shares[limb, pixel])
        painted = fields.painting.sigmoid()
        if sharp is not None:
            gains = shares[limb, pixel] * (fields.light * (1 - painted))[0, pixel]
            sharp = sharp._replace(points=pixel[sharp.points], weights=sharp.weights * gains[sharp.points])
        colours = fields.light * (fetched[:3].lerp(fields.paint, painted) + 1) - 1
        return Crafted(colours, fetched, shares, sharp)

    @torch.no_grad()
    def _puppet(self, source: Source, maps: Maps, distance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The limbs moved and no more: their blended colours, where each has pixels, and each one's share."""
        cells = (distance < SHEET_RADIUS).nonzero(as_tuple=True)
        frame, limb, row, column = cells
        steps = cell_steps(self.size, distance.device)
        points = torch.stack([steps[column], steps[row]], -1)
        samples, _ = fetch(source.sheets, maps, frame * LIMB_COUNT + limb, points)
        fading = 1 - distance[cells] / SHEET_RADIUS
        owned = torch.zeros_like(distance)
        owned[cells] = samples[-1] * (4 * fading).clamp(max=1)
        shares = (_prior(distance) + 3 * owned).softmax(1)
        weights = shares[cells] * (2 * fading).clamp(max=1)
        colours = distance.new_zeros(3, len(distance) * self.size**2)
        colours.index_add_(1, (frame * self.size + row) * self.size + column, samples[:3] * weights)
        return colours.view(3, -1, self.size, self.size).transpose(0, 1), owned, shares


def _nearness(distance: Tensor) -> Tensor:
    return 2 * (distance / -0.06).exp()


def _prior(distance: Tensor) -> Tensor:
    """Logits that give a pixel to the nearest bone."""
    return distance.clamp(max=0.3) / -0.025
