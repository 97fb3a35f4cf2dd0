"""`mmqscraft web` as a user starts it, and a browser whose camera plays a file."""

import http.client
import json
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import av
from playwright.sync_api import sync_playwright

from tests.helpers import PROJECT


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Server:
    url: str
    folder: Path
    process: subprocess.Popen

    @property
    def port(self):
        return urlsplit(self.url).port

    def ask(self, method, path, body=None, headers=()):
        """The path and the headers go as they are given."""
        with closing(http.client.HTTPConnection('127.0.0.1', self.port, timeout=300)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def upload(self, name, content):
        return self.ask('POST', f'/api/uploads?name={quote(name)}', content).json


@contextmanager
def serving(folder, *options, env=None, program=(sys.executable, '-m', 'mmqscraft')):
    command = [*program, 'web', '--folder', folder, '--port', '0', *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=PROJECT, env=env) as process:
        try:
            yield Server(process.stdout.readline().split()[-1], folder, process)
        finally:
            process.terminate()


def write_camera_file(path, frames, rate):
    """Chromium's fake camera plays it in a loop."""
    with av.open(str(path), 'w', format='yuv4mpegpipe') as container:
        stream = container.add_stream('wrapped_avframe', rate)
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = 'yuv420p'
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, 'rgb24')))
    return path


@contextmanager
def chromium(camera_file=None):
    """The one on PATH, or else Playwright's."""
    flags = ['--use-fake-ui-for-media-stream', '--use-fake-device-for-media-stream', '--disable-gpu', '--disable-quic']
    if camera_file:
        flags.append(f'--use-file-for-fake-video-capture={camera_file}')
    with sync_playwright() as playwright:
        program = shutil.which('chromium') or playwright.chromium.executable_path
        yield playwright.chromium.launch(executable_path=program, args=flags)
