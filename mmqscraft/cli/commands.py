"""What each command calls. Imports wait until it runs, so that `--help` is instant."""

import json
import os
import runpy
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import Any

lazy from mmengine.config import DictAction
lazy from mmengine.dist import is_main_process

from mmqscraft.compat import openmmlab_file, require_extra
from mmqscraft.errors import UserError
from mmqscraft.files import check_output, write_bytes
lazy from mmqscraft.apis.animate import Animator
lazy from mmqscraft.apis.batch import animate_folder, is_batch
lazy from mmqscraft.apis.choices import KEYWORDS
lazy from mmqscraft.apis.demo import demo as animate_demo
lazy from mmqscraft.apis.demo import training_tour
lazy from mmqscraft.apis.fit import fit as fit_model
lazy from mmqscraft.apis.motion import MotionMaker
lazy from mmqscraft.apis.multiply import multiply as multiply_clips
lazy from mmqscraft.apis.pose import find_poses
lazy from mmqscraft.apis.prepare import prepare as prepare_clips
lazy from mmqscraft.apis.starter import train_starter
lazy from mmqscraft.engine.recipe import Recipe, Run
lazy from mmqscraft.engine.running import evaluate
lazy from mmqscraft.engine.running import train as train_recipe
lazy from mmqscraft.engine.tables import reproduce as reproduce_table
lazy from mmqscraft.evaluation.bags import draw_bags
lazy from mmqscraft.models.model_file import export as export_model
lazy from mmqscraft.poses.mocap.camera import Camera
lazy from mmqscraft.web.server import serve


def demo(args: Namespace) -> None:
    """Animate a rendered person."""
    if args.train or args.cfg_options:
        require_extra()
        path = training_tour(args.out, _options(args), progress=True)
    else:
        path = animate_demo(args.out, progress=True)
    print(f'Wrote {path}')


def animate(args: Namespace) -> None:
    """Make the person in a photo move like the driver."""
    animator = Animator(args.model, args.detector, args.device, args.precision, args.top_k, args.seed, progress=True)
    choices = {name: value for name, value in vars(args).items() if name in KEYWORDS}
    if is_batch(args.photo, args.out):
        if args.comparison:
            raise UserError(f'{args.comparison}: a comparison is of one photo, not of a folder')
        done = animate_folder(animator, args.photo, args.driver, args.out, **choices)
        print(f'Wrote {len(done.written)} videos to {args.out}; {len(done.kept)} were there already')
        if done.failures:
            print(*(f'mmqscraft: {error}' for error in done.failures.values()), sep='\n', file=sys.stderr)
            raise UserError(f'{args.photo}: {len(done.failures)} of its photos could not be animated; see above')
        return
    path = animator.animate(args.photo, args.driver, args.out, comparison=args.comparison, **choices)
    print(f'Wrote {path}')


def web(args: Namespace) -> None:
    """Open a page on this computer to animate, draw and go live."""
    serve(args.folder, args.host, args.port, browser=not args.no_browser)


def fit(args: Namespace) -> None:
    """Make avatars of the people in your videos, from all the sides that they show."""
    if args.cfg_options:
        raise UserError('--cfg-options: `fit` trains no network; give them to `mmqscraft train stages/layered_fit`')
    done = fit_model(args.videos, args.out, args.minutes, progress=True)
    for number, (video, verdict) in enumerate(done.people):
        errors = f'held-out error {verdict.before:.4f} from one view, {verdict.after:.4f} from {verdict.views}'
        print(f'Person {number} ({video}): {errors}{"" if verdict.is_gain else "; no gain, so not stored"}')
    print(f'Wrote {done.path}' if done.path else f'Left {args.out} alone: these videos add nothing to one photo')


def starter(args: Namespace) -> None:
    """Render people and train the starter model again. Run it again to go on."""
    path = train_starter(args.out, args.work_dir, args.people, args.workers, _options(args), progress=True)
    print(f'Wrote {path}')


def pose(args: Namespace) -> None:
    """Save one person's poses, to drive many photos."""
    motion = find_poses(args.driver, args.out, args.detector, args.person, args.fps, progress=True)
    print(f'Wrote {len(motion)} poses to {args.out}')


