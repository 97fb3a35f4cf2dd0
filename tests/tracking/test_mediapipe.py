import mediapipe
import numpy as np
import pytest
from skimage import data

from mmqscraft.media.photo import read_photo
from mmqscraft.poses.skeleton import found, pose_distance
from tests.figures import Figure
from tests.footage import dance, on_wall


@pytest.mark.parametrize('seed', range(4))
def test_joints_land_on_a_figure_even_a_small_one_in_a_wide_picture(detector, seed):
    figure = Figure(seed, seed)
    (pose,) = detector.people(on_wall(figure.draw(1, 256), (960, 540), 600))
    assert pose_distance(pose, figure.keypoints(1) * (256, 256, 1) + (600, 284, 0)) < 0.04


def test_the_metrics_see_what_mediapipes_own_pipeline_sees(detector):
    with mediapipe.solutions.pose.Pose(static_image_mode=True) as pipeline:
        landmarks = pipeline.process(dance()[0]).pose_landmarks.landmark
    order = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, *range(23, 33)]
    theirs = np.array([(landmarks[i].x * 320, landmarks[i].y * 256, landmarks[i].visibility) for i in order])
    ours = detector.first_person(dance()[0])
    assert found(ours).tolist() == (theirs[:, 2] > 0.5).tolist()
    np.testing.assert_allclose(ours[found(ours)], theirs[found(ours)], atol=0.05)


@pytest.mark.parametrize('name', ['cell', 'logo', 'coffee', 'chelsea', 'rocket', 'brick', 'coins', 'colorwheel'])
def test_real_pictures_of_other_things_have_nobody(detector, name):
    assert detector.people(read_photo(getattr(data, name)())) == []


@pytest.mark.parametrize('name', ['astronaut', 'camera'])
def test_real_pictures_of_a_person_have_one(detector, name):
    assert len(detector.people(read_photo(getattr(data, name)()))) == 1
