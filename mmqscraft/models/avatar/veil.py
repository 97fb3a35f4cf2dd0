"""The photo's own hair, ears, jaw and neck, on one soft sheet that is laid over the head and is clear over the face.

A mesh has a smooth outline, and tears where its parts slide past each other. The sheet keeps every wisp and only
stretches, so it is the better of the two until the head has turned far from the photo's angle. Then it fades.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from mmqscraft.models.avatar import marks, mesh
from mmqscraft.models.avatar.body import Part, Region
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.lofts import hair_weights
from mmqscraft.models.avatar.masks import hull
from mmqscraft.models.avatar.raster import FAR, interpolate, rasterise
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.models.avatar.skull import crown
from mmqscraft.poses.face_mesh import AROUND_EYES, LIPS, POINTS

# In metres.
CELL = 0.007
MARGIN = 0.02  # Beyond the head's mask, for wisps.
BEYOND = 0.04  # How far it goes on past the photo's edges.
FEATHER = 0.006
FACE_RIM = 0.014  # So much of the face's edge is the sheet's.
JAW = 0.012  # So far beyond the face's mesh, skin still turns with it.
JAW_REACH = 0.035  # How far beyond the face its expressions pull.
LEAST_CELL = 4  # Pixels.
NEIGHBOURS = 8
ROUNDNESS = 0.15  # How firmly it keeps to the mesh's depth, against staying smooth.
THROUGH_AIR = 0.02  # How much of a pull it passes on where it is clear.
FEATURES = [*LIPS, *AROUND_EYES[:, :48].ravel(), 1, 4]


@dataclass(frozen=True)
class Veil:
    vertices: np.ndarray
    faces: np.ndarray
    weights: np.ndarray
    looseness: np.ndarray
    hair: np.ndarray  # (V,): how far each is hair, and not skin or clothes.
    slipping: np.ndarray  # (V,): how far each keeps to the head's outline, and not to its skin.
    beneath: sparse.csr_array  # (V, body's V): how each shares in the body's light.
    following: sparse.csr_array  # (V, POINTS): how each moves with the face's mesh.
    places: np.ndarray  # (V, 2), in `pixels`.
    pixels: np.ndarray  # (h, w, 4), premultiplied.


def veil_of(figure: Figure, photo: np.ndarray) -> Veil:
    """`photo` is the person's colours over the canvas's box, at any size."""
    canvas, cutout = figure.canvas, figure.cutout
    face = None if figure.face is None else canvas.pixels(mesh.moved(figure.skinning[[JOINT['head']]], figure.face))
    on_face = cutout.head & ~cutout.hair if face is None else hull(face, canvas.shape)
    around = canvas.grown(cutout.head, MARGIN)
    share = _share(figure, around, on_face, face)
    zoom = len(photo) / canvas.shape[0]
    pixels, corner = _picture(figure, photo, share, round(BEYOND * canvas.scale * zoom))

    cell = max(CELL * canvas.scale, LEAST_CELL)
    grid, faces = _grid(canvas.grown(around, 2 * FEATHER + cell / canvas.scale), cell, corner / zoom)
    depth, weights = _draped(figure, grid, faces, on_face)
    points = canvas.points(np.column_stack([grid, depth]))
    by_hair = canvas.distance(cutout.hair) < canvas.distance(cutout.person & ~cutout.hair)
    hair = canvas.at(cv2.GaussianBlur(by_hair.astype(np.float32), (0, 0), cell), grid)
    below_ears = points[:, 1] - figure.places[marks.both('ear'), 1].mean()
    from_face = canvas.at(canvas.distance(on_face), grid)
    is_lit = figure.body.among(Part.HEAD, Part.TRUNK) & (mesh.normals(figure.points, figure.body.faces)[:, 2] < -0.3)
    mesh_of_face = np.zeros((POINTS, 3)) if figure.face is None else figure.face
    vertices = mesh.unmoved(np.tensordot(weights, figure.skinning, 1), points)
    is_needed = canvas.at(canvas.distance(on_face | cutout.person), grid) < MARGIN / 2 + cell / canvas.scale
    return Veil(
        vertices=vertices,
        faces=faces[is_needed[faces].any(1)],
        weights=weights,
        looseness=(hair * np.minimum(below_ears, 2 * from_face).clip(0)).astype(np.float32),
        hair=hair,
        slipping=weights[:, JOINT['head']]
        * _outwardness(figure, grid, faces, from_face > np.where(hair > 0.5, CELL / 2, JAW)),
        beneath=_nearby(points, np.where(is_lit[:, None], figure.points, FAR)),
        following=sparse.diags_array(mesh.ramp(from_face, JAW_REACH, 0)) @ _nearby(vertices, mesh_of_face),
        places=(grid * zoom + corner).astype(np.float32),
        pixels=pixels,
    )


def _share(figure: Figure, around: np.ndarray, on_face: np.ndarray, face: np.ndarray | None) -> np.ndarray:
    """How much of each of the canvas's pixels is the sheet's."""
    canvas, cutout = figure.canvas, figure.cutout
    clear = canvas.grown(on_face, -FACE_RIM)
    if face is not None:
        clear |= canvas.grown(hull(face[FEATURES], canvas.shape), FEATHER)
    arms = canvas.grown((cutout.arms[0] | cutout.arms[1]) & ~cutout.hair, FEATHER) & ~cutout.head
    return cv2.GaussianBlur((around & ~clear & ~arms).astype(np.float32), (0, 0), FEATHER / 2 * canvas.scale)


def _picture(figure: Figure, photo: np.ndarray, share: np.ndarray, beyond: int) -> tuple[np.ndarray, np.ndarray]:
    """The sheet's pixels, and where the photo's corner is in them. What its edges cut off goes on, mirrored."""
    opacity = np.multiply(*(cv2.resize(each, photo.shape[1::-1]) for each in (share, figure.matte.opacity)))
    crown_colours, crown_opacity = crown(figure, photo, opacity)
    top = 0 if len(crown_colours) else beyond
    sides = top, beyond, beyond, beyond
    colours = cv2.copyMakeBorder(np.vstack([crown_colours, photo]), *sides, cv2.BORDER_REFLECT)
    opacity = cv2.copyMakeBorder(np.vstack([crown_opacity, opacity]), *sides, cv2.BORDER_REPLICATE)
    pixels = np.dstack([colours * opacity[..., None], 255 * opacity]).round().astype(np.uint8)
    return pixels, np.array([beyond, top + len(crown_colours)])


def _draped(figure: Figure, grid: np.ndarray, faces: np.ndarray, on_face: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (V,) depths and (V, J) skin weights: the mesh's on the face and the chest, and smooth in between."""
    canvas, body, cutout = figure.canvas, figure.body, figure.cutout
    pixels = canvas.pixels(figure.points)
    solid = body.faces[(body.face_regions <= Region.HEAD) & (body.face_parts != Part.HAIR)]
    raster = rasterise(pixels, solid, canvas.shape)
    facing = -mesh.blurred(mesh.normals(pixels, body.faces), body.average, 3)[:, 2:]
    facing = canvas.at(interpolate(raster, pixels, solid, facing)[..., 0], grid).clip(0)
    covered, is_hair, is_face = (canvas.at(mask, grid) for mask in (raster.covered, cutout.hair, on_face))
    under = body.weights[solid[canvas.at(raster.faces, grid)]].mean(1)
    of_head = under[:, [JOINT['neck'], JOINT['head']]].sum(1)
    ears = canvas.pixels(figure.places[marks.both('ear')]).mean(0)
    below_ears = (grid[:, 1] - ears[1]) / canvas.scale

    is_skull = is_face | covered & (under[:, JOINT['head']] > 0.95) & (below_ears < 0.03) | (below_ears < 0)
    is_chest = covered & (of_head < 0.25) & ~is_hair & (canvas.at(canvas.distance(on_face), grid) > MARGIN)
    goals = np.where(is_chest[:, None], under, hair_weights(below_ears * ~is_skull))
    conductance = THROUGH_AIR + canvas.at(canvas.grown(cutout.person, CELL), grid)
    stiffness = _stiffness(faces, conductance)
    free = np.ones(len(grid), bool)
    weights = mesh.smooth_field(stiffness, goals, 20.0 * is_skull + 1.0 * is_chest + 0.01 * is_hair, free).clip(0)

    depth = np.where(covered, canvas.at(raster.depth, grid), ears[2])
    firmness = np.where(covered, facing**2 * np.where(is_face, 10, ROUNDNESS), 0.1 * ROUNDNESS)
    firmness[(below_ears > 0) & ~canvas.at(cutout.person, grid)] = 1  # The jaw's outline is as far back as the ears.
    depth = mesh.smooth_field(_stiffness(faces, np.ones(len(grid))), depth[:, None], firmness, free)[:, 0]
    weights[weights < 0.01] = 0
    return depth, (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def _outwardness(figure: Figure, grid: np.ndarray, faces: np.ndarray, off_face: np.ndarray) -> np.ndarray:
    """(V,): from 0 on the face to 1 at the outline of the hair and the neck."""
    canvas = figure.canvas
    inner = canvas.at(canvas.grown(figure.cutout.person, -CELL), grid) & canvas.holds(grid)
    outer = off_face & ~inner
    firmness = 2.0 * (outer | ~off_face)
    stiffness = _stiffness(faces, np.ones(len(grid)))
    field = mesh.smooth_field(stiffness, outer[:, None] * 1.0, firmness, np.ones(len(grid), bool))
    return mesh.blurred(field[:, 0], mesh.averaging(faces, len(grid)), 2)


def _stiffness(faces: np.ndarray, conductance: np.ndarray) -> sparse.csr_array:
    pairs = mesh.edges(faces)[:, :2]
    return mesh.springs(pairs, conductance[pairs].min(1), len(conductance))


def _nearby(points: np.ndarray, sources: np.ndarray) -> sparse.csr_array:
    """It gives each point a blend of the nearest sources' values."""
    distances, nearest = KDTree(sources).query(points, NEIGHBOURS)
    shares = (distances + 0.002) ** -3
    shares /= shares.sum(1, keepdims=True)
    rows = np.arange(len(points)).repeat(NEIGHBOURS)
    return sparse.csr_array((shares.ravel(), (rows, nearest.ravel())), (len(points), len(sources)), np.float32)


def _grid(mask: np.ndarray, cell: float, beyond: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (V, 2) points and the triangles of a grid over the mask, which goes on so far past its sides and ends."""
    columns, rows = map(np.arange, -beyond, mask.shape[::-1] + beyond + cell, (cell, cell), strict=True)
    points = np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2)
    x, y = points.astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
    faces = mesh.grid_faces(len(rows), len(columns))
    used, faces = np.unique(faces[mask[y, x][faces].any(1)], return_inverse=True)
    return points[used], faces.astype(np.int32)
