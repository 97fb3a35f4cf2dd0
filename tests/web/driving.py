"""What a user does on the page."""

import json

from playwright.sync_api import expect

PATIENCE = 300_000  # Milliseconds. The first run downloads models and compiles.
expect.set_options(timeout=PATIENCE)


def button(root, name):
    return root.get_by_role('button', name=name, exact=True)


def choose(page, section, path):
    page.locator(f'#{section} .drop input').set_input_files(path)
    expect(page.locator(f'#{section} .name')).to_have_text(path.name)


def submit(page, press=None):
    """The result's id."""
    page.set_default_timeout(PATIENCE)
    with page.expect_response(lambda reply: reply.request.method == 'POST' and reply.url.endswith('/results')) as sent:
        (press or button(page, 'Animate')).click()
    return sent.value.json()


def finished(page, server, result):
    """Its record."""
    expect(page.locator('#player')).to_have_attribute('src', f'api/results/{result}/animation.mp4')
    return json.loads((server.folder / result / 'result.json').read_text())


def download(page, kind, folder):
    with page.expect_download() as downloading:
        page.locator('#downloads').get_by_role('button', name=kind).click()
    downloading.value.save_as(path := folder / downloading.value.suggested_filename)
    return path


def send_file(page, kind, path):
    """As the browser tells of a paste or a drop."""
    script = """([kind, name, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name, { type: 'image/png' }));
        const options = { bubbles: true, clipboardData: data, dataTransfer: data };
        document.body.dispatchEvent(new (kind === 'paste' ? ClipboardEvent : DragEvent)(kind, options));
    }"""
    page.evaluate(script, [kind, path.name, list(path.read_bytes())])


def draw(page, pad, strokes, tool):
    """Through the browser's own input, as a hand would. The strokes are in shares of the pad's side."""
    paper = pad.locator('.paper')
    paper.scroll_into_view_if_needed()
    box = paper.bounding_box()
    send = page.context.new_cdp_session(page).send
    for stroke in strokes:
        points = [dict(x=box['x'] + x * box['width'], y=box['y'] + y * box['height']) for x, y in stroke]
        if tool == 'touch':
            for kind, point in zip(['touchStart'] + ['touchMove'] * len(points), points, strict=False):
                send('Input.dispatchTouchEvent', dict(type=kind, touchPoints=[point]))
            send('Input.dispatchTouchEvent', dict(type='touchEnd', touchPoints=[]))
        else:
            kinds = ['mousePressed', *['mouseMoved'] * len(points), 'mouseReleased']
            for kind, point in zip(kinds, [points[0], *points, points[-1]], strict=True):
                send('Input.dispatchMouseEvent', dict(type=kind, button='left', pointerType=tool, **point))
