"""Times the page in headless Chromium: an animation beside the command line, and Live. Leave the machine alone.

    python -m benchmarks.web PHOTO VIDEO [CAMERA...]

The first 4 seconds of VIDEO drive the animation. Each CAMERA is a video that plays the webcam; by default, VIDEO does.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from playwright.sync_api import Page, expect

from benchmarks.speed.timing import command, seconds
from mmqscraft.media.video import open_video
from tests.web.driving import button, choose, finished, submit
from tests.web.serving import Server, chromium, serving, write_camera_file

SIZE = '512'
END = '4'
CAMERA_SIZE = 640, 480
CAMERA_FPS = 30
LIVE_SECONDS = 10
LIVE_TARGET = 15
# Gives the seconds that each of the camera's pictures took to come back.
WATCH_LIVE = """async (seconds) => {
    performance.clearResourceTimings();
    performance.setResourceTimingBufferSize(10000);
    await new Promise((wake) => setTimeout(wake, 1000 * seconds));
    return performance.getEntriesByType('resource').filter(({ name }) => name.includes('/live/'))
        .map(({ duration }) => duration / 1000);
}"""


def camera_file(video: Path, out: Path) -> Path:
    """Three seconds, there and back."""
    images = (Image.fromarray(image) for _, image in open_video(video).frames(only=range(3 * CAMERA_FPS)))
    frames = [np.array(ImageOps.pad(image, CAMERA_SIZE)) for image in images]
    return write_camera_file(out, frames + frames[::-1], CAMERA_FPS)


def time_animation(page: Page, server: Server, photo: Path, video: Path) -> None:
    def fill_in() -> None:
        page.goto(server.url)
        page.get_by_label('Size').select_option(SIZE)
        choose(page, 'photo', photo)
        choose(page, 'driver', video)
        page.get_by_role('slider', name='End').fill(END)

    def animate() -> None:
        finished(page, server, submit(page))

    print(f'From opening the page to its result, with no pause: {seconds(fill_in) + seconds(animate):.1f} s')
    page.get_by_label('Background', exact=True).select_option('blur')
    print(f'Another background: {seconds(animate):.1f} s')
    with tempfile.TemporaryDirectory() as scratch:
        alone, _ = command('animate', photo, video, '--size', SIZE, '--end', END, '--out', Path(scratch, 'out.mp4'))
    print(f'The command line: {alone:.1f} s', flush=True)


def time_live(page: Page, server: Server, photo: Path, name: str) -> None:
    page.goto(f'{server.url}#live')
    print(f'From choosing a photo to its people: {seconds(lambda: choose(page, "photo", photo)):.1f} s')
    button(page, 'Start the camera').click()
    expect(page.locator('#rate')).to_contain_text('frames/s')
    delays = page.evaluate(WATCH_LIVE, LIVE_SECONDS)
    button(page, 'Stop').click()
    rate = len(delays) / LIVE_SECONDS
    verdict = 'met' if rate >= LIVE_TARGET else 'MISSED'
    print(f'Live, {name}: {rate:.1f} frames/s (target {LIVE_TARGET}, {verdict}), {np.median(delays):.2f} s late')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('photo', type=Path)
    parser.add_argument('video', type=Path)
    parser.add_argument('cameras', type=Path, nargs='*')
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch, 'results'), '--no-browser') as server:
        for number, camera in enumerate(arguments.cameras or [arguments.video]):
            with chromium(camera_file(camera, Path(scratch, 'camera.y4m'))) as browser:
                if number == 0:
                    with browser.new_page(reduced_motion='reduce') as page:
                        time_animation(page, server, arguments.photo, arguments.video)
                time_live(browser.new_page(), server, arguments.photo, camera.name)


if __name__ == '__main__':
    main()
