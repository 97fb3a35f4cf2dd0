import numpy as np
import pytest

from mmqscraft.models.avatar.raster import interpolate, rasterise

SHAPE = 23, 31


def slowly(points, faces):
    """Each triangle's depth at each pixel's centre; infinite where it is not, or faces away."""
    y, x = np.indices(SHAPE) + 0.5
    depths = np.full((len(faces), *SHAPE), np.inf)
    for depth, corners in zip(depths, points[faces], strict=True):
        triangle = np.column_stack([corners[:, :2], np.ones(3)])
        if np.linalg.det(triangle) < 0:  # Anticlockwise, as y runs down.
            shares = np.dstack([x, y, np.ones(SHAPE)]) @ np.linalg.inv(triangle)
            inside = (shares >= 0).all(-1)
            depth[inside] = shares[inside] @ corners[:, 2]
    return depths


@pytest.mark.parametrize('seed', range(5))
def test_it_draws_what_a_test_of_every_pixel_and_triangle_does(seed):
    random = np.random.default_rng(seed)
    points = random.uniform(-12, 42, (36, 3))
    faces = np.arange(36).reshape(-1, 3)
    depths = slowly(points, faces)
    raster = rasterise(points, faces, SHAPE)
    drawn = np.isfinite(depths).any(0)
    same = raster.faces == np.where(drawn, depths.argmin(0), -1)
    assert drawn.any()
    assert (~same).sum() <= 2  # A centre on an edge may go either way.
    np.testing.assert_allclose(raster.depth[same & drawn], depths.min(0)[same & drawn], atol=0.01)

    centres = np.dstack([*(np.indices(SHAPE)[::-1] + 0.5), raster.depth]) * raster.covered[..., None]
    np.testing.assert_allclose(interpolate(raster, points, faces, points), centres, atol=0.01)
    in_front = rasterise(points, faces, SHAPE, np.full(SHAPE, 15, np.float32))
    np.testing.assert_array_equal(in_front.covered, raster.depth < 15)


def test_triangles_that_share_an_edge_through_the_centres_leave_no_crack():
    points = np.array([[0.5, 0.5, 0], [0.5, 20.5, 0], [20.5, 20.5, 0], [20.5, 0.5, 0]])
    assert rasterise(points, np.array([[0, 1, 2], [0, 2, 3]]), SHAPE).covered[1:20, 1:20].all()


def test_triangles_without_area_or_far_outside_draw_nothing():
    points = np.array([[3, 3, 0], [9, 9, 0], [15, 15, 0], [1e12, 0, 0], [1e12, 9, 0], [2e12, 0, 0]])
    assert not rasterise(points, np.array([[0, 1, 2], [0, 0, 1], [3, 4, 5], [5, 4, 3]]), SHAPE).covered.any()
