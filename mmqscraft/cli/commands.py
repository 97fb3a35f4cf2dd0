"""What each command calls. Imports wait until it runs, so that `--help` is instant."""

import json
import os
import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from mmqscraft.compat import require_extra
from mmqscraft.errors import UserError
from mmqscraft.files import check_output, write_bytes

if TYPE_CHECKING:
    from mmqscraft.engine.recipe import Recipe


def demo(args: Namespace) -> None:
    """Animate a rendered person with the starter model."""
    from mmqscraft.apis.demo import demo, training_tour

    trains = args.train or args.cfg_options
    print(
        f'Wrote {training_tour(args.out, _options(args), progress=True) if trains else demo(args.out, progress=True)}'
    )


def animate(args: Namespace) -> None:
    """Make the person in a photo move like the driver."""
    from mmqscraft.apis.animate import Animator

    animator = Animator(args.model, args.detector, args.device, args.precision, args.top_k, args.seed, progress=True)
    options = {
        name: getattr(args, name) for name in ('comparison', 'person', 'size', 'fps', 'photo_pose', 'more_photos')
    }
    print(f'Wrote {animator.animate(args.photo, args.driver, args.out, retarget=not args.no_retarget, **options)}')


def fit(args: Namespace) -> None:
    """Fine-tune the starter model on your own videos, within a time limit."""
    started = time.time()
    from mmqscraft.apis.fit import fit

    options = _options(args) if args.cfg_options else {}
    done = fit(args.videos, args.out, args.minutes, options, progress=True, started=started)
    if done.after < done.before:
        print(f'Wrote {done.path}. The held-out loss fell from {done.before:.3f} to {done.after:.3f}')
    else:
        print(f'Wrote {done.path}. It is the starter model unchanged: {done.steps} steps did not improve on it')


def starter(args: Namespace) -> None:
    """Render people and train the starter model again. Run it again to go on."""
    from mmqscraft.apis.starter import train_starter

    print(f'Wrote {train_starter(args.out, args.work_dir, args.people, args.workers, _options(args), progress=True)}')


def pose(args: Namespace) -> None:
    """Save one person's poses, to drive many photos."""
    from mmqscraft.apis.pose import find_poses

    motion = find_poses(args.driver, args.out, args.detector, args.person, args.fps, progress=True)
    print(f'Wrote {len(motion)} poses to {args.out}')


def motion(args: Namespace) -> None:
    """Make a 3D motion from a sentence and stick figures. It can drive `animate`."""
    from mmqscraft.apis.motion import MotionMaker
    from mmqscraft.poses.mocap.camera import Camera

    drawings = {slot: getattr(args, slot) for slot in ('start', 'middle', 'end')}
    made = MotionMaker(args.model, args.device).make(
        args.text,
        out=args.out,
        seconds=args.seconds,
        seed=args.seed,
        camera=Camera(args.camera, args.elevation),
        **drawings,
    )
    print(
        f'Wrote {", ".join(args.out)}',
        *(f'the {slot} pose is at {time:.2f} s' for slot, time in made.times.items()),
        sep='; ',
    )


def prepare(args: Namespace) -> None:
    """Turn videos into training data. Run it again to go on."""
    from mmqscraft.apis.prepare import prepare

    done = prepare(args.videos, args.out, args.detector, args.size, args.workers, args.shard, True, args.masks)
    print(f'Wrote {done.written} clips to {args.out}; {done.kept} were there already')
    if done.failures:
        raise UserError(f'{args.videos}: {len(done.failures)} of its clips could not be prepared; see above')


def train(args: Namespace) -> None:
    """Train a recipe's stages in order."""
    recipe = _recipe(args)
    from mmqscraft.engine.running import train

    train(recipe, args.stage, args.resume, args.amp, args.auto_scale_lr, args.launcher)


def test(args: Namespace) -> None:
    """Score a checkpoint, or another method's videos."""
    recipe = _recipe(args)
    from mmengine.dist import is_main_process

    from mmqscraft.engine.running import evaluate

    if args.out is not None and check_output(args.out, [args.config, args.checkpoint]).suffix != '.json':
        raise UserError(f"{args.out}: the scores' file name must end in .json")
    scores = evaluate(recipe, args.stage, args.checkpoint, args.results, args.launcher)
    if args.out is not None and is_main_process():
        write_bytes(args.out, json.dumps(scores, indent=2).encode())


def reproduce(args: Namespace) -> None:
    """Train and test each row of a table. Run it again to go on."""
    request = _recipe(args)
    from mmqscraft.engine.tables import reproduce

    reproduce(request, args.amp, args.launcher)


def export(args: Namespace) -> None:
    """Write a model file from a checkpoint."""
    from mmqscraft.models.model_file import export

    print(f'Wrote {export(args.checkpoint, args.out)}')


def bags(args: Namespace) -> None:
    """Draw two pictures' code histograms, and which tile went where."""
    from mmqscraft.evaluation.bags import draw_bags

    print(f'Wrote {draw_bags(args.source, args.target, args.model, args.out)}')


def _recipe(args: Namespace) -> 'Recipe':
    require_extra()
    from mmqscraft.engine.recipe import Recipe

    os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    return Recipe(args.config, args.work_dir, args.data, _options(args))


def _options(args: Namespace) -> dict[str, Any]:
    """`--cfg-options`, read as mmagic's tools read them."""
    from mmengine.config import DictAction

    options = Namespace(given=None)
    for option in args.cfg_options:
        try:
            DictAction([], 'given')(ArgumentParser(), options, [option])
        except (ValueError, AssertionError) as error:
            raise UserError(f'--cfg-options {option}: write KEY=VALUE, with any brackets closed') from error
    return options.given or {}
