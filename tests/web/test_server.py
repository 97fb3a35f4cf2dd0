"""The server's guards and limits, over HTTP."""

import json
import socket
import sys
import time
from urllib.parse import quote, urlsplit

import pytest

from tests.footage import dance, write_video
from tests.helpers import environment, run
from tests.web.serving import serving


@pytest.fixture(scope='module')
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp('server')
    (folder / 'private.txt').write_text('private')
    with serving(folder / 'results', '--no-browser') as server:
        yield server


def test_it_listens_on_loopback_and_opens_the_browser_there(tmp_path):
    opened = tmp_path / 'opened.txt'
    browser = tmp_path / 'browser'
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}')
    browser.chmod(0o755)
    with serving(tmp_path / 'results', env=environment(BROWSER=str(browser))) as server:
        assert urlsplit(server.url).hostname == '127.0.0.1'
        assert b'<title>mmqscraft' in server.ask('GET', '/').body
        for _ in range(600):
            if not opened.exists():
                time.sleep(0.05)
        assert opened.read_text().strip() == server.url
        server.upload('me.jpg', b'picture')
    assert server.process.returncode == 0
    assert not list(server.folder.rglob('me.jpg'))


def test_a_port_or_a_folder_in_use_is_told_in_one_line(server, tmp_path):
    for folder, port, cause in ((tmp_path, server.port, 'in use'), (server.folder, 0, 'another `mmqscraft web`')):
        command = sys.executable, '-m', 'mmqscraft', 'web', '--no-browser', '--folder', folder, '--port', port
        (line,) = run(*command, status=1).stderr.splitlines()
        assert cause in line


@pytest.mark.parametrize(
    ('headers', 'status'),
    [
        ({}, 200),
        ({'Host': 'localhost:{}', 'Origin': 'http://localhost:{}', 'Sec-Fetch-Site': 'same-origin'}, 200),
        ({'Host': 'elsewhere.example:{}'}, 400),
        ({'Host': 'elsewhere.example:{}', 'Origin': 'http://elsewhere.example:{}'}, 400),
        ({'Origin': 'http://elsewhere.example'}, 403),
        ({'Origin': 'http://127.0.0.1:1'}, 403),
        ({'Origin': 'null'}, 403),
        ({'Sec-Fetch-Site': 'cross-site'}, 403),
        ({'Sec-Fetch-Site': 'same-site'}, 403),
    ],
)
def test_only_the_page_itself_may_ask(server, headers, status):
    headers = {name: value.format(server.port) for name, value in headers.items()}
    assert server.ask('GET', '/api/results', headers=headers).status == status
    assert server.ask('POST', '/api/uploads?name=a.jpg', b'picture', headers).status == status


def test_another_site_may_link_to_the_page_but_not_frame_it(server):
    reply = server.ask('GET', '/', headers={'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': 'document'})
    assert reply.status == 200
    assert "frame-ancestors 'none'" in reply.headers['Content-Security-Policy']
    assert server.ask('GET', '/', headers={'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': 'iframe'}).status == 403


def test_listening_widely_needs_the_token(tmp_path):
    with serving(tmp_path, '--no-browser', '--host', '0.0.0.0') as server:
        for path in ('/', '/main.js', '/api/results', '/?token=', '/?token=wrong'):
            assert server.ask('GET', path).status == 401
        cookie = server.ask('GET', f'/?{urlsplit(server.url).query}').headers['Set-Cookie'].split(';')[0]
        assert server.ask('GET', '/api/results', headers={'Cookie': cookie}).json == []
        assert server.ask('GET', '/api/results', headers={'Cookie': cookie[:-1]}).status == 401
        assert server.ask('GET', '/', headers={'Cookie': cookie, 'Origin': 'http://elsewhere.example'}).status == 403


