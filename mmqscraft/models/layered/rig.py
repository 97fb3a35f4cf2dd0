"""The geometry of the limbs: where each lies, and the map from a pose's limb to the same limb in a photo.

Points are in a square around the person, from -1 to 1. Lengths called heights are in standing heights.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.poses.limbs import ENDS, LIMBS
from mmqscraft.poses.skeleton import BODY, JOINT, mirror_order

LIMB_COUNT = len(LIMBS)
HEAD = LIMBS.index('head')
TORSO = LIMBS.index('torso')
FOREARMS = [LIMBS.index('left_forearm'), LIMBS.index('right_forearm')]
FEET = [LIMBS.index('left_foot'), LIMBS.index('right_foot')]
ARMS_AND_LEGS = slice(TORSO + 1, FEET[0])
MIRRORED_LIMBS = mirror_order(LIMBS)
MIRRORED_JOINTS = mirror_order(BODY)
SUMMARY = 3 * len(BODY) + 2 * LIMB_COUNT + 5
# (2, limbs, joints): the weights that make each limb's two ends from the joints.
_ENDS = torch.tensor([[[end.count(joint) / len(end) for joint in BODY] for end in ends] for ends in ENDS.values()])
_ENDS = _ENDS.transpose(0, 1)


class Rig(NamedTuple):
    """Any leading dimensions, then those given."""

    joints: Tensor  # (BODY, 3): x, y and trust.
    height: Tensor  # (1, 1)
    start: Tensor  # (limbs, 2)
    bone: Tensor  # (limbs, 2): from the start to the end.
    axis: Tensor  # (limbs, 2), in heights: what turns with the limb.
    width: Tensor  # (limbs, 1): across the limb, in any unit.
    facing: Tensor  # (limbs, 2): the cosine and sine of its yaw.

    @classmethod
    def of(cls, joints: Tensor, height: Tensor) -> Rig:
        height = height[..., None, None]
        start, end = (_ENDS.to(joints)[..., None] * joints[..., None, None, :, :2]).sum(-2).unbind(-3)
        points = joints[..., :2] / height

        def span(name: str) -> Tensor:
            return points[..., JOINT[f'left_{name}'], :] - points[..., JOINT[f'right_{name}'], :]

        def middle(name: str) -> Tensor:
            return points[..., JOINT[f'right_{name}'], :] + span(name) / 2

        axis = (end - start) / height
        # The head is rigid about its middle. The neck is too short to tell its tilt, so some spine counts too.
        axis[..., HEAD, :] = middle('ear') - middle('shoulder') - 0.3 * axis[..., TORSO, :]
        start = torch.cat([end[..., :1, :], start[..., 1:, :]], -2)

        trunk_span = (span('shoulder') + span('hip')) / 2
        width = torch.ones_like(axis[..., :1])
        width[..., TORSO, 0] = (trunk_span.square().sum(-1) + 0.14**2).sqrt()

        nose = (points[..., JOINT['nose'], :] - middle('ear'))[..., 0] / 0.06
        toes = (middle('big_toe') - middle('heel'))[..., 0] / 0.1
        trunk_facing = torch.stack([trunk_span[..., 0] / 0.15, 0.6 * nose + 0.4 * toes], -1)
        facing = trunk_facing[..., None, :].expand_as(axis).clone()
        facing[..., HEAD, :] = torch.stack([span('ear')[..., 0] / 0.085, nose], -1)
        facing = facing / (facing.square().sum(-1, keepdim=True) + 0.05).sqrt()
        facing[..., FEET, 1] = (axis[..., FEET, 0] / 0.08).tanh()
        return cls(joints, height, start, end - start, axis, width, facing)

    def flattened(self) -> Rig:
        """With the first two dimensions as one."""
        return Rig(*(part.flatten(0, 1) for part in self))

    def mirrored(self) -> Rig:
        joints = self.joints[..., MIRRORED_JOINTS, :] * self.joints.new_tensor([-1, 1, 1])
        return Rig.of(joints, self.height[..., 0, 0])

    def fields(self, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """(..., limbs, size, size) each: the distance in heights, the share along, and the side of each limb."""
        steps = cell_steps(size, self.start.device)
        start_x, start_y = self.start[..., None, None].unbind(-3)
        dx, dy = self.bone[..., None, None].unbind(-3)
        x = steps - start_x
        y = steps[:, None] - start_y
        squared = dx * dx + dy * dy + 1e-6
        along = (x * (dx / squared) + y * (dy / squared)).clamp_(0, 1)
        x = torch.addcmul(x, along, -dx)
        y = torch.addcmul(y, along, -dy)
        height = self.height[..., None]
        distance = (x * x).addcmul_(y, y).sqrt_().div_(height)
        return distance, along, x.div_(height)

    def spots(self, size: int) -> Tensor:
        """(..., 3, size, size) blobs on the nose, the ears and the hands."""
        face = self.joints[..., [JOINT[name] for name in ('nose', 'nose', 'left_ear', 'right_ear')], :2]
        hands = (self.start + 1.25 * self.bone)[..., FOREARMS, :]
        centres = torch.cat([face, hands], -2)[..., None]
        offsets = (cell_steps(size, centres.device) - centres) / (0.035 * self.height[..., None])
        x, y = (-offsets.square()).clamp(min=-20).exp().unbind(-2)
        return (x[..., None, :] * y[..., None]).unflatten(-3, (3, 2)).amax(-3)

    def summary(self) -> Tensor:
        """(..., SUMMARY) numbers that tell the whole pose."""
        points = (self.joints[..., :2] - self.start[..., [TORSO], :]) / self.height
        parts = (3 * points, self.joints[..., 2:], 6 * self.axis, 2 * self.facing[..., :2, :], self.height)
        return torch.cat([part.flatten(-2) for part in parts], -1)


def cell_steps(size: int, device: torch.device) -> Tensor:
    return (torch.arange(size, device=device) + 0.5) * (2 / size) - 1


class Views(NamedTuple):
    """Where each of N limbs lies in each of V views. All are (2, V, N), so that arithmetic runs along the N."""

    start: Tensor
    bone: Tensor
    x_axis: Tensor  # What a step along the frame's x, away from the bone, becomes in the view.
    y_axis: Tensor


class Maps(NamedTuple):
    """From each of F frames' limbs into the V views: every photo, then the mirror image of every photo."""

    start: Tensor  # (2, F * limbs)
    bone: Tensor  # (2, F * limbs)
    views: Views
    costs: Tensor  # (F * limbs, V): how badly each view suits the limb.
    sheets: Tensor  # (F * limbs, V): which limb of which photo, counted through the whole batch.
    summary: Tensor  # (F, limbs * 3): the facing and the stretch of each limb's likeliest view.

    @classmethod
    def between(cls, poses: Rig, photos: Rig, mirror_cost: float) -> Maps:
        """For (B, T) poses and (B, P) photos; F is B * T."""
        batch, count = photos.height.shape[:2]
        # From here on, everything broadcasts to (B, T, V, limbs, ...).
        target = Rig(*(part[:, :, None] for part in poses))
        view = Rig(*(torch.cat(parts, 1)[:, None] for parts in zip(photos, photos.mirrored(), strict=True)))
        is_mirror = (torch.arange(2 * count, device=poses.start.device) >= count)[:, None, None]
        flip = torch.where(is_mirror, view.start.new_tensor([-1, 1]), 1)
        linear = _turn_and_widen(target, view) * (flip * view.height / target.height)[..., None]

        def length(rig: Rig) -> Tensor:
            return rig.axis.norm(dim=-1, keepdim=True) + 0.03

        stretch = (length(target) / length(view)).log()
        cost = (target.facing - view.facing).abs().sum(-1, keepdim=True)
        cost[..., ARMS_AND_LEGS, :] *= 0.4  # They look much the same from all sides.
        cost = cost + stretch.relu() + mirror_cost * is_mirror
        shape = cost.shape[:-1]

        def by_limb(values: Tensor) -> Tensor:
            """To (F * limbs, V, C)."""
            return values.expand(*shape, -1).transpose(2, 3).flatten(0, 2)

        sheets = torch.arange(batch * count * LIMB_COUNT, device=cost.device).view(batch, 1, count, -1)
        sheets = torch.cat([sheets, sheets[..., MIRRORED_LIMBS]], 2)
        vectors = view.start * flip, view.bone * flip, linear[..., 0], linear[..., 1]
        seen = torch.cat([view.facing.expand(*shape, 2), stretch], -1)
        return cls(
            start=poses.start.flatten(0, 2).T,
            bone=poses.bone.flatten(0, 2).T,
            views=Views(*(by_limb(vector).permute(2, 1, 0).contiguous() for vector in vectors)),
            costs=by_limb(cost)[..., 0],
            sheets=by_limb(sheets[..., None])[..., 0],
            summary=(view_shares(cost, 2) * seen).sum(2).flatten(0, 1).flatten(1),
        )

    def places(self, limbs: Tensor, points: Tensor, shifts: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Where (N, 2) points of the (N,) limbs lie in each view, as (N, V, 2), and each view's cost."""

        def of_limbs(values: Tensor) -> Tensor:
            return values.gather(-1, limbs.expand(*values.shape[:-1], -1))

        bone = of_limbs(self.bone)
        offset = points.T - of_limbs(self.start)
        along = ((offset * bone).sum(0) / ((bone * bone).sum(0) + 1e-6)).clamp(0, 1)
        aside = offset - along * bone
        x, y = aside if shifts is None else aside + shifts.T
        view = Views(*map(of_limbs, self.views))
        places = view.start + along * view.bone + view.x_axis * x + view.y_axis * y
        return places.permute(2, 1, 0), of_limbs(self.costs.T).T


def _turn_and_widen(target: Rig, view: Rig) -> Tensor:
    """The (..., 2, 2) matrices that give each of the target's limbs the view's direction and width."""
    # A bone that points at the camera has no direction to speak of, and stays unturned.
    cos = (view.axis * target.axis).sum(-1) + 1e-3
    sin = target.axis[..., 0] * view.axis[..., 1] - target.axis[..., 1] * view.axis[..., 0]
    cos, sin = F.normalize(torch.stack([cos, sin], -1), dim=-1).unbind(-1)
    turn = torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))
    normal = F.normalize(target.axis.flip(-1) * turn.new_tensor([-1, 1]), dim=-1)[..., None, :]
    widening = (view.width / target.width - 1) * (turn * normal).sum(-1)
    return turn + widening[..., None] * normal


def view_shares(costs: Tensor, dim: int) -> Tensor:
    return (-10 * costs).softmax(dim)
