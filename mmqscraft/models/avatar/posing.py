"""Finding the postures in which a rig's marks lie where they were seen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.kinematics import Rig, apply
from mmqscraft.models.avatar.marks import MARK, Sightings
from mmqscraft.models.avatar.skeleton import (
    ACROSS,
    BEND,
    BODY_FREEDOMS,
    HAND_FREEDOMS,
    JOINT,
    PLACE,
    SIZE,
    SKELETON,
    SWAY,
    TURN,
    TWIST,
    usual_posture,
)
from mmqscraft.models.avatar.solver import Prior, indices, solve
from mmqscraft.parallel import in_parallel
from mmqscraft.poses.mocap.armature import SIDES, unit
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.skeleton import mirror_order

BODY_MARKS = np.concatenate([marks.JOINTS, marks.PALMS.ravel(), marks.KNUCKLES.ravel(), marks.FACE])
STEPS = BODY_STEPS, HAND_STEPS = 8, 5
STRETCH, OVERLAP = 64, 6  # Frames that are solved together, and those beyond them that have a say.
BUILD_FRAMES = 16
BUILD_LEEWAY = 1.6  # People differ so many times more than one person seems to, from frame to frame.
LIMBS = (('shoulder', 'elbow', 'wrist'), ('hip', 'knee', 'ankle'))
_SPANS = [
    *([MARK[f'{side}_{a}'], MARK[f'{side}_{b}']] for side in SIDES for limb in LIMBS for a, b in (limb[:2], limb[1:])),
    *([MARK[f'{side}_shoulder'], MARK[f'{side}_hip']] for side in SIDES),
    marks.both('shoulder'),
    marks.both('ear'),
    [MARK['face_234'], MARK['face_454']],
]
_MIRRORED = mirror_order(SKELETON.joints)


class Build(NamedTuple):
    """A person's proportions: where a detector finds their marks, and their posture when at ease."""

    rig: Rig
    ease: np.ndarray  # (J, CHANNELS)


