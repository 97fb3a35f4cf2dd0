"""StickMotion: a whole motion, and Condition Fusion beside masking."""

from functools import partial
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.masked_fusion import masked_fusion
from benchmarks.speed.timing import bounded, command, seconds
from mmqscraft.apis.motion import MotionMaker
from mmqscraft.models.stickmotion.denoiser import MAX_FRAMES, Branch, ConditionFusion
from mmqscraft.models.stickmotion.encoders import Tokens

STICKMAN = Path(__file__).parents[2] / 'examples/stickmen/star.svg'


@torch.no_grad()
def motion(folder: Path) -> None:
    maker = MotionMaker(device='cpu')
    maker.make('a person stands', seconds=1)
    for name, limit, request in (
        ('10 s from a sentence', 1, partial(maker.make, 'walks forward, turns round, then waves', seconds=10)),
        ('10 s from a sentence and a stickman', 1, partial(maker.make, 'dances salsa', middle=STICKMAN, seconds=10)),
        ('60 s from a sentence', 6, partial(maker.make, 'runs, boxes, then dances ballet', seconds=60)),
    ):
        bounded(name, seconds(request, 3), limit, 's')
    elapsed, peak = command('motion', '--text', 'a person bows', '--seconds', 10, '--out', folder / 'bow.json')
    print(f'  The command, start-up included: {elapsed:.1f} s, {peak:.2f} GB')
    # The paper's size, and its four groups: text, both, stickmen, neither.
    fusion, sees = ConditionFusion(512, 8, 256, 256), torch.tensor([[1, 1, 0, 0], [0, 1, 1, 0]]).bool().repeat(1, 4)
    query, frames = (
        torch.randn(16, MAX_FRAMES, 512),
        Tokens(torch.randn(16, MAX_FRAMES, 512), torch.ones(16, MAX_FRAMES).bool()),
    )
    text, stickmen = (
        Tokens(torch.randn(16, n, 256), rows[:, None].expand(-1, n)) for n, rows in zip((77, 3), sees, strict=True)
    )
    ways = {
        'Condition Fusion': lambda: fusion(query, frames, Branch.of(text), Branch.of(stickmen)),
        'The masked reference': lambda: masked_fusion(fusion, query, frames, text, stickmen),
    }
    for name, way in ways.items():
        with FlopCounterMode(display=False) as counter:
            way()
        operations = counter.get_total_flops() / 1e9
        print(f'  {name}, one layer on 16 rows: {1000 * seconds(way, 5):.0f} ms, {operations:.1f} GFLOP')
