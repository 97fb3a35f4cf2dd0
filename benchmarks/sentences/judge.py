"""Tells from joints alone whether a motion shows what a label says. It shares nothing with the reader of sentences.

A label is `walk backward + wave left > jump x3`: `>` is "then", `+` is "meanwhile", and `x3` is an exact count.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import binary_closing, find_objects, gaussian_filter1d, label
from scipy.signal import find_peaks

from mmqscraft.poses.mocap.armature import HUMANML3D, unit
from mmqscraft.poses.mocap.features import headings, local_poses, to_features

FPS = HUMANML3D.fps
SIDES = {'left': 0, 'right': 1}
X, Y, Z = range(3)

type Classifier = Callable[[np.ndarray], str]


def shows(joints: np.ndarray, expected: str, classify: Classifier | None = None) -> bool:
    """`classify` names the actions that no rule here describes."""
    scene = Scene(joints)
    after = -1.0
    for stage in expected.split(' > '):
        base, *others = (scene.spans(*part.split(), classify=classify) for part in stage.split(' + '))
        for other in others:
            base = [span for span in base if any(span.start < one.start + len(one) / 2 < span.stop for one in other)]
        if not (later := [span for span in base if span.start > after]):
            return False
        after = later[0].start + min(len(later[0]), FPS) / 2
    return True


def runs(mask: np.ndarray, seconds: float = 0.05, gap: int = 2) -> list[range]:
    """The stretches in which it holds for so long."""
    closed = binary_closing(np.pad(mask, gap), np.ones(gap + 1))[gap:-gap]
    spans = [range(run.start, run.stop) for (run,) in find_objects(label(closed)[0])]
    return [span for span in spans if len(span) >= seconds * FPS]


class Scene:
    """Joints are seen from the floor under the pelvis, facing where the body does. Pairs are (T, 2, 3), left first."""

    def __init__(self, joints: np.ndarray) -> None:
        self.joints = joints
        features = to_features(joints, HUMANML3D)
        poses = local_poses(features, HUMANML3D)
        self.leftwards, self.forwards = gaussian_filter1d(features[:, 1:3] * FPS, 4, axis=0).T
        self.pace = np.hypot(self.leftwards, self.forwards)
        self.heading = np.degrees(headings(joints, HUMANML3D))
        self.hips = poses[:, 0, Y]
        self.head = poses[:, HUMANML3D.joints.index('head')]
        self.trunk = unit(self.head - poses[:, 0])
        self.shoulder, self.elbow, self.wrist, self.knee, self.ankle, self.toe = (
            poses[:, HUMANML3D.both(part)] for part in ('shoulder', 'elbow', 'wrist', 'knee', 'ankle', 'toe')
        )
        self.arm = self.wrist - self.shoulder
        self.reach = np.linalg.norm(self.arm, axis=-1)
        self.clearance = joints[..., Y].min(1)
        self.stands = (self.hips > 0.8) & (self.trunk[:, Y] > 0.85)
        self.lies = (self.hips < 0.25) & (self.head[:, Y] < 0.3)

    def spans(self, action: str, *manners: str, classify: Classifier | None = None) -> list[range]:
        """When the action is seen. None if it is seen another number of times than the label says."""
        if hasattr(self, rule := action.replace('-', '_')):
            spans = getattr(self, rule)(manners)
        else:
            spans = [range(len(self.joints))] if classify and classify(self.joints) == action else []
        counts = [int(manner[1:]) for manner in manners if manner.startswith('x')]
        if not counts:
            return spans
        return [range(spans[0].start, spans[-1].stop)] if len(spans) == counts[0] else []

    def _sided(self, pair: np.ndarray, manners: Sequence[str]) -> np.ndarray:
        """(T,) from (T, 2): for the named side alone, for both, or for either."""
        for name, side in SIDES.items():
            if name in manners:
                return pair[:, side] & ~pair[:, 1 - side]
        return pair.all(1) if 'both' in manners else pair.any(1)

    def _speed(self, pair: np.ndarray) -> np.ndarray:
        return np.linalg.norm(np.gradient(pair, axis=0), axis=-1) * FPS

    def _footfalls(self, span: range) -> int:
        difference = np.abs(self.ankle[span, 0, Y] - self.ankle[span, 1, Y])
        return len(find_peaks(difference, prominence=0.03, distance=4)[0])

    def _swings(self, span: range) -> int:
        """How often the raised hand changes its way, from side to side."""
        across = self.arm[span, self.arm[span, :, Y].mean(0).argmax(), X]
        return sum(len(find_peaks(sign * across, prominence=0.06)[0]) for sign in (1, -1))

    def _gait(self, manners: Sequence[str], least: float, most: float) -> list[range]:
        ways = {'backward': -self.forwards, 'left': self.leftwards, 'right': -self.leftwards}
        along = next((ways[manner] for manner in manners if manner in ways), self.forwards)
        spans = runs((along > least) & (along > 0.7 * self.pace) & (along < most) & self.stands, 0.8)
        spans = [span for span in spans if self._footfalls(span) >= 2]
        for seconds in (float(manner[:-1]) for manner in manners if manner[0].isdigit()):
            spans = [span for span in spans if abs(len(span) / FPS / seconds - 1) < 0.1]
        if 'circle' in manners:
            paths = [(span, self.joints[span, 0]) for span in spans if np.ptp(self.heading[span]) > 300]
            spans = [span for span, path in paths if np.linalg.norm(path[-1] - path[0]) < np.ptp(path[:, X]) / 2]
        return spans

    def walk(self, manners: Sequence[str]) -> list[range]:
        least, most = (0, 1.0) if 'slow' in manners else (1.45, 2.1) if 'fast' in manners else (0, 2.1)
        return [span for span in self._gait(manners, 0.2, 2.1) if least < np.median(self.pace[span]) < most]

    def run(self, manners: Sequence[str]) -> list[range]:
        return self._gait(manners, 2.0, 9)

    def march(self, manners: Sequence[str]) -> list[range]:
        lifts = [
            runs((knee[:, Y] > self.hips - 0.22) & self.stands & (self.clearance < 0.03))
            for knee in self.knee.swapaxes(0, 1)
        ]
        return [range(lifts[0][0].start, lifts[0][-1].stop)] if min(map(len, lifts)) >= 2 else []

    def jog_in_place(self, manners: Sequence[str]) -> list[range]:
        return [
            span for span in runs((self.pace < 0.4) & self.stands, 2) if self._footfalls(span) > 2 * len(span) / FPS
        ]

    def crawl(self, manners: Sequence[str]) -> list[range]:
        return runs((self.head[:, Y] < 0.7) & (self.hips < 0.6) & (self.forwards > 0.2), 1.5)

    def stand(self, manners: Sequence[str]) -> list[range]:
        return runs(self.stands & (self.pace < 0.2) & (self._speed(self.ankle).max(1) < 0.3), 0.5)

    def stand_up(self, manners: Sequence[str]) -> list[range]:
        return [span[:2] for span in runs(self.stands, 0.3) if (self.hips[: span.start] < 0.62).any()]

    def turn(self, manners: Sequence[str]) -> list[range]:
        sign = 1 if 'left' in manners else -1 if 'right' in manners else 0
        spans = runs(np.abs(np.gradient(self.heading)) * FPS > 8, 0.5, gap=8)
        turns = [self.heading[span[-1]] - self.heading[span[0]] for span in spans]
        wanted = float(manners[0])
        return [span for span, turn in zip(spans, turns, strict=True) if abs((sign * turn or abs(turn)) - wanted) < 30]

    def jump(self, manners: Sequence[str]) -> list[range]:
        level = np.abs(self.ankle[:, 0] - self.ankle[:, 1])[:, Y:].max(1) < 0.25
        spans = runs((self.clearance > 0.06) & level & (self.trunk[:, Y] > 0.7), 0.15)
        return [span for span in spans if 'forward' not in manners or self.forwards[span].mean() > 0.5]

    def hop(self, manners: Sequence[str]) -> list[range]:
        lower = self.ankle[..., Y] < self.ankle[:, ::-1, Y] - 0.08
        return [span for span in runs(self._sided(lower, manners), 1) if runs(self.clearance[span] > 0.03, 0.1)]

    def jumping_jack(self, manners: Sequence[str]) -> list[range]:
        return runs((self.arm[..., Y] > 0.1).all(1) & (self.ankle[:, 0, X] - self.ankle[:, 1, X] > 0.35))

    def squat(self, manners: Sequence[str]) -> list[range]:
        level = np.abs(self.ankle[:, 0, Z] - self.ankle[:, 1, Z]) < 0.3
        spans = runs((self.hips < 0.8) & level & (self.trunk[:, Y] > 0.3), 1.6 if 'slow' in manners else 0.5)
        return [span for span in spans if 0.2 < self.hips[span].min() < 0.62 and span.stop < len(self.hips)]

    def crouch(self, manners: Sequence[str]) -> list[range]:
        over_feet = np.abs(self.toe[..., Z].mean(1)) < 0.35
        return runs((self.hips > 0.25) & (self.hips < 0.62) & over_feet & (self.pace < 0.3), 1)

    def lunge(self, manners: Sequence[str]) -> list[range]:
        apart = np.linalg.norm(self.ankle[:, 0] - self.ankle[:, 1], axis=-1) > 0.6
        return [
            span for span in runs(apart & (self.hips < 0.7) & (self.trunk[:, Y] > 0.85), 0.3) if span.stop < len(apart)
        ]

    def sit(self, manners: Sequence[str]) -> list[range]:
        lap = (self.knee[..., Z] > 0.2).all(1) & (np.abs(self.knee[..., Y] - self.hips[:, None]) < 0.2).all(1)
        return runs(lap & (self.hips > 0.35) & (self.hips < 0.65) & (self.trunk[:, Y] > 0.8), 1.2)

    def sit_on_floor(self, manners: Sequence[str]) -> list[range]:
        return runs((self.hips < 0.25) & (self.trunk[:, Y] > 0.75), 1.2)

    def kneel(self, manners: Sequence[str]) -> list[range]:
        return runs((self.knee[..., Y] < 0.15).any(1) & (self.hips > 0.35) & (self.trunk[:, Y] > 0.8), 1.2)

    def lie(self, manners: Sequence[str]) -> list[range]:
        return runs(self.lies, 1.2)

    def fall(self, manners: Sequence[str]) -> list[range]:
        return [span for span in runs(self.lies, 0.3) if self.head[max(span.start - 20, 0), Y] > 1.2]

    def push_up(self, manners: Sequence[str]) -> list[range]:
        on_hands = (self.trunk[:, Z] > 0.8) & (self.wrist[..., Y] < 0.15).all(1) & (self.pace < 0.2)
        return runs(on_hands & (self.shoulder[..., Y].mean(1) < 0.3), 0.15)

    def sit_up(self, manners: Sequence[str]) -> list[range]:
        return [span for span in runs((self.hips < 0.25) & (self.head[:, Y] > 0.45)) if self.lies[: span.start].any()]

    def bow(self, manners: Sequence[str]) -> list[range]:
        spans = runs((self.trunk[:, Z] > 0.5) & (self.hips > 0.75) & (self.pace < 0.4), 0.4)
        return [span for span in spans if self.wrist[span, :, Y].min() > 0.5]

    def touch_toes(self, manners: Sequence[str]) -> list[range]:
        return runs((self.wrist[..., Y] < 0.4).all(1) & (self.hips > 0.7) & (self.trunk[:, Z] > 0.5))

    def pick_up(self, manners: Sequence[str]) -> list[range]:
        spans = runs((self.wrist[..., Y] < 0.3).any(1) & (self.hips > 0.25) & (self.trunk[:, Z] > 0.3))
        return [span for span in spans if len(span) < 1.5 * FPS and self.stands[span.stop :].any()]

    def lean(self, manners: Sequence[str]) -> list[range]:
        return runs(self._sided(np.outer(self.trunk[:, X], (1, -1)) > 0.3, manners) & (self.hips > 0.8), 0.5)

    def balance(self, manners: Sequence[str]) -> list[range]:
        return runs((self.toe[..., Y] > 0.12).any(1) & (self.clearance < 0.04) & (self.hips > 0.75), 2, gap=1)

    def backflip(self, manners: Sequence[str]) -> list[range]:
        spans = runs((self.trunk[:, Y] < -0.5) & (self.clearance > 0.2))
        return [span for span in spans if self.trunk[span.start - 2, Z] < 0]

    def cartwheel(self, manners: Sequence[str]) -> list[range]:
        return runs((self.trunk[:, Y] < -0.5) & (self.wrist[..., Y].min(1) < 0.25) & (self.ankle[..., Y].max(1) > 1.3))

    def kick(self, manners: Sequence[str]) -> list[range]:
        swung = (self.toe[..., Y] > 0.25) & (self._speed(self.toe) > 2.5) & (self.toe[..., Z] > 0.5)
        return runs(self._sided(swung, manners) & (self.pace < 1.9) & (self.trunk[:, Y] > 0.5), gap=8)

    def punch(self, manners: Sequence[str]) -> list[range]:
        out = (self.reach > 0.42) & (np.abs(self.arm[..., Y]) < 0.2)
        spans = [span for span in runs(self._sided(out, manners)) if len(span) < 0.6 * FPS]
        return [span for span in spans if self._speed(self.arm)[max(span.start - 3, 0) : span.stop].max() > 1.5]

    def throw(self, manners: Sequence[str]) -> list[range]:
        flung = (np.gradient(self.wrist[..., Z], axis=0) * FPS > 3) & (self.arm[..., Y] > 0)
        return runs(self._sided(flung, manners))

    def wave(self, manners: Sequence[str]) -> list[range]:
        spans = [span for span in runs(self._sided(self.arm[..., Y] > 0.03, manners), 0.8) if self._swings(span) >= 3]
        return [span for span in spans if 'fast' not in manners or self._swings(span) > 2.9 * len(span) / FPS]

    def raise_hand(self, manners: Sequence[str]) -> list[range]:
        spans = runs(self._sided(self.wrist[..., Y] > self.head[:, None, Y] + 0.08, manners), 0.6)
        return [span for span in spans if self._swings(span) < 3 or self.pace[span].mean() > 1]

    def stretch(self, manners: Sequence[str]) -> list[range]:
        return runs(((self.arm[..., Y] > 0.35) & (self.reach > 0.45)).all(1), 0.8)

    def clap(self, manners: Sequence[str]) -> list[range]:
        together = np.linalg.norm(self.wrist[:, 0] - self.wrist[:, 1], axis=-1) < 0.17
        spans = runs(together & (self.arm[..., Z] > 0.15).all(1), gap=1)
        return spans if len(spans) > 1 else []

    def point(self, manners: Sequence[str]) -> list[range]:
        out = (self.reach > 0.46) & (self.arm[..., Y] > -0.2) & (self.arm[..., Y] < 0.45)
        return runs(self._sided(out, manners) & ~out.all(1), 0.8)

    def spread_arms(self, manners: Sequence[str]) -> list[range]:
        return runs((self.arm[..., X] * (1, -1) > 0.45).all(1), 0.8)

    def cross_arms(self, manners: Sequence[str]) -> list[range]:
        return runs((self.wrist[:, 0, X] < self.wrist[:, 1, X] - 0.05) & (self.arm[..., Z] > 0.05).all(1), 0.8)

    def hands_on_hips(self, manners: Sequence[str]) -> list[range]:
        at_waist = np.linalg.norm(self.wrist - self.hips[:, None, None] * (0, 1, 0) - (0, 0.08, 0), axis=-1) < 0.25
        return runs((at_waist & ((self.elbow - self.wrist)[..., X] * (1, -1) > 0.1)).all(1), 0.8)

    def salute(self, manners: Sequence[str]) -> list[range]:
        at_brow = np.linalg.norm(self.wrist - self.head[:, None], axis=-1) < 0.25
        return runs(self._sided(at_brow & (np.abs(self.elbow[..., X]) > 0.33), manners), 0.7)

    def drink(self, manners: Sequence[str]) -> list[range]:
        to_hand = self.wrist - self.head[:, None]
        return runs(
            self._sided(
                (np.linalg.norm(to_hand, axis=-1) < 0.4) & (to_hand[..., Z] > 0.08) & (to_hand[..., Y] > -0.1), manners
            ),
            0.6,
        )
