import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from skimage import data
from transformers import Sam2Model

from mmqscraft.tracking.sam.network import SAM, SIDE, Sam
from mmqscraft.tracking.segmenter import DEVIATION, MEAN, Segmenter, load_sam

PHOTO = data.astronaut()[:, :400]
SIZE = np.array([400, 512])
PROMPTS = [
    (np.array([[220.0, 120]]), np.empty((0, 2)), None),
    (np.array([[200.0, 300], [120, 330]]), np.array([[220.0, 120]]), np.array([[20.0, 150], [365, 511]])),
]


@pytest.fixture(scope='module')
@torch.inference_mode()
def expected():
    model = Sam2Model.from_pretrained(SAM)
    pixels = (cv2.resize(PHOTO, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) - MEAN) / DEVIATION
    embeddings = model.get_image_embeddings(torch.from_numpy(pixels).permute(2, 0, 1)[None])
    results = []
    for on, off, box in PROMPTS:
        logits = model(
            image_embeddings=embeddings,
            input_points=torch.tensor(np.vstack([on, off]) / SIZE * SIDE).float()[None, None],
            input_labels=torch.tensor([[[1] * len(on) + [0] * len(off)]]),
            input_boxes=None if box is None else torch.tensor(box / SIZE * SIDE).float().view(1, 1, 4),
        ).pred_masks[0, 0]
        smooth = [cv2.GaussianBlur(each, (3, 3), 0.6) for each in logits.numpy()]
        results.append([cv2.resize(each, SIZE, interpolation=cv2.INTER_CUBIC) for each in smooth])
    return np.array(results)


def logits_of(sam):
    segmenter = Segmenter(sam, PHOTO)
    return np.array([segmenter.candidates(*prompt) for prompt in PROMPTS])


def test_in_float32_the_logits_are_those_of_transformers(expected):
    np.testing.assert_allclose(logits_of(Sam.pretrained(torch.float32)), expected, atol=2e-3)


def test_at_this_machines_precision_the_masks_are_nearly_the_same(expected):
    ours = logits_of(load_sam()) > 0
    theirs = expected > 0
    assert ((ours & theirs).sum((2, 3)) / (ours | theirs).sum((2, 3))).min() > 0.97


def run(program):
    return subprocess.run([sys.executable, '-c', program], capture_output=True, text=True, check=True)


def test_loading_it_imports_nothing_slow():
    program = 'import sys; from mmqscraft.tracking.segmenter import *; assert load_sam(); print(*sys.modules)'
    assert not {'transformers', 'sympy', 'torch._dynamo', 'torch.distributed.tensor'} & {*run(program).stdout.split()}


def test_without_the_weights_or_a_network_there_is_one_warning_and_no_model(monkeypatch, tmp_path):
    monkeypatch.setenv('HF_HUB_CACHE', str(tmp_path))
    with socket.socket() as refusing:
        refusing.bind(('127.0.0.1', 0))
        monkeypatch.setenv('HF_ENDPOINT', f'http://127.0.0.1:{refusing.getsockname()[1]}')
        monkeypatch.setenv('no_proxy', '127.0.0.1')
        result = run('from mmqscraft.tracking.segmenter import *; print(load_sam(), load_sam())')
    assert result.stdout == 'None None\n'
    (warning,) = result.stderr.splitlines()
    assert warning.startswith(f'{SAM}: cannot download it')
