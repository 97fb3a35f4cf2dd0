"""From the networks' fields to those that frames are made with.

The networks learn from a detector's noisy joints, so they hedge: they round off a head and squeeze a face. The eye
minds that more than a small misplacement, so wherever the photo shows a head, hand or foot as it is needed, it is kept.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.models.layered.network import Fields, Prediction
from mmqscraft.models.layered.rig import FEET, FOREARMS, HEAD, LIMB_COUNT, Rig, cell_steps

EXTREMITIES = [HEAD, *FOREARMS, *FEET]
RADII = (0.11, 0.07, 0.07, 0.06, 0.06)  # In heights.
CERTAINTY = 2.5  # On the limbs' logits: in doubt, one limb in front looks better than two faint ones.
GOOD_VIEW = 0.35  # The most that a view may cost to be kept whole; at twice that, it is not kept at all.
SHIFT_SMOOTHING = 5  # In cells. A shift that changes from cell to cell would ripple a print.
SHIFT_SHARE = 0.5


def final_fields(prediction: Prediction, rig: Rig) -> Tensor:
    """The fields for (1, F) poses, with the outline as a share of each cell and no longer a logit."""
    fields = Fields.of(prediction.fields, dim=1)
    rig = rig.flattened()
    size = prediction.fields.shape[-1]
    owned = prediction.owned[:, EXTREMITIES]
    near = _near_extremities(rig, size)
    best_cost = prediction.maps.costs.amin(1).view(-1, LIMB_COUNT)[:, EXTREMITIES]
    well_viewed = (2 - best_cost / GOOD_VIEW).clamp(0, 1)
    shown = (owned * near).sum((2, 3)) / near.sum((2, 3)).clamp(min=1)  # Small if the photo hides it.
    usable = well_viewed * (8 * shown - 0.4).clamp(0, 1)
    kept = near * fields.limbs.softmax(1)[:, EXTREMITIES] * usable[..., None, None]
    any_kept = kept.sum(1, keepdim=True)
    cover = fields.outline.sigmoid()
    # Paint has no eyes or mouth, so a face that looks our way is never painted.
    face = rig.spots(size)[:, :1].sqrt() * (2 * rig.facing[:, HEAD, :1, None, None] + 1).clamp(0, 1)
    shifts = F.avg_pool2d(fields.shifts, SHIFT_SMOOTHING, 1, SHIFT_SMOOTHING // 2, count_include_pad=False)
    final = fields._replace(
        limbs=CERTAINTY * fields.limbs,
        outline=cover + (kept * (owned - cover)).sum(1, keepdim=True),
        painting=fields.painting - 4 * any_kept - 5 * face,
        shifts=SHIFT_SHARE * shifts * (1 - any_kept),
    )
    return torch.cat(final, 1)


def _near_extremities(rig: Rig, size: int) -> Tensor:
    """(F, EXTREMITIES, size, size) soft discs on the head, the hands and the feet."""
    crown = rig.start[:, HEAD] + 0.15 * rig.axis[:, HEAD] * rig.height[:, 0]
    hands = (rig.start + 1.35 * rig.bone)[:, FOREARMS]
    feet = (rig.start + 0.7 * rig.bone)[:, FEET]
    centres = torch.cat([crown[:, None], hands, feet], 1)
    radii = centres.new_tensor(RADII)[:, None] * rig.height
    offsets = (cell_steps(size, centres.device) - centres[..., None]) / radii[..., None]
    x_squared, y_squared = offsets.square().unbind(2)
    return (3 - 3 * (x_squared[:, :, None] + y_squared[..., None])).clamp(0, 1)
