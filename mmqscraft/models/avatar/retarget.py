"""A driver's motion on another build: the same angles, with feet and touching hands put back in their places."""

from collections.abc import Iterator

import numpy as np

from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.marks import MARK, Sightings
from mmqscraft.models.avatar.posing import STRETCH, Build, gaps_of, measure_build, pixels_per_metre, stretches
from mmqscraft.models.avatar.skeleton import ACROSS, ALONG, BODY_FREEDOMS, JOINT, SIZE, SKELETON, SWAY, TURN, below
from mmqscraft.models.avatar.solver import Prior, solve
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.mocap.armature import SIDES
from mmqscraft.poses.motion import Motion

BUILD_FRAMES = 16
ANKLES, SHOULDERS, HIPS = (np.array(marks.both(name)) for name in ('ankle', 'shoulder', 'hip'))
SOLES = np.array(marks.both('heel') + marks.both('big_toe'))
GRIPS = np.array(marks.both('middle1'))
TOUCHED = np.array([MARK['nose'], *marks.both('ear'), *SHOULDERS, *HIPS, *marks.both('knee'), *marks.both('elbow')])
TOUCHING = 0.22  # Metres. A hand nearer than this to one of those, or to the other hand, keeps its place beside it.
SHOWN = 0.1  # The share of frames in which a limb must be seen to be driven.
MARGIN = 0.2  # Metres between the trunk and the picture's side.
CROWN = 0.17  # Metres from the nose to the top of the head.
SMALLEST = 0.7
_LIMB_FREEDOMS = tuple(
    freedom
    for freedom in BODY_FREEDOMS
    if freedom.channel <= SWAY and SKELETON.joints[freedom.joint].endswith(('shoulder', 'elbow', 'hip', 'knee'))
)
_PLACED = np.concatenate([ANKLES, GRIPS])
_KEPT = np.concatenate([_PLACED, SOLES, TOUCHED])


