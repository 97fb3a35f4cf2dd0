"""Random motion: key postures, and the skeleton that each one gives."""

from typing import NamedTuple

import numpy as np

from mmqscraft.poses.mocap.armature import unit

SECONDS_PER_POSTURE = 1.2
SOLE = 0.04  # The ankle's height.
SIDES = (('left', 1), ('right', -1))


class Build(NamedTuple):
    """Bone lengths."""

    spine: float
    neck: float
    shoulder: float
    hip: float
    upper_arm: float
    forearm: float
    thigh: float
    shin: float

    @classmethod
    def draw(cls, random: np.random.Generator) -> Build:
        usual = np.array([0.3, 0.12, 0.1, 0.052, 0.165, 0.145, 0.24, 0.23])
        return cls(*usual * random.uniform(0.92, 1.08, 8)[[0, 1, 2, 3, 4, 4, 5, 5]])


class Skeleton(NamedTuple):
    """Points by name, and the 3x3 orientations of the parts: their columns are the part's left, down and front."""

    points: dict[str, np.ndarray]
    frames: dict[str, np.ndarray]


def turn(axis: str, angle: float) -> np.ndarray:
    """The rotation matrix about one axis. About x it swings down to front, about y front to left."""
    first, second = {'x': (1, 2), 'y': (2, 0), 'z': (0, 1)}[axis]
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[second, first] = np.sin(angle)
    matrix[first, second] = -np.sin(angle)
    return matrix


class Dance:
    """Endless, smooth motion. A posture has five rows: the trunk, both legs, both arms.

    Args:
        turning: How far the body turns between postures, from 0 to 1.
        facing: The yaw that it turns about, in radians; 0 faces the camera.
    """

    def __init__(self, seed: int, turning: float = 1.0, facing: float = 0.0) -> None:
        self.seed = seed
        self.turning = turning
        self.facing = facing
        self.calm = np.random.default_rng([1, seed]).choice([0.1, 0.3, 0.9])

    def posture(self, time: float) -> np.ndarray:
        key, share = divmod(time / SECONDS_PER_POSTURE, 1)
        eased = share * share * (3 - 2 * share)
        return (1 - eased) * self._key(int(key)) + eased * self._key(int(key) + 1)

    def _key(self, index: int) -> np.ndarray:
        random = np.random.default_rng([2, self.seed, index])
        posture = np.zeros((5, 8))
        still = random.random() < self.calm
        effort = 0.3 if still else 1.0
        # Yaw; the chest's bow, lean and twist; the head's yaw, nod and tilt; the crouch.
        posture[0, 0] = self.facing + self.turning * (
            random.uniform(-np.pi, np.pi) if random.random() < 0.4 else random.normal(0, 0.6)
        )
        posture[0, 1:7] = effort * random.normal((0.08, 0, 0, 0, 0.05, 0), (0.15, 0.08, 0.25, 0.45, 0.15, 0.07))
        posture[0, 1] += (random.random() < 0.05) * effort * random.uniform(0.3, 0.9)
        width = random.uniform(0, 0.05) if still or random.random() < 0.3 else random.uniform(0.05, 0.27)
        posture[0, 7] = 0.0 if still else random.uniform(0, 0.05 + 0.45 * width)
        heading = random.normal(0, 0.8)
        shift = random.uniform(-0.6, 0.6, 2) * width
        stride = random.normal(0, 0.06)
        for leg, (_, sign) in zip(posture[1:3], SIDES, strict=True):
            # The ankle's place outwards, forwards and upwards, and how far the toes point out.
            leg[:2] = (
                width * abs(np.cos(heading)) + sign * shift[0],
                sign * (width * np.sin(heading) + stride) + shift[1],
            )
            leg[3] = random.normal(0.2 + 1.5 * width, 0.25)
        if not still and random.random() < 0.2:
            lifted = random.integers(2)
            posture[1 + lifted, :3] = random.uniform((-0.02, -0.15, 0.03), (0.25, 0.35, 0.4))
            posture[2 - lifted, :2] = -0.03, 0
        for arm in posture[3:]:
            # The upper arm's rise from hanging, its heading from front to side, its roll; the elbow; the wrist.
            if random.random() < (0.8 if still else 0.15):
                arm[:5] = random.uniform((0.1, 0.9, -0.6, 0.05, -0.2), (0.3, 2.2, 0.2, 0.6, 0.2))
            else:
                arm[:5] = random.uniform((0.2, -0.2, -1.4, 0, -0.6), (1.6, 1.8, 0.3, 2.1, 1.0))
                arm[0] += (random.random() < 0.15) * random.uniform(0.5, 1.3)
        if random.random() < 0.25:
            posture[4] = posture[3]
        return posture


