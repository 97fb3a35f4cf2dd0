import gc
import hashlib
import logging
import os
from unittest.mock import patch

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from mmqscraft.apis.animate import Animator
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.models.model_file import export
from mmqscraft.tracking.detectors import build_detector
from mmqscraft.tracking.sam.network import Sam
from tests.acting import LOOK, RED, YELLOW, photo_of, printed, standing
from tests.figures import write_figure_clips
from tests.footage import dance
from tests.helpers import tiny
lazy from mmqscraft.engine.recipe import Recipe
lazy from mmqscraft.engine.running import train

torch.set_num_threads(1)
settings.register_profile('quick', max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile('quick')


@pytest.fixture(scope='session', autouse=True)
def _imports_frozen():
    """Or each full collection, of which training asks for one a stage, would search all that the tests import."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope='session', autouse=True)
def _photos_embedded_once(made_once):
    """SAM's encoder takes seconds, its result depends only on the pixels, and many tests share their photos."""
    embed = Sam.embed

    def remembered(sam, pixels):
        name = f'{sam.dtype}-{hashlib.sha256(pixels.numpy().tobytes()).hexdigest()}'
        folder = made_once(name, lambda folder: torch.save(embed(sam, pixels), folder / 'embedding.pt'))
        return torch.load(folder / 'embedding.pt', weights_only=False)

    with patch.object(Sam, 'embed', remembered):
        yield


@pytest.fixture(autouse=True)
def _fresh_state():
    torch.manual_seed(0)
    yield
    logger = logging.getLogger('mmqscraft')  # The command binds it to a stream that pytest closes.
    logger.handlers = []
    logger.propagate = True


@pytest.fixture(scope='session')
def made_once(tmp_path_factory):
    """Gives the folder of a name, which `fill` has filled once for all of pytest-xdist's workers."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if 'PYTEST_XDIST_WORKER' in os.environ else root

    def folder(name, fill):
        with FileLock(root / f'{name}.lock'):
            if not (done := root / f'{name}.done').exists():
                (root / name).mkdir(exist_ok=True)
                fill(root / name)
                done.touch()
        return root / name

    return folder


@pytest.fixture(scope='session')
def clips(made_once):
    """Prepared clips of one figure."""

    def fill(root):
        write_figure_clips(root / 'train', range(4), frames=60, looks=1)
        write_figure_clips(root / 'test', range(4, 7), frames=12, looks=1)

    return made_once('clips', fill)


@pytest.fixture(scope='session')
def trained(clips, made_once):
    """The work folder of a tiny model that has learned to follow poses."""
    options = tiny(500, optim_wrapper=dict(optimizer=dict(lr=6e-3)))
    return made_once('trained', lambda folder: train(Recipe('qscraft_scratch', folder, clips, options)))


@pytest.fixture(scope='session')
def model(trained, tmp_path_factory):
    return export(trained, tmp_path_factory.mktemp('model') / 'model.safetensors')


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
def dancer(avatar):
    """A prepared photo of the first frame of `dance`."""
    return avatar.prepare_photo(dance()[0])


@pytest.fixture(scope='session')
def dressed(avatar):
    """A prepared photo of a rendered person, with lettering on the chest."""
    return avatar.prepare_photo(printed(*photo_of(Person(LOOK), standing()), YELLOW, RED))
