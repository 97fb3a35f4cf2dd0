"""The page in headless Chromium. The tests share one server, which keeps the photo prepared, as it does for a user."""

import base64
import io
import shlex
import shutil

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from mmqscraft.datasets.bodies.render import Person
from tests.acting import LOOK, photo_of, standing
from tests.footage import beep, beep_time, difference, read_video, write_video
from tests.helpers import environment, mmqscraft, refusal
from tests.sketching import TUNING, Sketch
from tests.web.driving import PATIENCE, button, choose, download, draw, finished, send_file, submit
from tests.web.serving import chromium, serving, write_camera_file

ODD_NAME = "-me & 'you' &lt;b&gt; $HOME.png"
MARKUP = '<img src=x onerror=alert(1)>'


@pytest.fixture(scope='module')
def files(tmp_path_factory):
    """The driver's arms are down for half a second, and then straight out, with a beep."""
    folder = tmp_path_factory.mktemp('files')
    down, out = (photo_of(Person(LOOK), standing(arms))[0] for arms in (0.3, 1.5))
    Image.fromarray(down).save(folder / ODD_NAME)
    Image.fromarray(np.hstack([down[:, 100:-100], out])).save(folder / 'two.png')
    Image.fromarray(down[:300]).save(folder / 'waist.png')
    write_video(folder / 'arms.mp4', [down] * 5 + [out] * 5, rate=10, sound=(0, beep(0.7, 1)))
    write_camera_file(folder / 'camera.y4m', [out], 5)
    return folder


@pytest.fixture(scope='module')
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp('results'), '--no-browser', env=environment()) as server:
        yield server


@pytest.fixture(scope='module')
def browser(files):
    with chromium(files / 'camera.y4m') as browser:
        yield browser


@pytest.fixture
def new_tab(browser, server):
    """A script's error, or a request to any other address, fails the test."""
    context = browser.new_context(reduced_motion='reduce', has_touch=True)
    context.set_default_timeout(PATIENCE)
    faults = []
    own = server.url, f'blob:{server.url}', 'data:'
    context.on('weberror', lambda error: faults.append(error.error))
    context.on('request', lambda request: request.url.startswith(own) or faults.append(request.url))
    context.route('**/api/avatars', lambda route: route.abort())  # It would prepare photos that no test animates.

    def new_tab(view='animate'):
        page = context.new_page()
        page.goto(f'{server.url}#{view}')
        return page

    yield new_tab
    context.close()
    assert not faults


@pytest.fixture
def page(new_tab):
    return new_tab()


def fill_in(page, files):
    choose(page, 'photo', files / ODD_NAME)
    choose(page, 'driver', files / 'arms.mp4')
    page.get_by_label('Size').select_option('512')  # As Live has it.


def span(frame):
    """The width of the person's dark top, as a share of the picture's."""
    columns = np.flatnonzero((frame[..., :3].max(-1) < 50).sum(0) > 3)
    return np.ptp(columns) / frame.shape[1]


def test_a_photo_and_a_trimmed_video_give_a_result_in_every_form(page, server, files, tmp_path, monkeypatch):
    fill_in(page, files)
    for _ in range(6):
        page.get_by_role('slider', name='Start').press('ArrowRight')
    result = submit(page)
    finished(page, server, result)
    video = download(page, 'mp4', tmp_path)
    frames, _ = read_video(video)
    assert len(frames) == len(read_video(files / 'arms.mp4')[0][6:])
    assert span(frames[-1]) > 1.5 * span(np.array(Image.open(files / ODD_NAME)))
    assert beep_time(video) == pytest.approx(0.1, abs=0.03)
    for player in ('#player', '#driver-player'):
        expect(page.locator(player)).to_have_js_property('videoHeight', 512 if player == '#player' else 480)
    assert not page.locator('#player').evaluate('player => player.muted')

    assert Image.open(download(page, 'GIF', tmp_path)).n_frames > 1
    with av.open(download(page, 'ProRes', tmp_path)) as container:
        alpha = next(container.decode(video=0)).to_ndarray(format='rgba')[..., 3]
    assert (alpha[0, 0], alpha[200, 256]) == (0, 255)
    with av.open(download(page, 'webm', tmp_path)) as container:
        assert {key.lower(): value for key, value in container.streams.video[0].metadata.items()}['alpha_mode'] == '1'
    assert download(page, 'GLB', tmp_path).read_bytes().startswith(b'glTF')
    choose(page, 'driver', download(page, 'BVH', tmp_path))
    expect(page.locator('#driver video')).to_have_js_property('videoHeight', 480)
    expect(page.get_by_role('slider', name='End')).to_have_value('0.4')

    page.get_by_text('Command line').click()
    (_, folder), (_, *arguments) = map(shlex.split, page.locator('#about pre').inner_text().splitlines())
    monkeypatch.chdir(folder)
    assert mmqscraft(*arguments) == 0
    assert difference(read_video('again.mp4')[0], frames) < 0.5


