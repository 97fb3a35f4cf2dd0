"""From the networks' fields to those that frames are made with.

The networks learn from a detector's noisy joints, so they hedge: they round off a head and squeeze a face. The eye
minds that more than a small misplacement, so wherever the photo shows a head, hand or foot as it is needed, it is kept.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.models.layered.network import FIELDS, L, Layout
from mmqscraft.models.layered.rig import FEET, FOREARMS, HEAD, Rig, cell_steps

RIGID = [HEAD, *FOREARMS, *FEET]
RADII = (0.11, 0.07, 0.07, 0.06, 0.06)  # In heights.
CERTAINTY = 2.5  # On the limbs' logits: in doubt, one limb in front looks better than two faint ones.
GOOD_VIEW = 0.35  # The most that a view may cost to be kept whole; at twice that, it is not kept at all.
SMOOTHING, SHIFTED = 5, 0.5  # The shifts are averaged over this many cells, and this much of them is used.


def finished(layout: Layout, rig: Rig) -> Tensor:
    """The fields for (1, F) poses, with the outline as a share of each cell and no longer a logit."""
    limbs, outline, painting, shifts, light, paint = layout.fields.split(FIELDS, 1)
    start, bone, stature = rig.start[0], rig.bone[0], rig.stature[0]
    crown = start[:, HEAD] + 0.15 * rig.axis[0, :, HEAD] * stature[:, 0]
    centres = torch.cat([crown[:, None], (start + 1.35 * bone)[:, FOREARMS], (start + 0.7 * bone)[:, FEET]], 1)
    reach = start.new_tensor(RADII)[:, None] * stature
    x, y = ((cell_steps(outline.shape[-1], start.device) - centres[..., None]) / reach[..., None]).square().unbind(2)
    near = (3 - 3 * (x[:, :, None] + y[..., None])).clamp(0, 1)
    misfit = layout.maps.views[..., -1].amin(1).view(-1, L)[:, RIGID]
    fit = (2 - misfit / GOOD_VIEW).clamp(0, 1)
    owned = layout.owned[:, RIGID]
    shown = (owned * near).sum((2, 3)) / near.sum((2, 3)).clamp(min=1)  # Small if the photo hides it.
    kept = near * limbs.softmax(1)[:, RIGID] * (fit * (8 * shown - 0.4).clamp(0, 1))[..., None, None]
    cover, total = outline.sigmoid(), kept.sum(1, keepdim=True)
    cover = cover + (kept * (owned - cover)).sum(1, keepdim=True)
    # Paint has no eyes or mouth, so a face that looks our way is never painted.
    face = rig.spots(outline.shape[-1])[0, :, :1].sqrt() * (2 * rig.facing[0, :, HEAD, :1, None, None] + 1).clamp(0, 1)
    painting = painting - 4 * total - 5 * face
    # A shift that changes from cell to cell would ripple a print.
    shifts = F.avg_pool2d(shifts, SMOOTHING, 1, SMOOTHING // 2, count_include_pad=False)
    return torch.cat([CERTAINTY * limbs, cover, painting, SHIFTED * shifts * (1 - total), light, paint], 1)
