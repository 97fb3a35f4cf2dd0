"""Simple dancing figures, which a tiny model can learn in minutes.

Lengths are in picture widths. x runs right, y down, and z towards the camera.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mmqscraft.datasets.clip_file import SUFFIX, encode_clip
from mmqscraft.files import write_bytes
from mmqscraft.poses.skeleton import BODY

GROUND = 0.93
_LIGHT = (-0.3, -0.4, 0.87)


class Capsule(NamedTuple):
    start: Tensor
    end: Tensor
    radius: float
    colour: Tensor


class Figure:
    """`look` seeds the build, clothes and background; `dance` seeds the motion."""

    def __init__(self, look: int, dance: int) -> None:
        random = np.random.default_rng([0, look])
        self.height, self.girth, self.reach = random.uniform((0.72, 0.95, 0.95), (0.82, 1.2, 1.05))
        hue = random.random()
        self.shirt, self.trousers = _colour(hue, 0.55, 0.4), _colour(hue + random.uniform(0.25, 0.75), 0.25, 0.2)
        self.skin = torch.tensor([0.95, 0.74, 0.6]) * random.uniform(0.7, 1)
        self.hair = torch.tensor([0.2, 0.13, 0.08]) * random.uniform(0.3, 1.5)
        self.wall, self.floor = _colour(random.random(), 0.85, 0.07), _colour(random.random(), 0.62, 0.06)
        # Each angle of the body swings with its own rate and phase.
        self.rates, self.phases = np.random.default_rng([1, dance]).uniform((1.2, 0), (3.2, 2 * math.pi), (16, 2)).T

    def joints(self, time: float) -> dict[str, Tensor]:
        """Points in space by name: those of `BODY`, and a few more to draw with."""
        swings = iter(np.sin(self.rates * time + self.phases))

        def swing(low: float, high: float) -> float:
            return low + (high - low) * (next(swings) + 1) / 2

        def step(frame: Tensor, x: float, y: float, z: float = 0.0) -> Tensor:
            return frame @ torch.tensor([x, y, z]).float() * self.height

        pelvis = _turn('y', swing(-0.5, 0.5))
        chest = pelvis @ _turn('z', swing(-0.18, 0.18))
        points = {'pelvis': torch.tensor([swing(0.42, 0.58), 0, 0]).float()}
        points['neck'] = points['pelvis'] + step(chest, 0, -0.31)
        head = points['head'] = points['neck'] + step(chest, 0, -0.105)
        points |= {'nose': head + step(chest, 0, 0.012, 0.062), 'mouth': head + step(chest, 0, 0.04, 0.046)}
        points['crown'] = head + step(chest, 0, -0.016, -0.014)
        for side, sign in (('left', 1), ('right', -1)):
            arm = chest @ _turn('z', -sign * swing(0.25, 2.4)) @ _turn('x', swing(0, 0.4))
            forearm = arm @ _turn('z', -sign * swing(-0.3, 1.1))
            thigh = pelvis @ _turn('z', -sign * swing(0.03, 0.45)) @ _turn('x', bend := swing(0, 0.5))
            shin = thigh @ _turn('x', -1.6 * bend)
            own = {
                'eye': head + step(chest, sign * 0.024, -0.006, 0.054),
                'ear': head + step(chest, sign * 0.06, 0.004),
            }
            own['shoulder'] = points['neck'] + step(chest, sign * 0.1, 0.015)
            own['elbow'] = own['shoulder'] + step(arm, 0, 0.165 * self.reach)
            own['wrist'] = own['elbow'] + step(forearm, 0, 0.15 * self.reach)
            own['finger'] = own['wrist'] + step(forearm, 0, 0.045)
            own['hip'] = points['pelvis'] + step(pelvis, sign * 0.052, 0)
            own['knee'] = own['hip'] + step(thigh, 0, 0.235)
            own['ankle'] = own['knee'] + step(shin, 0, 0.225)
            own['heel'] = own['ankle'] + step(pelvis, 0, 0.025, -0.015)
            own['big_toe'] = own['ankle'] + step(pelvis, sign * 0.04, 0.035, 0.08)
            points |= {f'{side}_{name}': point for name, point in own.items()}
        drop = torch.tensor([0, GROUND - max(points['left_heel'][1], points['right_heel'][1]), 0])
        return {name: point + drop for name, point in points.items()}

    def keypoints(self, time: float) -> np.ndarray:
        """The (BODY, 3) pose, with x and y in [0, 1]."""
        points = self.joints(time)
        return np.array([(*points[name][:2], 1) for name in BODY], np.float32)

    def draw(self, time: float, side: int) -> np.ndarray:
        """(side, side, 3) uint8 pixels."""
        steps = (torch.arange(side) + 0.5) / side
        image = torch.where(steps[:, None, None] < 0.75, self.wall, self.floor).repeat(1, side, 1)
        depth = torch.full((side, side), -math.inf)
        for start, end, radius, colour in self._capsules(self.joints(time)):
            low, high = (torch.stack([start, end]) * side).aminmax(dim=0)
            columns, rows = (
                slice(max(int(low[i] - radius * side) - 1, 0), max(int(high[i] + radius * side) + 2, 0)) for i in (0, 1)
            )
            x, y, bone = steps[columns] - start[0], steps[rows, None] - start[1], end - start
            along = ((x * bone[0] + y * bone[1]) / (bone[:2].square().sum() + 1e-9)).clamp(0, 1)
            x, y = (x - along * bone[0]) / radius, (y - along * bone[1]) / radius
            bulge = (1 - x * x - y * y).clamp(min=0).sqrt()
            surface = start[2] + along * bone[2] + bulge * radius
            cover = ((1 - torch.hypot(x, y)) * radius * side + 0.5).clamp(0, 1) * (surface > depth[rows, columns])
            shade = 0.65 + 0.35 * (x * _LIGHT[0] + y * _LIGHT[1] + bulge * _LIGHT[2])
            image[rows, columns] = image[rows, columns].lerp(colour * shade[..., None], cover[..., None])
            depth[rows, columns] = torch.where(cover > 0.5, surface, depth[rows, columns])
        return (image * 255).round().clamp(0, 255).byte().numpy()

    def _capsules(self, points: dict[str, Tensor]) -> Iterator[Capsule]:
        parts = [
            ('pelvis', 'neck', 0.05 * self.girth, self.shirt),
            ('left_shoulder', 'right_shoulder', 0.04, self.shirt),
            ('neck', 'head', 0.03, self.skin),
            ('head', 'head', 0.064, self.skin),
            ('crown', 'crown', 0.064, self.hair),
            ('nose', 'nose', 0.011, self.skin * 0.9),
            ('mouth', 'mouth', 0.013, self.skin * torch.tensor([0.8, 0.4, 0.4])),
        ]
        for side in ('left', 'right'):
            limbs = [
                ('hip', 'knee', 0.052 * self.girth, self.trousers),
                ('knee', 'ankle', 0.038 * self.girth, self.trousers),
                ('heel', 'big_toe', 0.024, self.hair),
                ('shoulder', 'hip', 0.04 * self.girth, self.shirt),
                ('shoulder', 'elbow', 0.036 * self.girth, self.shirt),
                ('elbow', 'wrist', 0.03 * self.girth, self.shirt),
                ('wrist', 'finger', 0.024, self.skin),
                ('eye', 'eye', 0.011, self.hair * 0.4),
            ]
            parts += [(f'{side}_{start}', f'{side}_{end}', radius, colour) for start, end, radius, colour in limbs]
        return (
            Capsule(points[start], points[end], radius * self.height, colour) for start, end, radius, colour in parts
        )


def write_figure_clips(folder, dances, frames=100, looks=4):
    """Prepared clips of each look in dances of its own, with their true joints."""
    times = np.arange(frames) * 0.2
    for look, number in product(range(looks), dances):
        dance = number * looks + look
        figure = Figure(look, dance)
        keypoints = np.stack([figure.keypoints(time) for time in times])
        clip = encode_clip((figure.draw(time, 128) for time in times), keypoints, 'mediapipe')
        write_bytes(folder / f'figure{look}-dance{dance}{SUFFIX}', clip)


def _colour(hue: float, lightness: float, chroma: float) -> Tensor:
    return lightness + chroma * torch.cos(2 * math.pi * (hue + torch.arange(3) / 3))


def _turn(axis: str, angle: float) -> Tensor:
    """The rotation matrix about one axis."""
    first, second = {'x': (1, 2), 'y': (2, 0), 'z': (0, 1)}[axis]
    matrix = torch.eye(3)
    matrix[first, first] = matrix[second, second] = math.cos(angle)
    matrix[second, first], matrix[first, second] = math.sin(angle), -math.sin(angle)
    return matrix
