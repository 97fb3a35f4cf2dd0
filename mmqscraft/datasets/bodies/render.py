"""A camera, a light and a backdrop for one person, and the pictures that they give."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from mmqscraft.datasets.bodies.dance import Build, rest_posture, skeleton, turn
from mmqscraft.datasets.bodies.outfit import Outfit, Waves, any_colour
from mmqscraft.datasets.bodies.surface import ALONG, RINGS, SPOKES, Cut, tubes
from mmqscraft.poses.limbs import LIMBS
from mmqscraft.poses.mocap.armature import unit
from mmqscraft.poses.skeleton import BODY

LABELS_PER_HEIGHT = 200
SPACING = 0.7  # Pixels between the points that stand for a surface. Any more, and it has holes.


class Shot(NamedTuple):
    """`labels` has, for each pixel, 1 + its index in `LIMBS` (0 off the body), then |x| and y on the body at rest."""

    image: np.ndarray
    labels: np.ndarray
    pose: np.ndarray


class Person:
    """`look` seeds the build, the clothes and the scene."""

    def __init__(self, look: int) -> None:
        random = np.random.default_rng([0, look])
        self.build = Build.draw(random)
        self.cut = Cut.draw(random)
        self.outfit = Outfit(random, self.cut)
        self.camera = turn('x', random.normal(-0.05, 0.08))
        self.distance = random.uniform(2, 6)
        self.light = unit(random.normal((0, -0.7, 0.7), (0.5, 0.2, 0.2)))
        self.ambient = random.uniform(0.4, 0.9)
        self.folds = Waves(random, 55)
        self.creasing = random.uniform(0.02, 0.06) + 2 * self.cut.leg_slack
        self.scenery = [(any_colour(random) * 0.6 + 0.2, random.uniform(0, 0.07, 4)) for _ in range(2)]
        self.horizon = random.uniform(0.5, 0.8)
        self.look = look
        rest = skeleton(self.build, rest_posture())
        self.rest = {
            name: vertices - rest.points['head' if name == 'head' else 'neck']
            for name, vertices in tubes(self.cut, rest).items()
        }

    def shoot(self, posture: np.ndarray, side: int = 256, time: float = 0.0) -> Shot:
        """A (side, side) picture without antialiasing. The cloth's folds drift with `time`."""
        body = skeleton(self.build, posture)
        vertices = np.stack(list(tubes(self.cut, body).values()))
        normals = unit(np.cross(np.gradient(vertices, axis=1), np.gradient(vertices, axis=2)))
        pixels, parts, grid = _rasterise(self._project(vertices, side), side)
        along = np.broadcast_to(ALONG[:, None, None], (len(vertices), RINGS, SPOKES, 1))
        atlas = np.concatenate([normals @ self.camera.T, np.stack(list(self.rest.values())), along], axis=-1)
        normals, places, along = np.split(_looked_up(atlas, parts, grid), [3, 6], axis=-1)
        colours = np.zeros((len(pixels), 3))
        limbs = np.zeros(len(pixels))
        creases = 1 + self.creasing * (1 - 2 * abs(self.folds(places * (1, 0.5, 1), time)))
        for index, name in enumerate(self.rest):
            own = parts == index
            part = name.rpartition('_')[2]
            colours[own] = self.outfit.colours(part, along[own, 0], places[own])
            colours[own] *= 1 if part in ('head', 'neck', 'hand') else creases[own, None]
            limbs[own] = _limb_of(name, along[own, 0], places[own])
        lit = (unit(normals) * np.sign(normals[:, 2:]) @ self.light).clip(0)
        image = self._backdrop(side).reshape(-1, 3)
        labels = np.zeros((side * side, 3), np.uint8)
        image[pixels] = colours * (self.ambient + (1.1 - self.ambient) * lit[:, None])
        rest = LABELS_PER_HEIGHT * np.column_stack([abs(places[:, 0]), places[:, 1] + 0.25])
        labels[pixels] = np.column_stack([limbs + 1, rest]).round()
        joints = self._project(np.stack([body.points[name] for name in BODY]), side)
        image = (255 * image).clip(0, 255).astype(np.uint8)
        pose = np.column_stack([joints[:, :2], np.ones(len(BODY))]).astype(np.float32)
        return Shot(image.reshape(side, side, 3), labels.reshape(side, side, 3), pose)

    def _project(self, points: np.ndarray, side: int) -> np.ndarray:
        """To x and y in pixels, and nearness."""
        seen = (points + np.array([0, 0.56, 0])) @ self.camera.T
        flat = (0.5 + 0.74 * seen[..., :2] / (1 - seen[..., 2:] / self.distance)) * side
        return np.concatenate([flat, seen[..., 2:]], axis=-1).astype(np.float32)

    def _backdrop(self, side: int) -> np.ndarray:
        generator = torch.Generator().manual_seed(self.look)
        halves = []
        for colour, strengths in self.scenery:
            image = torch.tensor(colour).float().view(1, 3, 1, 1)
            for cells, strength in zip((4, 12, 32, 96), strengths, strict=True):
                noise = torch.randn(1, 4, cells, cells, generator=generator) * strength
                image = F.interpolate(image, cells, mode='bilinear') + noise[:, :1] + 0.3 * noise[:, 1:]
            halves.append(image)
        wall = torch.arange(96)[:, None] < 96 * self.horizon
        return (
            F.interpolate(halves[0].where(wall, halves[1]), side, mode='bilinear')[0]
            .permute(1, 2, 0)
            .contiguous()
            .numpy()
        )


