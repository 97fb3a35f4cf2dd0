"""One look in one pose, as pixels."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from mmqscraft.models.avatar import marks, mesh, paint
from mmqscraft.models.avatar.body import FEET, HANDS, Body, Part, template
from mmqscraft.models.avatar.expression import Expression
from mmqscraft.models.avatar.folds import Folds
from mmqscraft.models.avatar.kinematics import apply
from mmqscraft.models.avatar.light import Light
from mmqscraft.models.avatar.look import Look
from mmqscraft.models.avatar.morphs import express
from mmqscraft.models.avatar.pixels import packed
from mmqscraft.models.avatar.raster import interpolate, rasterise
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.models.avatar.skull import slip
from mmqscraft.models.avatar.veil import Veil
from mmqscraft.poses.mocap.armature import unit

# In metres.
HAIR_BEHIND = 0.09
OVERLAP = 0.02  # A surface further behind an outline than this is another one.
VEIL_SLACK = 0.07  # How far behind the body's surface the veil still shows.
TUCKED = 0.006  # How far the hair's mesh shrinks, to stay out of sight under the veil.
SUNK = 0.003, 0.008  # How far the eyeballs and the teeth are set back, so that lids and lips can pass over them.
# The cosines of the turns over which the veil fades: its hair, its skin, and a cheek that the photo has turned away.
HAIR_FADES, SKIN_FADES, FAR_CHEEK_FADES = np.array([(0.3, 0.55), (0.55, 0.78), (0.9, 0.98)])
LEAST_SOFTNESS = 1.2  # Pixels.
HEAD = JOINT['head']
_PROBES = np.vstack([np.eye(3), (1 - np.eye(3)) / 2, np.full(3, 1 / 3)])  # A triangle's corners, sides and middle.
type Box = tuple[int, int, int, int]  # Left, top, right and bottom.


class Shape(NamedTuple):
    """In metres."""

    points: np.ndarray
    normals: np.ndarray
    veil: np.ndarray
    veil_opacity: np.ndarray
    head: np.ndarray  # (3, 4): its map from rest.
    expression: Expression | None


class Drawing:
    def __init__(self, look: Look) -> None:
        body = look.body
        self.look = look
        self.edges = mesh.edges(body.faces)
        self.photo = packed(cv2.cvtColor(look.photo, cv2.COLOR_RGB2RGBA))
        self.atlas = packed(look.atlas.pixels)
        x, y = np.moveaxis(_PROBES @ look.atlas.corners, -1, 0).astype(int)
        self.whole = (look.atlas.pixels[y, x, 3] > 252).all(1)
        self.veil_skin = sparse.csr_array(look.veil.weights)
        self.inner = body.among(Part.EYES, Part.MOUTH) & bool(look.openings)
        self.hair = np.flatnonzero(body.among(Part.HAIR))
        self.soles = np.stack(
            [np.resize(np.flatnonzero(body.among(foot))[::3], 100) for foot in FEET]
        )  # A sample of each.

        # Clothes are smoother than the mesh that was fitted to them.
        fine = mesh.blurred(mesh.normals(body.vertices, body.faces), body.average, 1)
        smooth = mesh.blurred(fine, body.average, 4)
        self.normals = unit(np.where(body.among(*HANDS)[:, None], fine, smooth)).astype(np.float32)

        self.own_skinning = look.build.rig.skinning(look.build.rig.pose(look.posture[None]))[0]
        self.veil_views = unit(mesh.blended(self.veil_skin, self.own_skinning)[:, 2, :3])
        self.veil_fades = _fades(look.veil, self.veil_views)
        scalp = mesh.blurred(body.scalp, body.average, 6)
        self.slipping = _slipping(body, scalp, smooth @ unit(self.own_skinning[HEAD, 2, :3]))
        self.tucks = (TUCKED * scalp[:, None] * smooth).astype(np.float32)
        self.sunk = np.outer(np.where(body.among(Part.EYES), *SUNK)[self.inner], self.own_skinning[HEAD, 2, :3])
        self.folds = Folds(body, self.own_skinning)
        self.own = self.shape(self.own_skinning)
        self.own_facing = np.where(body.among(*FEET), 1, -self.own.normals[:, 2])
        self.pickiness = np.float32(0.2) * (body.among(Part.HEAD) & (body.scalp < 0.5))  # A stretched face shows most.
        self.light = Light(body, self.own.points, self.own.normals, np.where(body.among(*HANDS), look.trust, 1))
        self.carried = np.zeros((len(body.vertices), paint.CARRIED), np.float32)
        self.carried[:, [paint.PHOTO_X, paint.PHOTO_Y]] = look.places
        self.carried[:, paint.RED :] = np.where(body.among(Part.HEAD)[:, None], 1, body.tints)

    def shape(self, skinning: np.ndarray, expression: Expression | None = None) -> Shape:
        body, veil = self.look.body, self.look.veil
        vertices = body.vertices - self.tucks
        veil_vertices = veil.vertices
        if expression is not None:
            veil_vertices = veil_vertices + veil.following @ expression.moves.astype(np.float32)
            express(vertices, expression)
            vertices[self.inner] += self.sunk * min(np.abs(expression.moves).max() / SUNK[0], 1)
        self.folds.smooth_out(vertices, skinning)
        maps = mesh.blended(body.skin, skinning)
        points = mesh.moved(maps, vertices) + body.nearness
        head, own_head = skinning[HEAD], self.own_skinning[HEAD]
        # Long hair lags behind a turning head, and must pass through neither the face nor the back.
        points[self.hair, 2] += HAIR_BEHIND * max(unit(head[:, 2])[2], -0.7)
        # While the veil shows, the back of the head keeps behind it.
        sliding = slip(head, own_head).astype(np.float32)
        veiled = mesh.ramp(unit(head[2, :3]) @ unit(own_head[2, :3]), *HAIR_FADES)
        points += veiled * self.slipping[:, None] * (vertices @ sliding[:, :3].T + sliding[:, 3])
        veil_maps = mesh.blended(self.veil_skin, skinning)
        return Shape(
            points=points,
            normals=unit(apply(maps[..., :3], self.normals)),
            veil=mesh.moved(veil_maps + veil.slipping[:, None, None] * sliding, veil_vertices),
            veil_opacity=mesh.ramp((unit(veil_maps[:, 2, :3]) * self.veil_views).sum(1), *self.veil_fades),
            head=head,
            expression=expression,
        )

    def draw(self, shape: Shape, scale: float, box: Box) -> np.ndarray:
        """The premultiplied RGBA pixels of the box, at `scale` pixels a metre."""
        look = self.look
        left, top, right, bottom = box
        corner = np.array([left, top, 0], np.float32)
        carried = self.carried.copy()
        # The photo is trusted until a surface is seen much wider than it was there.
        narrowing = (0.25 + self.own_facing) / (0.25 - shape.normals[:, 2].clip(max=0))
        carried[:, paint.TRUST] = look.trust * mesh.ramp(narrowing - self.pickiness, 0.35, 0.65)
        carried[self.inner, paint.TRUST] = 1  # What peeps out beside an opening has the colours of its edges.
        carried[:, paint.LIGHT] = self.light(shape.points, shape.normals)
        points = shape.points * np.float32(scale) - corner
        surface = paint.Surface(
            points, look.body.faces, carried, look.atlas.corners, self.whole, self.photo, self.atlas
        )
        raster = rasterise(points, look.body.faces, (bottom - top, right - left))
        out = np.zeros(raster.faces.shape, np.uint32)
        paint.paint_faces(surface, raster.faces, out)
        softness = max(look.softness * scale, LEAST_SOFTNESS)
        paint.paint_edges(surface, self.edges, raster.depth, softness, OVERLAP * scale, out)
        if shape.expression is not None:
            head = shape.head * scale
            head[:, 3] -= corner
            for opening in look.openings:
                light = carried[template().face_anchors[opening.lines, 0], paint.LIGHT].mean()
                opening.paint(shape.expression, head, light, raster.depth, out[..., None].view(np.uint8))
        if shape.veil_opacity.any():
            veil = look.veil
            values = np.column_stack([veil.places, shape.veil_opacity, veil.beneath @ carried[:, paint.LIGHT]])
            self._draw_veil((shape.veil - (0, 0, VEIL_SLACK)) * scale - corner, values, raster.depth, out)
        return out[..., None].view(np.uint8)

    def _draw_veil(self, points: np.ndarray, values: np.ndarray, depth: np.ndarray, out: np.ndarray) -> None:
        veil = self.look.veil
        left, top = points.min(0)[:2].clip(0).astype(int)
        right, bottom = (points.max(0)[:2] + 1).clip(0).astype(int)
        window = slice(top, bottom), slice(left, right)
        points = points - np.array([left, top, 0])
        raster = rasterise(points, veil.faces, depth[window].shape, depth[window])
        patch = np.ascontiguousarray(out[window])
        paint.paint_veil(raster.faces, interpolate(raster, points, veil.faces, values), packed(veil.pixels), patch)
        out[window] = patch


def _slipping(body: Body, scalp: np.ndarray, facing_away: np.ndarray) -> np.ndarray:
    """(V,): 1 for the hair and the nape where the photo does not face them, and 0 for the face and the ears."""
    behind_ears = body.vertices[:, 2] - template().rig.marks[marks.both('ear')[0], 2]
    is_back = np.maximum(mesh.ramp(np.minimum(scalp, body.scalp), 0.3, 1), mesh.ramp(behind_ears, 0.015, 0.05))
    hidden = np.maximum(mesh.ramp(facing_away, -0.6, 0), body.among(Part.HAIR))
    return ((body.share('head') + body.share('neck') / 2) * is_back * hidden).astype(np.float32)


def _fades(veil: Veil, views: np.ndarray) -> np.ndarray:
    """(2, V). `views` are the directions in which the photo sees the vertices at rest."""
    is_far = mesh.ramp(views[:, 0] * np.tanh(veil.vertices[:, 0] / 0.02), 0.15, 0.4)
    of_skin = SKIN_FADES[:, None] + np.outer(FAR_CHEEK_FADES - SKIN_FADES, is_far)
    return of_skin + veil.hair * (HAIR_FADES[:, None] - of_skin)
