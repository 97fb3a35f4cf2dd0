"""Linking the poses of successive frames into people, and choosing one."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from mmqscraft.errors import UserError
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import BODY, body_size, found, found_points, is_person, pose_distance

logger = logging.getLogger(__name__)

Crowd = tuple[float, Sequence[np.ndarray]]  # A frame's time, and everyone's pose in it.
# In body sizes: how far a pose may lie from where it is expected, and how that grows each second out of sight.
REACH, REACH_PER_SECOND = 0.3, 1.0
MAX_ABSENT_TRACKS = 16


@dataclass
class Track:
    frames: list[int] = field(default_factory=list)
    poses: list[np.ndarray] = field(default_factory=list)
    last_seen: float = 0.0
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))
    prominence: float = 0.0

    def add(self, frame: int, time: float, pose: np.ndarray) -> None:
        if self.poses and (shared := found(pose) & found(self.poses[-1])).any():
            step = np.median((pose - self.poses[-1])[shared], axis=0) * (1, 1, 0)
            self.velocity += 0.4 * (step / (time - self.last_seen) - self.velocity)
        self.frames.append(frame)
        self.poses.append(pose)
        self.last_seen = time
        self.prominence += body_size(pose) ** 2

    def cost(self, time: float, pose: np.ndarray) -> float:
        """How unlike this person the pose is; infinite if they cannot have got there."""
        absence = time - self.last_seen
        distance = pose_distance(self.poses[-1] + self.velocity * min(absence, 0.5), pose)
        if distance > REACH + REACH_PER_SECOND * absence:
            return np.inf
        # Being out of sight costs a little, so a person who left does not take over one who stayed.
        return distance + 0.1 * min(absence, 2)


def link(crowds: Iterable[Crowd]) -> tuple[list[Track], np.ndarray]:
    """Each person's track, the most prominent (largest, for longest) first, and the frames' times."""
    tracks: list[Track] = []
    recent: list[Track] = []
    times = []
    for frame, (time, crowd) in enumerate(crowds):
        times.append(time)
        poses = [pose for pose in crowd if is_person(pose)]
        costs = np.array([[track.cost(time, pose) for track in recent] for pose in poses])
        costs = costs.reshape(len(poses), len(recent))
        # Each pose may also start a track, at a price that stops a chain of swaps from being the cheaper way.
        prices = np.where(np.eye(len(poses)), 1.0, np.inf)
        for row, column in zip(
            *linear_sum_assignment(np.hstack([np.tanh(costs) + 9 * np.isinf(costs), prices])), strict=True
        ):
            if column >= costs.shape[1]:
                tracks.append(track := Track())
                recent.append(track)
            else:
                track = recent[column]
            track.add(frame, time, poses[row])
        recent.sort(key=lambda track: (track.last_seen < time, -track.prominence))
        del recent[len(poses) + MAX_ABSENT_TRACKS :]
    return sorted(tracks, key=lambda track: -track.prominence), np.array(times)


def follow(
    crowds: Iterable[Crowd], name: str, duration: float, size: tuple[int, int] | None, person: int | None = None
) -> Motion:
    """One person's poses, all joints missing in the frames without them. `person` counts from 0, by prominence."""
    tracks, times = link(crowds)
    if not tracks:
        raise UserError(f'{name}: no person found')
    if not 0 <= (person or 0) < len(tracks):
        raise UserError(f'{name}: there is no person {person}; found {len(tracks)}, counted from 0')
    rivals = [track for track in tracks if track.prominence > 0.1 * tracks[0].prominence]
    if person is None and len(rivals) > 1:
        places = (f'{n} starts at x={found_points(track.poses[0])[:, 0].mean():.0f}' for n, track in enumerate(rivals))
        logger.warning('%s: several people (%s); following person 0', name, ', '.join(places))
    track = tracks[person or 0]
    keypoints = np.zeros((len(times), len(BODY), 3), np.float32)
    keypoints[track.frames] = track.poses
    return Motion(name, keypoints, times, duration, size)
