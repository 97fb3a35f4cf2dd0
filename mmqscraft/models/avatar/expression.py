"""A driver's expressions as changes to another face. All is in metres, on the head at rest."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import FACE_SHAPES, template
from mmqscraft.models.avatar.face import aligned, irises_in
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.marks import has_face
from mmqscraft.poses.face_mesh import AROUND_EYES, EYELIDS, MOUTH
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.smoothing import averaged

SAMPLE = 500  # Frames from which a driver's own features are told.
FADING = 0.15  # Seconds in which an expression comes and goes with the sight of the face.
SAME_FACE, OTHER_FACE = 0.0008, 0.0014  # Between two meshes' points, on average.
USUAL_EYE, SHUT_EYE = 0.009, 0.0045  # Between the lids. A photo with less than the second has caught a blink.
SHUTTING = 0.15, 0.5  # In an open eye's gap. The detector leaves a shut one ajar.
GAZE_FEATURE = 0.0007  # So much of where an iris lies is the eye's own shape.
EMPHASIS = 1.1  # The detector understates each expression, and ours lack the creases that make one plain.
CLEAR_FACE = 90  # Pixels from the brow to the chin.
SHORT_FACE = 0.13  # The same in metres, which any face exceeds.
NEAR_LIDS = AROUND_EYES[:, :32]
EYES, WIDTH = [1, 2], 3  # Among the traits.
# Each trait is the distance from one point to another along an axis. Faces at ease differ in it by the last figure.
_STARTS, _ENDS, _AXES, _FEATURES = map(
    np.array,
    zip(
        (13, 14, 1, 0),  # Between the lips.
        (159, 145, 1, 0),  # Between the lids.
        (386, 374, 1, 0),
        (61, 291, 0, 0.006),  # The mouth's width.
        (61, 0, 1, 0.003),  # The lift of its corners.
        (291, 0, 1, 0.003),
        (2, 0, 1, 0.004),  # Below the nose.
        (2, 152, 1, 0.007),
        (105, 33, 1, 0.005),  # The brows' height.
        (334, 263, 1, 0.005),
        strict=True,
    ),
)
# The shapes that may make up a difference in those traits, and how much of each is commonly seen.
_MAKING_UP = {
    ('jawOpen',): 0.3,
    ('mouthSmileLeft', 'mouthSmileRight'): 0.4,
    ('mouthPucker',): 0.3,
    ('mouthUpperUpLeft', 'mouthUpperUpRight'): 0.15,
    ('mouthLowerDownLeft', 'mouthLowerDownRight'): 0.25,
    ('eyeBlinkLeft',): 0.6,
    ('eyeBlinkRight',): 0.6,
    ('browInnerUp', 'browOuterUpLeft', 'browOuterUpRight'): 0.3,
}


class Expression(NamedTuple):
    """As a change from the photo's."""

    moves: np.ndarray  # (POINTS, 3)
    gaze: np.ndarray  # (2, 2): how far each iris moves, across and down.

    def scaled(self, share: float) -> Expression:
        return Expression(share * self.moves, share * self.gaze)