def test_a_new_background_redoes_no_work_and_results_last_until_they_are_deleted(page, server, files, tmp_path):
    fill_in(page, files)
    finished(page, server, submit(page))
    page.get_by_label('Background', exact=True).select_option('colour')
    page.get_by_label("The background's colour").fill('#00ff00')
    result = submit(page)
    assert not {'Making the avatar', 'Finding poses'} & finished(page, server, result)['steps'].keys()
    assert read_video(download(page, 'mp4', tmp_path))[0][0, 0, 0] == pytest.approx((0, 255, 0), abs=6)

    page.reload()
    finished(page, server, result)
    expect(page.locator('#photo .name')).to_have_text(ODD_NAME)
    expect(page.get_by_label("The background's colour")).to_have_value('#00ff00')

    shutil.copytree(server.folder / result, tmp_path / 'copy' / result)
    with serving(tmp_path / 'copy', '--no-browser') as restarted:
        (listed,) = restarted.ask('GET', '/api/results').json
        assert listed['files'] == ['animation.mp4']
        assert restarted.ask('POST', f'/api/results/{result}/uploads').status == 204
        driver = restarted.ask('GET', f'/api/uploads/{listed["recipe"]["clip"]["driver"]}/video')
        assert driver.body == (files / 'arms.mp4').read_bytes()

    page.once('dialog', lambda dialog: dialog.accept())
    button(page, 'Delete').click()
    expect(page.locator(f'#gallery [value="{result}"]')).to_have_count(0)
    assert not (server.folder / result).exists()


def test_a_pasted_photo_gets_advice_and_a_dropped_one_a_choice_of_people(page, files):
    send_file(page, 'paste', files / 'waist.png')
    expect(page.get_by_role('list', name='Advice')).to_contain_text('The feet are not in the picture')
    send_file(page, 'drop', files / 'two.png')
    expect(page.locator('#photo .status')).to_contain_text('Found 2 people')
    choose(page, 'driver', files / 'arms.mp4')
    page.locator('#more input').set_input_files(files / 'waist.png')
    expect(button(page, 'Remove waist.png')).to_be_visible()
    page.route('**/api/results', lambda route: route.abort() if route.request.method == 'POST' else route.fallback())
    for number in (0, 1):
        button(page, f'Person {number + 1} from the left').click()
        with page.expect_request(lambda request: request.method == 'POST' and request.url.endswith('/results')) as sent:
            button(page, 'Animate').click()
        sitter = sent.value.post_data_json['sitter']
        assert (sitter['photo_person'], len(sitter['more_photos'])) == (number, 1)


def test_bad_input_gets_the_commands_message_beside_its_field(page, files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'broken.mp4').write_text('no video')
    write_video(tmp_path / 'empty.mp4', np.zeros((2, 64, 64, 3), np.uint8))
    fill_in(page, files)
    page.locator('#driver .drop input').set_input_files('broken.mp4')
    message = refusal(capsys, 'animate', files / ODD_NAME, 'broken.mp4', '--out', 'out.mp4')
    expect(page.locator('#driver .error')).to_have_text(message.removeprefix('mmqscraft: error: '))
    expect(page.locator('#driver .name')).to_have_text('arms.mp4')

    choose(page, 'driver', tmp_path / 'empty.mp4')  # Its fault shows only once the job runs.
    submit(page)
    message = refusal(capsys, 'pose', 'empty.mp4', '--out', 'out.json')
    expect(page.locator('#driver .error')).to_have_text(message.removeprefix('mmqscraft: error: '))
    expect(page.locator('#photo .name')).to_have_text(ODD_NAME)
    expect(page.get_by_label('Size')).to_have_value('512')

    page.locator('#photo .drop input').set_input_files(dict(name=MARKUP, mimeType='text/html', buffer=b'x'))
    expect(page.locator('#photo .error')).to_contain_text(f'{MARKUP}: not a picture')


def star():
    """A shaky figure with its arms in the air."""
    strokes = [line[np.linspace(0, len(line) - 1, 12, dtype=int)] for line in Sketch(TUNING['star'], 0).strokes()]
    points = np.vstack(strokes)
    return [(0.1 + 0.8 * (stroke - points.min(0)) / np.ptp(points, axis=0).max()).tolist() for stroke in strokes]


def test_strokes_of_a_pen_and_a_finger_can_be_undone_and_cleared(new_tab):
    page = new_tab('draw')
    pad = page.get_by_role('group', name='The end pose')
    draw(page, pad, [[(0.2, 0.2), (0.5, 0.5), (0.8, 0.6)]], 'pen')
    draw(page, pad, [[(0.8, 0.2), (0.5, 0.5), (0.2, 0.6)]], 'touch')
    expect(pad.get_by_role('status')).to_contain_text('draw a round head')
    for name, left in (('Undo', 1), ('Clear', 0), ('Undo', 1)):
        button(pad, name).click()
        expect(pad.locator('.ink polyline')).to_have_count(left)