class Retargeting:
    """Onto a person who has this `posture` in a photo of `size`, in metres. `seen` are the marks that it shows."""

    def __init__(self, build: Build, posture: np.ndarray, seen: np.ndarray, size: np.ndarray) -> None:
        self.build = build
        self.posture = posture
        self.size = size
        self.places = build.rig.marks_in(build.rig.pose(posture[None]))[0]
        self.stands = bool(seen[ANKLES].any())

    def __call__(self, motion: Motion) -> np.ndarray:
        """(T, J, CHANNELS) postures."""
        if not motion.continuous and len(motion) > 1:
            return np.concatenate([self(motion[frame : frame + 1]) for frame in range(len(motion))])
        motion = joined_shots(motion)
        rig = template().rig
        scale = pixels_per_metre(rig, motion)
        sample = Sightings.of(motion[:: len(motion) // BUILD_FRAMES + 1], scale)
        driver = measure_build(rig, sample)[0]
        theirs = np.concatenate([postures.astype(np.float32) for postures, _ in stretches(driver, motion, scale)])
        shown = sample.seen.mean(0) > SHOWN
        grounded = self.stands and bool(shown[ANKLES].any())
        ours = self._angles(theirs, shown)
        their_places, our_places = _places(driver, theirs), _places(self.build, ours)
        ratio = self._size_ratio(driver, theirs, grounded)
        start, path = self._anchor(self.places[None], grounded)[0], self._anchor(their_places, grounded)
        if grounded:  # A jump at the start is not the floor.
            path[0, 1] = max(path[0, 1], np.percentile(path[motion.times <= motion.times[0] + 1, 1], 50))
        travel = (self._anchor(their_places, grounded) - path[0]) * ratio
        shifts = start - self._anchor(our_places, grounded)
        shifts += travel * self._travel_kept(our_places[..., :2] + shifts[:, None], travel)
        ours[:, 0, ACROSS : ALONG + 1] += shifts
        our_places[..., :2] += shifts[:, None]
        goals = self._goals(their_places * ratio, our_places, grounded, shown)
        ours = np.concatenate(list(self._reaching(ours, goals, gaps_of(motion))))
        return self._shrunk_to_fit(ours, our_places, start) if grounded else ours

    def _angles(self, theirs: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """The driver's angles with our lengths. A limb that the driver never shows stays as in the photo."""
        ours = np.tile(self.build.ease.astype(np.float32), (len(theirs), 1, 1))
        ours[..., TURN] = theirs[..., TURN]
        ours[:, 0, ACROSS:] = self.posture[0, ACROSS:]
        ours[:, 0, SIZE] += theirs[:, 0, SIZE] - np.median(theirs[: len(theirs) // 4 + 1, 0, SIZE])
        for side in SIDES:
            for root, tell in (('shoulder', 'elbow'), ('hip', 'knee')):
                if not shown[marks.both(tell)].any():
                    ours[:, below(f'{side}_{root}')] = self.posture[below(f'{side}_{root}')]
        if not shown[HIPS].any():
            lower = SKELETON.index('root', 'pelvis')
            ours[:, lower, TURN] = self.posture[lower, TURN]
            ours[:, 0, SIZE] = self.posture[0, SIZE]
        return ours

    def _size_ratio(self, driver: Build, theirs: np.ndarray, grounded: bool) -> float:
        def length(build: Build, size: float) -> float:
            joints = build.rig.pose(build.ease[None]).places[0] * np.exp(size - build.ease[0, SIZE])
            top, bottom = ('left_hip', 'left_ankle') if grounded else ('neck', 'pelvis')
            return float(np.linalg.norm(joints[JOINT[top]] - joints[JOINT[bottom]]))

        return length(self.build, self.posture[0, SIZE]) / length(
            driver, np.median(theirs[: len(theirs) // 4 + 1, 0, SIZE])
        )

    @staticmethod
    def _anchor(places: np.ndarray, grounded: bool) -> np.ndarray:
        """(T, 2): the ground between the feet, or else the middle of the shoulders."""
        if grounded:
            return np.column_stack([places[:, ANKLES, 0].mean(1), places[:, SOLES, 1].max(1)])
        return places[:, SHOULDERS, :2].mean(1)

    def _travel_kept(self, places: np.ndarray, travel: np.ndarray) -> np.ndarray:
        """The share of the travel, across and down, with which the person stays in the picture."""
        watched = [MARK['nose'], *SHOULDERS, *(ANKLES if self.stands else ())]
        own = self.places[watched, :2]
        low = np.minimum(own, (MARGIN / 2, CROWN))
        high = np.maximum(own, self.size - (MARGIN / 2, 0.08))
        room = np.where(travel[:, None] > 0, high - places[:, watched], places[:, watched] - low).min(1)
        return ((room.clip(0) + 0.02) / np.abs(travel).clip(1e-9)).min(0).clip(0, 1)

    def _goals(self, theirs: np.ndarray, ours: np.ndarray, grounded: bool, shown: np.ndarray) -> np.ndarray:
        """(T, 4, 3): where the ankles and the hands belong. `theirs` are the driver's places, at our size."""
        goals = ours[:, _PLACED]
        if grounded:
            goals[:, :2] += (theirs[:, ANKLES] - ours[:, ANKLES]) - (theirs[:, ANKLES] - ours[:, ANKLES]).mean(
                1, keepdims=True
            )
        for side, grip in enumerate(GRIPS if shown[marks.both('wrist')].any() else ()):
            near = np.append(np.setdiff1d(TOUCHED, [marks.both('elbow')[side], SHOULDERS[side]]), GRIPS[1 - side])
            gaps = theirs[:, [grip]] - theirs[:, near]
            closeness = mesh.ramp(np.linalg.norm(gaps * (1, 1, 0.4), axis=-1), 1.5 * TOUCHING, 0)[..., None] ** 2
            moves = ours[:, near] + gaps - ours[:, [grip]]
            moves[:, -1] /= 2  # The other hand comes the other half of the way.
            goals[:, 2 + side] += (closeness * moves).sum(1) / (closeness.sum(1) + 0.02)
        return goals

    def _reaching(self, postures: np.ndarray, goals: np.ndarray, gaps: np.ndarray) -> Iterator[np.ndarray]:
        """Bends the limbs as little as will take their ends to the goals."""
        for start in range(0, len(postures), STRETCH):
            own = postures[start : start + STRETCH].astype(float)
            sightings = Sightings(*np.zeros((2, len(own), len(MARK), 3)))
            sightings.points[:, _PLACED] = goals[start : start + STRETCH]
            sightings.weights[:, _PLACED] = (200, 200, 0)
            prior = Prior.around(own, _LIMB_FREEDOMS, np.full(len(own) - 1, np.inf))._replace(spreads=np.array(0.08))
            yield solve(self.build.rig, own, sightings, _PLACED, prior, 3).astype(np.float32)

    def _shrunk_to_fit(self, postures: np.ndarray, places: np.ndarray, ground: np.ndarray) -> np.ndarray:
        """Someone who sits in the photo may be too tall for it when they stand. They step back."""
        allowed = ground[1] - min(self.places[MARK['nose'], 1], CROWN)
        share = np.clip(allowed / max(ground[1] - np.percentile(places[:, MARK['nose'], 1], 10), 1e-6), SMALLEST, 1)
        postures[:, 0, SIZE] += np.log(share)
        postures[:, 0, ACROSS : ALONG + 1] += (1 - share) * (ground - postures[:, 0, ACROSS : ALONG + 1])
        postures[:, 0, ACROSS : ALONG + 1] += (1 - share) * self.build.rig.joints[0, :2] * -1
        return postures


def _places(build: Build, postures: np.ndarray) -> np.ndarray:
    parts = np.array_split(postures, len(postures) // 1000 + 1)
    return np.concatenate([build.rig.marks_in(build.rig.pose(part)).astype(np.float32) for part in parts])
