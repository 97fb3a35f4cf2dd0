import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmqscraft.datasets.motions.actions import performance
from mmqscraft.errors import UserError
from mmqscraft.media.strokes import read_strokes
from mmqscraft.models.stickmotion.drawings import stickman_of
from mmqscraft.models.stickmotion.stickmen import LIMBS, Hand, resampled
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.mocap.features import local_poses, to_features
from tests.helpers import PROJECT

seeds = st.integers(0, 2**31)
EXAMPLES = sorted((PROJECT / 'examples/stickmen').iterdir())
PLAIN = '<circle cx="100" cy="52" r="18"/>' + ''.join(
    f'<path d="{d}"/>'
    for d in ('M100 70V145', 'M100 84L70 140', 'M100 84L132 56L140 14', 'M100 145L85 225', 'M100 145L115 225')
)
PEN = 'fill="none" stroke="black"'
FORMS = {
    'inkscape': '<defs><marker id="m"><path d="M0 0L9 9"/></marker></defs>'
    '<g style="display:none"><path d="M0 0L90 90"/></g>'
    '<g transform="translate(-30,40) scale(0.26)" style="fill:none;stroke:#000"><path d="m 115,225 -15,-80"/>'
    '<path d="m 118,52 a 18,18 0 0 1 -18,18 18,18 0 0 1 -18,-18 18,18 0 0 1 18,-18 18,18 0 0 1 18,18 z"/>'
    '<path d="m 140,14 -8,42 -32,28"/><path d="m 100,84 c -10,18.67 -20,37.33 -30,56"/><path d="m 100,145 v -75"/>'
    '<path d="m 100,145 -15,80"/></g>',
    'illustrator': '<style>.a{fill:none;stroke:#111}</style><rect width="200" height="240" fill="white"/>'
    '<ellipse cx="100" cy="52" rx="18" ry="18"/><line class="a" x1="100" y1="70" x2="100" y2="145"/>'
    '<line class="a" x1="70" y1="140" x2="100" y2="84"/><polyline class="a" points="100,84 132,56 140,14"/>'
    '<line id="leg" class="a" x1="100" y1="145" x2="85" y2="225"/>'
    '<use href="#leg" transform="matrix(-1 0 0 1 200 0)"/>',
    'one path': f'<path {PEN} d="M82 52a18 18 0 1 0 36 0a18 18 0 1 0 -36 0'
    'M100 70V145M100 84L70 140M100 84L132 56L140 14'
    'M100 145L85 225M100 145L115 225"/>',
    'rotated': f'<g {PEN} transform="rotate(40)"><g transform="rotate(-40 5 5)">{PLAIN}</g></g>',
    'sketchy, with a slip': f'<g {PEN}>{PLAIN}<g transform="translate(0.7 -0.5)">{PLAIN}</g><path d="M9 9h0.3"/></g>',
    'brush': f'<g {PEN}>{PLAIN}</g>'.replace(
        '<path d="M100 84L70 140"/>', '<path fill="black" stroke="none" d="M86 113L71 141L69 139L99 83L101 85Z"/>'
    ),
}


def svg(folder, body):
    (path := folder / 'pose.svg').write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 240">{body}</svg>'
    )
    return path


def assert_same_figure(a, b, tolerance):
    torch.testing.assert_close(a[1:], b[1:], atol=tolerance, rtol=0)
    assert torch.cdist(a[0], b[0]).amin(1).max() < tolerance  # A head may start anywhere.


