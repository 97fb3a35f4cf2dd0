"""The outside of a clothed body, as tubes of rings around its skeleton."""

from dataclasses import dataclass

import numpy as np

from mmqscraft.datasets.bodies.dance import SIDES, Skeleton
from mmqscraft.poses.mocap.armature import unit

RINGS = 24
SPOKES = 17
ALONG = np.linspace(0, 1, RINGS)
_AROUND = np.linspace(-np.pi, np.pi, SPOKES)  # 0 is the front.
_CIRCLE = np.stack([np.sin(_AROUND), np.cos(_AROUND)], axis=-1)
_DOWN = np.array([0, 1.0, 0])


@dataclass(frozen=True)
class Cut:
    """The shape of a body and its clothes. `sleeves` and `trousers` are shares of the limb; `hem`, of the leg."""

    girth: float
    waist: float
    depth: float
    head: float
    sleeves: float
    trousers: float
    hem: float
    top_slack: float
    leg_slack: float
    flare: float
    hair_volume: float
    hair_length: float
    hair_width: float

    @classmethod
    def draw(cls, random: np.random.Generator) -> Cut:
        def choice(values: list[float], p: list[float] | None = None) -> float:
            return float(random.choice(values, p=p))

        uniform = random.uniform
        loose = random.random() < 0.6
        hem = choice([0.0, uniform(0.1, 0.25), uniform(0.25, 0.9)], p=[0.3, 0.45, 0.25])
        return cls(
            girth=uniform(0.85, 1.35),
            waist=uniform(0.82, 1.15),
            depth=uniform(0.95, 1.35),
            head=uniform(0.95, 1.2),
            sleeves=choice([0.0, uniform(0.15, 0.7), 0.97], p=[0.1, 0.1, 0.8] if loose else [0.35, 0.35, 0.3]),
            trousers=choice(
                [uniform(0.1, 0.75), 0.98], p=[0.15, 0.85] if loose else [0.7, 0.3] if hem > 0.25 else [0.3, 0.7]
            ),
            hem=hem,
            top_slack=uniform(0.008, 0.028) if loose else uniform(0, 0.005),
            leg_slack=uniform(0.01, 0.034) if loose else uniform(0, 0.006),
            flare=uniform(0, 0.05),
            hair_volume=uniform(0, 0.015),
            hair_length=choice([0.0, uniform(0.08, 0.25)], p=[0.6, 0.4]),
            hair_width=choice([0.02, 0.055]),
        )


def tubes(cut: Cut, body: Skeleton) -> dict[str, np.ndarray]:
    """(RINGS, SPOKES, 3) vertices for each part."""
    points, frames = body
    parts = {'torso': _torso(cut, body), 'head': _head(cut, body)}
    parts['neck'] = _rod(points['neck'], points['head'], frames['chest'], (0, 1), (0.035, 0.03), (0.035, 0.032))
    if cut.hair_length:
        root = points['head'] + frames['head'] @ (0, -0.05, cut.hair_width * 0.8 - 0.07)
        tip = points['neck'] + frames['chest'] @ (0, cut.hair_length - 0.12, -0.06 * cut.depth - cut.top_slack)
        widths = np.array([0, 0.85, 1, 0.9, 0]) * cut.hair_width
        parts['hair'] = _rod(root, tip, frames['head'], (0, 0.1, 0.35, 0.9, 1), widths, widths * 0.7)
    for side, _ in SIDES:
        arm = [points[f'{side}_{joint}'] for joint in ('shoulder', 'elbow', 'wrist')]
        leg = [points[f'{side}_{joint}'] for joint in ('hip', 'knee', 'ankle')]
        arm_radii = np.array([0.031, 0.028, 0.022, 0.022, 0.014]) * cut.girth
        leg_radii = np.array([0.05, 0.045, 0.031, 0.032, 0.018]) * cut.girth
        parts[f'{side}_arm'] = _limb(arm, frames[f'{side}_arm'], arm_radii, cut.sleeves, cut.top_slack)
        parts[f'{side}_leg'] = _limb(leg, frames[f'{side}_leg'], leg_radii, cut.trousers, cut.leg_slack)
        stations = (0, 0.35, 0.85, 1)
        sizes = np.array([(0.016, 0.019, 0.012, 0), (0.017, 0.028, 0.02, 0)])
        parts[f'{side}_hand'] = _rod(arm[2], points[f'{side}_finger'], frames[f'{side}_hand'], stations, *sizes)
        heel, toe = (points[f'{side}_{joint}'] - frames[f'{side}_foot'][:, 1] * 0.01 for joint in ('heel', 'big_toe'))
        sizes = np.array([(0, 0.02, 0.024, 0.024, 0), (0, 0.024, 0.028, 0.014, 0)])
        parts[f'{side}_foot'] = _rod(heel, toe, frames[f'{side}_foot'], (-0.1, 0, 0.3, 0.9, 1.08), *sizes)
    if cut.hem:
        parts['skirt'] = _skirt(cut, body)
    return parts


def _rings(centres: np.ndarray, across: np.ndarray, front: np.ndarray) -> np.ndarray:
    """Ellipses from their (RINGS, 3) centres and half axes."""
    return centres[:, None] + _CIRCLE[:, :1] * across[:, None] + _CIRCLE[:, 1:] * front[:, None]


