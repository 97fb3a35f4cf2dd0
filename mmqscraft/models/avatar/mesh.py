"""Arithmetic on triangle meshes: normals, neighbours, smooth fields and skinning."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from mmqscraft.poses.mocap.armature import unit


def normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(V, 3), outwards."""
    a, b, c = vertices[faces.T]
    areas = np.cross(b - a, c - a).repeat(3, 0)
    return unit(np.column_stack([np.bincount(faces.ravel(), column, len(vertices)) for column in areas.T]))


def edges(faces: np.ndarray) -> np.ndarray:
    """(E, 4): each edge's two vertices, and the faces on either side, of which the second is -1 at a border."""
    starts, ends = faces.ravel().astype(np.int64), faces[:, [1, 2, 0]].ravel()
    keys = np.minimum(starts, ends) * (faces.max() + 1) + np.maximum(starts, ends)
    order = np.argsort(keys, kind='stable')
    _, first, counts = np.unique(keys[order], return_index=True, return_counts=True)
    own, other = order[first], order[first + counts - 1]
    return np.column_stack([starts[own], ends[own], own // 3, np.where(counts > 1, other // 3, -1)]).astype(np.int32)


def laplacian(vertices: np.ndarray, faces: np.ndarray) -> sparse.csr_array:
    """Its quadratic form is about the integral of a field's squared gradient."""
    pairs = edges(faces)[:, :2]
    lengths = np.linalg.norm(vertices[pairs[:, 0]] - vertices[pairs[:, 1]], axis=1).clip(1e-4)
    usual = np.bincount(pairs.ravel(), lengths.repeat(2), len(vertices)) / np.bincount(
        pairs.ravel(), minlength=len(vertices)
    ).clip(1)
    return springs(pairs, 0.5 * (usual[pairs].mean(1) / lengths).clip(0.3, 3) ** 2, len(vertices))


def springs(pairs: np.ndarray, strengths: np.ndarray, count: int) -> sparse.csr_array:
    """The stiffness of `count` vertices, of which these pairs are tied together."""
    links = sparse.coo_array((strengths, pairs.T), (count, count)).tocsr()
    links += links.T
    return sparse.diags_array(links.sum(1)).tocsr() - links


def averaging(faces: np.ndarray, count: int) -> sparse.csr_array:
    """It replaces each of `count` vertices' values by the mean of itself and its neighbours."""
    pairs = edges(faces)[:, :2]
    links = sparse.coo_array((np.ones(len(pairs), np.float32), pairs.T), (count, count)).tocsr()
    links = links + links.T + sparse.eye_array(count, dtype=np.float32)
    return (sparse.diags_array(1 / links.sum(1)) @ links).tocsr()


def blurred(values: np.ndarray, average: sparse.csr_array, rounds: int) -> np.ndarray:
    for _ in range(rounds):
        values = average @ values
    return values


def smooth_field(stiffness: sparse.csr_array, goals: np.ndarray, weights: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The (V, C) field that is smooth, near the goals where they have weight, and 0 except at the `free` vertices."""
    system = (stiffness + sparse.diags_array(weights + 1e-6)).tocsr()[free][:, free]
    factors = splu(system.tocsc(), 'MMD_AT_PLUS_A', diag_pivot_thresh=0, options={'SymmetricMode': True})
    field = np.zeros(goals.shape)
    field[free] = factors.solve((weights[:, None] * goals)[free])
    return field


def grid_faces(rows: int, columns: int) -> np.ndarray:
    """The triangles of a grid in reading order. They face the camera where it is laid out as a picture is."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    corners = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack(corners, -1).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def blended(weights: sparse.csr_array, skinning: np.ndarray) -> np.ndarray:
    """Each vertex's (V, 3, 4) map from rest, given the joints' (J, 3, 4)."""
    return (weights @ skinning.reshape(-1, 12).astype(np.float32)).reshape(-1, 3, 4)


def moved(maps: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    return np.einsum('vij,vj->vi', maps[..., :3], vertices) + maps[..., 3]


def unmoved(maps: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The vertices at rest that `moved` takes to the points."""
    return np.linalg.solve(maps[..., :3], (points - maps[..., 3])[..., None])[..., 0].astype(np.float32)


def ramp(values: np.ndarray, start: np.ndarray | float, end: np.ndarray | float) -> np.ndarray:
    """0 at `start` and 1 at `end`, with a smooth step between them."""
    share = ((values - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)