class Mimicry:
    """Changes count from the driver's own face with the photo's expression, so that neither need be neutral.

    That is the driver's usual face, given the photo's open mouth or smile. If the photo is one of the driver's
    frames, it is that frame. `sample` is some frames of the driver, of which at least one has a face.
    """

    def __init__(self, figure: Figure, sample: Motion) -> None:
        assert figure.face is not None
        assert sample.face is not None
        self.face = figure.face
        self.irises = figure.irises
        found = has_face(sample)
        faces = aligned(sample.face[found, :, :3], self.face)
        misfits = np.linalg.norm(faces - self.face, axis=-1).mean(1)
        sameness = mesh.ramp(misfits.min(), OTHER_FACE, SAME_FACE)

        def typical(values: np.ndarray) -> np.ndarray:
            return sameness * values[misfits.argmin()] + (1 - sameness) * np.median(values, axis=0)

        self.their_eyes = _open_eyes(np.percentile(traits(faces)[:, EYES], 60, axis=0))
        self.eye_size = (_open_eyes(traits(self.face)[EYES]) / self.their_eyes) ** (1 - sameness)
        wanted = traits(self.face)
        wanted[EYES] /= self.eye_size
        self.reference = _with_traits(typical(faces), wanted)
        self.mouth_size = np.clip(wanted[WIDTH] / traits(self.reference)[WIDTH], 0.7, 1.2)
        self.usual_gaze = self.gaze = np.zeros((2, 2))
        if sample.irises is not None and self.irises is not None and sample.irises[found, :, 0, 3].all():
            self.usual_gaze = typical(irises_in(sample.face[found], sample.irises[found], self.face)[..., :2])
            self.gaze = _beyond(self.usual_gaze - self.irises[:, :2], GAZE_FEATURE)

    def __call__(self, face: np.ndarray, irises: np.ndarray | None) -> Expression:
        """From one frame's landmarks."""
        now = aligned(face[None, :, :3], self.reference)[0]
        moves = (now - self.reference) * (self.mouth_size, EMPHASIS, 1)
        moves[NEAR_LIDS, 1] *= self.eye_size
        # Lips and lids are as far apart as the driver's, so that they shut when those do.
        self._part(moves, MOUTH, _gaps(now, MOUTH), of_upper=0.3)
        for lids in EYELIDS:
            gaps = _gaps(now, lids)
            openness = mesh.ramp(gaps.max() / self.their_eyes, *SHUTTING)
            self._part(moves, lids, self.eye_size * openness * gaps, of_upper=0.85)
        if irises is None or not (self.usual_gaze.any() and irises[:, 0, 3].all()):
            return Expression(moves, np.zeros((2, 2)))
        glance = irises_in(face[None], irises[None], self.face)[0, :, :2] - self.usual_gaze
        return Expression(moves, self.gaze + glance.mean(0))

    def _part(self, moves: np.ndarray, lines: np.ndarray, gaps: np.ndarray, of_upper: float) -> None:
        """Changes the moves, in place, so that an upper and a lower line end up so far apart."""
        upper, lower = lines
        ours = (self.face + moves)[:, 1]
        lacking = gaps - (ours[lower] - ours[upper])
        moves[upper, 1] -= of_upper * lacking
        moves[lower, 1] += (1 - of_upper) * lacking


class Expressions:
    """A whole motion's, for one figure."""

    def __init__(self, motion: Motion, figure: Figure) -> None:
        found = has_face(motion) & (figure.face is not None)
        nearby = averaged(found * 1.0, motion.times, FADING) if motion.continuous else found
        self.motion = motion
        self.shares = found * (2 * nearby - 1).clip(0)
        if found.any():
            sample = motion[found.argmax() :: len(motion) // SAMPLE + 1]
            self.shares = self.shares * _clearness(sample, figure)
            self.mimicry = Mimicry(figure, sample)

    def __getitem__(self, frame: int) -> Expression | None:
        """None where the photo's own stays."""
        if self.motion.face is None or not self.shares[frame]:
            return None
        irises = None if self.motion.irises is None else self.motion.irises[frame]
        return self.mimicry(self.motion.face[frame], irises).scaled(self.shares[frame])


def _clearness(sample: Motion, figure: Figure) -> float:
    """From 0 to 1. A small face's landmarks are mostly noise, which a larger face would show."""
    assert sample.face is not None
    height = np.median(np.ptp(sample.face[has_face(sample), :, 1], axis=1))
    return min(height / min(CLEAR_FACE, SHORT_FACE * figure.canvas.photo_scale), 1)


def traits(faces: np.ndarray) -> np.ndarray:
    return faces[..., _ENDS, _AXES] - faces[..., _STARTS, _AXES]


def _gaps(face: np.ndarray, lines: np.ndarray) -> np.ndarray:
    upper, lower = face[lines, 1]
    return (lower - upper).clip(0)


def _open_eyes(gaps: np.ndarray) -> float:
    """How far apart the lids of someone with these two gaps are when open."""
    return float(USUAL_EYE + mesh.ramp(gaps.max(), SHUT_EYE, 1.6 * SHUT_EYE) * (gaps.max() - USUAL_EYE))


def _with_traits(face: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The face with the likeliest expression that gives it these traits, as far as they are no mere features."""
    shapes = _making_up()
    errors = 0.0003 + _FEATURES / 3
    effects = traits(shapes) / errors
    lacking = _beyond(wanted - traits(face), _FEATURES + 1e-9) / errors
    weights = np.linalg.solve(effects @ effects.T + np.eye(len(shapes)), effects @ lacking)
    return face + np.tensordot(weights, shapes, 1)


def _beyond(differences: np.ndarray, usual: np.ndarray | float) -> np.ndarray:
    return differences - usual * np.tanh(differences / usual)


@cache
def _making_up() -> np.ndarray:
    shapes = dict(zip(FACE_SHAPES, template().face_shapes, strict=True))
    return np.array([common * np.sum([shapes[name] for name in names], 0) for names, common in _MAKING_UP.items()])
