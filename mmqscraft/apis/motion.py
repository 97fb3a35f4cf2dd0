"""A sentence and stick figures in, a 3D motion out. Nothing here imports OpenMMLab."""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmqscraft.apis.drawings import Drawing, understand
from mmqscraft.devices import pick_device
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike, check_output, replacing
from mmqscraft.media.writers import VIDEO_CODECS, Output, Timeline
from mmqscraft.models.model_file import MOTION_STARTER, load_motion_model
from mmqscraft.models.stickmotion.making import made_by
from mmqscraft.models.stickmotion.repertoire import NAMES
from mmqscraft.poses.files.pose_file import write_pose_file
from mmqscraft.poses.mocap.bvh import bvh_text
from mmqscraft.poses.mocap.camera import Camera, preview
from mmqscraft.poses.mocap.captures import Take
from mmqscraft.poses.mocap.rigid import Body
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.sketches.figure import Figure
from mmqscraft.poses.sketches.striking import Strike, measure

logger = logging.getLogger(__name__)

KINDS = ('.json', '.bvh', '.npy', *VIDEO_CODECS, '.gif')


class MotionResult(NamedTuple):
    body: Body  # Its `joints` are (T, J, 3), in metres.
    poses: Motion  # As the camera sees it. This can drive an `Animator`.
    strikes: dict[str, Strike]  # For each drawing that was given.
    plan: str  # The text as it was understood.

    @property
    def times(self) -> dict[str, float]:
        """When each drawing's pose is struck, in seconds."""
        return {slot: strike.time for slot, strike in self.strikes.items()}


class MotionMaker:
    """Holds a StickMotion model: a model file, a checkpoint or a finished run's folder; by default, ours."""

    def __init__(self, model: PathLike | None = None, device: str | None = None) -> None:
        self.device = pick_device(device)
        self.path = MOTION_STARTER if model is None else model
        self.network = load_motion_model(self.path).network.to(self.device)

    @property
    def actions(self) -> list[str]:
        """Those that it knows. Empty for a model that takes any text."""
        return [*NAMES] if self.network.repertoire else []

    def make(
        self,
        text: str | None = None,
        start: Drawing | None = None,
        middle: Drawing | None = None,
        end: Drawing | None = None,
        *,
        out: PathLike | Sequence[PathLike] = (),
        seconds: float | None = None,
        seed: int = 0,
        camera: Camera | None = None,
    ) -> MotionResult:
        """A drawing is a file, or strokes of (x, y) points with y downwards. Any condition may be left out.

        Without `seconds`, the length follows from the text.
        Without a `camera`, it stands in front, or where the first drawing is seen from.
        Each of `out` is written as its suffix says. None appears until all are complete.
        """
        drawings = {'start': start, 'middle': middle, 'end': end}
        outs = [out] if isinstance(out, str | os.PathLike) else out
        paths = [_checked(path, [*drawings.values()]) for path in outs]
        figures = {slot: _figure(slot, drawing) for slot, drawing in drawings.items() if drawing is not None}
        # A command line in another encoding leaves surrogates, which the tokenizer does not take.
        sentence = (text or '').strip().encode(errors='replace').decode()
        body, keys, plan = made_by(self.network, sentence, figures, seconds, seed)
        if plan and plan.ignored:
            logger.warning('these words change nothing in the motion: %s', ', '.join(plan.ignored))
        strikes = measure(body, keys)
        camera = camera or Camera(next((strike.azimuth for strike in strikes.values()), 0))
        poses = camera.film(Take(body.joints, body.armature.fps, body.armature), 'the motion')
        made = MotionResult(body, poses, strikes, str(plan or sentence))
        with ExitStack() as stack:
            for path in paths:
                _write(made, path.suffix.lower(), stack.enter_context(replacing(path)))
        return made


def _checked(out: PathLike, inputs: Sequence[object]) -> Path:
    if Path(out).suffix.lower() not in KINDS:
        raise UserError(f"{out}: a motion's file name must end in one of {', '.join(KINDS)}")
    return check_output(out, inputs)


def _figure(slot: str, drawing: Drawing) -> Figure:
    with blaming(slot):
        return understand(drawing, f'the {slot} drawing')


def _write(made: MotionResult, kind: str, draft: Path) -> None:
    if kind == '.npy':
        with draft.open('wb') as file:
            np.save(file, made.body.joints.astype(np.float32))
    elif kind == '.bvh':
        draft.write_text(bvh_text(*made.body))
    elif kind == '.json':
        write_pose_file(made.poses, draft)
    else:
        with Output(draft, kind).writer(draft, Timeline(made.poses.times, made.poses.duration)) as write:
            for frame in preview(made.poses):
                write(frame)
