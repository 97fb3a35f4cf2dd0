"""Takes the README's picture of the page, after its first example: python -m tools.web_picture OUT.jpg"""

import sys
import tempfile
from pathlib import Path

from tests.web.driving import finished, submit
from tests.web.serving import chromium, serving

SECONDS = 1.2
STILL = """async (player, seconds) => {
    player.controls = false; // As while it plays.
    player.currentTime = seconds;
    await new Promise((seeked) => document.querySelector('#driver-player').onseeked = seeked);
}"""


def main(out: str) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), '--no-browser') as server,
        chromium() as browser,
    ):
        page = browser.new_page(
            viewport={'width': 1300, 'height': 820}, device_scale_factor=1.25, reduced_motion='reduce'
        )
        page.goto(server.url)
        finished(page, server, submit(page, page.get_by_role('button', name='Dance A photo')))
        page.locator('#player').evaluate(STILL, SECONDS)
        page.mouse.move(0, 0)
        page.screenshot(path=out, quality=88)


if __name__ == '__main__':
    main(*sys.argv[1:])