def _rod(
    start: np.ndarray,
    end: np.ndarray,
    frame: np.ndarray,
    stations: tuple[float, ...],
    widths: np.ndarray | tuple[float, ...],
    depths: np.ndarray | tuple[float, ...],
) -> np.ndarray:
    along = np.linspace(stations[0], stations[-1], RINGS)[:, None]
    front = unit(np.cross(frame[:, 0], end - start))
    across = np.interp(along, stations, widths) * frame[:, 0]
    return _rings(start + along * (end - start), across, np.interp(along, stations, depths) * front)


def _torso(cut: Cut, body: Skeleton) -> np.ndarray:
    points, frames = body
    stations = (-0.15, -0.08, 0.0, 0.3, 0.65, 1.0, 1.2)  # From the nape to the crotch.
    shoulder = np.linalg.norm(points['left_shoulder'] - points['neck'])
    trunk = np.array([0.086, 0.08 * cut.waist, 0.092]) * cut.girth**0.7 + cut.top_slack
    widths = np.array([0.03, 0.75 * shoulder, shoulder + 0.012 + 0.3 * cut.top_slack, *trunk, 0.03])
    chest = np.array([0.063, 0.056 * cut.waist, 0.063]) * cut.depth + cut.top_slack
    depths = np.array([0.028, 0.042 * cut.depth, 0.05 * cut.depth, *chest, 0.03])
    along = np.linspace(stations[0], stations[-1], RINGS)[:, None]
    share = along.clip(0, 1)[..., None]
    axes = (1 - share) * frames['chest'] + share * frames['pelvis']
    centres = points['neck'] + along * (points['pelvis'] - points['neck'])
    return _rings(
        centres, np.interp(along, stations, widths) * axes[..., 0], np.interp(along, stations, depths) * axes[..., 2]
    )


def _head(cut: Cut, body: Skeleton) -> np.ndarray:
    angle = np.pi * ALONG[:, None]
    y = -np.cos(angle)
    girth = np.sin(angle) ** 0.8
    jaw = y.clip(0)
    x = 0.045 * girth * (1 - 0.2 * jaw) * _CIRCLE[:, 0]
    z = 0.054 * girth * (1 - 0.2 * jaw) * _CIRCLE[:, 1] + 0.016 * jaw
    z = z + 0.011 * np.exp(-(((y - 0.2) / 0.16) ** 2) - (_AROUND / 0.25) ** 2)  # The nose.
    shape = np.stack(np.broadcast_arrays(x, 0.067 * y, z), axis=-1) * cut.head
    shape += unit(shape) * cut.hair_volume * (0.2 - 2 * y - _CIRCLE[:, 1] * girth).clip(0, 1)[..., None]
    return body.points['head'] + shape @ body.frames['head'].T


def _limb(joints: list[np.ndarray], frame: np.ndarray, radii: np.ndarray, covered: float, slack: float) -> np.ndarray:
    """Two bones on a hinge, which is the frame's first axis. Loose cloth hangs below the limb."""
    root, middle, end = joints
    along = np.linspace(-0.06, 1, RINGS)[:, None]
    centres = middle + (1 - 2 * along).clip(0) * (root - middle) + (2 * along - 1).clip(0) * (end - middle)
    share = (0.5 + (along - 0.5) / 0.25).clip(0, 1)
    tangents = unit((1 - share) * unit(middle - root) + share * unit(end - middle))
    looseness = slack * (along < covered) * np.interp(along, (0, 0.5, 0.88, 1), (0.3, 1, 1.1, 0.5))
    radius = np.interp(along, (0, 0.25, 0.5, 0.68, 1), radii) + looseness
    radius *= np.sqrt(1 - ((along - 0.05).clip(max=0) / 0.11) ** 2 + 1e-9)
    radius[-1] = radii[-1] * 0.7
    centres = centres + 0.9 * looseness * (_DOWN - tangents[:, 1:2] * tangents)
    return _rings(centres, radius * frame[:, 0], radius * np.cross(frame[:, 0], tangents))


def _skirt(cut: Cut, body: Skeleton) -> np.ndarray:
    """Cloth from the waist, stretched around both legs."""
    points, frames = body
    along = np.linspace(-0.15, cut.hem, RINGS)[:, None]
    legs = []
    for side, _ in SIDES:
        hip, knee, ankle = (points[f'{side}_{joint}'] for joint in ('hip', 'knee', 'ankle'))
        above = along.clip(max=0) * 1.5 * (points['pelvis'] - points['neck'])
        legs.append(hip + above + (2 * along).clip(0, 1) * (knee - hip) + (2 * along - 1).clip(0) * (ankle - knee))
    outwards = _CIRCLE @ frames['pelvis'][:, [0, 2]].T
    middle = (legs[0] + legs[1]) / 2
    half = (legs[0] - legs[1]) / 2
    wrapped = middle[:, None] + half[:, None] * np.tanh(1.8 * unit(half) @ outwards.T)[..., None]
    fitted = 0.053 * cut.girth + np.interp(along, (0, 0.1), (cut.top_slack, max(cut.top_slack, cut.leg_slack * 0.7)))
    radius = fitted * np.interp(along, (-0.15, 0), (0.6, 1)) + cut.flare * along.clip(0)
    return wrapped + radius[..., None] * outwards * (1 + 0.2 * _CIRCLE[:, 1:] ** 2)