@pytest.fixture(scope='module')
def poses():
    clips = [
        local_poses(to_features(performance(seed)[1], HUMANML3D), HUMANML3D) for seed in (0, 7, 8, 11, 12, 13, 14, 19)
    ]
    return torch.tensor(np.concatenate([clip[:: len(clip) // 8][:8] for clip in clips]))


def drawn(poses, seed, **options):
    return Hand(generator=torch.Generator().manual_seed(seed), **options).draw(poses, HUMANML3D)


def test_the_same_seed_draws_the_same_at_any_scale_and_place(poses):
    assert drawn(poses, 1).shape == (len(poses), 6, 64, 2)
    torch.testing.assert_close(drawn(1000 * poses + 7, 1), drawn(poses, 1), atol=1e-3, rtol=0)
    assert (drawn(poses, 1) - drawn(poses, 2)).abs().mean() > 0.02


@given(seeds)
def test_strokes_follow_their_limbs_and_the_head_sits_on_the_spine(poses, seed):
    stickmen = drawn(poses, seed)
    ends = poses[:, [HUMANML3D.index(limb[0], limb[-1]) for limb in LIMBS], :2]
    agreement = torch.cosine_similarity(stickmen[:, 2:, -1] - stickmen[:, 2:, 0], ends.diff(dim=2)[:, :, 0], dim=-1)
    assert agreement.median() > 0.97
    assert (stickmen[:, 0, :, 1].mean(1) > stickmen[:, 1, 0, 1]).all()
    assert torch.cdist(stickmen[:, 0], stickmen[:, 1, :1]).amin(1).max() < 0.15
    points = stickmen.flatten(1, 2)
    torch.testing.assert_close(points.mean(1), torch.zeros(len(poses), 2), atol=1e-5, rtol=0)
    torch.testing.assert_close((points.amax(1) - points.amin(1)).mean(1), torch.ones(len(poses)))


@given(seeds)
def test_resampling_is_interpolation_by_arc_length(seed):
    line = np.random.default_rng(seed).normal(size=(7, 2))
    along = np.append(0, np.hypot(*np.diff(line, axis=0).T).cumsum())
    expected = [np.interp(np.linspace(0, along[-1], 64), along, axis) for axis in line.T]
    np.testing.assert_allclose(resampled(torch.tensor(line)).T, expected, atol=1e-5)


@pytest.mark.parametrize('path', EXAMPLES, ids=lambda path: path.name)
@given(seeds, st.floats(1e-3, 1e4))
def test_order_direction_and_scale_do_not_matter(path, seed, scale):
    random = np.random.default_rng(seed)
    strokes = read_strokes(path)
    mixed = [scale * (strokes[index][:: random.choice([1, -1])] - 500) for index in random.permutation(6)]
    assert_same_figure(stickman_of(mixed), stickman_of(strokes), 0.02)


def test_shaky_drawings_get_their_strokes_back_in_order(poses):
    random = np.random.default_rng(0)
    stickmen = drawn(poses, 0, head=(0.3, 0.8))
    right = 0
    for stickman in stickmen:
        mixed = [stickman[index].numpy()[:: random.choice([1, -1])] * (1, -1) for index in random.permutation(6)]
        found = stickman_of(mixed)
        nearest = torch.cdist(found[1:].flatten(1), stickman[1:].flatten(1)).min(1)
        right += nearest.values.max() < 0.5 and [(index + 1) // 2 for index in nearest.indices.tolist()] == [
            0,
            1,
            1,
            2,
            2,
        ]
    assert right >= 0.9 * len(poses)


@pytest.mark.parametrize('form', FORMS)
def test_drawing_programs_ways_of_saving_give_the_same_stickman(tmp_path, form):
    plain = stickman_of(read_strokes(svg(tmp_path, f'<g {PEN}>{PLAIN}</g>')))
    assert plain[3, -1, 0] > 0 < plain[3, -1, 1]  # The left arm is raised on the picture's right.
    assert_same_figure(stickman_of(read_strokes(svg(tmp_path, FORMS[form]))), plain, 0.02)


def test_json_in_its_forms_and_encodings_gives_the_same_strokes(tmp_path):
    strokes = json.loads((PROJECT / 'examples/stickmen/one-leg.json').read_text())
    keyed = {'strokes': [[{'x': x, 'y': y, 'pressure': 1} for x, y in stroke] for stroke in strokes]}
    for encoding in ('utf-8-sig', 'utf-16'):
        (tmp_path / 'pose.JSON').write_text(json.dumps(keyed), encoding)
        assert [stroke.tolist() for stroke in read_strokes(tmp_path / 'pose.JSON')] == strokes


@pytest.mark.parametrize(
    ('body', 'message'),
    [
        ('', 'it has 0 strokes; draw six: a round head, a spine, two arms and two legs'),
        (PLAIN + '<circle cx="95" cy="50" r="2"/>', 'it has 7 strokes; draw six'),
        (PLAIN.replace('<circle cx="100" cy="52" r="18"/>', '<path d="M80 50H120"/>'), 'round enough'),
        (PLAIN.replace('M100 145L85 225', 'M300 20L320 90'), 'do not join up'),
    ],
)
def test_what_is_no_stickman_is_told_what_to_draw(tmp_path, body, message):
    with pytest.raises(ValueError, match=message):
        stickman_of(read_strokes(svg(tmp_path, f'<g {PEN}>{body}</g>')))


@pytest.mark.parametrize(
    ('name', 'text', 'message'),
    [
        ('pose.svg', '<svg><path d="M0 0', 'cannot read the drawing'),
        ('pose.svg', '<html/>', 'not SVG'),
        ('pose.svg', '<svg><g id="a"><use href="#a"/></g></svg>', 'cannot read the drawing'),
        ('pose.svg', '<svg>' + '<use href="#a"/>' * 99 + '</svg>', 'far more in it'),
        ('pose.json', '[[1, 2], [3, 4]]', r'a list of strokes, each a list of \[x, y\] points'),
        ('pose.json', '[[[NaN, 1]]]', 'a list of strokes'),
        ('pose.png', 'pixels', r'must be an \.svg or a \.json'),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=f'{name}: .*{message}'):
        read_strokes(tmp_path / name)
