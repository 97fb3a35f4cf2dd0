"""A body to choreograph: its channels over time, and the joints that they give.

Lengths are in body heights, and the angles are those of a posture in `bodies/dance.py`.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from mmqscraft.datasets.bodies.dance import SOLE, Build, skeleton
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.captures import LEG, fleshed_out
from mmqscraft.poses.mocap.features import turned

FPS = HUMANML3D.fps
SIGNS = np.array([1, -1])  # Left, right.
Channel = np.ndarray | float


def eased(share: np.ndarray) -> np.ndarray:
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)


class Performer:
    """Stands at ease until an action changes its channels. `tempo` is 1 for the usual speed."""

    def __init__(self, random: np.random.Generator, frames: int, tempo: float) -> None:
        self.random = random
        self.build = Build.draw(random)
        self.time = np.arange(frames) / FPS * tempo
        self.trunk = self.wander(6, 0.015) + random.normal(0, 0.015, 6)  # Bow, lean, twist; the head's three.
        at_ease = random.uniform((0.08, 1.1, -0.4, 0.1), (0.22, 1.7, 0, 0.4))
        self.arms = at_ease + self.wander(8, 0.02).reshape(frames, 2, 4)  # Rise, heading, roll, elbow.
        self.place = np.zeros((frames, 3))  # Of the pelvis; its y is against standing.
        self.yaw = np.zeros(frames)
        self.stance = SIGNS[:, None] * (self.build.hip + random.uniform(0, 0.035), 0, 0)
        self.feet = np.tile(self.stance, (frames, 1, 1))
        self.feet_yaw = np.zeros((frames, 2))

    def between(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def wander(self, channels: int, size: float) -> np.ndarray:
        """(T, channels) of slow noise."""
        return 6 * size * gaussian_filter1d(self.random.normal(size=(len(self.time), channels)), 10, axis=0)

    def once(self, rise: float) -> np.ndarray:
        """(T,) from 0 to 1, held, and back to 0 before the end. Each way takes about `rise` seconds."""
        end = self.time[-1]
        rise = min(rise, 0.42 * end)
        before, after = self.random.uniform(0.03, 0.12, 2) * end
        return eased((self.time - before) / rise) * eased((end - after - self.time) / rise)

    def beats(self, period: float) -> np.ndarray:
        """(T,) phases from 0 to 1, a whole number of times over, between two short rests."""
        active = self.time[-1] - 0.4
        return ((self.time - 0.2) / active).clip(0, 1) * max(round(active / period), 1) % 1

    def again(self, period: float, duty: float = 1.0) -> np.ndarray:
        """(T,) from 0 to 1 and back, in the middle `duty` of each beat."""
        return np.sin(np.pi * ((self.beats(period) - 0.5) / duty + 0.5).clip(0, 1)) ** 2

    def reach(self, sides: list[int], weight: np.ndarray, *angles: Channel) -> None:
        """Moves arms towards a rise, heading, roll and elbow."""
        goal = np.stack(np.broadcast_arrays(*angles, weight)[:4], axis=-1)
        self.arms[:, sides] += weight[:, None, None] * (goal[:, None] - self.arms[:, sides])

    def travel(self, velocity: tuple[float, float], turn: float, cycle: float, planted: float, lift: float) -> None:
        """Steps along at a (leftward, forward) velocity, turning left by `turn` a second.

        Each foot stands for the share `planted` of every `cycle` seconds, under where the pelvis then is.
        """
        clock = np.arange(-2 * cycle, self.time[-1] + 2 * cycle, 0.02)
        pace = eased((clock - 0.3) / 0.8)
        yaw = (pace * turn * 0.02).cumsum()
        track = np.column_stack([turned(np.outer(pace * 0.02, (velocity[0], 0, velocity[1])), yaw).cumsum(0), yaw])

        def at(times: np.ndarray) -> np.ndarray:
            return np.column_stack([np.interp(times, clock, column) for column in track.T])

        self.place = at(self.time)[:, :3]
        self.yaw = at(self.time)[:, 3]
        started = np.interp(self.time, clock, pace)
        shift = self.random.integers(2) / 2
        for side in range(2):
            step, phase = np.divmod(self.time / cycle + side / 2 + shift, 1)
            middle = (step + planted / 2 - side / 2 - shift) * cycle
            swing = ((phase - planted) / (1 - planted)).clip(0)
            spot = at(middle) + eased(swing)[:, None] * (at(middle + cycle) - at(middle))
            self.feet[:, side] = spot[:, :3] + turned(self.stance[side] + 0 * spot[:, :3], spot[:, 3])
            self.feet_yaw[:, side] = spot[:, 3]
            self.feet[:, side, 1] = started * lift * np.sin(np.pi * swing**0.8) ** 1.5
            forward = -started * np.cos(2 * np.pi * phase) * min(0.12 + 0.45 * abs(velocity[1]), 0.7)
            self.arms[:, side, :2] = np.column_stack([np.hypot(forward, 0.15), np.arctan2(0.15, forward)])

    def joints(self) -> np.ndarray:
        """(T, HUMANML3D, 3) in metres."""
        leg = self.build.thigh + self.build.shin
        feet = turned(self.feet - self.place[:, None] * (1, 0, 1), -self.yaw[:, None])
        postures = np.zeros((len(feet), 5, 8))
        postures[:, 0, 0] = self.yaw
        postures[:, 0, 1:7] = self.trunk
        postures[:, 3:, :4] = self.arms
        postures[:, 1:3, :3] = np.stack([SIGNS * feet[..., 0] - self.build.hip, feet[..., 2], feet[..., 1]], axis=-1)
        postures[:, 1:3, 3] = 0.15 + SIGNS * (self.feet_yaw - self.yaw[:, None])
        # The pelvis sinks as far as it must for both feet to reach their places.
        reach = np.sqrt((0.98 * leg**2 - np.square(postures[:, 1:3, :2]).sum(-1)).clip(0.02)) + feet[..., 1]
        lowest = gaussian_filter1d(
            minimum_filter1d(np.where(feet[..., 1] < 0.02, reach, 2 * leg).min(1).clip(0, 1.5 * leg), 3), 0.7
        )
        heights = SOLE + np.minimum(0.99 * leg + self.place[:, 1], lowest)
        frames = [skeleton(self.build, *frame).points for frame in zip(postures, heights, strict=True)]
        path = self.place * (1, 0, 1)
        points = {name: np.array([frame[name] for frame in frames]) * (1, -1, 1) + path for name in frames[0]}
        points |= {f'{side}_toe': points[f'{side}_big_toe'] for side in ('left', 'right')}
        return fleshed_out(points, np.stack([points['pelvis'], points['neck']], axis=1)) * LEG / leg
