"""From a file or a canvas's strokes to the stick figure in it."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from mmqscraft.apis.drawings import understand
from mmqscraft.errors import UserError
from mmqscraft.media.strokes import read_strokes
from tests.helpers import PROJECT
from tests.sketching import STYLES, TUNING, Sketch, limb_errors

# Excalidraw saved and exported these itself, through benchmarks/excalidraw.mjs.
EXCALIDRAW = sorted((PROJECT / 'tests/fixtures/excalidraw').iterdir())
PLAIN_LIMBS = np.array(
    [
        [(100, 84), (85, 112), (70, 140)],
        [(100, 84), (132, 56), (140, 14)],
        [(100, 145), (92.5, 185), (85, 225)],
        [(100, 145), (107.5, 185), (115, 225)],
    ]
)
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


@pytest.mark.parametrize('form', FORMS)
def test_drawing_programs_ways_of_saving_give_the_same_figure(tmp_path, form):
    figure = understand(svg(tmp_path, FORMS[form]))
    assert limb_errors(figure.limbs, PLAIN_LIMBS).max() < 3
    assert figure.limbs[1, 2, 0] > figure.spine[0, 0]  # The left arm is the one on the picture's right.
    assert not figure.remarks


@pytest.mark.parametrize('style', STYLES)
@pytest.mark.parametrize('pose', ['hands on hips', 'sitting'])
def test_the_limbs_are_found_however_they_are_drawn(tmp_path, style, pose):
    sketch = Sketch(TUNING[pose], STYLES.index(style))
    figure = understand(sketch.save(style, tmp_path / 'pose'))
    assert limb_errors(figure.limbs, sketch.limbs).mean() < 6


@pytest.mark.parametrize('path', EXCALIDRAW, ids=lambda path: path.name)
def test_excalidraws_files_and_exports_are_read(path):
    truth = Sketch(TUNING['lunge'], [0, 5, 20 + (path.stem == 'freedraw')]).limbs
    assert limb_errors(understand(path).limbs, truth).mean() < 5


def test_an_excalidraw_element_is_turned_about_its_middle(tmp_path):
    line = dict(type='line', x=10, y=20, angle=np.pi / 2, points=[[0, 0], [-8, 0]])
    (path := tmp_path / 'pose.excalidraw').write_text(json.dumps(dict(elements=[line, dict(type='text')])))
    np.testing.assert_allclose(read_strokes(path), [[(6, 24), (6, 16)]])


@pytest.mark.parametrize(
    ('paper', 'ink', 'fill'), [('#223', 'white', None), ('white', 'black', 'black'), ('white', 'red', 'pink')]
)
def test_chalk_and_filled_heads_are_read_in_the_pictures_own_pixels(tmp_path, paper, ink, fill):
    picture = Image.new('RGB', (800, 960), paper)
    pen = ImageDraw.Draw(picture)
    pen.circle((400, 208), 72, fill, ink, 12)
    for line in [np.array([(100, 70), (100, 145)]), *PLAIN_LIMBS]:
        pen.line([*(4.0 * line).ravel()], ink, 12)
    picture.save(tmp_path / 'pose.png')
    figure = understand(tmp_path / 'pose.png')
    assert limb_errors(figure.limbs, PLAIN_LIMBS).max() < 4
    np.testing.assert_allclose(figure.limbs[:, 2], 4 * PLAIN_LIMBS[:, 2], atol=20)


@pytest.mark.parametrize(
    ('body', 'remark'),
    [
        (PLAIN.replace('<path d="M100 84L70 140"/>', ''), 'only one arm was found'),
        (PLAIN + '<path d="M300 0V150H380"/>', '% of the lines are taken to be no part of the figure'),
    ],
)
def test_a_guess_is_remarked_on(tmp_path, body, remark):
    (only,) = understand(svg(tmp_path, f'<g {PEN}>{body}</g>')).remarks
    assert remark in only


@pytest.mark.parametrize(
    ('body', 'message'),
    [
        ('', 'nothing is drawn in it'),
        (PLAIN.replace('<circle cx="100" cy="52" r="18"/>', '<path d="M80 50H120"/>'), 'round enough for a head'),
        ('<circle cx="100" cy="52" r="18"/><path d="M100 70V145L85 225M100 145L115 225"/>', 'has no arms'),
        (''.join(f'<path d="M{x} 0V200"/>' for x in range(0, 200, 4)), 'far more in it'),
    ],
)
def test_what_is_no_stick_figure_is_refused(tmp_path, body, message):
    with pytest.raises(UserError, match=f'pose.svg: .*{message}'):
        understand(svg(tmp_path, f'<g {PEN}>{body}</g>'))


def test_json_in_its_forms_and_encodings_gives_the_same_strokes(tmp_path):
    strokes = json.loads((PROJECT / 'examples/stickmen/one-leg.json').read_text())
    keyed = {'strokes': [[{'x': x, 'y': y, 'pressure': 1} for x, y in stroke] for stroke in strokes]}
    for encoding in ('utf-8-sig', 'utf-16'):
        (tmp_path / 'pose.JSON').write_text(json.dumps(keyed), encoding)
        assert [stroke.tolist() for stroke in read_strokes(tmp_path / 'pose.JSON')] == strokes


@pytest.mark.parametrize(
    ('name', 'text', 'message'),
    [
        ('pose.svg', '<svg><path d="M0 0', 'cannot read the drawing'),
        ('pose.svg', '<html/>', 'not SVG'),
        ('pose.svg', '<svg><g id="a"><use href="#a"/></g></svg>', 'cannot read the drawing'),
        ('pose.svg', '<svg>' + '<use href="#a"/>' * 99 + '</svg>', 'far more in it'),
        ('pose.json', '[[1, 2], [3, 4]]', r'a list of strokes, each a list of \[x, y\] points'),
        ('pose.json', '[[[NaN, 1]]]', 'a list of strokes'),
        ('pose.excalidraw', '{"elements": [7]}', 'cannot read the drawing'),
        ('pose.excalidraw', '{"elements": [{"type": "line", "x": 0}]}', 'cannot read the drawing'),
        ('pose.png', 'pixels', 'not a picture'),
        ('pose.pdf', 'pages', r'must be a picture, or an \.svg'),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=f'{name}: .*{message}'):
        read_strokes(tmp_path / name)
