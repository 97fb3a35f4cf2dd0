"""The geometry of the limbs: where each lies, and the map from a pose's limb to the same limb in a photo.

Points are in a square around the person, from -1 to 1. Lengths called heights are in standing heights.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.poses.limbs import ENDS, LIMBS
from mmqscraft.poses.skeleton import BODY, JOINT, mirror_order

HEAD, TORSO = LIMBS.index('head'), LIMBS.index('torso')
FOREARMS = [LIMBS.index('left_forearm'), LIMBS.index('right_forearm')]
FEET = [LIMBS.index('left_foot'), LIMBS.index('right_foot')]
MIRRORED_LIMBS, MIRRORED_JOINTS = mirror_order(LIMBS), mirror_order(BODY)
# (2, limbs, joints): the weights that make each limb's two ends from the joints.
_ENDS = torch.tensor([[[end.count(joint) / len(end) for joint in BODY] for end in ends] for ends in ENDS.values()])
_ENDS = _ENDS.transpose(0, 1)


class Rig(NamedTuple):
    """Any leading dimensions, then those given."""

    joints: Tensor  # (BODY, 3): x, y and trust.
    stature: Tensor  # (1, 1)
    start: Tensor  # (limbs, 2)
    bone: Tensor  # (limbs, 2): from the start to the end.
    axis: Tensor  # (limbs, 2), in heights: what turns with the limb.
    width: Tensor  # (limbs, 1): across the limb, in any unit.
    facing: Tensor  # (limbs, 2): the cosine and sine of its yaw.

    @classmethod
    def of(cls, joints: Tensor, stature: Tensor) -> 'Rig':
        stature = stature[..., None, None]
        start, end = (_ENDS.to(joints)[..., None] * joints[..., None, None, :, :2]).sum(-2).unbind(-3)
        points = joints[..., :2] / stature

        def span(name: str) -> Tensor:
            return points[..., JOINT[f'left_{name}'], :] - points[..., JOINT[f'right_{name}'], :]

        def middle(name: str) -> Tensor:
            return points[..., JOINT[f'right_{name}'], :] + span(name) / 2

        axis = (end - start) / stature
        # The head is rigid about its middle. The neck is too short to tell its tilt, so some spine counts too.
        axis[..., HEAD, :] = middle('ear') - middle('shoulder') - 0.3 * axis[..., TORSO, :]
        start = torch.cat([end[..., :1, :], start[..., 1:, :]], -2)
        width = torch.ones_like(axis[..., :1])
        width[..., TORSO, 0] = (((span('shoulder') + span('hip')) / 2).square().sum(-1) + 0.14**2).sqrt()
        nose = (points[..., JOINT['nose'], :] - middle('ear'))[..., 0] / 0.06
        toes = (middle('big_toe') - middle('heel'))[..., 0] / 0.1
        trunk = torch.stack([(span('shoulder') + span('hip'))[..., 0] / 0.3, 0.6 * nose + 0.4 * toes], -1)
        facing = trunk[..., None, :].expand_as(axis).clone()
        facing[..., HEAD, :] = torch.stack([span('ear')[..., 0] / 0.085, nose], -1)
        facing = facing / (facing.square().sum(-1, keepdim=True) + 0.05).sqrt()
        facing[..., FEET, 1] = (axis[..., FEET, 0] / 0.08).tanh()
        return cls(joints, stature, start, end - start, axis, width, facing)

    def flattened(self) -> 'Rig':
        """With the first two dimensions as one."""
        return Rig(*(part.flatten(0, 1) for part in self))

    def mirrored(self) -> 'Rig':
        joints = self.joints[..., MIRRORED_JOINTS, :] * self.joints.new_tensor([-1, 1, 1])
        return Rig.of(joints, self.stature[..., 0, 0])

    def fields(self, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """(..., limbs, size, size) each: the distance in heights, the share along, and the side of each limb."""
        steps = cell_steps(size, self.start.device)
        start, bone = self.start[..., None, None], self.bone[..., None, None]
        x, y, dx, dy = steps - start[..., 0, :, :], steps[:, None] - start[..., 1, :, :], *bone.unbind(-3)
        squared = dx * dx + dy * dy + 1e-6
        along = (x * (dx / squared) + y * (dy / squared)).clamp_(0, 1)
        x, y, stature = torch.addcmul(x, along, -dx), torch.addcmul(y, along, -dy), self.stature[..., None]
        return (x * x).addcmul_(y, y).sqrt_().div_(stature), along, x.div_(stature)

    def spots(self, size: int) -> Tensor:
        """(..., 3, size, size) blobs on the nose, the ears and the hands."""
        face = self.joints[..., [JOINT[name] for name in ('nose', 'nose', 'left_ear', 'right_ear')], :2]
        points = torch.cat([face, (self.start + 1.25 * self.bone)[..., FOREARMS, :]], -2)[..., None]
        x, y = (
            (-(((cell_steps(size, points.device) - points) / (0.035 * self.stature[..., None])) ** 2))
            .clamp(min=-20)
            .exp()
            .unbind(-2)
        )
        return (x[..., None, :] * y[..., None]).unflatten(-3, (3, 2)).amax(-3)

    def summary(self) -> Tensor:
        """(..., SUMMARY) numbers that tell the whole pose."""
        points = (self.joints[..., :2] - self.start[..., [TORSO], :]) / self.stature
        parts = (3 * points, self.joints[..., 2:], 6 * self.axis, 2 * self.facing[..., :2, :], self.stature)
        return torch.cat([part.flatten(-2) for part in parts], -1)


SUMMARY = 3 * len(BODY) + 2 * len(LIMBS) + 5


def cell_steps(size: int, device: torch.device) -> Tensor:
    return (torch.arange(size, device=device) + 0.5) * (2 / size) - 1


class Maps(NamedTuple):
    """From each of F frames' limbs into the V views: every photo, then the mirror image of every photo."""

    target: Tensor  # (F * limbs, 4): the start and the bone.
    views: Tensor  # (F * limbs, V, 9): the start, the bone, the 2x2 turn about the bone, and the cost of the view.
    sheets: Tensor  # (F * limbs, V): which limb of which photo, counted through the whole batch.
    summary: Tensor  # (F, limbs * 3): the facing and the stretch of each limb's likeliest view.

    @classmethod
    def between(cls, poses: Rig, photos: Rig, mirror_cost: float) -> 'Maps':
        """For (B, T) poses and (B, P) photos; F is B * T."""
        batch, count = photos.stature.shape[:2]
        target = Rig(*(part[:, :, None] for part in poses))
        view = Rig(*(torch.cat(parts, 1)[:, None] for parts in zip(photos, photos.mirrored(), strict=True)))
        is_mirror = (torch.arange(2 * count, device=poses.start.device) >= count)[:, None, None]
        flip = torch.where(is_mirror, view.start.new_tensor([-1, 1]), 1)
        # A bone that points at the camera has no direction to speak of, and stays unturned.
        cos = (view.axis * target.axis).sum(-1) + 1e-3
        sin = target.axis[..., 0] * view.axis[..., 1] - target.axis[..., 1] * view.axis[..., 0]
        cos, sin = F.normalize(torch.stack([cos, sin], -1), dim=-1).unbind(-1)
        turn = torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))
        normal = F.normalize(target.axis.flip(-1) * turn.new_tensor([-1, 1]), dim=-1)
        widening = (view.width / target.width - 1) * (turn * normal[..., None, :]).sum(-1)
        turn = (turn + widening[..., None] * normal[..., None, :]) * (flip * view.stature / target.stature)[..., None]
        stretch = (
            (target.axis.norm(dim=-1, keepdim=True) + 0.03) / (view.axis.norm(dim=-1, keepdim=True) + 0.03)
        ).log()
        cost = (target.facing - view.facing).abs().sum(-1, keepdim=True)
        cost[..., TORSO + 1 : FEET[0], :] *= 0.4  # Arms and legs look much the same from all sides.
        cost = cost + stretch.relu() + mirror_cost * is_mirror
        lines = (torch.cat([view.start * flip, view.bone * flip], -1)).expand(*cost.shape[:-1], 4)
        views = torch.cat([lines, turn.flatten(-2), cost], -1).transpose(2, 3).flatten(0, 2)
        sheets = torch.arange(batch * count * len(LIMBS), device=cost.device).view(batch, 1, count, -1)
        sheets = torch.cat([sheets, sheets[..., MIRRORED_LIMBS]], 2).expand(cost.shape[:-1])
        seen = torch.cat([view.facing.expand(*cost.shape[:-1], 2), stretch], -1)
        summary = (view_shares(cost, 2) * seen).sum(2).flatten(0, 1).flatten(1)
        own = torch.cat([poses.start, poses.bone], -1).flatten(0, 2)
        return cls(own, views, sheets.transpose(2, 3).flatten(0, 2), summary)

    def places(self, limbs: Tensor, points: Tensor, shifts: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
        """Where (N, 2) points of the (N,) limbs lie in each view, as (N, V, 2), and each view's cost."""
        start, bone = self.target.index_select(0, limbs).T.contiguous().split(2)
        offset = points.T - start
        along = ((offset * bone).sum(0) / ((bone * bone).sum(0) + 1e-6)).clamp(0, 1)
        x, y = offset - along * bone + (shifts.T if isinstance(shifts, Tensor) else shifts)
        view = self.views.index_select(0, limbs).permute(2, 1, 0).contiguous()
        return (view[:2] + along * view[2:4] + view[4:8:2] * x + view[5:8:2] * y).permute(2, 1, 0), view[8].T


def view_shares(costs: Tensor, dim: int) -> Tensor:
    return (-10 * costs).softmax(dim)
