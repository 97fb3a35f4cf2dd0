"""Imports go one way. Those inside functions, lazy ones, and modules named in strings all count."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / 'mmqscraft'
# Each may import only itself and those after it.
ORDER = [
    *('__main__', 'cli', 'web', 'apis', 'registry', 'engine', 'evaluation', 'datasets', 'models', 'compositing'),
    *('tracking', 'poses', 'media', 'compat', 'weights', 'devices', 'progress', 'parallel', 'files', 'errors'),
]
OPENMMLAB = {'mmagic', 'mmcv', 'mmdet', 'mmengine', 'mmpose'}


def module_name(path):
    return '.'.join(path.relative_to(PACKAGE.parent).with_suffix('').parts).removesuffix('.__init__')


SOURCES = {module_name(path): path for path in PACKAGE.rglob('*.py')}


def imported(source):
    """The full names of the modules that some code imports."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                names |= {alias.name for alias in node.names}
            case ast.ImportFrom():
                assert not node.level, 'relative imports would escape this check'
                members = {f'{node.module}.{alias.name}' for alias in node.names}
                names |= {member if member in SOURCES else node.module for member in members}
            case ast.Constant(str(text)) if '.' in text and text in SOURCES:
                names.add(text)
    return names


IMPORTS = {module: imported(path.read_text()) for module, path in SOURCES.items()}


def rank(module):
    return ORDER.index(module.split('.')[1]) if '.' in module else len(ORDER)


@pytest.mark.parametrize(
    'source',
    [
        'import mmqscraft.engine.loop',
        'from mmqscraft.engine import loop',
        'lazy from mmqscraft.engine.loop import ResumableLoop',
        'def run():\n    from mmqscraft.engine.loop import ResumableLoop',
        "import_module('mmqscraft.engine.loop')",
    ],
)
def test_every_kind_of_import_is_seen(source):
    assert imported(source) == {'mmqscraft.engine.loop'}


def test_imports_follow_the_order():
    upwards = [
        f'{module} imports {name}'
        for module, names in IMPORTS.items()
        for name in names & SOURCES.keys()
        if rank(name) < rank(module)
    ]
    assert not upwards


def test_there_is_no_cycle():
    TopologicalSorter(IMPORTS).prepare()  # It raises CycleError, with the cycle.


def test_among_the_models_only_training_stages_reach_openmmlab():
    reaching = set(OPENMMLAB)
    for module in TopologicalSorter(IMPORTS).static_order():
        is_model = module.startswith('mmqscraft.models')
        if module.partition('.')[0] in OPENMMLAB or (is_model and IMPORTS[module] & reaching):
            reaching.add(module)
    models = {module for module in reaching if module.startswith('mmqscraft.')}
    assert 'mmqscraft.models.layered.stage' in models
    assert {module for module in models if not re.search(r'\.stage\w*$', module)} == set()


def test_the_page_reaches_the_rest_only_through_apis():
    reached = {name for module, names in IMPORTS.items() if module.startswith('mmqscraft.web') for name in names}
    assert {name.split('.')[1] for name in reached & SOURCES.keys()} == {'web', 'apis', 'errors', 'files'}
