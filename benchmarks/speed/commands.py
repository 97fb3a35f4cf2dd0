"""Whole commands, start-up included, on small, large and long inputs."""

from pathlib import Path

from benchmarks.speed.inputs import driver, photo
from benchmarks.speed.timing import command

SMALL = 256, 256
UHD = 3840, 2160
PHONE_PHOTO = 3000, 4000
PAPER_RUN = Path(__file__).parents[2] / 'tests/fixtures/0.1/paper/scrabble/iter_116.pth'


def _report(what: str, *arguments: object) -> None:
    elapsed, peak = command(*arguments)
    print(f'  {what}: {elapsed:.1f} s, {peak:.2f} GB', flush=True)


def _each_step(folder: Path, picture: Path, video: Path) -> None:
    """Only `pose` and `prepare` track the video: the others would take as much longer."""
    poses = folder / 'poses.json'
    _report('pose', 'pose', video, '--out', poses)
    _report('animate, from those poses', 'animate', picture, poses, '--out', folder / 'out.mp4')
    _report('the same, --model layered', 'animate', picture, poses, '--out', folder / 'out.mp4', '--model', 'layered')
    _report('the same, to GLB', 'animate', picture, poses, '--out', folder / 'out.glb')
    _report('pose, from those poses to BVH', 'pose', poses, '--out', folder / 'out.bvh')
    _report('prepare', 'prepare', video, '--out', folder / video.stem)


def small(folder: Path) -> None:
    _each_step(folder, photo(folder, SMALL), driver(folder, SMALL, 10))


def large(folder: Path) -> None:
    _each_step(folder, photo(folder, PHONE_PHOTO), driver(folder, UHD, 30))


def long(folder: Path) -> None:
    """Ten times a usual clip of ten seconds."""
    _each_step(folder, photo(folder, SMALL), driver(folder, SMALL, 3000))


def others(folder: Path) -> None:
    picture = photo(folder, SMALL)
    video = driver(folder, SMALL, 10)
    model = folder / 'model.safetensors'
    _report('--help', '--help')
    _report('demo', 'demo', '--out', folder / 'demo')
    _report('fit, 100 frames', 'fit', driver(folder, SMALL, 100), '--out', folder / 'people.safetensors')
    _report('export, a tiny model', 'export', PAPER_RUN, '--out', model)
    _report('bags, with that model', 'bags', picture, picture, '--model', model, '--out', folder / 'bags.png')
    for split in ('train', 'test'):
        command('prepare', video, '--out', folder / 'data' / split)
    run = 'qscraft_scratch', '--data', folder / 'data', '--work-dir', folder / 'run', '--cfg-options'
    _report('train qscraft_scratch, one step a stage', 'train', *run, 'train_cfg.max_iters=1')
    _report('test, all measures on 10 frames', 'test', *run, 'test_dataloader.dataset.stride=1')
