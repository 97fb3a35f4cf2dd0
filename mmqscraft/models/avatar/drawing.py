"""One look in one pose, as pixels."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS_IN_FRONT, FEET, HANDS, Part
from mmqscraft.models.avatar.face import face_field
from mmqscraft.models.avatar.look import Look
from mmqscraft.models.avatar.paint import (
    CARRIED,
    LIGHT,
    PHOTO_X,
    PHOTO_Y,
    RED,
    TRUST,
    Surface,
    paint_edges,
    paint_faces,
    paint_veil,
)
from mmqscraft.models.avatar.pixels import packed
from mmqscraft.models.avatar.raster import interpolate, rasterise
from mmqscraft.models.avatar.shadows import arm_shade
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.poses.mocap.armature import unit

LAMP = unit(np.array([0, -0.5, -1], np.float32))  # Above the camera.
SHADING, HAND_SHADING = 0.22, 0.5  # The share of the light that comes from the lamp.
OVERLAP = 0.02  # Metres. A surface further behind an outline than this is another one.
_PROBES = np.vstack([np.eye(3), (1 - np.eye(3)) / 2, np.full(3, 1 / 3)])  # A triangle's corners, sides and middle.


class Shape(NamedTuple):
    """In metres."""

    points: np.ndarray
    normals: np.ndarray
    veil: np.ndarray
    veil_opacity: float


class Drawing:
    def __init__(self, look: Look) -> None:
        self.look = look
        body = look.body
        self.edges = mesh.edges(body.faces)
        self.photo = packed(cv2.cvtColor(look.photo, cv2.COLOR_RGB2RGBA))
        self.atlas = packed(look.atlas.pixels)
        probes = _PROBES @ look.atlas.corners
        self.whole = (look.atlas.pixels[probes[..., 1].astype(int), probes[..., 0].astype(int), 3] > 252).all(1)
        self.veil_skin = sparse.csr_array(look.veil.weights)
        rounds = np.where(
            body.among(*HANDS, Part.HEAD)[:, None],
            *(mesh.blurred(mesh.normals(body.vertices, body.faces), body.average, n) for n in (1, 5)),
        )
        self.normals = unit(rounds).astype(np.float32)
        self.shading = np.where(body.among(*HANDS), HAND_SHADING, SHADING).astype(np.float32)
        self.own_skinning = look.build.rig.skinning(look.build.rig.pose(look.posture[None]))[0]
        self.own = self.shape(self.own_skinning)
        self.carried = np.zeros((len(body.vertices), CARRIED), np.float32)
        self.carried[:, [PHOTO_X, PHOTO_Y]] = look.places
        seen = mesh.ramp(-self.own.normals[:, 2], -0.1, 0.3) * np.where(body.among(*HANDS), look.trust, 1)
        self.soles = np.stack([np.flatnonzero(body.among(foot))[:300:3] for foot in FEET])
        self.forearms = np.flatnonzero(body.nearness[:, 2] < -0.8 * ARMS_IN_FRONT)
        self.pickiness = np.float32(0.2) * (body.among(Part.HEAD) & (body.scalp < 0.5))  # A stretched face shows most.
        self.own_facing = np.where(body.among(*FEET), 1, -self.own.normals[:, 2])
        usual = self._light(np.float32(0.75))
        self.own_light = usual + seen * (
            self._light(self.own.normals @ LAMP) * arm_shade(self.own.points, self.forearms) - usual
        )
        self.tints = np.where(body.among(Part.HEAD)[:, None], 1, body.tints).astype(np.float32)
        self.carried[:, RED:] = self.tints

    def shape(self, skinning: np.ndarray, expression: np.ndarray | None = None) -> Shape:
        """`expression` is the move of each vertex of the head, at rest."""
        body, veil = self.look.body, self.look.veil
        vertices = body.vertices
        if expression is not None:
            vertices = vertices.copy()
            vertices[face_field().vertices] += expression
        maps = mesh.blended(body.skin, skinning)
        normals = unit(np.einsum('vij,vj->vi', maps[..., :3], self.normals))
        turn = skinning[JOINT['head'], :, :3] @ np.linalg.inv(self.own_skinning[JOINT['head'], :, :3])
        opacity = float(mesh.ramp(unit(turn[:, 2])[2], 0.45, 0.8))
        return Shape(
            mesh.moved(maps, vertices) + body.nearness,
            normals,
            mesh.moved(mesh.blended(self.veil_skin, skinning), veil.vertices),
            opacity,
        )

    def draw(self, shape: Shape, scale: float, box: tuple[int, int, int, int]) -> np.ndarray:
        """The premultiplied RGBA pixels of the box: left, top, right and bottom, at `scale` pixels a metre."""
        look, (left, top, right, bottom) = self.look, box
        corner = np.array([left, top, 0], np.float32)
        carried = self.carried.copy()
        # The photo is trusted until the surface is seen much wider than it was there.
        stretch = (0.25 + self.own_facing) / (0.25 - shape.normals[:, 2].clip(max=0))
        carried[:, TRUST] = look.trust * mesh.ramp(stretch - self.pickiness, 0.35, 0.65)
        carried[:, LIGHT] = self._light(shape.normals @ LAMP) * arm_shade(shape.points, self.forearms) / self.own_light
        points = shape.points * np.float32(scale) - corner
        surface = Surface(points, look.body.faces, carried, look.atlas.corners, self.whole, self.photo, self.atlas)
        raster = rasterise(points, look.body.faces, (bottom - top, right - left))
        out = np.zeros(raster.faces.shape, np.uint32)
        paint_faces(surface, raster.faces, out)
        paint_edges(surface, self.edges, raster.depth, max(look.softness * scale, 1.2), OVERLAP * scale, out)
        if shape.veil_opacity and len(shape.veil):
            self._draw_veil(shape.veil * np.float32(scale) - corner, shape.veil_opacity, raster.depth, out)
        return out[..., None].view(np.uint8)

    def _draw_veil(self, points: np.ndarray, opacity: float, depth: np.ndarray, out: np.ndarray) -> None:
        veil = self.look.veil
        (left, top), (right, bottom) = (end[:2].clip(0).astype(int) for end in (points.min(0), points.max(0) + 1))
        window = slice(top, bottom), slice(left, right)
        points = points - (left, top, 0)
        raster = rasterise(points, veil.faces, depth[window].shape, depth[window])
        places = interpolate(raster, points, veil.faces, veil.places)
        patch = np.ascontiguousarray(out[window])
        paint_veil(raster.faces, places, packed(veil.pixels), opacity, patch)
        out[window] = patch

    def _light(self, towards_lamp: np.ndarray) -> np.ndarray:
        return 1 + self.shading * (towards_lamp.clip(-0.2) - 1)