def _rasterise(vertices: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each covered pixel: its index, the nearest of the (parts, RINGS, SPOKES, 3) tubes, and the place on it."""
    clouds = []
    shapes = []
    for tube in vertices:
        steps = [np.linalg.norm(np.diff(tube[..., :2], axis=axis), axis=-1) for axis in (0, 1)]
        shape = [
            int(np.percentile(step, 90) * count / SPACING) + 2 for step, count in zip(steps, tube.shape, strict=False)
        ]
        dense = F.interpolate(torch.from_numpy(tube).permute(2, 0, 1)[None], shape, mode='bilinear', align_corners=True)
        clouds.append(dense[0].flatten(1))
        shapes.append(shape)
    x, y, nearness = torch.cat(clouds, 1)
    inside = (x >= 0) & (x < side) & (y >= 0) & (y < side)
    # A point's number rides in the low bits of its depth, so that one maximum finds the nearest point.
    keys = (((nearness + 2) * 2**20).long() << 32) + torch.arange(len(x))
    buffer = torch.zeros(side * side, dtype=torch.long).scatter_reduce_(
        0, (y.long() * side + x.long()) * inside, keys * inside, 'amax'
    )
    pixels = np.flatnonzero(buffer.numpy())
    points = buffer.numpy()[pixels] & 0xFFFFFFFF
    sizes = np.array(shapes)
    starts = np.cumsum(sizes.prod(1)) - sizes.prod(1)
    parts = np.searchsorted(starts, points, 'right') - 1
    return pixels, parts, np.stack(np.divmod(points - starts[parts], sizes[parts, 1]), axis=-1) / (sizes[parts] - 1)


def _looked_up(atlas: np.ndarray, parts: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Values between the vertices of (parts, RINGS, SPOKES, C) tubes."""
    rows = (parts * RINGS + grid[:, 0] * (RINGS - 1)) / (len(atlas) * RINGS - 1)
    places = torch.from_numpy(np.stack([grid[:, 1], rows], axis=-1) * 2 - 1)
    sheet = torch.from_numpy(atlas).flatten(0, 1).permute(2, 0, 1)
    return F.grid_sample(sheet[None], places[None, None], align_corners=True)[0, :, 0].T.numpy()


def _limb_of(name: str, along: np.ndarray, places: np.ndarray) -> np.ndarray | int:
    side, _, part = name.rpartition('_')
    if part in ('arm', 'leg'):
        upper, lower = ('upper_arm', 'forearm') if part == 'arm' else ('thigh', 'shin')
        return np.where(along < 0.54, LIMBS.index(f'{side}_{upper}'), LIMBS.index(f'{side}_{lower}'))
    if part == 'skirt':  # Below the seat it follows the legs.
        left = np.where(places[:, 1] < 0.55, LIMBS.index('left_thigh'), LIMBS.index('left_shin'))
        return np.where(places[:, 1] < 0.39, LIMBS.index('torso'), left + (places[:, 0] < 0))
    return LIMBS.index({'neck': 'head', 'hair': 'head', 'hand': f'{side}_forearm'}.get(part, name))
