"""A driver's motion on another build: the same angles, with feet and touching hands put back in their places."""

import numpy as np

from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.busts import LEEWAY, bust_postures
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.marks import MARK, MARKS, Sightings
from mmqscraft.models.avatar.posing import STRETCH, Build, difference, on_own_build
from mmqscraft.models.avatar.skeleton import (
    ACROSS,
    BODY_FREEDOMS,
    JOINT,
    PLACE,
    SIZE,
    SKELETON,
    SWAY,
    TURN,
    below,
)
from mmqscraft.models.avatar.solver import Prior, solve
from mmqscraft.poses.cuts import joined_shots
from mmqscraft.poses.motion import Motion

SHOWN = 0.1  # The share of frames in which a limb must be seen to be driven.
TOUCHING = 0.33  # Metres. A hand nearer than this to a part of the body keeps its place beside that.
MARGIN = 0.1  # Metres between the trunk or the feet and the picture's edge.
SMALLEST = 0.7  # The least share of their size to which someone shrinks to fit into the picture.
SAME_POSE = 0.02  # Metres between two poses' joints, on average.
SAME_BUST = 0.004  # Any two heads and shoulders lie much alike.
SAME_SIZE = 0.15  # A driver's size seems to change by so much with their posture alone.
NOSE = MARK['nose']
ANKLES, HIPS, SHOULDERS, ELBOWS, GRIPS = (marks.both(name) for name in ('ankle', 'hip', 'shoulder', 'elbow', 'middle1'))
TOES = marks.both('big_toe')
_TOUCHED = [NOSE, *marks.both('ear'), *HIPS, *marks.both('knee')]
PLACED = np.array(ANKLES + TOES + GRIPS)
_LIMB_FREEDOMS = tuple(
    freedom
    for freedom in BODY_FREEDOMS
    if freedom.channel <= SWAY
    and SKELETON.joints[freedom.joint].endswith(('shoulder', 'elbow', 'hip', 'knee', 'ankle'))
)


