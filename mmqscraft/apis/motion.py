"""A sentence and stick figures in, a 3D motion out. Nothing here imports OpenMMLab."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from mmqscraft.apis.drawings import Drawing, understand
from mmqscraft.devices import pick_device
from mmqscraft.errors import UserError, blaming
from mmqscraft.files import PathLike, check_output, replacing
from mmqscraft.media.writers import VIDEO_CODECS, Output, Timeline
from mmqscraft.models.model_file import MOTION_STARTER, load_motion_model
from mmqscraft.models.stickmotion.denoiser import MAX_FRAMES
from mmqscraft.models.stickmotion.drawings import stickman_of
from mmqscraft.models.stickmotion.language import MAX_TOKENS
from mmqscraft.models.stickmotion.stickmen import POINTS, STROKES
from mmqscraft.poses.files.pose_file import write_pose_file
from mmqscraft.poses.mocap.bvh import bvh_text
from mmqscraft.poses.mocap.camera import Camera, preview
from mmqscraft.poses.mocap.captures import Take
from mmqscraft.poses.mocap.rigid import Body, finished
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.sketches.figure import Figure
from mmqscraft.poses.sketches.striking import Strike, bend, measure

KINDS = ('.json', '.bvh', '.npy', *VIDEO_CODECS, '.gif')
MIN_SECONDS = 1
NO_STICKMAN = torch.zeros(STROKES, POINTS, 2)


class MotionResult(NamedTuple):
    body: Body  # Its `joints` are (T, J, 3), in metres.
    poses: Motion  # As the camera sees it. This can drive an `Animator`.
    strikes: dict[str, Strike]  # For each drawing that was given.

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

    def make(
        self,
        text: str | None = None,
        start: Drawing | None = None,
        middle: Drawing | None = None,
        end: Drawing | None = None,
        *,
        out: PathLike | Sequence[PathLike] = (),
        seconds: float = 4.0,
        seed: int = 0,
        camera: Camera | None = None,
    ) -> MotionResult:
        """A drawing is a file, or strokes of (x, y) points with y downwards. Any condition may be left out.

        Without a `camera`, it stands in front, or where the first drawing is seen from.
        Each of `out` is written as its suffix says. None appears until all are complete.
        """
        armature = self.network.armature
        drawings = {'start': start, 'middle': middle, 'end': end}
        if not MIN_SECONDS <= seconds <= MAX_FRAMES / armature.fps:
            raise UserError(f'seconds {seconds}: must be between {MIN_SECONDS} and {MAX_FRAMES / armature.fps:g}')
        outs = [out] if isinstance(out, str | os.PathLike) else out
        paths = [_checked(path, [*drawings.values()]) for path in outs]
        figures = {slot: _figure(slot, drawing) for slot, drawing in drawings.items() if drawing is not None}
        stickmen = torch.stack([stickman_of(figures[slot]) if slot in figures else NO_STICKMAN for slot in drawings])
        given = torch.tensor([drawing is not None for drawing in drawings.values()])
        features, _ = self.network(
            [self._sentence(text or '')],
            stickmen[None].to(self.device),
            given[None].to(self.device),
            torch.tensor([round(seconds * armature.fps)], device=self.device),
            torch.Generator().manual_seed(seed % 2**63),
        )
        body, keys = bend(finished(features[0].cpu().numpy(), armature), figures)
        strikes = measure(body, keys)
        camera = camera or Camera(next((strike.azimuth for strike in strikes.values()), 0))
        made = MotionResult(body, camera.film(Take(body.joints, armature.fps, armature), 'the motion'), strikes)
        with ExitStack() as stack:
            for path in paths:
                _write(made, path.suffix.lower(), stack.enter_context(replacing(path)))
        return made

    def _sentence(self, text: str) -> str:
        # A command line in another encoding leaves surrogates, which the tokenizer does not take.
        sentence = text.strip().encode(errors='replace').decode()
        if sentence and self.network.language.count(sentence) > MAX_TOKENS:
            raise UserError(f'the text is longer than the limit of {MAX_TOKENS} tokens, or about 60 words')
        return sentence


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
