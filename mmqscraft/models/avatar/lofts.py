"""Skirts and long hair, which a bare body has no surface for: stacks of rings as wide as their masks' rows."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.spatial import KDTree

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import FEET, LEGS, Body, Part
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.skeleton import JOINT, SKELETON

RINGS, SEGMENTS = 26, 48
_ANGLES = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
_DOWN = np.linspace(0, 1, RINGS)[:, None]
HIDDEN_LEG = 0.05  # Metres of leg that are kept above a hem.


class Lofter:
    """Works on a body in the photo's pose. `skinning` is its joints' (J, 3, 4) maps."""

    def __init__(self, canvas: Canvas, body: Body, skinning: np.ndarray) -> None:
        self.canvas = canvas
        self.body = body
        self.skinning = skinning
        self.pixels = canvas.pixels(mesh.moved(mesh.blended(body.skin, skinning), body.vertices))

    def with_skirt(self, mask: np.ndarray, waist: float) -> Body:
        """One garment around both legs, from the row of the waist to the mask's hem. The legs within it go."""
        body, metre = self.body, self.canvas.scale
        mask = mask & (np.arange(len(mask)) >= waist)[:, None]
        columns = np.flatnonzero(mask.any(0))
        hems = len(mask) - mask[::-1, columns].argmax(0)
        hems = median_filter(hems, int(0.06 * metre) | 1, mode='nearest').clip(waist + 0.6 * (hems.max() - waist))
        hems = np.where(hems >= len(mask) - 1, hems + 0.15 * metre, hems)  # It goes on out of the picture.
        hem = np.interp(np.sin(_ANGLES), np.linspace(-1, 1, len(hems)), hems)
        rows = waist + _DOWN * (hem - waist)
        lower = body.among(Part.TRUNK, *LEGS)
        x, half_width = self._across(mask, rows)
        front, back = self._depths(lower, rows.mean(1))
        half_depth = np.maximum((back - front) / 2 + 0.012 * metre * mesh.ramp(_DOWN, 0, 0.3), 0.62 * half_width)
        half_depth = np.maximum.accumulate(half_depth)
        z = (front + back) / 2 - half_depth * np.cos(_ANGLES)
        points = _closed(np.stack([x, rows, z], -1))
        # It goes partly with the nearer leg, and evenly from one leg to the other.
        weights = body.weights[lower][KDTree(self.pixels[lower]).query(points)[1]]
        weights = gaussian_filter1d(weights.reshape(-1, SEGMENTS, len(SKELETON)), 4, 1, mode='wrap')
        weights = gaussian_filter1d(weights, 2, 0, mode='nearest').reshape(len(points), -1)
        below = np.concatenate([[0], _DOWN[:, 0], [1]]).repeat(SEGMENTS)[:, None]
        weights += 0.3 * mesh.ramp(below, 0, 0.4) * (np.eye(len(SKELETON))[JOINT['pelvis']] - weights)
        skirt = self._loft(points, weights, Part.SKIRT, below[:, 0] ** 2 * (hems.mean() - waist) / metre)
        # By height at rest, as a bent leg may lie higher in the picture.
        showing = body.among(*LEGS, *FEET) & (self.pixels[:, 1] > np.interp(self.pixels[:, 0], columns, hems))
        ankles = body.vertices[body.among(*FEET), 1].min()
        cut = min(body.vertices[showing, 1].min(initial=np.inf) - HIDDEN_LEG, ankles - 0.1)
        within = (body.among(*LEGS) | lower & (self.pixels[:, 1] > waist + 0.05 * metre)) & (body.vertices[:, 1] < cut)
        return replace(body, faces=body.faces[~within[body.faces].all(1)]).joined(skirt)

    def with_hair(self, mask: np.ndarray, ears: np.ndarray) -> Body:
        """What hangs behind the head and down the back. `ears` is the point between them."""
        body, metre = self.body, self.canvas.scale
        top, bottom = np.flatnonzero(mask.any(1))[[0, -1]].astype(float)
        top += 0.012 * metre
        if bottom > ears[1] + 0.11 * metre:  # It reaches the shoulders, and goes on out of sight behind them.
            bottom = max(bottom, ears[1] + 0.26 * metre)
        rows = np.broadcast_to(top + (0.5 - 0.5 * np.cos(np.pi * _DOWN)) * (bottom - top), (RINGS, SEGMENTS))
        below_ears = (rows[:, :1] - ears[1]) / metre
        is_nape = np.abs(np.arange(mask.shape[1]) - ears[0]) < 0.04 * metre
        is_nape = is_nape & (np.arange(len(mask)) > ears[1] - 0.05 * metre)[:, None]
        x, half_width = self._across(self.canvas.grown(mask, -0.006) | is_nape, rows)
        is_spine = body.among(Part.HEAD, Part.TRUNK) & (np.abs(body.vertices[:, 0]) < 0.04)
        front, back = self._depths(is_spine | (body.scalp > 0), rows[:, 0])
        # It covers the crown, passes behind the face, and lies on the back.
        lying = mesh.ramp(below_ears, -0.06, 0.12)
        middle = front + (back - front) * (0.55 + 0.2 * lying)
        behind = np.maximum(back - middle + 0.012 * metre, 0.75 * half_width * (1 - 0.6 * lying))
        behind = np.maximum(
            behind, (1 - lying / 2) * np.maximum.accumulate(middle + behind) + lying / 2 * back - middle
        )
        ahead = 0.02 * metre + mesh.ramp(below_ears, -0.06, -0.13) * 0.5 * half_width
        z = middle - np.cos(_ANGLES) * np.where(np.cos(_ANGLES) > 0, ahead, behind)
        points = _closed(np.stack([x, rows, z], -1))
        below = (points[:, 1] - ears[1]) / metre
        return body.joined(self._loft(points, hair_weights(below), Part.HAIR, below.clip(0)))

    def _across(self, mask: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x of each ring's points, and each ring's half width."""
        filled = np.flatnonzero(mask.any(1))
        sides = mask[filled].argmax(1), mask.shape[1] - mask[filled, ::-1].argmax(1)
        left, right = (
            np.interp(
                rows[:, [column]], filled, gaussian_filter1d(side * 1.0, 0.008 * self.canvas.scale, mode='nearest')
            )
            for side, column in zip(sides, (3 * SEGMENTS // 4, SEGMENTS // 4), strict=True)
        )
        # Where the mask's last rows dwindle, the edge is a hem and not a side.
        left[-2:], right[-2:] = np.minimum(left[-2:], left[-3]), np.maximum(right[-2:], right[-3])
        return (left + right) / 2 + (right - left) / 2 * np.sin(_ANGLES), (right - left) / 2

    def _depths(self, chosen: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest and the furthest z of the chosen vertices at each row."""
        _, y, z = self.pixels[chosen].T
        gaps = np.abs(y - rows[:, None])
        near = gaps < gaps.min(1, keepdims=True) + 0.03 * self.canvas.scale
        ends = np.where(near, z, np.inf).min(1), np.where(near, z, -np.inf).max(1)
        front, back = (gaussian_filter1d(end, 1.5, mode='nearest')[:, None] for end in ends)
        return front, back

    def _loft(self, pixels: np.ndarray, weights: np.ndarray, part: Part, looseness: np.ndarray) -> Body:
        count = len(pixels)
        maps = np.tensordot(weights, self.skinning, 1)
        wrapped = np.arange(count).reshape(-1, SEGMENTS)[:, [*range(SEGMENTS), 0]]
        return Body(
            vertices=mesh.unmoved(maps, self.canvas.points(pixels)),
            faces=wrapped.ravel()[mesh.grid_faces(*wrapped.shape)].astype(np.int32),
            weights=weights.astype(np.float32),
            parts=np.full(count, part, np.uint8),
            tints=np.ones((count, 3), np.float32),
            scalp=np.full(count, part == Part.HAIR, np.float32),
            looseness=looseness.astype(np.float32),
        )


def hair_weights(below_ears: np.ndarray) -> np.ndarray:
    """(N, J): hair goes with the head at its roots, and with the chest where it lies on that."""
    weights = np.zeros((len(below_ears), len(SKELETON)), np.float32)
    weights[:, JOINT['spine3']] = 0.85 * mesh.ramp(below_ears, 0.0, 0.26)
    weights[:, JOINT['head']] = 1 - weights[:, JOINT['spine3']]
    return weights


def _closed(rings: np.ndarray) -> np.ndarray:
    """(RINGS, SEGMENTS, 3) as a list of points, with a tiny ring inside each end to shut it."""
    top, bottom = (0.98 * rings[end].mean(0) + 0.02 * rings[outer] for end, outer in ((0, 0), (RINGS // 3, -1)))
    return np.concatenate([top, *rings, bottom])
