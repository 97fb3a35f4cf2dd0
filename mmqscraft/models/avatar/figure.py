"""Fitting the body to one photo: its build, its pose, its face, and the shape of its clothes and hair."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import Body, Part, Region, template
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.cutout import Cutout, cut_out
from mmqscraft.models.avatar.face import JAW, irises_in, shaped
from mmqscraft.models.avatar.kinematics import Pose
from mmqscraft.models.avatar.lofts import Lofter
from mmqscraft.models.avatar.marks import Sightings
from mmqscraft.models.avatar.masks import hull
from mmqscraft.models.avatar.matte import Matte, matte_of
from mmqscraft.models.avatar.outline import NOBODY, Outline
from mmqscraft.models.avatar.posing import Build, calibrated, follow, measure_build, pixels_per_metre
from mmqscraft.models.avatar.prompts import Prompter
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.poses.mocap.armature import unit
from mmqscraft.poses.motion import Motion
from mmqscraft.tracking.portrait import Portrait

# In metres.
LONG_HAIR = 0.09  # Below the ears.
BIG_HAIR = 0.32  # Across.
BUST_OVERHANG = 0.07
LONGEST_BEARD = 0.06
WAIST = np.linspace(0.12, 0.28, 9)  # Above the hips. A skirt starts at the narrowest of these.
_ONE_FRAME = np.zeros(0)
# The marks that a detector puts in a different place on each person.
_BIASED = np.concatenate([marks.HEAD, marks.FACE, *map(marks.both, ('shoulder', 'hip', 'heel', 'big_toe'))])


@dataclass(frozen=True)
class Figure:
    """A person as one photo shows them."""

    canvas: Canvas
    build: Build
    sightings: Sightings
    pose: Pose
    body: Body
    face: np.ndarray | None  # (468, 3): their face's mesh, on the head at rest.
    cutout: Cutout
    matte: Matte  # Over the canvas's box, at the photo's resolution.
    irises: np.ndarray | None  # (2, 3), as `irises_in` gives them.

    @property
    def is_bust(self) -> bool:
        return marks.is_bust(self.sightings.seen[0])

    @property
    def overhang(self) -> float:
        """How far past its edges the photo is mirrored, in metres. A bust shows that at its least move."""
        return BUST_OVERHANG * self.is_bust

    @cached_property
    def skinning(self) -> np.ndarray:
        return self.build.rig.skinning(self.pose)[0]

    @cached_property
    def places(self) -> np.ndarray:
        """The marks in the photo."""
        return self.build.rig.marks_in(self.pose)[0]

    @cached_property
    def points(self) -> np.ndarray:
        """The vertices in the photo."""
        return _posed(self.body, self.skinning)


def fit_figure(portrait: Portrait) -> Figure:
    landmarks = portrait.landmarks
    if landmarks is None:
        landmarks = Motion('the photo', portrait.keypoints[None], np.zeros(1), 1, size_of(portrait.image))
    scale = pixels_per_metre(template().rig, landmarks)
    sightings = Sightings.of(landmarks, scale)
    build, pose = _build_and_pose(sightings)
    skinning, places = build.rig.skinning(pose)[0], build.rig.marks_in(pose)[0]
    head = skinning[[JOINT['head']]]
    seen_face = _face_in_place(landmarks, scale, places)
    face = None if seen_face is None else mesh.unmoved(head, seen_face)
    body = template().body if face is None else shaped(template().body, face)

    canvas = Canvas.around(portrait.image, scale, _posed(body, skinning))
    prompter = Prompter(canvas, body, _posed(body, skinning), places, sightings.seen[0], seen_face)
    neighbours = canvas.shrunk(portrait.of_neighbours.view(np.uint8)) > 0
    cutout = cut_out(prompter, canvas.shrunk(np.array(portrait.mask)) > 127, neighbours)
    soft = canvas.enlarged(canvas.grown(cutout.hair, 0.02))
    matte = matte_of(canvas.cropped(canvas.photo), canvas.enlarged(cutout.person), soft, scale)
    if seen_face is not None:
        bearded = _with_beard(canvas, cutout.hair, seen_face)
        body = shaped(template().body, mesh.unmoved(head, bearded))
        cutout = cutout._replace(
            hair=cutout.hair & ~canvas.grown(hull(canvas.pixels(bearded[JAW]), canvas.shape), 0.006)
        )

    body = _with_lofts(canvas, body, skinning, cutout, canvas.pixels(places))
    outline = Outline(
        canvas,
        owners=_owners(canvas, body, skinning, cutout),
        matte=cv2.resize(matte.opacity, canvas.shape[::-1], interpolation=cv2.INTER_AREA),
        maps=mesh.blended(body.skin, skinning),
        rim=0.4 * matte.softness / scale,
    )
    body = outline.fit(body, _face_vertices(body) & (face is not None))
    return Figure(canvas, build, sightings, pose, body, face, cutout, matte, _irises(landmarks, face))


def _irises(landmarks: Motion, face: np.ndarray | None) -> np.ndarray | None:
    if face is None or landmarks.face is None or landmarks.irises is None or not landmarks.irises[..., 3].all():
        return None
    return irises_in(landmarks.face, landmarks.irises, face)[0]


def _posed(body: Body, skinning: np.ndarray) -> np.ndarray:
    return mesh.moved(mesh.blended(body.skin, skinning), body.vertices) + body.nearness


def _build_and_pose(sightings: Sightings) -> tuple[Build, Pose]:
    """The pose is the very one that a driver with the same landmarks would give."""
    build = measure_build(template().rig, sightings)
    build = calibrated(build, follow(build, sightings, _ONE_FRAME)[0], sightings, _BIASED)
    return build, build.rig.pose(follow(build, sightings, _ONE_FRAME))


def _face_in_place(landmarks: Motion, scale: float, places: np.ndarray) -> np.ndarray | None:
    """The face's mesh in metres, at the depth of the body's marks."""
    if landmarks.face is None or not marks.has_face(landmarks)[0]:
        return None
    face = landmarks.face[0, :, :3] / scale
    face[:, 2] += (places[marks.FACE] - face[marks.STEADY_FACE])[:, 2].mean()
    return face


def _with_beard(canvas: Canvas, hair: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The face's mesh with its jaw moved out to where a beard ends. Hair that goes on further is no beard."""
    outwards = unit((face[JAW] - face[marks.STEADY_FACE].mean(0)) * (1, 1, 0))
    steps = np.arange(0.004, LONGEST_BEARD, 0.002)
    is_hair = canvas.at(hair, canvas.pixels(face[JAW, None] + steps[:, None] * outwards[:, None]))
    lengths = (steps * is_hair).max(1) * ~is_hair[:, -1]
    bearded = face.copy()
    if lengths[len(JAW) // 2] > 0:  # At the chin.
        bearded[JAW] += np.convolve(lengths, [0.25, 0.5, 0.25], 'same')[:, None] * outwards
    return bearded


def _face_vertices(body: Body) -> np.ndarray:
    anchored = np.zeros(len(body.vertices))
    anchored[template().face_anchors[:, 0]] = 1
    return (mesh.blurred(anchored, body.average, 2) > 0.03) & (body.scalp < 0.1)


def _with_lofts(canvas: Canvas, body: Body, skinning: np.ndarray, cutout: Cutout, places: np.ndarray) -> Body:
    """`places` are the marks on the canvas."""
    if cutout.skirt is not None:
        rows = (places[marks.both('hip'), 1].mean() - WAIST * canvas.scale).clip(0, canvas.shape[0] - 1)
        waist = rows[cutout.skirt[rows.astype(int)].sum(1).argmin()]
        body = Lofter(canvas, body, skinning).with_skirt(cutout.skirt, waist)
    lofter = Lofter(canvas, body, skinning)
    ears = places[marks.both('ear')].mean(0)
    below_ears = (np.arange(canvas.shape[0])[:, None] - ears[1]) / canvas.scale
    # What lies on the throat, such as a shadow, is no sign of hair at the back.
    throat = rasterise(lofter.pixels, body.faces[body.face_parts == Part.HEAD], canvas.shape).covered & (below_ears > 0)
    hair = canvas.opened(cutout.hair & ~canvas.grown(throat, 0.004), 0.003)
    is_long = (hair & (below_ears > LONG_HAIR)).sum() > 0.0005 * canvas.scale**2
    is_big = hair.any(0).sum() > BIG_HAIR * canvas.scale
    return lofter.with_hair(hair, ears) if is_long or is_big else body


def _owners(canvas: Canvas, body: Body, skinning: np.ndarray, cutout: Cutout) -> np.ndarray:
    """The region that each pixel of the person shows: by the masks, or else the nearest."""
    pixels = canvas.pixels(_posed(body, skinning))
    trunk = rasterise(pixels, body.faces[body.face_regions == Region.BODY], canvas.shape).covered
    masks = [trunk & ~cutout.head & ~cutout.arms[0] & ~cutout.arms[1], cutout.head, *cutout.arms]
    nearest = np.argmin([canvas.distance(mask) for mask in masks], axis=0)
    return np.where(canvas.grown(cutout.person, 0.004), nearest, NOBODY)
