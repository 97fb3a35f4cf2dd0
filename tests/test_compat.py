"""The workarounds that the OpenMMLab stack needs, and the parts that we register in it."""

import pkgutil
import re
import sys
from importlib.metadata import version

import mmcv
import numpy as np
import pytest
import torch
from mmengine.config import Config
lazy from mmagic import registry as registries
lazy from mmcv.ops import nms, roi_align

from mmqscraft.compat import openmmlab_file
from mmqscraft.errors import UserError
from mmqscraft.registry import MODELS, PARTS
from tests.helpers import PROJECT


def test_importing_mmagic_leaves_other_packages_as_they_were():
    assert mmcv.__version__ == version('mmcv-lite')
    assert not hasattr(np, 'bool8')
    assert not hasattr(pkgutil, 'find_loader')
    assert sys.get_lazy_imports() == 'normal'
    assert sys.get_lazy_imports_filter() is None


def test_mmagics_own_models_still_build_from_its_own_configs():
    config = Config.fromfile(str(openmmlab_file('mmagic::configs/srcnn/srcnn_x4k915_1xb16-1000k_div2k.py')))
    assert MODELS.build(config.model.generator)(torch.zeros(1, 3, 4, 4)).shape == (1, 3, 16, 16)


def test_a_config_may_inherit_from_one_in_another_package(tmp_path):
    (tmp_path / 'config.py').write_text("_base_ = 'mmdet::_base_/default_runtime.py'")
    assert Config.fromfile(str(tmp_path / 'config.py')).default_scope == 'mmdet'


def test_the_docs_list_every_part_under_its_registry():
    rows = re.findall(r'^\| (`[A-Z_]+`.*) \| (.*) \|$', (PROJECT / 'docs/train.md').read_text(), re.MULTILINE)
    documented = set()
    for heading, parts in rows:
        owners = [getattr(registries, name) for name in re.findall(r'`(\w+)`', heading)]
        for name in re.findall(r'`(\w+)`', parts):
            (part,) = filter(None, (owner.module_dict.get(name) for owner in owners))
            documented.add(part)
    assert documented == {*parts for _, parts in PARTS}


def test_nms_works_without_compiled_ops():
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]])
    assert nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.5)[1].tolist() == [1, 2]


def test_another_compiled_op_says_what_to_install():
    with pytest.raises(UserError, match='roi_align_forward; install the full mmcv'):
        roi_align(torch.zeros(1, 1, 4, 4), torch.zeros(1, 5), 2)
