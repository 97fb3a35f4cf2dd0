"""The commands' arguments."""

import argparse
from collections.abc import Callable

from mmqscraft import __version__
from mmqscraft.cli import commands

_RECIPE = 'a recipe, one stage, or the name of a shipped recipe such as qscraft_small'
_DEVICES = 'cpu, cuda, cuda:1 or mps; default: the best present'
_DETECTORS = 'mediapipe, rtmpose-m, or a config file that defines `detector`'


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        'mmqscraft', description='Make the person in a photo move like the person in a video.'
    )
    parser.add_argument('--version', action='version', version=__version__)
    subparsers = parser.add_subparsers(metavar='COMMAND', required=True)

    def command(run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        subparser.set_defaults(run=run)
        return subparser

    demo = command(commands.demo)
    demo.add_argument('--out', default='work_dirs/demo', metavar='DIR', help='default: %(default)s')
    demo.add_argument('--train', action='store_true', help="train the paper's recipe on rendered people first")
    _add_cfg_options(demo)

    animate = command(commands.animate)
    animate.add_argument(
        'photo', help='a picture, or a folder of them: then --out is a folder, which gets an mp4 for each'
    )
    _add_driver(animate)
    animate.add_argument(
        '--out', required=True, help='.mp4, .mov, .webm, .gif, .webp, a new folder, a picture, or in 3D .glb or .bvh'
    )
    animate.add_argument('--model', metavar='FILE', help='avatar (default), layered, or a file from `fit` or `export`')
    animate.add_argument(
        '--photo', dest='more_photos', action='append', default=[], metavar='MORE', help='the person from another side'
    )
    animate.add_argument(
        '--photo-person', type=_person, metavar='N', help='from 0 on the left, or all; default: the largest'
    )
    animate.add_argument(
        '--background',
        metavar='WHAT',
        help='a colour, a picture, a video, blur, transparent, or driver to replace them',
    )
    animate.add_argument('--frame', metavar='W:H', help='crop or extend the picture to a shape such as 9:16')
    animate.add_argument('--start', metavar='TIME', help='where the driver starts, in seconds or as m:ss')
    animate.add_argument('--end', metavar='TIME', help='where it ends')
    animate.add_argument(
        '--no-expression', dest='expression', action='store_false', help="keep the photo's own expression"
    )
    animate.add_argument(
        '--no-retarget', dest='retarget', action='store_false', help="use the driver's joints as they lie in its frame"
    )
    animate.add_argument(
        '--size', type=int, metavar='PX', help="the longer side; default: the photo's, up to 1920 in a video"
    )
    animate.add_argument('--no-sound', dest='sound', action='store_false', help="leave out the driver's sound")
    animate.add_argument('--comparison', metavar='OUT', help='also write photo, skeleton and result side by side')
    animate.add_argument('--photo-pose', metavar='FILE', help="the photo's keypoints, in the place of detecting them")
    animate.add_argument('--detector', help=f'{_DETECTORS}; default: the one that the model was trained with')
    animate.add_argument(
        '--top-k', type=_positive, default=1, metavar='K', help="sample among K codes, in the paper's model"
    )
    animate.add_argument('--seed', type=int, default=0, help='for --top-k')
    animate.add_argument('--device', help=_DEVICES)
    animate.add_argument(
        '--precision',
        choices=('auto', 'fp32', 'bf16', 'int8'),
        default='auto',
        help="int8 is for the paper's model on a CPU",
    )

    web = command(commands.web)
    web.add_argument('--folder', default='~/.mmqscraft/web', metavar='DIR', help='for results; default: %(default)s')
    web.add_argument('--host', default='127.0.0.1', help='0.0.0.0 lets other computers in, if they have the token')
    web.add_argument('--port', type=int, default=8470, help='default: %(default)s; 0 is any that is free')
    web.add_argument('--no-browser', action='store_true', help='only print the address')

    fit = command(commands.fit)
    fit.add_argument('videos', nargs='+', help='videos, or folders of videos or of frames')
    fit.add_argument(
        '--minutes', type=float, metavar='N', help='stop after about so long; default: when no gain is left'
    )
    fit.add_argument('--out', required=True, metavar='MODEL.safetensors')
    fit.add_argument('--cfg-options', nargs='+', help=argparse.SUPPRESS)

    pose = command(commands.pose)
    _add_driver(pose)
    pose.add_argument('--out', required=True, help='.json (poses) or .bvh (3D motion)')
    pose.add_argument('--detector', default='mediapipe', help=_DETECTORS)

    motion = command(commands.motion)
    motion.add_argument('--text', default='', help='what the person does, such as "walks, then bows twice"')
    for slot in ('start', 'middle', 'end'):
        motion.add_argument(
            f'--{slot}', metavar='STICKMAN', help=f'a pose near the {slot}: a picture, or SVG, Excalidraw or JSON'
        )
    motion.add_argument(
        '--out', required=True, action='append', help='.json (poses), .bvh, .npy (joints) or a video; may be repeated'
    )
    motion.add_argument('--seconds', type=float, metavar='S', help='default: as long as the text takes')
    motion.add_argument('--seed', type=int, default=0, help='another gives another motion')
    motion.add_argument(
        '--camera', type=float, metavar='DEG', help='0 is in front, 90 at their left; default: as the drawing is seen'
    )
    motion.add_argument('--elevation', type=float, default=0.0, metavar='DEG', help='how far the camera looks down')
    motion.add_argument('--model', metavar='FILE', help='from a stickmotion recipe; default: the one that ships')
    motion.add_argument('--device', help=_DEVICES)

    prepare = command(commands.prepare)
    prepare.add_argument('videos', help='a video, a folder of videos or frame folders, Tai-Chi-HD or Penn Action')
    prepare.add_argument('--out', required=True, metavar='DIR', help='gets the same subfolders, such as train and test')
    prepare.add_argument('--detector', default='mediapipe', help=_DETECTORS)
    prepare.add_argument(
        '--size', type=_positive, default=256, metavar='PX', help='the largest side to store; default: 256'
    )
    prepare.add_argument('--masks', action='store_true', help="add the person's masks, for the layered recipe")
    prepare.add_argument(
        '--faces', action='store_true', help='crop to the head and store its landmarks, as for VoxCeleb'
    )
    prepare.add_argument('--workers', type=_positive, default=1, metavar='N', help='processes on this machine')
    prepare.add_argument(
        '--shard', type=_shard, default=(0, 1), metavar='I/N', help='the share of machine I of N, from 0'
    )

    multiply = command(commands.multiply)
    multiply.add_argument('clips', help='a folder of prepared training clips')
    multiply.add_argument('--avatars', type=_positive, default=1, metavar='N', help='for each clip; default: 1')
    multiply.add_argument('--frames', type=_positive, default=300, metavar='N', help='for each avatar; default: 300')

    train = command(commands.train)
    _add_recipe(train, _RECIPE)
    train.add_argument('checkpoint', nargs='?', help='with --resume: go on from this one')
    train.add_argument('--stage', metavar='NAME', help='run only this stage')
    train.add_argument('--resume', action='store_true', help='go on from the last checkpoint in the work folder')
    train.add_argument('--amp', action='store_true', help='mixed precision')
    train.add_argument('--auto-scale-lr', action='store_true', help='scale the learning rate with the total batch')

    test = command(commands.test)
    _add_recipe(test, f"{_RECIPE}; or a run's folder")
    test.add_argument('--stage', metavar='NAME', help='test this stage; default: the last')
    test.add_argument('checkpoint', nargs='?', help="or a run's folder; default: the stage's final.pth")
    test.add_argument('--results', metavar='DIR', help="score another method's videos, named after the test clips")
    test.add_argument('--out', metavar='SCORES.json')

    reproduce = command(commands.reproduce)
    _add_recipe(reproduce, 'a config with `rows`, such as tables/table1')
    reproduce.add_argument('--amp', action='store_true', help='mixed precision')

    run = command(commands.run)
    run.add_argument('script', help="a path, or a package's own script, such as mmagic::tools/train.py")
    run.add_argument('arguments', nargs=argparse.REMAINDER, help="the script's")

    export = command(commands.export)
    export.add_argument('checkpoint', help="a checkpoint of the last stage, or the run's work folder")
    export.add_argument('--out', required=True, metavar='MODEL.safetensors')

    starter = command(commands.starter)
    starter.add_argument('--out', required=True, metavar='MODEL.safetensors')
    starter.add_argument('--work-dir', default='work_dirs/starter', metavar='DIR', help='default: %(default)s')
    starter.add_argument('--people', type=_positive, default=2400, metavar='N', help='default: %(default)s')
    starter.add_argument('--workers', type=_positive, default=1, metavar='N', help='processes that render')
    _add_cfg_options(starter)

    bags = command(commands.bags)
    bags.add_argument('source')
    bags.add_argument('target')
    bags.add_argument('--model', required=True, metavar='FILE')
    bags.add_argument('--out', required=True, metavar='PICTURE.png')
    return parser


def _add_driver(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('driver', help='a video, a folder of frames, a picture, keypoints, or a BVH file')
    parser.add_argument('--person', type=int, metavar='N', help='whom to follow; 0, the default, is the most prominent')
    parser.add_argument('--fps', type=float, default=30.0, help='for a driver with no timing of its own; default: 30')


def _add_recipe(parser: argparse.ArgumentParser, config_help: str) -> None:
    parser.add_argument('config', help=config_help)
    parser.add_argument('--work-dir', metavar='DIR', help='default: work_dirs/<config>')
    parser.add_argument('--data', metavar='DIR', help="prepared clips or motions, in the place of the config's")
    _add_cfg_options(parser)
    parser.add_argument('--launcher', choices=('none', 'pytorch', 'slurm', 'mpi'), default='none')
    parser.add_argument('--local_rank', '--local-rank', type=int, default=0, help=argparse.SUPPRESS)


def _add_cfg_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action='extend',
        default=[],
        metavar='KEY=VALUE',
        help='change the config of every stage, or of one with stages.NAME.KEY=VALUE',
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'{text!r} is not a whole number above 0')
    return int(text)


def _person(text: str) -> int | str:
    if text != 'all' and not text.isdecimal():
        raise argparse.ArgumentTypeError(f'{text!r} is neither all nor a whole number from 0')
    return text if text == 'all' else int(text)


def _shard(text: str) -> tuple[int, int]:
    index, _, total = text.partition('/')
    if not (index.isdecimal() and total.isdecimal() and int(index) < int(total)):
        raise argparse.ArgumentTypeError(f'{text!r} is not I/N with I from 0 to N - 1')
    return int(index), int(total)