def test_a_drawing_and_a_sentence_become_a_motion_that_animates_a_photo(page, server, files):
    choose(page, 'photo', files / ODD_NAME)
    page.get_by_label('Size').select_option('512')
    page.get_by_role('link', name='Describe or draw').click()
    pad = page.get_by_role('group', name='The middle pose')
    draw(page, pad, star(), 'mouse')
    expect(pad.locator('.understood polyline')).to_have_count(6)
    page.get_by_role('group', name='The start pose').get_by_role('combobox').select_option('standing')
    page.get_by_label('Say what the person does').fill('a person waves')
    page.get_by_label('Length').select_option('2')
    takes = []
    for name in ('Make the motion', 'Another take'):
        with page.expect_response('**/api/motions') as made:
            button(page, name).click()
        takes.append(take := made.value.json())
        heights = dict(zip(take['names'], np.array(take['joints'])[..., 1].T, strict=True))
        frame = round(take['times']['middle'] * take['fps'])
        assert min(heights['left_wrist'][frame], heights['right_wrist'][frame]) > heights['neck'][frame]
    assert takes[0]['joints'] != takes[1]['joints']

    expect(page.locator('#take .status')).to_contain_text('Take 2')
    front = page.locator('#figure').inner_html()
    page.locator('#figure').press('ArrowLeft')
    assert page.locator('#figure').inner_html() != front
    button(page, 'Use with a photo').click()
    expect(page.locator('#driver .name')).to_have_text('a person waves')
    page.get_by_role('slider', name='End').fill('0.2')
    assert finished(page, server, submit(page))['recipe']['sketch']['seed'] == 1
    expect(page.locator('#about pre')).to_contain_text("motion --text 'a person waves' --start inputs/start.json")


def test_live_mirrors_the_camera_while_a_second_tab_queues(new_tab, server, files):
    live = new_tab('live')
    choose(live, 'photo', files / ODD_NAME)
    button(live, 'Start the camera').click()
    expect(live.locator('#mirror .status')).to_have_text('Following you')
    picture = live.locator('#mirror canvas').evaluate('canvas => canvas.toDataURL().split(",")[1]')
    frame = np.array(Image.open(io.BytesIO(base64.b64decode(picture))))
    assert frame.shape[:2] == (512, 512)
    assert span(frame) > 1.5 * span(np.array(Image.open(files / ODD_NAME)))

    other = new_tab()
    fill_in(other, files)
    cancelled = submit(other)
    expect(other.locator('#job')).to_contain_text('Waiting for Live to stop')
    button(other.locator('#job'), 'Cancel').click()
    expect(other.locator(f'#gallery [value="{cancelled}"]')).to_have_count(0)
    result = submit(other)
    button(live, 'Stop').click()
    finished(other, server, result)
    assert not list(server.folder.rglob(cancelled))


def test_a_recording_from_the_camera_is_a_driver(page, server, files):
    fill_in(page, files)
    button(page, 'Record yourself').click()
    button(page, 'Record').click()
    expect(button(page, 'Stop')).to_be_enabled()
    page.wait_for_timeout(1000)
    button(page, 'Stop').click()
    expect(page.locator('#driver .name')).to_have_text('webcam.webm')
    result = submit(page)
    finished(page, server, result)
    frames, _ = read_video(server.folder / result / 'animation.mp4')
    assert span(frames[-1]) > 1.5 * span(np.array(Image.open(files / ODD_NAME)))


def test_an_example_shows_frames_and_time_left_after_one_click_and_can_be_cancelled(page, server):
    expect(page.locator('#welcome:visible, #show-examples:visible').first).to_be_visible()
    page.locator('#show-examples').dispatch_event('click')
    longer = dict(seconds=9)  # Or a quick machine would finish before Cancel is pressed.
    page.route('**/api/motions', lambda route: route.continue_(post_data=route.request.post_data_json | longer))
    result = submit(page, page.locator('#examples').get_by_role('button', name='Wave'))
    expect(page.get_by_role('img', name='The latest frame')).to_be_visible()
    expect(page.locator('#job')).to_contain_text(' left')
    button(page.locator('#job'), 'Cancel').click()
    expect(page.locator(f'#gallery [value="{result}"]')).to_have_count(0)
    assert not list(server.folder.rglob(result))


def test_each_view_fits_a_phone_and_names_its_controls(page):
    page.set_viewport_size(dict(width=360, height=740))
    roles = {'button', 'link', 'slider', 'combobox', 'textbox', 'checkbox', 'image'}
    for view in page.get_by_role('navigation').get_by_role('link').all():
        view.press('Enter')
        expect(view).to_have_attribute('aria-current', 'page')
        assert page.evaluate('document.documentElement.scrollWidth') <= 360
        nodes = page.context.new_cdp_session(page).send('Accessibility.getFullAXTree')['nodes']
        controls = [node for node in nodes if not node['ignored'] and node['role']['value'] in roles]
        assert len(controls) > 4
        assert not [node['role'] for node in controls if not node['name']['value']]
    assert page.url.endswith('#live')
