"""python -m benchmarks.sentences MOCAP [--set development] [--model FILE]"""

import argparse
import logging
from pathlib import Path

import numpy as np

from benchmarks.sentences.judge import shows
from benchmarks.sentences.neighbours import nearest_neighbours
from mmqscraft.apis.motion import MotionMaker
from mmqscraft.errors import UserError
from mmqscraft.evaluation.motion_formulas import foot_sliding
from mmqscraft.poses.mocap.armature import HUMANML3D

HERE = Path(__file__).parent
REFUSED = {'test': 'refused.txt', 'development': 'development-refused.txt'}

parser = argparse.ArgumentParser(description='Whether the motion model does as sentences say.')
parser.add_argument('mocap', type=Path, help="the default model's training data")
parser.add_argument('--set', choices=REFUSED, default='test')
parser.add_argument('--model')
parser.add_argument('--seed', type=int, default=0)
args = parser.parse_args()
logging.disable(logging.WARNING)
maker = MotionMaker(args.model)
classify = nearest_neighbours(args.mocap)

cases = [line.split('\t') for line in (HERE / f'{args.set}.tsv').read_text().splitlines()]
motions = []
right = 0
for number, (sentence, expected) in enumerate(cases):
    try:
        made = maker.make(sentence, seed=args.seed + number)
    except UserError as error:
        print(f'Refused: {sentence} ({error})')
        continue
    motions.append((made.body.joints, expected))
    if shows(*motions[-1], classify):
        right += 1
    else:
        print(f'Wrong: {sentence} (read as "{made.plan}", should show "{expected}")')

unknown = (HERE / REFUSED[args.set]).read_text().splitlines()
refused = 0
for sentence in unknown:
    try:
        print(f'Not refused: {sentence} (read as "{maker.make(sentence).plan}")')
    except UserError:
        refused += 1

# A judge that passed anything would pass other sentences' motions too.
others = [
    shows(joints, other, classify)
    for (joints, own), (_, other) in zip(motions, motions[7:] + motions[:7], strict=True)
    if not {*own.split()} & {*other.split()} - {'>', '+'}
]
sliding = [foot_sliding(joints, HUMANML3D) for joints, _ in motions]
print(f'Right: {right} of {len(cases)}. Refused, of those that it lacks: {refused} of {len(unknown)}')
print(f"Passed under another sentence's label: {sum(others)} of {len(others)}")
print(f'Sliding: {100 * np.mean(sliding):.2f} cm/s on average, {100 * max(sliding):.2f} at most')
print(f'Lowest joint: {100 * min(joints[..., 1].min() for joints, _ in motions):.2f} cm')
