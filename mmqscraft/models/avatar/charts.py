"""The body's surface laid flat. Each part is unrolled like a label from a bottle, with its front in the middle."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS, LEGS, Body, Part
from mmqscraft.models.avatar.kinematics import Rig
from mmqscraft.models.avatar.raster import interpolate, rasterise
from mmqscraft.models.avatar.skeleton import BEND, CHANNELS, JOINT, SKELETON
from mmqscraft.poses.mocap.armature import SIDES, unit

FORWARDS = np.array([0, 0, -1.0])
FINER = {Part.HEAD: 1.5}  # Times the others' texels a metre.
GUTTER = 4  # Texels.
OVERHANG = 0.25  # Of a chart's width. Triangles across the seam reach so far past its right edge.


class Axis(NamedTuple):
    """A capsule, in metres."""

    start: np.ndarray
    end: np.ndarray
    radius: float
    ends: float  # How far the surface goes on past the start and the end.


class Chart(NamedTuple):
    faces: np.ndarray  # (F, 3): its triangles' vertices in the body.
    corners: np.ndarray  # (F, 3, 2): where those lie in it, in texels.
    shape: tuple[int, int]

    def unwrapped(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(V, C) values of the body's vertices as an (h, w, C) picture, and which texels are on the surface."""
        width = self.shape[1]
        flat = np.pad(self.corners.reshape(-1, 2), ((0, 0), (0, 1)))
        points = np.concatenate([flat, flat - (width, 0, 0)])
        faces = np.arange(len(points)).reshape(-1, 3)
        raster = rasterise(points, faces, self.shape)
        picture = interpolate(raster, points, faces, np.tile(values[self.faces.ravel()], (2, 1)))
        # The texels beside the surface are sampled too.
        distance, (rows, columns) = distance_transform_edt(~raster.covered, return_indices=True)
        return picture[rows, columns], distance <= GUTTER


def charts_of(body: Body, rig: Rig, texels_per_metre: float) -> dict[Part, Chart]:
    """The same place on the body has the same texel in every photo of a person."""
    upper, lower = np.diff(rig.joints[SKELETON.index('left_shoulder', 'left_elbow', 'left_wrist')], axis=0)
    straight = np.zeros((1, len(SKELETON), CHANNELS))
    straight[0, SKELETON.both('elbow'), BEND] = -np.arccos(unit(upper) @ unit(lower))
    pose = rig.pose(straight)
    vertices = mesh.moved(mesh.blended(body.skin, rig.skinning(pose)[0]), body.vertices)
    charts = {}
    for part, axis in _axes(pose.places[0]).items():
        if len(faces := body.faces[body.face_parts == part]):
            density = texels_per_metre * FINER.get(part, 1)
            charts[part] = _chart(vertices, faces, axis, density)
    return charts


def _axes(joints: np.ndarray) -> dict[Part, Axis]:
    at = {name: joints[joint] for name, joint in JOINT.items()}
    head = at['head'] + (0, -0.06, -0.005)
    axes = {
        Part.TRUNK: Axis(at['neck'] + (0, 0.08, 0), at['pelvis'] + (0, 0.03, -0.02), 0.16, 0.25),
        Part.HEAD: Axis(head, at['head'] + (0, 0.04, 0.005), 0.09, 0.15),
        Part.HAIR: Axis(at['head'] + (0, -0.06, 0.045), at['head'] + (0, 0.54, 0.085), 0.1, 0.15),
        Part.SKIRT: Axis(at['spine2'], at['pelvis'] + (0, 1, -0.02), 0.22, 0.02),
    }
    for side, arm, leg in zip(SIDES, ARMS, LEGS, strict=True):
        axes[arm] = Axis(at[f'{side}_shoulder'], at[f'{side}_wrist'], 0.055, 0.08)
        axes[leg] = Axis(at[f'{side}_hip'] - (0, 0.05, 0.02), at[f'{side}_ankle'], 0.075, 0.08)
    return axes


def _chart(vertices: np.ndarray, faces: np.ndarray, axis: Axis, density: float) -> Chart:
    length = np.linalg.norm(axis.end - axis.start)
    down = (axis.end - axis.start) / length
    across = unit(np.cross(FORWARDS, down))
    x, y, forwards = np.moveaxis(
        (vertices[faces] - axis.start) @ np.column_stack([across, down, np.cross(down, across)]), -1, 0
    )
    within = y.clip(0, length)
    along = within + axis.radius * np.arctan2(y - within, np.hypot(x, forwards)) + axis.ends
    around = np.arctan2(x, forwards) / (2 * np.pi) + 0.5
    around += (np.ptp(around, axis=1, keepdims=True) > 0.5) & (around < 0.5)
    height, width = (max(round(metres * density), 8) for metres in (length + 2 * axis.ends, 2 * np.pi * axis.radius))
    corners = np.stack([around.clip(0, 1 + OVERHANG) * width, (along * density).clip(0.5, height - 0.5)], -1)
    return Chart(faces, corners.astype(np.float32), (height, width))
