"""Fitting the body to one photo: its build, its pose, its face, and the shape of its clothes and hair."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import Body, Part, Region, template
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.cutout import Cutout, cut_out
from mmqscraft.models.avatar.face import face_field
from mmqscraft.models.avatar.kinematics import Pose
from mmqscraft.models.avatar.lofts import Lofter
from mmqscraft.models.avatar.marks import Sightings
from mmqscraft.models.avatar.matte import Matte, matte_of
from mmqscraft.models.avatar.outline import NOBODY, Outline
from mmqscraft.models.avatar.posing import Build, calibrated, follow, measure_build, pixels_per_metre
from mmqscraft.models.avatar.prompts import Prompter
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.poses.motion import Motion
from mmqscraft.tracking.portrait import Portrait

LONG_HAIR = 0.09  # Metres below the ears.
BIG_HAIR = 0.32  # Metres across.
ONE_FRAME = np.zeros(0)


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
    landmarks = portrait.landmarks or Motion(
        'the photo', portrait.keypoints[None], np.zeros(1), 1, size_of(portrait.image)
    )
    scale = pixels_per_metre(template().rig, landmarks)
    sightings = Sightings.of(landmarks, scale)
    build, pose = _build_and_pose(sightings)
    skinning = build.rig.skinning(pose)[0]
    body, face = _with_face(landmarks, scale, skinning[JOINT['head']], build.rig.marks[marks.FACE])
    canvas = Canvas.around(portrait.image, scale, _posed(body, skinning))
    places = build.rig.marks_in(pose)[0]
    seen_face = None if face is None else mesh.moved(skinning[[JOINT['head']]], face)
    prompter = Prompter(canvas, body, _posed(body, skinning), places, sightings.seen[0], seen_face)
    cutout = cut_out(prompter, canvas.shrunk(np.array(portrait.mask)) > 127)
    matte = matte_of(
        canvas.cropped(canvas.photo),
        canvas.enlarged(cutout.person),
        canvas.enlarged(canvas.grown(cutout.hair, 0.02)),
        scale,
    )
    body = _with_lofts(canvas, body, skinning, cutout, canvas.pixels(places))
    opacity = cv2.resize(matte.opacity, canvas.shape[::-1], interpolation=cv2.INTER_AREA)
    outline = Outline(
        canvas,
        _owners(canvas, body, skinning, cutout),
        opacity,
        mesh.blended(body.skin, skinning),
        0.4 * matte.softness / scale,
    )
    pinned = np.zeros(len(body.vertices), bool)
    if face is not None:
        pinned[template().face_anchors[:, 0]] = True
        pinned = (mesh.blurred(pinned * 1.0, body.average, 2) > 0.03) & (body.scalp < 0.1)
    return Figure(canvas, build, sightings, pose, outline.fit(body, pinned), face, cutout, matte)


def _posed(body: Body, skinning: np.ndarray) -> np.ndarray:
    return mesh.moved(mesh.blended(body.skin, skinning), body.vertices) + body.nearness


def _build_and_pose(sightings: Sightings) -> tuple[Build, Pose]:
    """The pose is the very one that a driver with the same landmarks would give."""
    build, _ = measure_build(template().rig, sightings)
    biased = np.concatenate(
        [marks.HEAD, marks.FACE, *(marks.both(name) for name in ('shoulder', 'hip', 'heel', 'big_toe'))]
    )
    build = calibrated(build, follow(build, sightings, ONE_FRAME)[0], sightings, biased)
    return build, build.rig.pose(follow(build, sightings, ONE_FRAME))


def _with_face(landmarks: Motion, scale: float, head: np.ndarray, steady: np.ndarray) -> tuple[Body, np.ndarray | None]:
    """`head` is the head's map from rest, and `steady` the face's marks at rest."""
    plain = template()
    if landmarks.face is None or not marks.has_face(landmarks)[0]:
        return plain.body, None
    seen = landmarks.face[0, :, :3] / scale
    seen[:, 2] += (mesh.moved(head[None], steady) - seen[marks.STEADY_FACE])[:, 2].mean()
    face = mesh.unmoved(head[None], seen)
    vertices = plain.body.vertices.copy()
    vertices[face_field().vertices] += face_field()(face - plain.face_points)
    return replace(plain.body, vertices=vertices), face


def _with_lofts(canvas: Canvas, body: Body, skinning: np.ndarray, cutout: Cutout, places: np.ndarray) -> Body:
    if cutout.skirt is not None:
        rows = (places[marks.both('hip'), 1].mean() - np.linspace(0.12, 0.28, 9) * canvas.scale).clip(
            0, canvas.shape[0] - 1
        )
        waist = rows[cutout.skirt[rows.astype(int)].sum(1).argmin()]
        body = Lofter(canvas, body, skinning).with_skirt(cutout.skirt, waist)
    lofter = Lofter(canvas, body, skinning)
    ears = places[marks.both('ear')].mean(0)
    # A beard is no sign of hair at the back.
    is_beard = canvas.grown(
        rasterise(lofter.pixels, body.faces[body.face_parts == Part.HEAD], canvas.shape).covered, 0.004
    )
    is_beard[: max(int(ears[1]), 0)] = False
    hair = canvas.opened(cutout.hair & ~is_beard, 0.003)
    is_long = hair[max(int(ears[1] + LONG_HAIR * canvas.scale), 0) :].sum() > 0.0005 * canvas.scale**2
    if is_long or hair.any(0).sum() > BIG_HAIR * canvas.scale:
        body = lofter.with_hair(hair, ears)
    return body


def _owners(canvas: Canvas, body: Body, skinning: np.ndarray, cutout: Cutout) -> np.ndarray:
    """The region that each pixel of the person shows: by the masks, or else the nearest."""
    pixels = canvas.pixels(_posed(body, skinning))
    trunk = rasterise(pixels, body.faces[body.face_regions == Region.BODY], canvas.shape).covered
    masks = [trunk & ~cutout.head & ~cutout.arms[0] & ~cutout.arms[1], cutout.head, *cutout.arms]
    return np.where(
        canvas.grown(cutout.person, 0.004), np.argmin([canvas.distance(mask) for mask in masks], axis=0), NOBODY
    )