def rest_posture(arms: float = 0.8) -> np.ndarray:
    """Upright and facing the camera, with the arms raised sideways by this angle."""
    posture = np.zeros((5, 8))
    posture[3:, :2] = arms, np.pi / 2
    return posture


def skeleton(build: Build, posture: np.ndarray, height: float | None = None) -> Skeleton:
    """`height` is the pelvis's. By default it follows from the feet's spread and the crouch."""
    yaw, bow, lean, twist, look, nod, tilt, crouch = posture[0]
    ground = turn('y', yaw)
    frames = {'pelvis': ground @ turn('x', -0.5 * bow)}
    chest = frames['chest'] = ground @ turn('x', -bow) @ turn('z', lean) @ turn('y', twist)
    head = frames['head'] = chest @ turn('y', look) @ turn('x', 0.5 * bow - nod) @ turn('z', tilt)
    leg_length = 0.995 * (build.thigh + build.shin)
    spread = min(np.hypot(posture[1:3, 0], posture[1:3, 1]).max(), 0.7 * leg_length)
    level = crouch - SOLE - np.sqrt(leg_length**2 - spread**2) if height is None else -height
    points = {'pelvis': np.array([0, level, 0])}
    points['neck'] = points['pelvis'] + chest @ (0, -build.spine, 0)
    points['head'] = points['neck'] + chest @ (0, -0.55 * build.neck, 0) + head @ (0, -0.45 * build.neck, 0.012)
    points['nose'] = points['head'] + head @ (0, 0.014, 0.062)
    for (side, sign), leg, arm in zip(SIDES, posture[1:3], posture[3:], strict=True):
        own = {'eye': points['head'] + head @ (sign * 0.019, -0.002, 0.048)}
        own['ear'] = points['head'] + head @ (sign * 0.044, 0.005, 0)
        own['shoulder'] = points['neck'] + chest @ (sign * build.shoulder, -0.008 * arm[0], 0)
        swing = (
            turn('y', sign * arm[1]) @ turn('x', arm[0]) @ turn('y', sign * (arm[2] - arm[1] * np.cos(arm[0] / 2) ** 4))
        )
        upper = frames[f'{side}_arm'] = chest @ swing
        hand = frames[f'{side}_hand'] = upper @ turn('x', arm[3] + arm[4])
        own['elbow'] = own['shoulder'] + upper[:, 1] * build.upper_arm
        own['wrist'] = own['elbow'] + (upper @ turn('x', arm[3]))[:, 1] * build.forearm
        own['finger'] = own['wrist'] + hand[:, 1] * 0.095
        own['hip'] = points['pelvis'] + ground @ (sign * build.hip, 0, 0)
        foot = frames[f'{side}_foot'] = ground @ turn('y', sign * leg[3]) @ turn('x', -min(4 * leg[2], 0.6))
        reach = ground @ (sign * (build.hip + leg[0]), -SOLE - leg[2], leg[1]) - own['hip']
        span = min(float(np.linalg.norm(reach)), leg_length)
        along = unit(reach)
        hinge = unit(np.cross(along, foot[:, 2] - np.array([0, 2 * leg[2], 0])))
        frames[f'{side}_leg'] = np.stack([hinge, along, np.cross(hinge, along)], axis=1)
        down = (span**2 + build.thigh**2 - build.shin**2) / (2 * span)
        own['knee'] = own['hip'] + frames[f'{side}_leg'] @ (0, down, np.sqrt(max(build.thigh**2 - down**2, 0)))
        own['ankle'] = own['hip'] + along * span
        own['heel'] = own['ankle'] + foot @ (0, 0.025, -0.025)
        own['big_toe'] = own['ankle'] + foot @ (0, 0.03, 0.1)
        points |= {f'{side}_{name}': point for name, point in own.items()}
    return Skeleton(points, frames)
