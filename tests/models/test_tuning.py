import copy
import platform

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from mmqscraft import devices
from mmqscraft.apis.inferencer import QSCraftInferencer
from mmqscraft.datasets.clips import ReconstructionClips
from mmqscraft.errors import UserError
from mmqscraft.models.model_file import load_model
from mmqscraft.models.qscraft import int8, sampling
from mmqscraft.models.qscraft.craft import Upsample
from mmqscraft.models.qscraft.int8 import Int8Conv, Int8Linear
from mmqscraft.models.qscraft.network import to_signed
from mmqscraft.models.qscraft.tuning import tuned
from tests.footage import dance
from tests.helpers import same_weights

seeds = st.integers(0, 2**31)
needs_int8 = pytest.mark.skipif(platform.machine() not in ('x86_64', 'AMD64'), reason="needs oneDNN's x86 operators")


def relative_error(ours, exact):
    return float((ours.float() - exact).norm() / exact.norm())


@given(seeds)
def test_upsampling_is_doubling_and_then_convolving(seed):
    torch.manual_seed(seed)
    layer, x = Upsample(4), torch.randn(2, 4, 3, 5)
    ours, plain = layer(x), layer.conv(F.interpolate(x, scale_factor=2.0))
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(y.square().mean(), layer.conv.weight) for y in (ours, plain)))


@needs_int8
@given(seeds)
@torch.no_grad()
def test_an_int8_linear_layer_is_near_for_quiet_and_loud_tokens_alike(seed):
    torch.manual_seed(seed)
    layer, x = nn.Linear(64, 48), (torch.randn(3, 2, 64) * torch.tensor([0, 1, 1000])[:, None, None]).bfloat16()
    for ours, exact in zip(Int8Linear(layer)(x), layer(x.float()), strict=True):
        assert relative_error(ours, exact) < 0.02


@needs_int8
@pytest.mark.parametrize('side', [8, 48])
@torch.no_grad()
def test_an_int8_convolution_is_near_and_ignores_its_batch(side):
    layer, x = nn.Conv2d(16, 16, 3, padding=1), F.silu(torch.randn(2, 16, side, side))
    x = x.bfloat16().contiguous(memory_format=torch.channels_last)
    ours = Int8Conv(layer)(x.clone())
    assert relative_error(ours, layer(x.float())) < 0.03
    assert torch.equal(ours[1:], Int8Conv(layer)(x[1:].clone()))


@needs_int8
@torch.no_grad()
def test_evening_out_the_channels_spares_the_rest_of_a_picture_with_a_spike(monkeypatch):
    layer, x = nn.Conv2d(16, 16, 3, padding=1), F.silu(torch.randn(1, 16, 48, 48)).bfloat16()
    x[0, 0, 0, 0] = 200

    def error():
        return relative_error(Int8Conv(layer)(x.clone())[0, :, 2:], layer(x.float())[0, :, 2:])

    evened = error()
    monkeypatch.setattr(int8, '_EVENED_PIXELS', 10**9)
    assert evened < error() / 2


@pytest.mark.parametrize('precision', ['auto', 'bf16', pytest.param('int8', marks=needs_int8)])
def test_a_tuned_model_rebuilds_a_clip_as_well_and_leaves_the_original_alone(model, clips, monkeypatch, precision):
    monkeypatch.setattr(devices, '_CPU_HAS_BF16', True)  # Any other CPU gives the same, slowly.
    network, clip = load_model(model).network, ReconstructionClips(clips, 'test', 32)[0]
    before, inputs = (
        copy.deepcopy(network.state_dict()),
        (to_signed(clip['source']), clip['source_pose'], clip['poses']),
    )
    fast = tuned(network, precision, int8_width=0)
    assert any(isinstance(layer, Int8Conv) for layer in fast.modules()) == (precision == 'int8')
    ours, exact = (F.l1_loss(one(*inputs).float(), to_signed(clip['frames'])) for one in (fast, network))
    assert float(ours) == pytest.approx(float(exact), rel=0.05)
    assert torch.equal(fast.quantize(inputs[0]), network.quantize(inputs[0]))
    assert same_weights(before, network.state_dict())


def test_the_inferencers_precision_reaches_the_network(model, animator, detector):
    inferencer, inputs = QSCraftInferencer(model, detector=detector), dict(img=dance(1)[0], video=dance(2))
    low, full = (
        inferencer(**inputs, extra_parameters=dict(precision=name))['infer_results'] for name in ('bf16', 'fp32')
    )
    assert (full == [*animator.scene(*inputs.values()).frames()]).all()
    assert (full != low).any()


def test_without_native_bfloat16_the_default_is_float32(model, monkeypatch):
    monkeypatch.setattr(devices, '_CPU_HAS_BF16', False)
    assert {weight.dtype for weight in tuned(load_model(model).network, 'auto', 0).parameters()} == {torch.float32}


def test_int8_is_refused_where_it_would_be_slower(model, monkeypatch):
    monkeypatch.setattr(devices, '_CPU_HAS_BF16', False)
    with pytest.raises(UserError, match='precision int8: needs a CPU with'):
        tuned(load_model(model).network, 'int8')


def test_little_memory_gives_the_same_frames(model, clips, monkeypatch):
    network, clip = load_model(model).network, ReconstructionClips(clips, 'test', 32)[0]
    inputs = to_signed(clip['source']), clip['source_pose'], clip['poses']
    whole = network(*inputs)
    monkeypatch.setattr(sampling, 'CPU_CACHE_BYTES', 600_000)
    assert 1 < sampling.frames_per_batch(network.transformer) < len(whole)
    torch.testing.assert_close(network(*inputs), whole, atol=1e-4, rtol=0)
