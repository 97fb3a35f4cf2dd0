"""How well the plate fills person-shaped holes in real backgrounds.

    python -m benchmarks.plate PICTURES... --body PHOTO --close-up PHOTO [--against PLATE.py] [--sheet OUT.png]

The backgrounds are the largest parts of each picture, or first frame, that hold nobody. The holes are those that the
two photos' people leave. `--against` is another version of `compositing/plate.py`.
"""

import argparse
import runpy
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from mmqscraft.compositing.plate import filled
from mmqscraft.errors import UserError
from mmqscraft.media.photo import capped_size, read_photo, resize, size_of
from mmqscraft.media.video import open_video
from mmqscraft.models.perceptual import LPIPS
from mmqscraft.tracking.detectors import build_detector
from mmqscraft.tracking.photo import Gathering, find_portrait

LONGEST = 1024
LEAST_SIDE = 160
LEAST_CONTRAST = 4  # Levels. Any method fills a plain backdrop.
SCORED_SIDE = 256
GRID = 32
type Fill = Callable[[np.ndarray, np.ndarray], np.ndarray]


def backgrounds(path: str) -> Iterator[np.ndarray]:
    """Up to two boxes that hold nobody and do not overlap, each at most twice as long as wide."""
    _, image = next(open_video(path).frames(LONGEST))
    try:
        taken = np.logical_or.reduce([each.hole for each in Gathering(image, build_detector('mediapipe')).portraits()])
    except UserError:
        taken = np.zeros(image.shape[:2], bool)
    rows, columns = (np.linspace(0, side, GRID + 1, dtype=int) for side in taken.shape)
    for _ in range(2):
        top, bottom, left, right = np.array([*product(rows, rows, columns, columns)]).T
        sums = cv2.integral(taken.view(np.uint8))
        is_free = sums[bottom, right] + sums[top, left] == sums[top, right] + sums[bottom, left]
        shorter, longer = np.sort([bottom - top, right - left], axis=0)
        areas = shorter * longer * (is_free & (shorter >= LEAST_SIDE) & (longer <= 2 * shorter))
        if not areas.any():
            return
        best = areas.argmax()
        box = slice(top[best], bottom[best]), slice(left[best], right[best])
        taken[box] = True
        if image[box].std((0, 1)).mean() > LEAST_CONTRAST:
            yield image[box].copy()


def holes(body: str, close_up: str) -> dict[str, Callable[[tuple[int, int]], np.ndarray]]:
    """For a picture's size: a whole person who takes 85% of its height, and a close-up's hole stretched over it."""
    whole, bust = (find_portrait(read_photo(each), build_detector('mediapipe')).hole for each in (body, close_up))
    left, top, width, height = cv2.boundingRect(whole.view(np.uint8))

    def standing(size: tuple[int, int]) -> np.ndarray:
        scale = 0.85 * size[1] / height
        shift = np.divide(size, 2) - scale * np.array([left + width / 2, top + height / 2])
        return cv2.warpAffine(whole.view(np.uint8), np.column_stack([scale * np.eye(2), shift]), size) > 0

    return {'body': standing, 'close-up': lambda size: cv2.resize(bust.view(np.uint8), size) > 0}


@torch.inference_mode()
def lpips_in_hole(metric: LPIPS, real: np.ndarray, made: Sequence[np.ndarray], hole: np.ndarray) -> list[float]:
    """LPIPS with each layer's mean taken over the hole alone."""

    def features(image: np.ndarray) -> list[torch.Tensor]:
        small = torch.from_numpy(resize(image, capped_size(size_of(image), SCORED_SIDE)))
        return metric.features(small.permute(2, 0, 1)[None] / 127.5 - 1)

    truth = features(real)
    shares = [F.adaptive_avg_pool2d(torch.from_numpy(hole)[None].float(), layer.shape[2:]) for layer in truth]

    def weighted(layers: list[torch.Tensor]) -> list[torch.Tensor]:
        return [layer * (share / share.mean()).sqrt() for layer, share in zip(layers, shares, strict=True)]

    return [metric.distance(weighted(truth), weighted(features(image))).item() for image in made]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('pictures', nargs='+')
    parser.add_argument('--body', required=True)
    parser.add_argument('--close-up', required=True)
    parser.add_argument('--against')
    parser.add_argument('--sheet')
    args = parser.parse_args()
    methods: dict[str, Fill] = {'ours': filled}
    if args.against:
        methods[args.against] = runpy.run_path(args.against)['filled']
    metric = LPIPS()
    pictures = [each for path in args.pictures for each in backgrounds(path)]
    strips = []
    for kind, hole_for in holes(args.body, args.close_up).items():
        scores = []
        seconds = dict.fromkeys(methods, 0.0)
        for real in pictures:
            hole = hole_for(size_of(real))
            hidden = real * ~hole[..., None]
            made = []
            for name, fill in methods.items():
                start = time.process_time()
                made.append(fill(hidden, hole))
                seconds[name] += time.process_time() - start
            scores.append(lpips_in_hole(metric, real, made, hole))
            strips.append(np.hstack([resize(each, (SCORED_SIDE, SCORED_SIDE)) for each in (hidden, real, *made)]))
        for name, score in zip(methods, np.mean(scores, axis=0), strict=True):
            each = seconds[name] / len(pictures)
            print(f'{kind}, {len(pictures)} backgrounds, {name}: LPIPS {score:.4f}, {each:.2f} CPU s')
    if args.sheet:
        Image.fromarray(np.vstack(strips)).save(args.sheet)


if __name__ == '__main__':
    main()