@pytest.mark.parametrize(
    'path',
    [
        '/../server.py',
        '/%2e%2e/server.py',
        '/{private}',
        '/api/uploads/../../private.txt/video',
        '/api/uploads/../.mmqscraft-lock/video',
        '/api/uploads/%2e%2e/%2e%2e%2fprivate.txt/video',
        '/api/results/../private.txt',
        '/api/results/%2e%2e/private.txt',
    ],
)
def test_no_file_outside_is_served(server, path):
    assert server.ask('GET', path.format(private=server.folder.with_name('private.txt'))).status in (404, 422)


@pytest.mark.parametrize('part', ['sitter.photo', 'clip.driver', 'setting.background', 'sketch.start'])
def test_a_recipe_can_name_only_uploads(server, part):
    upload = server.upload('a.jpg', b'picture')
    group, field = part.split('.')
    for path in (str(server.folder.with_name('private.txt')), f'{upload}/../../../../private.txt'):
        recipe = dict(sitter=dict(photo=upload), clip=dict(driver=upload)) | {group: {field: path}}
        reply = server.ask('POST', '/api/results', recipe)
        assert reply.status == 422
        assert 'is not a value that it can have' in reply.json['message']


def test_a_playlist_named_as_a_video_cannot_show_another_file(server):
    private = write_video(server.folder.with_name('private.mp4'), dance(3))
    assert server.ask('GET', f'/api/uploads/{server.upload("a.mp4", private.read_bytes())}/preview.mp4').status == 200
    for playlist in (
        f'ffconcat version 1.0\nfile {private}\n',
        'ffconcat version 1.0\nfile ../../../private.mp4\n',
        f'#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{private}\n#EXT-X-ENDLIST\n',
    ):
        assert server.ask('GET', f'/api/uploads/{server.upload("a.mp4", playlist)}/preview.mp4').status == 422


@pytest.mark.parametrize('name', ['../../a.jpg', '..\\a.jpg', '.hidden.jpg', '😀' * 200 + '.jpg', 'a\0\n.jpg'])
def test_an_upload_stays_in_the_folder_whatever_its_name(server, name):
    upload = server.upload(name, name.encode())
    assert server.ask('GET', f'/api/uploads/{quote(upload)}/video').body == name.encode()
    assert (server.folder / '.mmqscraft-uploads' / upload).resolve().parents[2] == server.folder


@pytest.mark.parametrize(
    ('path', 'header', 'status'),
    [
        ('/api/uploads?name=a.jpg', f'Content-Length: {501 * 10**6}', 422),
        ('/api/uploads?name=a.mp4', f'Content-Length: {4001 * 10**6}', 422),
        ('/api/uploads?name=a.mp4', 'Transfer-Encoding: chunked', 411),
        ('/api/uploads?name=a.mp4', 'Content-Length: 1\r\nTransfer-Encoding: chunked', 411),
        ('/api/uploads?name=a.html', 'Content-Length: 10', 422),
        ('/api/results', f'Content-Length: {3 * 10**6}', 413),
    ],
)
def test_an_upload_is_refused_before_its_body_is_sent(server, path, header, status):
    with socket.create_connection(('127.0.0.1', server.port), timeout=60) as connection:
        connection.sendall(f'POST {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n'.encode())
        assert connection.makefile().readline().split()[1] == str(status)


@pytest.mark.parametrize('body', ['', '[]', '{"sitter": 1}', '{"text": NaN}', '{"text": "\\ud800"}', '[' * 10**5])
def test_a_malformed_request_is_refused(server, body):
    assert server.ask('POST', '/api/motions', body).status == 422


def test_a_damaged_or_newer_result_is_left_out_and_left_alone(tmp_path):
    for name, text in (('damaged', '{"vers'), ('newer', json.dumps(dict(version=99)))):
        (tmp_path / name).mkdir()
        (tmp_path / name / 'result.json').write_text(text)
    with serving(tmp_path, '--no-browser') as server:
        assert server.ask('GET', '/api/results').json == []
        assert server.ask('DELETE', '/api/results/newer').status == 404
    assert len(list(tmp_path.glob('*/result.json'))) == 2
