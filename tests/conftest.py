import logging

import pytest
import torch
from hypothesis import settings

from mmqscraft.apis.animate import Animator
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.models.model_file import export
from mmqscraft.tracking.detectors import build_detector
from tests.acting import LOOK, RED, YELLOW, photo_of, printed, standing
from tests.figures import write_figure_clips
from tests.helpers import tiny
lazy from mmqscraft.engine.recipe import Recipe
lazy from mmqscraft.engine.running import train

torch.set_num_threads(1)
settings.register_profile('quick', max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile('quick')


@pytest.fixture(autouse=True)
def _fresh_state():
    torch.manual_seed(0)
    yield
    logger = logging.getLogger('mmqscraft')  # The command binds it to a stream that pytest closes.
    logger.handlers = []
    logger.propagate = True


@pytest.fixture(scope='session')
def clips(tmp_path_factory):
    """Prepared clips of one figure."""
    root = tmp_path_factory.mktemp('clips')
    write_figure_clips(root / 'train', range(4), frames=60, looks=1)
    write_figure_clips(root / 'test', range(4, 7), frames=12, looks=1)
    return root


@pytest.fixture(scope='session')
def trained(clips, tmp_path_factory):
    """The work folder of a tiny model that has learned to follow poses."""
    folder = tmp_path_factory.mktemp('trained')
    train(Recipe('qscraft_small', folder, clips, tiny(500, optim_wrapper=dict(optimizer=dict(lr=6e-3)))))
    return folder


@pytest.fixture(scope='session')
def model(trained):
    return export(trained, trained / 'model.safetensors')


@pytest.fixture(scope='session')
def detector():
    return build_detector('mediapipe')


@pytest.fixture(scope='session')
def animator(model, detector):
    return Animator(model, detector, precision='fp32')


@pytest.fixture(scope='session')
def avatar(detector):
    """The default."""
    return Animator(detector=detector)


@pytest.fixture(scope='session')
def dressed(avatar):
    """A prepared photo of a rendered person, with lettering on the chest."""
    return avatar.prepare_photo(printed(*photo_of(Person(LOOK), standing()), YELLOW, RED))
