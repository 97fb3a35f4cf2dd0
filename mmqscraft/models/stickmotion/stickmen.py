"""The Stickman Generation Algorithm (supplement, Sec. 1.1): drawings of poses, as a hand would make them.

A stickman is (6, 64, 2): head, spine, right arm, left arm, right leg, left leg. The spine runs down and the limbs
outwards. y is up, and the person faces the viewer, so their right is on the picture's left.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mmqscraft.poses.mocap.armature import Armature

STROKES = 6
POINTS = 64
LIMBS = tuple(
    tuple(f'{side}_{part}' for part in parts)
    for parts in (('shoulder', 'elbow', 'wrist'), ('hip', 'knee', 'ankle'))
    for side in ('right', 'left')
)
POINTS_PER_BONE = 20
HEAD_POINTS = 64
_KERNEL = 8  # Points each way: twice the widest smoothing.


def normalised_pose(poses: Tensor, armature: Armature) -> Tensor:
    """Step 1: (B, J, 3) poses about the pelvis, in units of their limbs' mean bone."""
    return (poses - poses[:, :1]) / _limb_bones(poses, armature).mean(1)[:, None, None]


def resampled(strokes: Tensor, count: int = POINTS) -> Tensor:
    """(..., n, 2) lines as `count` points at equal distances along them."""
    along = F.pad((strokes.diff(dim=-2).norm(dim=-1) + 1e-9).cumsum(-1), (1, 0))
    wanted = along[..., -1:] * torch.linspace(0, 1, count).to(strokes)
    after = torch.searchsorted(along, wanted).clamp(1, along.shape[-1] - 1)
    start = along.gather(-1, after - 1)
    end = along.gather(-1, after)
    first, second = (strokes.take_along_dim(index[..., None], -2) for index in (after - 1, after))
    return first.lerp(second, ((wanted - start) / (end - start).clamp_min(1e-12))[..., None])


def framed(stickmen: Tensor) -> Tensor:
    """(..., 6, 64, 2) about their mean, over the mean of their width and height."""
    points = stickmen.flatten(-3, -2)
    size = (points.amax(-2) - points.amin(-2)).mean(-1)
    return (stickmen - points.mean(-2)[..., None, None, :]) / size[..., None, None, None]


def _limb_bones(poses: Tensor, armature: Armature) -> Tensor:
    """(B, 2): the mean length of the arms' bones, and of the legs'."""
    limbs = poses[:, [armature.index(*limb) for limb in LIMBS]]
    return limbs.diff(dim=2).norm(dim=-1).reshape(len(poses), 2, -1).mean(-1)