def retargeted(motion: Motion, figure: Figure) -> np.ndarray:
    """The figure's (T, J, CHANNELS) postures. They start where it is in its photo, and stay in that."""
    if not motion.continuous and len(motion) > 1:
        return np.concatenate([retargeted(motion[frame : frame + 1], figure) for frame in range(len(motion))])
    motion = joined_shots(motion)
    driver, theirs, scale, shown_share = on_own_build(template().rig, motion)
    opening = motion.times <= motion.times[0] + 1
    their_size = np.median(theirs[opening, 0, SIZE])
    shown = shown_share > SHOWN
    alike, misfit = _most_alike(motion, scale, figure)
    if marks.is_bust(shown) or figure.is_bust:
        usual = np.median(theirs, axis=0)
        usual += mesh.ramp(misfit, SAME_BUST, SAME_BUST / 2) * difference(theirs[alike], usual)
        leeway = LEEWAY * (len(motion) > 1)
        parts = np.array_split(theirs, len(theirs) // 1000 + 1)
        return np.concatenate([bust_postures(part, usual, driver.rig, figure, leeway) for part in parts])
    stands = bool(figure.sightings.seen[0, ANKLES].any())
    steps = stands and bool(shown[ANKLES].any())

    ours = with_own_lengths(theirs, driver, figure, shown)
    if steps:  # They come nearer and go away as the driver does.
        growth = theirs[:, 0, SIZE] - their_size
        ours[:, 0, SIZE] += growth - SAME_SIZE * np.tanh(growth / SAME_SIZE)
    ratio = _length(figure.build, figure.pose.postures[0, 0, SIZE], steps) / _length(driver, their_size, steps)
    their_places = ratio * places_of(driver, theirs)
    # Where the driver strikes the photo's pose, whatever differs is only the builds', and is taken out.
    likeness = float(mesh.ramp(misfit, SAME_POSE, SAME_POSE / 2))
    ours += likeness * difference(figure.pose.postures[0], ours[alike])
    our_places = places_of(figure.build, ours)
    start = anchor_of(figure.places[None], stands)[0]
    shifts = start - anchor_of(our_places, stands)
    if steps or not stands:
        travel = _travel(anchor_of(their_places, stands), opening, likeness * (alike == 0))
        shifts += travel * share_that_fits(travel, our_places[..., :2] + shifts[:, None], figure, stands)
    ours[:, 0, PLACE] += shifts
    our_places[..., :2] += shifts[:, None]
    of_feet = steps * _stride_misses(their_places, our_places)
    of_hands = shown[marks.both('wrist')].any() * touch_misses(their_places, our_places)
    misses = np.concatenate([of_feet, of_hands], 1)
    goals = our_places[:, PLACED] + misses - likeness * misses[alike]
    for first in range(0, len(ours), STRETCH):
        frames = slice(first, first + STRETCH)
        ours[frames] = reaching(figure.build, ours[frames], goals[frames])
    if stands:
        step_back(ours, our_places[:, NOSE, 1], figure, start)
    return ours


def with_own_lengths(theirs: np.ndarray, driver: Build, figure: Figure, shown: np.ndarray) -> np.ndarray:
    """The driver's angles on the figure's bones. Limbs that the driver never shows stay as in the photo."""
    photo = figure.pose.postures[0]
    ours = theirs + (figure.build.ease - driver.ease).astype(np.float32)
    ours[:, 0, ACROSS:] = photo[0, ACROSS:]
    pelvis = JOINT['pelvis']
    if not shown[ELBOWS].any():
        arms = below('left_shoulder') | below('right_shoulder')
        ours[:, arms] = photo[arms]
    if not shown[marks.both('knee')].any():  # The driver's lean goes into the spine, as the legs cannot follow it.
        lower = below('left_hip') | below('right_hip')
        lower[pelvis] = True
        ours[:, JOINT['spine1'], TURN] += theirs[:, pelvis, TURN] - photo[pelvis, TURN]
        ours[:, lower] = photo[lower]
    return ours


def _most_alike(motion: Motion, scale: float, figure: Figure) -> tuple[int, np.ndarray]:
    """The frame whose joints lie most as the photo's do, and how far they are from those."""
    seen = figure.sightings.seen[0, marks.JOINTS]
    photo = figure.sightings.points[0, marks.JOINTS][seen, :2]
    frames = (motion.keypoints if motion.guesses is None else motion.guesses)[:, seen, :2] / scale
    photo, frames = (points - points.mean(-2, keepdims=True) for points in (photo, frames))
    frames *= ((frames * photo).sum((1, 2)) / np.square(frames).sum((1, 2)).clip(1e-9)).clip(0)[:, None, None]
    misfits = np.linalg.norm(frames - photo, axis=-1).mean(1)
    return int(misfits.argmin()), misfits.min()


def places_of(build: Build, postures: np.ndarray) -> np.ndarray:
    parts = np.array_split(postures, len(postures) // 1000 + 1)
    return np.concatenate([build.rig.marks_in(build.rig.pose(part)).astype(np.float32) for part in parts])


def _length(build: Build, size: float, of_legs: bool) -> float:
    """Of a leg or of the trunk, when the root has this log size."""
    joints = build.rig.pose(build.ease[None]).places[0] * np.exp(size - build.ease[0, SIZE])
    top, bottom = ('left_hip', 'left_ankle') if of_legs else ('neck', 'pelvis')
    return float(np.linalg.norm(joints[JOINT[top]] - joints[JOINT[bottom]]))


def anchor_of(places: np.ndarray, stands: bool) -> np.ndarray:
    """(T, 2): the ground between the feet, or else the middle of the shoulders."""
    if stands:
        return np.column_stack([places[:, ANKLES, 0].mean(1), places[:, marks.JOINTS, 1].max(1)])
    return places[:, SHOULDERS, :2].mean(1)


def _travel(path: np.ndarray, opening: np.ndarray, as_photo: float) -> np.ndarray:
    """From where it starts. A driver who starts in a jump, unlike the photo, has their floor lower down."""
    jump = max(np.median(path[opening, 1]) - path[0, 1], 0)
    return path - path[0] - (0, (1 - as_photo) * jump)


def share_that_fits(travel: np.ndarray, places: np.ndarray, figure: Figure, stands: bool) -> np.ndarray:
    """How much of the travel, across and down, leaves the person in the picture."""
    watched = [NOSE, *SHOULDERS, *ELBOWS, *(ANKLES if stands else ())]
    in_photo = figure.places[watched, :2]
    low = np.minimum(in_photo, (MARGIN, _headroom(figure)))
    high = np.maximum(in_photo, figure.canvas.photo_size - MARGIN)
    rooms = np.where(travel[:, None] > 0, high - places[:, watched], places[:, watched] - low).min(1)
    return ((rooms.clip(0) + MARGIN / 3) / np.abs(travel).clip(1e-9)).min(0).clip(0, 1)


def _headroom(figure: Figure) -> float:
    """From the nose to the top of the hair."""
    return float(figure.places[NOSE, 1] - figure.points[figure.body.scalp > 0, 1].min())


def _stride_misses(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """(T, 4, 3): how far the ankles and the toes are from moving as the driver's do, and so from staying planted."""
    misses = theirs[:, ANKLES + TOES] - ours[:, ANKLES + TOES]
    misses[..., :2] -= (anchor_of(theirs, stands=True) - anchor_of(ours, stands=True))[:, None]
    # Each has feet of their own size.
    misses[..., 1] -= np.median(misses[..., 1], axis=0)
    misses[:, 2:] -= np.median(misses[:, 2:] - misses[:, :2], axis=0)
    return misses


def touch_misses(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """(T, 2, 3): how far each hand is from being beside what the driver's is beside."""
    misses = []
    for side, grip in enumerate(GRIPS):
        near = [*_TOUCHED, SHOULDERS[1 - side], ELBOWS[1 - side], GRIPS[1 - side]]
        gaps = theirs[:, [grip]] - theirs[:, near]
        closeness = mesh.ramp(np.linalg.norm(gaps * (1, 1, 0.4), axis=-1, keepdims=True), TOUCHING, 0) ** 4
        moves = ours[:, near] + gaps - ours[:, [grip]]
        moves[:, -1] /= 2  # The other hand comes the other half of the way.
        misses.append((closeness * moves).sum(1) / (closeness.sum(1) + 0.005))
    return np.stack(misses, 1)


def reaching(build: Build, postures: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """With the limbs bent as little as will take their ends to the goals, in the picture."""
    sightings = Sightings(*np.zeros((2, len(postures), len(MARKS), 3)))
    sightings.points[:, PLACED] = goals
    sightings.weights[:, PLACED] = (300, 300, 0)
    prior = Prior.around(postures, _LIMB_FREEDOMS, np.full(len(postures) - 1, np.inf))._replace(spreads=np.array(0.08))
    return solve(build.rig, postures.astype(float), sightings, PLACED, prior, 3)


def step_back(postures: np.ndarray, noses: np.ndarray, figure: Figure, ground: np.ndarray) -> None:
    """Shrinks, in place, someone who would be too tall for the photo: one who sits in it, or who comes nearer."""
    room = ground[1] - min(figure.places[NOSE, 1], _headroom(figure))
    share = np.clip(room / max(ground[1] - np.percentile(noses, 0.5), 1e-6), SMALLEST, 1)
    postures[:, 0, SIZE] += np.log(share)
    postures[:, 0, PLACE] += (1 - share) * (ground - postures[:, 0, PLACE])