def pixels_per_metre(rig: Rig, motion: Motion) -> float:
    """Roughly, for a person who is taken to be as tall as the rig. Bones that point at the camera look shorter."""
    sightings = Sightings.of(motion[:: len(motion) // 200 + 1], 1)
    starts, ends = np.transpose(_SPANS)
    lengths = np.linalg.norm((sightings.points[:, starts] - sightings.points[:, ends])[..., :2], axis=-1)
    ratios = lengths / np.linalg.norm(rig.marks[starts] - rig.marks[ends], axis=-1)
    known = ratios[sightings.seen[:, starts] & sightings.seen[:, ends] & (ratios > 0)]
    return float(np.percentile(known, 65)) if len(known) else 1.0


def measure_build(rig: Rig, sightings: Sightings) -> Build:
    """The proportions that suit some unrelated frames."""
    ease = usual_posture()
    apart = np.full(len(sightings.points) - 1, np.inf)
    prior = Prior.around(ease, BODY_FREEDOMS, apart)
    joints, channels = np.array(indices(BODY_FREEDOMS))
    of_build = (channels > SWAY) & (joints > 0)
    spreads = prior.spreads * np.where(of_build, BUILD_LEEWAY * np.sqrt(len(sightings.points)), 1)
    prior = prior._replace(spreads=spreads, paces=np.where(of_build, 1e-4, prior.paces))
    postures = solve(
        rig, _first_guess(Build(rig, ease), sightings, apart), sightings, BODY_MARKS, prior, 2 * BODY_STEPS
    )
    typical = np.median(postures, axis=0)
    ease[1:, ACROSS:] = ((typical + typical[_MIRRORED]) / 2)[1:, ACROSS:]
    ease[0, SIZE] = typical[0, SIZE]
    return Build(rig, ease)


def calibrated(build: Build, posture: np.ndarray, sightings: Sightings, chosen: np.ndarray) -> Build:
    """Moves the chosen marks to where one frame shows them, which takes out the detector's bias on this person."""
    rig = build.rig
    pose = rig.pose(posture[None])
    misses = (sightings.points - rig.marks_in(pose))[0]
    misses[marks.FACE, 2] -= misses[marks.FACE, 2].mean()
    misses[: marks.FACE[0], 2] = 0
    moves = apply(pose.turns[0, rig.carriers].mT, misses) / pose.sizes[0, rig.carriers, None]
    moves[~(np.isin(np.arange(len(moves)), chosen) & sightings.seen[0])] = 0
    return build._replace(rig=replace(rig, marks=rig.marks + moves))


def difference(posture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One posture less another, without whole turns."""
    change = posture - other
    change[0, TWIST] = np.angle(np.exp(1j * change[0, TWIST]))
    return change


def gaps_of(motion: Motion) -> np.ndarray:
    """The seconds from each frame to the next; infinite where they have nothing to do with each other."""
    gaps = np.diff(motion.times).clip(1e-3) if motion.continuous else np.full(len(motion) - 1, np.inf)
    gaps[np.array(motion.cuts, int) - 1] = np.inf
    return gaps


def stretches(build: Build, motion: Motion, scale: float) -> Iterator[np.ndarray]:
    """The frames' postures, a stretch at a time. `scale` is in pixels a metre."""
    gaps = gaps_of(motion)

    def solved(start: int) -> np.ndarray:
        end = min(start + STRETCH + OVERLAP, len(motion))
        return follow(build, Sightings.of(motion[start:end], scale), gaps[start : end - 1])

    earlier = None
    for postures in in_parallel(solved, range(0, len(motion), STRETCH)):
        if earlier is not None:  # The last stretch ran on into this one, and fades into it.
            opening = postures[: len(earlier)]
            whole_turns = np.round((earlier - opening)[-1, 0, TWIST] / (2 * np.pi))
            postures[:, 0, TWIST] += 2 * np.pi * whole_turns
            opening += np.linspace(1, 0, len(earlier) + 1)[:-1, None, None] * (earlier - opening)
        earlier = postures[STRETCH:]
        yield postures[:STRETCH]


class Solution(NamedTuple):
    """A motion on the body of the person who made it."""

    build: Build
    postures: np.ndarray  # (T, J, CHANNELS)
    scale: float  # Pixels a metre.
    shown: np.ndarray  # (MARKS,): the share of frames in which each is seen.


def on_own_build(rig: Rig, motion: Motion) -> Solution:
    scale = pixels_per_metre(rig, motion)
    sample = Sightings.of(motion[:: len(motion) // BUILD_FRAMES + 1], scale)
    build = measure_build(rig, sample)
    postures = np.concatenate([each.astype(np.float32) for each in stretches(build, motion, scale)])
    return Solution(build, postures, scale, sample.seen.mean(0))


def follow(build: Build, sightings: Sightings, gaps: np.ndarray, steps: tuple[int, int] = STEPS) -> np.ndarray:
    """(T, J, CHANNELS) postures, for frames that are so many seconds apart."""
    body_steps, hand_steps = steps
    start = _first_guess(build, sightings, gaps)
    postures = solve(build.rig, start, sightings, BODY_MARKS, Prior.around(build.ease, BODY_FREEDOMS, gaps), body_steps)
    for hand, freedoms in zip(marks.HANDS, HAND_FREEDOMS, strict=True):
        if sightings.seen[:, hand].any():
            prior = Prior.around(build.ease, freedoms, gaps)
            # Where the hand is not seen, the wrist stays as the body's rougher marks had it.
            joints, channels = indices(freedoms)
            from_body = np.array([freedom in BODY_FREEDOMS for freedom in freedoms])
            centres = np.where(from_body, postures[:, joints, channels], prior.centres)
            prior = prior._replace(centres=centres, spreads=prior.spreads * np.where(from_body, 0.5, 1))
            postures = solve(build.rig, postures, sightings, hand, prior, hand_steps)
    return postures


def _first_guess(build: Build, sightings: Sightings, gaps: np.ndarray) -> np.ndarray:
    """The trunk where it is seen, facing as the shoulders do, with each limb pointing the right way."""
    points, rig = sightings.points, build.rig
    postures = np.tile(build.ease, (len(points), 1, 1))
    postures[:, 0, TWIST] = _headings(rig, sightings, gaps)
    shoulders, hips = (points[:, marks.both(name)].mean(1) for name in ('shoulder', 'hip'))
    across, down, _ = (hips - shoulders).T * sightings.seen[:, marks.both('hip')].all(1)
    lean = np.arctan2(-across, down + 1e-9)
    postures[:, JOINT['pelvis'], BEND] = -lean * np.sin(postures[:, 0, TWIST])
    postures[:, JOINT['pelvis'], SWAY] = lean * np.cos(postures[:, 0, TWIST])
    pose = rig.pose(postures)
    for side in SIDES:
        for names in LIMBS:
            joints, ends = ([table[f'{side}_{name}'] for name in names[:2]] for table in (JOINT, MARK))
            at_rest = unit(rig.joints[joints[1]] - rig.joints[joints[0]])
            wanted = unit(apply(pose.turns[:, SKELETON.parents[joints[0]]].mT, points[:, ends[1]] - points[:, ends[0]]))
            turn = Rotation.from_quat(np.column_stack([np.cross(at_rest, wanted), 1.001 + wanted @ at_rest]))
            known = (sightings.weights[:, ends, 0] > 0).all(1)
            postures[known, joints[0], TURN] = (turn.as_rotvec() @ rig.turn_axes[joints[0]])[known]
    postures[:, SKELETON.both('knee'), BEND] = 0.2  # Off the straight, or a flat sighting could bend it either way.
    postures[:, SKELETON.both('hip'), BEND] -= 0.1
    weights = np.square(sightings.weights[:, marks.JOINTS, :1])
    misses = (points[:, marks.JOINTS] - rig.marks_in(rig.pose(postures), marks.JOINTS))[..., :2]
    postures[:, 0, PLACE] += (weights * misses).sum(1) / weights.sum(1).clip(1e-9)
    return postures


def _headings(rig: Rig, sightings: Sightings, gaps: np.ndarray) -> np.ndarray:
    """The angle about the vertical in each frame. It keeps counting through full turns."""
    left, right = marks.both('shoulder')
    across, _, away = (sightings.points[:, left] - sightings.points[:, right]).T
    if not sightings.weights[:, left, 2].any():
        # Without depth, the shoulders' width tells how far they are turned, and the nose which way.
        nose = sightings.points[:, MARK['nose'], 0] - sightings.points[:, [left, right], 0].mean(1)
        width = 0.8 * np.linalg.norm(rig.marks[left] - rig.marks[right])
        away = np.sqrt((width**2 - across**2).clip(0)) * np.sign(nose) * sightings.seen[:, MARK['nose']]
    shots = np.split(across - 1j * away, np.flatnonzero(np.isinf(gaps)) + 1)
    return np.unwrap(np.angle(np.concatenate([gaussian_filter1d(shot, 1.5, mode='nearest') for shot in shots])))
