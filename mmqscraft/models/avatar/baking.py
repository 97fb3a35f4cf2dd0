"""One texture for a look, which is drawn from its photo and its atlas by turns.

The atlas has no room for hands, shoes and eyes, so the mesh is cut afresh into islands that each face one way.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import distance_transform_edt
from scipy.sparse.csgraph import connected_components

from mmqscraft.models.avatar import mesh, paint
from mmqscraft.models.avatar.body import Region
from mmqscraft.models.avatar.drawing import Drawing
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.poses.mocap.armature import unit

# Texels a metre: the least and the most.
BODY_DENSITY = 400, 900
HEAD_DENSITY = 800, 3000
OVERSAMPLING = 1.4  # Texels a pixel of the photo.
GUTTER = 3  # Texels around each island.
GRAZING = 0.35  # The cosine below which a triangle is too steep for its neighbours' island.
SIDE_ON, FACING = 0.1, 0.4  # The cosines between which the photo takes over from the atlas.
LAYERS = 3
OVERLAP = 0.004  # Metres between two surfaces of one island.
_OUTWARDS = np.array([(0, 0, -1), (0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, -1, 0), (0, 1, 0)])
_DOWN = np.array([(0, 1, 0)] * 4 + [(0, 0, -1)] * 2)
_VIEWS = np.stack([np.cross(_OUTWARDS, _DOWN), _DOWN, -_OUTWARDS], 1)  # Each has the rows of x, y and z.
_PROBES = 0.1 + 0.7 * np.eye(3)  # Near a triangle's corners.


class Unwrapped(NamedTuple):
    """A mesh whose vertices are repeated along the islands' borders."""

    sources: np.ndarray  # (N,): each vertex in the body.
    faces: np.ndarray  # (F, 3), in the body's order.
    points: np.ndarray  # (N, 3): x and y in texels, and depth in metres.
    shape: tuple[int, int]


def baked(drawing: Drawing, photo_scale: float) -> tuple[Unwrapped, np.ndarray]:
    """The mesh, and its (H, W, 3) texture. `photo_scale` is in pixels a metre."""
    look = drawing.look
    of_body, of_head = (np.clip(OVERSAMPLING * photo_scale, *limits) for limits in (BODY_DENSITY, HEAD_DENSITY))
    densities = np.where(look.body.face_regions == Region.HEAD, of_head, of_body)
    flat = unwrapped(look.body.vertices, look.body.faces, drawing.normals, densities)
    carried = drawing.carried.copy()
    carried[:, paint.TRUST] = look.trust * mesh.ramp(drawing.own_facing - drawing.pickiness, SIDE_ON, FACING)
    carried[:, paint.LIGHT] = 1
    surface = paint.Surface(
        flat.points, flat.faces, carried[flat.sources], look.atlas.corners, drawing.whole, drawing.photo, drawing.atlas
    )
    owners = _owners(flat)
    texels = np.zeros(flat.shape, np.uint32)
    paint.paint_faces(surface, owners, texels)
    rows, columns = distance_transform_edt(owners < 0, return_distances=False, return_indices=True)
    return flat, texels[rows, columns, None].view(np.uint8)[..., :3]


def unwrapped(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray, densities: np.ndarray) -> Unwrapped:
    """`normals` are smooth ones, for large islands. `densities` are each triangle's texels a metre."""
    a, b, c = vertices[faces.T]
    cosines = unit(np.cross(b - a, c - a)) @ _OUTWARDS.T
    views = np.where(cosines > GRAZING, normals[faces].sum(1) @ _OUTWARDS.T, -np.inf).argmax(1)
    corners = np.einsum('fij,fcj->fci', _VIEWS[views], vertices[faces])
    corners[..., :2] *= densities[:, None, None]
    layers = np.zeros(len(faces))
    for _ in range(LAYERS):  # What its own island hides, as a chin does the throat, goes to another.
        flat = _packed(faces, corners, _islands(faces, np.column_stack([views, densities, layers])))
        x, y, depth = np.moveaxis(_PROBES @ flat.points[flat.faces], -1, 0)
        nearest = rasterise(flat.points, flat.faces, flat.shape).depth[y.astype(int), x.astype(int)]
        layers += (depth > nearest + OVERLAP).any(1)
    return flat


def _islands(faces: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each triangle's number, which it shares with the neighbours that have its row of labels."""
    own, other = mesh.edges(faces)[:, 2:].T
    joined = (other >= 0) & (labels[own] == labels[other]).all(1)
    links = sparse.coo_array((np.ones(joined.sum()), (own[joined], other[joined])), (len(faces),) * 2)
    return connected_components(links, directed=False)[1]


def _packed(faces: np.ndarray, corners: np.ndarray, islands: np.ndarray) -> Unwrapped:
    """On shelves, the tallest first."""
    low = np.full((islands.max() + 1, 2), np.inf)
    high = -low
    np.minimum.at(low, islands, corners[..., :2].min(1))
    np.maximum.at(high, islands, corners[..., :2].max(1))
    sizes = np.ceil(high - low).astype(int) + 2 * GUTTER
    width = max(int(1.1 * np.sqrt(sizes.prod(1).sum())), sizes[:, 0].max())
    shifts = np.zeros((len(sizes), 3))
    left = top = bottom = 0
    for island in np.argsort(-sizes[:, 1], kind='stable'):
        if left + sizes[island, 0] > width:
            left = 0
            top = bottom
        shifts[island, :2] = (left + GUTTER, top + GUTTER) - low[island]
        left += sizes[island, 0]
        bottom = max(bottom, top + sizes[island, 1])
    keys = faces.astype(np.int64) * len(sizes) + islands[:, None]
    _, first, own_faces = np.unique(keys, return_index=True, return_inverse=True)
    points = (corners + shifts[islands, None]).reshape(-1, 3)[first]
    return Unwrapped(faces.ravel()[first], own_faces.astype(np.int32), points.astype(np.float32), (bottom, width))


def _owners(flat: Unwrapped) -> np.ndarray:
    """Each texel's triangle. One that covers no texel's centre still gets the texel that it lies in."""
    owners = rasterise(flat.points, flat.faces, flat.shape).faces
    a, b, c = flat.points[flat.faces.T]
    x, y, _ = ((a + b + c) / 3).astype(int).T
    missed = np.flatnonzero((owners[y, x] < 0) & (np.cross(b - a, c - a)[:, 2] < -1e-3))
    owners[y[missed], x[missed]] = missed
    return owners
