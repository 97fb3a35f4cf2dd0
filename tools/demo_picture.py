"""Makes the README's picture from the demo's folder: the driver above, and below it the photo and the result."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from mmqscraft.apis.demo import ANIMATION, DRIVER, PHOTO
from mmqscraft.media.photo import read_photo, resize
from mmqscraft.media.video import open_video

FRAMES = {8, 28, 76, 96, 124}
SIDE = 448
PANEL = np.s_[36:-8, 76:-76]


def panels(video: Path) -> list[np.ndarray]:
    return [resize(frame, (SIDE, SIDE))[PANEL] for _, frame in open_video(video).frames(only=FRAMES)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('folder', type=Path)
    parser.add_argument('out')
    args = parser.parse_args()
    photo = resize(read_photo(args.folder / PHOTO), (SIDE, SIDE))[PANEL]
    above = np.hstack([np.full_like(photo, 255), *panels(args.folder / DRIVER)])
    below = np.hstack([photo, *panels(args.folder / ANIMATION)])
    Image.fromarray(np.vstack([above, below])).save(args.out, quality=88)


if __name__ == '__main__':
    main()
