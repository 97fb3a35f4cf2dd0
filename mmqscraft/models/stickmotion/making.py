"""From a text and stick figures to a body in motion, with any StickMotion network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from mmqscraft.errors import UserError, blaming
from mmqscraft.models.stickmotion.choreography import performed
from mmqscraft.models.stickmotion.denoiser import MAX_FRAMES
from mmqscraft.models.stickmotion.drawings import stickman_of
from mmqscraft.models.stickmotion.language import MAX_TOKENS
from mmqscraft.models.stickmotion.network import StickMotion
from mmqscraft.models.stickmotion.repertoire import NAMES, STANDING
from mmqscraft.models.stickmotion.sentences.clauses import UnknownActionError
from mmqscraft.models.stickmotion.sentences.plan import Plan
from mmqscraft.models.stickmotion.sentences.reading import read_plan
from mmqscraft.models.stickmotion.stickmen import POINTS, STROKES
from mmqscraft.models.stickmotion.timing import USUAL_SECONDS, lasting, seconds_of, staged
from mmqscraft.poses.mocap.footing import grounded
from mmqscraft.poses.mocap.reels import FPS, body_of, reels_of, stretched
from mmqscraft.poses.mocap.rigid import Body, finished
from mmqscraft.poses.sketches.figure import Figure
from mmqscraft.poses.sketches.striking import WINDOWS, Key, bend

MIN_SECONDS = 1
MAX_SECONDS = 120  # For a network with a repertoire.
MAX_CHARACTERS = 1000
SUGGESTIONS = 3
TEMPOS = (0.95, 1.05)  # Or an action that was learned from one clip would be the same each time.


class Made(NamedTuple):
    body: Body
    keys: dict[str, Key]  # For each figure.
    plan: Plan | None  # How the text was read, by a network with a repertoire.


def made_by(network: StickMotion, text: str, figures: Mapping[str, Figure], seconds: float | None, seed: int) -> Made:
    """`figures` are by the names of `WINDOWS`."""
    longest = MAX_SECONDS if network.repertoire else MAX_FRAMES / network.armature.fps
    with blaming('seconds'):
        if seconds is not None and not MIN_SECONDS <= seconds <= longest:
            raise UserError(f'seconds {seconds}: must be between {MIN_SECONDS} and {longest:g}')
    generator = torch.Generator().manual_seed(seed % 2**63)
    make = _in_pieces if network.repertoire else _in_one
    return make(network, text, figures, seconds, generator)


def _in_one(
    network: StickMotion, text: str, figures: Mapping[str, Figure], seconds: float | None, generator: torch.Generator
) -> Made:
    with blaming('text'):
        if text and network.language.count(text) > MAX_TOKENS:
            raise UserError(f'the text is longer than the limit of {MAX_TOKENS} tokens, or about 60 words')
    frames = round((seconds or USUAL_SECONDS) * network.armature.fps)
    (features,) = _sampled(network, [text], [frames], figures, generator)
    return Made(*bend(finished(features, network.armature), figures), None)


def _in_pieces(
    network: StickMotion, text: str, figures: Mapping[str, Figure], seconds: float | None, generator: torch.Generator
) -> Made:
    with blaming('text'):
        plan = _plan(network, text or STANDING)
        steps = staged(plan)
        usual = sum(map(seconds_of, steps))
        if usual > MAX_SECONDS and seconds is None:
            raise UserError(f'the text asks for {usual:.0f} s of motion, but the limit is {MAX_SECONDS} s')
    if seconds is None and (figures or not text) and usual < USUAL_SECONDS:
        seconds = USUAL_SECONDS  # A drawn pose takes time to get into and out of.
    if seconds is not None:
        with blaming('seconds'):
            try:
                steps = lasting(steps, seconds)
            except ValueError as error:
                raise UserError(f'seconds {seconds:g}: {error}') from error

    def sample(captions: list[str], lengths: list[int]) -> list[np.ndarray]:
        pieces = reels_of(_sampled(network, captions, lengths, {}, generator))
        tempos = torch.empty(len(pieces)).uniform_(*TEMPOS, generator=generator).tolist()
        return [stretched(piece, round(len(piece) / tempo)) for piece, tempo in zip(pieces, tempos, strict=True)]

    steps = [replace(step, phase=torch.rand(1, generator=generator).item()) for step in steps]
    reel = performed(steps, plan.posture, sample, None if seconds is None else round(seconds * FPS))
    body, keys = bend(body_of(reel), figures)
    return Made(grounded(body, [key.frame for key in keys.values()]), keys, plan)


def _plan(network: StickMotion, text: str) -> Plan:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f'the text is longer than the limit of {MAX_CHARACTERS} characters')
    try:
        return read_plan(text)
    except UnknownActionError as error:
        words = str(error) or text
        nearest = ', '.join(_nearest(network, words))
        raise UserError(f'the model knows no action for {words!r}; the nearest that it knows are: {nearest}') from error
    except ValueError as error:
        raise UserError(f'the model cannot do as the text says: {error}') from error


def _nearest(network: StickMotion, words: str) -> list[str]:
    meanings = F.normalize(network.language([words, *NAMES], network.slots.device).values.sum(1))
    return [NAMES[place] for place in (meanings[1:] @ meanings[0]).topk(SUGGESTIONS).indices.tolist()]


def _sampled(
    network: StickMotion,
    captions: Sequence[str],
    lengths: Sequence[int],
    figures: Mapping[str, Figure],
    generator: torch.Generator,
) -> list[np.ndarray]:
    """The features of each caption."""
    device = network.slots.device
    blank = torch.zeros(STROKES, POINTS, 2)
    stickmen = torch.stack([stickman_of(figures[slot]) if slot in figures else blank for slot in WINDOWS])
    given = torch.tensor([slot in figures for slot in WINDOWS])
    stickmen, given = (one.to(device).expand(len(captions), *one.shape) for one in (stickmen, given))
    features, _ = network(captions, stickmen, given, torch.tensor(lengths, device=device), generator)
    return [piece[:length] for piece, length in zip(features.cpu().numpy(), lengths, strict=True)]