def motion(args: Namespace) -> None:
    """Make a 3D motion from a sentence and stick figures. It can drive `animate`."""
    made = MotionMaker(args.model, args.device).make(
        args.text,
        start=args.start,
        middle=args.middle,
        end=args.end,
        out=args.out,
        seconds=args.seconds,
        seed=args.seed,
        camera=None if args.camera is None and not args.elevation else Camera(args.camera or 0, args.elevation),
    )
    times = [f'the {slot} pose is at {time:.2f} s' for slot, time in made.times.items()]
    summary = f'{made.poses.duration:.1f} s' + f' of "{made.plan}"' * bool(made.plan)
    print(f'Wrote {", ".join(args.out)}', summary, *times, sep='; ')
    for slot, strike in made.strikes.items():
        for remark in filter(None, [*strike.remarks, strike.miss]):
            print(f'Warning: {getattr(args, slot)}: {remark}', file=sys.stderr)


def prepare(args: Namespace) -> None:
    """Turn videos into training data. Run it again to go on."""
    done = prepare_clips(
        args.videos,
        args.out,
        args.detector,
        args.size,
        args.workers,
        args.shard,
        progress=True,
        masks=args.masks,
        faces=args.faces,
    )
    print(f'Wrote {done.written} clips to {args.out}; {done.kept} were there already')
    if done.failures:
        raise UserError(f'{args.videos}: {len(done.failures)} of its clips could not be prepared; see above')


def multiply(args: Namespace) -> None:
    """Add to prepared clips their people's avatars, in each other's motions."""
    done = multiply_clips(args.clips, args.avatars, args.frames, progress=True)
    print(f'Wrote {done.written} clips to {args.clips}; {done.kept} were there already')
    if done.failures:
        raise UserError(f'{args.clips}: {len(done.failures)} avatars could not be made; they are named above')


def train(args: Namespace) -> None:
    """Train a recipe's stages in order."""
    recipe = _recipe(args)
    if args.checkpoint and not args.resume:
        raise UserError(f'{args.checkpoint}: to go on from a checkpoint, put --resume before it')
    resume = args.resume if args.checkpoint in (None, 'auto') else args.checkpoint  # 'auto' as in mmdet's scripts.
    train_recipe(recipe, args.stage, resume, args.amp, args.auto_scale_lr, args.launcher)


def test(args: Namespace) -> None:
    """Score a checkpoint, or another method's videos."""
    recipe = _recipe(args)
    if os.path.isdir(args.config):
        recipe = Run(**vars(recipe))
    if args.out is not None and check_output(args.out, [args.config, args.checkpoint]).suffix != '.json':
        raise UserError(f"{args.out}: the scores' file name must end in .json")
    scores = evaluate(recipe, args.stage, args.checkpoint, args.results, args.launcher)
    if args.out is not None and is_main_process():
        write_bytes(args.out, json.dumps(scores, indent=2).encode())


def reproduce(args: Namespace) -> None:
    """Train and test each row of a table. Run it again to go on."""
    request = _recipe(args)
    reproduce_table(request, args.amp, args.launcher)


def run(args: Namespace) -> None:
    """Run another OpenMMLab script, such as mmagic's train.py, with the plugin imported first."""
    import_module('mmqscraft.registry')
    script = str(openmmlab_file(args.script))
    sys.argv = [script, *args.arguments]
    runpy.run_path(script, run_name='__main__')


def export(args: Namespace) -> None:
    """Write a model file from a checkpoint."""
    print(f'Wrote {export_model(args.checkpoint, args.out)}')


def bags(args: Namespace) -> None:
    """Draw two pictures' code histograms, and which tile went where."""
    require_extra()
    print(f'Wrote {draw_bags(args.source, args.target, args.model, args.out)}')


def _recipe(args: Namespace) -> Recipe:
    require_extra()
    os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    return Recipe(args.config, args.work_dir, args.data, _options(args))


def _options(args: Namespace) -> dict[str, Any]:
    """`--cfg-options`, read as mmagic's tools read them."""
    if not args.cfg_options:
        return {}
    require_extra()
    options = Namespace(given=None)
    for option in args.cfg_options:
        try:
            DictAction([], 'given')(ArgumentParser(), options, [option])
        except (ValueError, AssertionError) as error:
            raise UserError(f'--cfg-options {option}: write KEY=VALUE, with any brackets closed') from error
    return options.given
