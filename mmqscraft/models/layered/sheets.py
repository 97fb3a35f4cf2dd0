"""Each limb's own sheet of the photo, carried on past its edges, so that a limb never shows another's pixels."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.compositing.spread import spread
from mmqscraft.models.layered.rig import LIMB_COUNT, Maps, view_shares

LEAST_VIEW = 0.01  # A view with less of a pixel than this gives its sheet's colours, not the photo's.


def cut_sheets(colours: Tensor, mask: Tensor, shares: Tensor) -> Tensor:
    """(B * limbs, C + 1, S, S) from (B, C, S, S) colours and each limb's share: its colours, and where it was seen."""
    owned = (shares * mask).flatten(0, 1)[:, None]
    # A limb that is wholly hidden takes the colours of the body around it.
    sure = (2.5 * owned - 1.25).clamp(0, 1).maximum(1e-5 * owned.sqrt())
    return torch.cat([spread(colours.repeat_interleave(LIMB_COUNT, 0), sure), owned], 1)


def stacked(pictures: Tensor) -> Tensor:
    """(N, C, H, W) as one (1, C, N * H, W) picture, so that one call can sample them all."""
    return pictures.transpose(0, 1).flatten(1, 2)[None].contiguous(memory_format=torch.channels_last)


def sample(stack: Tensor, height: int, indices: Tensor, places: Tensor) -> Tensor:
    """(C, N, V) values at the (N, V, 2) places of the (N, V) pictures in a stack."""
    x = places[..., 0]
    y = places[..., 1].clamp(1 / height - 1, 1 - 1 / height)
    grid = torch.stack([x, (y + 1 + 2 * indices) * (height / stack.shape[-2]) - 1], -1)
    return F.grid_sample(stack, grid[None], padding_mode='border', align_corners=False)[0]


class Detail(NamedTuple):
    """The box around the person in each of P photos, at full resolution."""

    stack: Tensor  # As `stacked` gives it: the colours, and where they are surely the person's alone.
    boxes: Tensor  # (P, 4): each box's centre and half sides, in its photo's square.

    def in_boxes(self, photos: Tensor, places: Tensor) -> Tensor:
        """Places in the photos' squares as places in their boxes, which the other methods take."""
        return (places - self.boxes[photos, :2]) / self.boxes[photos, 2:]

    def colours(self, photos: Tensor, places: Tensor) -> Tensor:
        return sample(self.stack[:, :3], self.stack.shape[-2] // len(self.boxes), photos, places)

    def sure(self, photos: Tensor, places: Tensor) -> Tensor:
        return sample(self.stack[:, 3:], self.stack.shape[-2] // len(self.boxes), photos, places)[0]


class Sharp(NamedTuple):
    """K samples of the photos that are still to be added to colours, at the photos' own resolution."""

    points: Tensor  # Which colour each belongs to.
    layers: Tensor  # One for each limb and view. Within a layer, places change smoothly.
    photos: Tensor
    places: Tensor  # (K, 2), in the photo's box.
    weights: Tensor


def fetch(
    sheets: Tensor,
    maps: Maps,
    limbs: Tensor,
    points: Tensor,
    shifts: Tensor | None = None,
    detail: Detail | None = None,
) -> tuple[Tensor, Sharp | None]:
    """(C + 1, N) sheet values for points on the limbs, each from the views that fit the pose and show that spot.

    With `detail`, the colours lack the share that the photos themselves can give, and that comes second.
    """
    places, costs = maps.places(limbs, points, shifts)
    indices = maps.sheets.index_select(0, limbs)
    values = sample(sheets, sheets.shape[-1], indices, places)
    owned = values[-1]
    shares = view_shares((costs - 0.2 * (owned.detach() + 0.05).log()).T, 0).T
    if detail is None:
        return (values * shares).sum(-1), None
    photos = indices // LIMB_COUNT
    places = detail.in_boxes(photos, places)
    sure = (8 * owned - 1).clamp(0, 1) * detail.sure(photos, places) * (shares > LEAST_VIEW)
    chosen = sure.nonzero(as_tuple=True)
    point, view = chosen
    sharp = Sharp(
        points=point,
        layers=limbs[point] * sure.shape[1] + view,
        photos=photos[chosen],
        places=places[chosen],
        weights=(shares * sure)[chosen],
    )
    values = torch.cat([values[:3] * (1 - sure), values[3:]])
    return (values * shares).sum(-1), sharp
