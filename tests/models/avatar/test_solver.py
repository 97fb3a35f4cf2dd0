import numpy as np
import pytest
from scipy.linalg import block_diag

from mmqscraft.models.avatar.body import template
from mmqscraft.models.avatar.marks import MARKS, Sightings
from mmqscraft.models.avatar.skeleton import BEND, BODY_FREEDOMS, HAND_FREEDOMS, JOINT, SWAY, usual_posture
from mmqscraft.models.avatar.solver import Prior, _banded_solution, indices, solve

FREEDOMS = tuple(dict.fromkeys([*BODY_FREEDOMS, *HAND_FREEDOMS[0], *HAND_FREEDOMS[1]]))
ANGLES = [freedom for freedom in FREEDOMS if freedom.channel <= SWAY]
EVERY_MARK = np.arange(len(MARKS))


def random_postures(seed, count, freedoms, boldness):
    random = np.random.default_rng(seed)
    postures = np.tile(usual_posture(), (count, 1, 1))
    for freedom in freedoms:
        values = random.normal(freedom.usual, boldness * min(freedom.spread, 1), count)
        postures[:, freedom.joint, freedom.channel] = values.clip(freedom.low, freedom.high)
    return postures


def places(postures):
    rig = template().rig
    return rig.marks_in(rig.pose(postures))


def solved(points):
    """From the posture at ease, with each frame on its own and the marks known to a millimetre."""
    sightings = Sightings(points, np.full(points.shape, 1000.0))
    prior = Prior.around(usual_posture(), FREEDOMS, np.full(len(points) - 1, np.inf))
    return solve(template().rig, np.tile(usual_posture(), (len(points), 1, 1)), sightings, EVERY_MARK, prior, 40)


@pytest.mark.parametrize('boldness', [0, 1])
def test_the_jacobian_is_that_of_finite_differences(boldness):
    rig = template().rig
    postures = random_postures(0, 2, FREEDOMS, boldness)
    jacobian = rig.jacobian(rig.pose(postures), EVERY_MARK, FREEDOMS)
    for column, freedom in enumerate(FREEDOMS):
        step = np.zeros_like(postures)
        step[:, freedom.joint, freedom.channel] = 1e-5
        slopes = (places(postures + step) - places(postures - step)) / 2e-5
        np.testing.assert_allclose(jacobian[..., column].mT, slopes, atol=1e-5, err_msg=str(freedom))


@pytest.mark.parametrize(('frames', 'size'), [(1, 5), (2, 1), (7, 6)])
def test_the_banded_solution_is_the_dense_one(frames, size):
    random = np.random.default_rng(frames)
    rows = random.normal(size=(frames, 3, size))
    diagonal = random.uniform(0.1, 1, (frames, size))
    coupling = random.uniform(0, 9, (frames - 1, size))
    right = random.normal(size=(frames, size))
    changes = np.kron(np.diff(np.eye(frames), axis=0), np.eye(size))
    dense = block_diag(*rows.mT @ rows) + np.diag(diagonal.ravel()) + changes.T @ np.diag(coupling.ravel()) @ changes
    ours = _banded_solution(rows.mT @ rows, diagonal, coupling, right)
    np.testing.assert_allclose(ours.ravel(), np.linalg.solve(dense, right.ravel()), atol=1e-9)


def test_known_postures_are_recovered_from_their_marks():
    truth = random_postures(1, 6, ANGLES, 0.6)
    postures = solved(places(truth))
    assert np.abs(places(postures) - places(truth))[..., :2].max() < 0.005
    hinges = [JOINT[f'{side}_{joint}'] for side in ('left', 'right') for joint in ('elbow', 'knee', 'index2')]
    assert np.degrees(np.abs(postures - truth)[:, hinges, BEND]).max() < 5


def test_no_marks_take_a_joint_past_its_limits():
    impossible = random_postures(2, 4, ANGLES, 0.3)
    impossible[0, JOINT['left_knee'], BEND] = -1
    impossible[1, JOINT['right_index2'], BEND] = -1.5
    points = places(impossible)
    points[2:] += np.random.default_rng(0).normal(0, 0.3, points[2:].shape)
    postures = solved(points)
    angles = postures[:, *indices(ANGLES)]
    assert (angles >= [freedom.low for freedom in ANGLES]).all()
    assert (angles <= [freedom.high for freedom in ANGLES]).all()
    assert np.degrees(postures[0, JOINT['left_knee'], BEND]) > -15  # No knee bends further forwards.
