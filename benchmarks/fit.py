"""Fits on the first half of each clip, and rebuilds the second half with and without that model.

python benchmarks/fit.py SCORE_CLIPS.py CLIP... --out DIR --cli .venv/bin/mmqscraft

It runs in the scorer's own environment, which shares no code with the project. The photo is the second half's first
frame (`middle`), and then the clip's first frame (`start`). DIR gets the models and, for each photo, a sheet with the
real frames, those from the photo alone, and those with the model.
"""

import argparse
import runpy
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np


def write_frames(frames: list[np.ndarray], folder: Path) -> Path:
    folder.mkdir(parents=True)
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / f'{index:04}.png'), frame[..., ::-1])
    return folder


def rebuilt(cli: str, photo: Path, poses: Path, out: Path, *options: str | Path) -> list[np.ndarray]:
    subprocess.run([cli, 'animate', photo, poses, '--no-retarget', '--out', out, *options], check=True)
    return [cv2.imread(str(path))[..., ::-1].copy() for path in sorted(out.glob('*.png'))]


def score_clip(scorer: dict, clip: Path, folder: Path, cli: str) -> dict[str, list[float]]:
    """For each photo, LPIPS from it alone and with the model. If `fit` writes none, the two are the same."""
    frames, rate = scorer['read_clip'](clip)
    real = frames[len(frames) // 2 :]
    first = write_frames(frames[: len(frames) // 2], folder / 'first')
    second = write_frames(real, folder / 'second')
    model, poses = folder / 'model.safetensors', folder / 'poses.json'
    start = time.monotonic()
    subprocess.run([cli, 'fit', first, '--out', model], check=True)
    print(f'{clip.stem}: fit took {time.monotonic() - start:.0f} s', flush=True)
    subprocess.run([cli, 'pose', second, '--fps', str(rate), '--out', poses], check=True)
    picked = np.linspace(0, len(real) - 1, scorer['SCORED'] + 1).round().astype(int)[1:]
    masks = {index: mask for index in picked if (mask := scorer['look'](real[index])['mask']).any()}
    scores = {}
    for name, photo in (('middle', second / '0000.png'), ('start', first / '0000.png')):
        alone = rebuilt(cli, photo, poses, folder / f'{name}_alone')
        fitted = rebuilt(cli, photo, poses, folder / f'{name}_fitted', '--model', model) if model.exists() else alone
        scores[name] = [
            float(np.mean([scorer['person_lpips'](real[index], made[index], mask) for index, mask in masks.items()]))
            for made in (alone, fitted)
        ]
        sheet = np.vstack([np.hstack([row[index] for index in picked[1::3]]) for row in (real, alone, fitted)])
        cv2.imwrite(str(folder / f'{name}.png'), sheet[..., ::-1])
    return scores


def report(label: str, scores: dict[str, list[float]]) -> None:
    cells = (
        f'{name} {alone:.3f} > {fitted:.3f} ({fitted / alone - 1:+.1%})' for name, (alone, fitted) in scores.items()
    )
    print(f'LPIPS {label:28}', *cells, sep='  ', flush=True)


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('scorer')
    parser.add_argument('clips', type=Path, nargs='+')
    parser.add_argument('--out', type=Path, required=True, help='a new folder')
    parser.add_argument('--cli', default='mmqscraft')
    args = parser.parse_args()
    scorer = runpy.run_path(args.scorer)
    rows = []
    for clip in args.clips:
        rows.append(score_clip(scorer, clip, args.out / clip.stem, args.cli))
        report(clip.stem, rows[-1])
    report('mean', {name: np.mean([row[name] for row in rows], axis=0) for name in rows[0]})
