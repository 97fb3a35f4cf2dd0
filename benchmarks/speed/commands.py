"""Whole commands, start-up included, on small and large inputs."""

from pathlib import Path

from benchmarks.speed.inputs import driver, paper_model_file, photo
from benchmarks.speed.timing import bounded, command

SMALL, UHD, PHONE_PHOTO = (256, 256), (3840, 2160), (3000, 4000)
LAYERED = '--model', 'layered'  # benchmarks/avatar_speed.py times the default.


def _report(what: str, frames: int, *arguments: object) -> None:
    elapsed, peak = command(*arguments, *(LAYERED if arguments[0] == 'animate' else ()))
    rate = f', {frames / elapsed:.1f} frames/s' * (frames >= 100)
    print(f'  {what}: {elapsed:.1f} s{rate}, {peak:.2f} GB', flush=True)


def start(folder: Path) -> None:
    bounded('--help', min(command('--help')[0] for _ in range(3)), 0.5, 's')
    still = 'animate', photo(folder, SMALL), driver(folder, SMALL, 1), '--out', folder / 'out.png', *LAYERED
    bounded('animate, one frame', min(command(*still)[0] for _ in range(2)), 6, 's')


def memory(folder: Path) -> None:
    animate = 'animate', photo(folder, PHONE_PHOTO), driver(folder, UHD, 64), '--out', folder / 'out.mp4'
    for name, model, limit in (('starter', LAYERED, 1.5), ('paper size', ('--model', paper_model_file(folder)), 4)):
        elapsed, peak = command(*animate, *model)
        bounded(f'animate, {name}, 12 megapixels and 64 frames of 4K, in {elapsed:.0f} s', peak, limit, 'GB')


def wide(folder: Path) -> None:
    small, large, poses = photo(folder, SMALL), photo(folder, PHONE_PHOTO), folder / 'poses.json'
    _report('animate, 256 px, 10 frames', 10, 'animate', small, driver(folder, SMALL, 10), '--out', folder / 'out.mp4')
    _report('animate, a 12-megapixel still', 1, 'animate', large, driver(folder, SMALL, 1), '--out', folder / 'out.jpg')
    _report('pose, 10 frames', 10, 'pose', driver(folder, SMALL, 10), '--out', poses)
    _report('pose, 300 frames of 4K', 300, 'pose', driver(folder, UHD, 300), '--out', poses)
    _report('animate, those poses at 1440x1920', 300, 'animate', large, poses, '--out', folder / 'out.mp4')
    _report('prepare, 10 frames', 10, 'prepare', driver(folder, SMALL, 10), '--out', folder / 'ten')
    _report('prepare, 300 frames of 4K', 300, 'prepare', driver(folder, UHD, 300), '--out', folder / 'large')
    _report('prepare --masks, the same', 300, 'prepare', driver(folder, UHD, 300), '--out', folder / 'masks', '--masks')
    _report(
        'fit --minutes 0.5, the same',
        0,
        'fit',
        driver(folder, UHD, 300),
        '--minutes',
        0.5,
        '--out',
        folder / 'fit.safetensors',
    )
    clip = driver(folder, SMALL, 32)
    command('prepare', clip, '--out', folder / 'scored/test')
    (results := folder / 'results').mkdir()
    (results / clip.name).write_bytes(clip.read_bytes())
    scoring = 'test_evaluator.detector=mediapipe', 'test_evaluator.inception=timm/inception_v3.tv_in1k'
    test = 'test', 'qscraft_taichi', '--data', folder / 'scored', '--results', results, '--work-dir', folder / 'run'
    _report('test, all measures on 32 frames', 32, *test, '--cfg-options', *scoring)


def long(folder: Path) -> None:
    poses, video = folder / 'poses.json', driver(folder, SMALL, 10_000)
    _report('pose, 10,000 frames', 10_000, 'pose', video, '--out', poses)
    _report('animate, those poses', 10_000, 'animate', photo(folder, SMALL), poses, '--out', folder / 'out.mp4')
