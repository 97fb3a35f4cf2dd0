"""Linking the poses of successive frames into people, and choosing one."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from mmqscraft.errors import UserError
from mmqscraft.poses.motion import SHAPES, Landmarks, Motion
from mmqscraft.poses.outliers import strays
from mmqscraft.poses.skeleton import body_size, found, found_points, is_person, pose_distance

logger = logging.getLogger(__name__)

type Crowd = tuple[float, Sequence[Landmarks]]  # A frame's time, and everyone in it.
MAX_STEP = 0.3  # In body sizes: how far a pose may lie from where it is expected.
MAX_SPEED = 1.0  # How much that grows each second out of sight.
MAX_ABSENT_TRACKS = 16
SHORTEST_SHOT = 0.25  # Seconds. Someone seen for less may be the detector's mistake.


@dataclass
class Track:
    """One person. Each of their arrays is kept as packed numbers, beside the frames that it has."""

    start: float  # Their x in their first frame.
    frames: defaultdict[str, array[int]] = field(default_factory=lambda: defaultdict(lambda: array('i')))
    values: defaultdict[str, bytearray] = field(default_factory=lambda: defaultdict(bytearray))
    last_pose: np.ndarray | None = None
    last_seen: float = 0.0
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))
    prominence: float = 0.0

    @property
    def seen_in(self) -> np.ndarray:
        return np.array(self.frames['keypoints'])

    def add(self, frame: int, time: float, pose: np.ndarray, person: Landmarks) -> None:
        if self.last_pose is not None and (shared := found(pose) & found(self.last_pose)).any():
            step = np.median((pose - self.last_pose)[shared], axis=0) * (1, 1, 0)
            self.velocity += 0.4 * (step / (time - self.last_seen) - self.velocity)
        for name, values in person.items():
            self.frames[name].append(frame)
            self.values[name] += values.astype(np.float32).tobytes()
        self.last_pose = pose
        self.last_seen = time
        self.prominence += body_size(pose) ** 2

    def absorb(self, other: Track) -> None:
        for name, frames in other.frames.items():
            self.frames[name] += frames
            self.values[name] += other.values[name]
        self.prominence += other.prominence

    def cost(self, time: float, pose: np.ndarray) -> float:
        """How unlike this person the pose is; infinite if they cannot have got there."""
        absence = time - self.last_seen
        distance = pose_distance(self.last_pose + self.velocity * min(absence, 0.5), pose)
        if distance > MAX_STEP + MAX_SPEED * absence:
            return np.inf
        # Being out of sight costs a little, so a person who left does not take over one who stayed.
        return distance + 0.1 * min(absence, 2)

    def arrays(self, length: int) -> dict[str, np.ndarray]:
        arrays = {name: np.zeros((length, *SHAPES[name]), np.float32) for name in self.frames}
        for name, frames in self.frames.items():
            arrays[name][frames] = np.frombuffer(self.values[name], np.float32).reshape(-1, *SHAPES[name])
        return arrays


def follow(
    crowds: Iterable[Crowd], name: str, duration: float, size: tuple[int, int] | None, person: int | None = None
) -> Motion:
    """One person's poses, all joints missing in the frames without them. `person` counts from 0, by prominence."""
    tracks, times = _tracks(crowds, name, duration)
    if not 0 <= (person or 0) < len(tracks):
        raise UserError(f'{name}: there is no person {person}; found {len(tracks)}, counted from 0')
    rivals = _prominent(tracks)
    if person is None and len(rivals) > 1:
        places = (f'{number} starts at x={track.start:.0f}' for number, track in enumerate(rivals))
        logger.warning('%s: several people (%s); following person 0', name, ', '.join(places))
    return _motion(tracks[person or 0], name, times, duration, size)


def follow_everyone(crowds: Iterable[Crowd], name: str, duration: float, size: tuple[int, int] | None) -> list[Motion]:
    """As `follow`, for all but those in the background."""
    tracks, times = _tracks(crowds, name, duration)
    return [_motion(track, name, times, duration, size) for track in _prominent(tracks)]


def _tracks(crowds: Iterable[Crowd], name: str, duration: float) -> tuple[list[Track], np.ndarray]:
    tracks, times = _link(crowds)
    if not tracks:
        raise UserError(f'{name}: no person found')
    return _joined_across_cuts(tracks, np.diff(times, append=duration)), times


def _prominent(tracks: Sequence[Track]) -> list[Track]:
    return [track for track in tracks if track.prominence > 0.1 * tracks[0].prominence]


def _motion(track: Track, name: str, times: np.ndarray, duration: float, size: tuple[int, int] | None) -> Motion:
    arrays = track.arrays(len(times))
    return Motion(name, arrays['keypoints'], times, duration, size).with_arrays(arrays)


def _link(crowds: Iterable[Crowd]) -> tuple[list[Track], np.ndarray]:
    """Each person's track, the most prominent (largest, for longest) first, and the frames' times."""
    tracks: list[Track] = []
    recent: list[Track] = []
    times = array('d')
    for frame, (time, crowd) in enumerate(crowds):
        times.append(time)
        people = [person for person in crowd if is_person(person['keypoints'])]
        poses = [person['keypoints'] * ~strays(person['keypoints'])[:, None] for person in people]
        for pose, person, track in zip(poses, people, _matches(poses, recent, time), strict=True):
            if track is None:
                track = Track(start=found_points(pose)[:, 0].mean())
                tracks.append(track)
                recent.append(track)
            track.add(frame, time, pose, person)
        recent.sort(key=lambda track: (track.last_seen < time, -track.prominence))
        del recent[len(people) + MAX_ABSENT_TRACKS :]
    return sorted(tracks, key=lambda track: -track.prominence), np.array(times)


def _matches(poses: Sequence[np.ndarray], tracks: Sequence[Track], time: float) -> list[Track | None]:
    """The track that each pose continues, if any."""
    costs = np.array([[track.cost(time, pose) for track in tracks] for pose in poses]).reshape(len(poses), len(tracks))
    continuing = np.tanh(costs) + 9 * np.isinf(costs)
    # Each pose may also start a track, at a price that stops a chain of swaps from being the cheaper way.
    starting = np.where(np.eye(len(poses)), 1.0, np.inf)
    _, columns = linear_sum_assignment(np.hstack([continuing, starting]))
    return [tracks[column] if column < len(tracks) else None for column in columns]


def _joined_across_cuts(tracks: list[Track], periods: np.ndarray) -> list[Track]:
    """Whoever is alone in view while the main person is not in it is taken for the main person, in another shot."""
    main, *others = tracks
    headcount = np.bincount(np.concatenate([track.seen_in for track in tracks]))
    apart = []
    for track in others:
        frames = track.seen_in
        alone = np.mean(headcount[frames] == 1) > 0.5
        if alone and periods[frames].sum() >= SHORTEST_SHOT and not np.isin(frames, main.seen_in).any():
            main.absorb(track)
        else:
            apart.append(track)
    return [main, *apart]