class Hand:
    """Draws stickmen, each stroke in a manner of its own.

    Args:
        proportions: How far a stroke's size may be from the true one, as a share.
        head: The least and the greatest radius of the head, in bones.
        side_views: The share of stickmen that are seen from an angle, up to a profile. The paper has none.
        generator: The source of chance, on the CPU; by default, torch's own.
    """

    def __init__(
        self,
        proportions: float = 0.1,
        head: tuple[float, float] = (0.8, 0.8),
        side_views: float = 0.0,
        generator: torch.Generator | None = None,
    ) -> None:
        self.proportions = proportions
        self.head = head
        self.side_views = side_views
        self.generator = generator

    def draw(self, poses: Tensor, armature: Armature) -> Tensor:
        """(B, J, 3) poses that face +z to (B, 6, 64, 2) stickmen."""
        poses = normalised_pose(poses.float(), armature)
        flat = self._projected(poses)
        limbs = self._adjusted_limbs(flat, _limb_bones(poses, armature), armature)
        spine = self._stroke(flat[:, None, armature.index(*armature.spine)])
        neck = F.normalize(flat[:, armature.index(*armature.neck)].diff(dim=1), dim=-1)
        return self._finished(self._assembled(self._head(flat), spine, self._stroke(limbs), neck))

    def _uniform(self, low: float, high: float, like: Tensor, *shape: int) -> Tensor:
        """(len(like), *shape), on its device."""
        return torch.empty(len(like), *shape).uniform_(low, high, generator=self.generator).to(like.device)

    def _normal(self, like: Tensor) -> Tensor:
        return torch.randn(like.shape, generator=self.generator).to(like.device)

    def _projected(self, poses: Tensor) -> Tensor:
        turned = self._uniform(0, 1, poses, 1) < self.side_views
        angle = turned * self._uniform(-2, 2, poses, 1).clamp(-math.pi / 2, math.pi / 2)
        x, y, z = poses.unbind(-1)
        return torch.stack([x * angle.cos() + z * angle.sin(), y], dim=-1)

    def _adjusted_limbs(self, flat: Tensor, bones: Tensor, armature: Armature) -> Tensor:
        """Step 2: (B, 4, 3, 2). No stroke stands for the shoulders or hips, so a limb takes in part of them."""
        limbs = flat[:, [armature.index(*limb) for limb in LIMBS]]
        centres = limbs[:, :, 0].unflatten(1, (2, 2)).mean(2).repeat_interleave(2, dim=1)
        limbs[:, :, 0] = limbs[:, :, 0].lerp(centres, self._uniform(0, 1, flat, 4, 1))
        limbs[:, 2:] *= (bones[:, 0] / bones[:, 1])[:, None, None, None]  # People draw legs as long as arms.
        return limbs

    def _stroke(self, joints: Tensor) -> Tensor:
        """Step 3: (B, S, joints, 2) to wavering lines, which still pass by the joints."""

        def line(corners: Tensor) -> Tensor:
            count = (corners.shape[2] - 1) * POINTS_PER_BONE + 1
            rows = F.interpolate(corners.flatten(0, 1).mT, count, mode='linear', align_corners=True)
            return rows.mT.unflatten(0, corners.shape[:2])

        rough = self._roughened(line(joints))
        return resampled(rough + line(joints - rough[:, :, ::POINTS_PER_BONE]))

    def _roughened(self, lines: Tensor) -> Tensor:
        """Gaussian noise that builds up along (B, S, n, 2) lines, then a Gaussian filter; both twice."""
        strokes = lines.shape[1]
        taps = torch.arange(-_KERNEL, _KERNEL + 1, device=lines.device)
        shake = self._uniform(0.003, 0.012, lines, strokes, 1, 1)
        kernel = (-0.5 * (taps / self._uniform(0.3, 2.8, lines, strokes, 1)) ** 2).softmax(-1)
        kernel = kernel.flatten(0, 1).repeat_interleave(2, dim=0)[:, None]
        for _ in range(2):
            rows = (lines + (shake * self._normal(lines)).cumsum(2)).mT.flatten(0, 2)[None]
            smooth = F.conv1d(F.pad(rows, (_KERNEL, _KERNEL), 'replicate'), kernel, groups=len(kernel))
            lines = smooth.view(len(lines), strokes, 2, -1).mT
        return lines

    def _head(self, like: Tensor) -> Tensor:
        """Step 4: (B, 1, 64, 2). A circle from any start, squashed along any axis, whose ends run on."""
        steps = torch.linspace(0, 1, HEAD_POINTS, device=like.device)
        before = self._uniform(0, 0.3, like, 1)
        after = self._uniform(0, 0.6, like, 1)
        angles = steps * (2 * math.pi + before + after) - before
        on_circle = angles.clamp(0, 2 * math.pi)
        start, axis = self._uniform(0, 2 * math.pi, like, 2, 1).unbind(1)
        along_tangent = torch.complex(torch.ones_like(angles), angles - on_circle)
        circle = torch.polar(torch.ones_like(angles), start + on_circle) * along_tangent
        oval = torch.complex(circle.real * self._uniform(0.6, 1.4, like, 1), circle.imag) * torch.exp(1j * axis)
        return self._uniform(*self.head, like, 1, 1, 1) * resampled(self._roughened(torch.view_as_real(oval)[:, None]))

    def _assembled(self, head: Tensor, spine: Tensor, limbs: Tensor, neck: Tensor) -> Tensor:
        """Step 5: each stroke starts, give or take, where the pen should have been put down."""
        strokes = torch.cat([head, spine, limbs], dim=1)
        strokes = strokes * self._uniform(1 - self.proportions, 1 + self.proportions, head, STROKES, 1, 1)
        head, spine, limbs = strokes.split([1, 1, 4], dim=1)
        chin = (F.normalize(head - head.mean(2, keepdim=True), dim=-1) * neck[:, None]).sum(-1).argmin(-1)
        top = head.take_along_dim(chin[..., None, None], 2) + neck[:, None] * self._uniform(-0.06, 0.06, head, 1, 1, 1)
        spine = spine - spine[:, :, :1] + top
        shoulders = spine.take_along_dim(self._uniform(0, POINTS / 7, head, 1, 1, 1).long(), 2)
        roots = torch.cat([shoulders, shoulders, spine[:, :, -1:], spine[:, :, -1:]], dim=1)
        strokes = torch.cat([head, spine, limbs - limbs[:, :, :1] + roots], dim=1)
        mismatch = self._uniform(0.075, 0.3, head, STROKES, 1, 1)
        return strokes + mismatch * self._uniform(-0.5, 0.5, head, STROKES, 1, 2)

    def _finished(self, strokes: Tensor) -> Tensor:
        """Half the strokes tremble, as a mouse's do, and half the heads run the other way."""
        tremor = self._uniform(-0.008, 0.008, strokes, STROKES, 1, 1).relu()
        strokes = strokes + tremor * self._normal(strokes)
        strokes[:, 0] = torch.where(self._uniform(0, 1, strokes, 1, 1) < 0.5, strokes[:, 0].flip(1), strokes[:, 0])
        return framed(strokes)
