"""StickMotion on the Bandai Namco clips: captions them, then measures how well text steers a trained model.

python benchmarks/bandai_namco.py caption CLIPS --out data/bandai    (CLIPS has index.csv and bvh/)
python tools/train.py configs/stickmotion_small.py --data data/bandai
python benchmarks/bandai_namco.py steering data/bandai --model work_dirs/stickmotion_small
"""

import argparse
import csv
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier

from mmqscraft.datasets.motions.captions import SUBJECTS, mirrored, sentences
from mmqscraft.datasets.motions.clips import HeldOutMotions, Motions
from mmqscraft.models.model_file import load_motion_model
from mmqscraft.poses.mocap.features import CONTACTS, to_features
from mmqscraft.poses.mocap.rigid import finished

# Whole styles are held out, near-synonyms together. Settings are chosen on val.
HELD_OUT = {'val': {'feminine', 'proud'}, 'test': {'old', 'elderly', 'masculinity', 'masculine', 'happy'}}
OWN_SUBJECTS = {'train': SUBJECTS, 'val': ('the actor', 'a girl'), 'test': ('the performer', 'a guy', 'somebody')}
# The phrases of train / val / test. No phrase and no subject is in two of them.
PHRASES = {
    'bow': 'bow, take a bow, bow down, bend forward in greeting, bend at the waist, lean forward politely, make a bow'
    ' / bow deeply, lower * upper body / give a respectful bow, bend over to show respect',
    'bye': 'wave goodbye, say goodbye, wave bye with one hand, bid farewell, wave a friend off, say bye with a hand'
    ' / see a guest off with one hand, signal goodbye / give a farewell wave, gesture goodbye with a single hand',
    'byebye': 'wave goodbye with both hands, say goodbye with both arms, wave bye with two hands, bid farewell with'
    ' both hands, wave a friend off with both arms, say bye with two arms / see a guest off with both hands, signal'
    ' goodbye with two hands / give a farewell wave with both arms, gesture goodbye using both hands',
    'dash': 'dash, sprint, run very fast, dash forward, run at full speed, race ahead, rush forward'
    ' / bolt ahead, run flat out / break into a sprint, run as fast as possible',
    'guide': 'show the way, guide a visitor, point the way, usher someone in, direct a guest, gesture where to go'
    ' / indicate the way in, lead a customer with a gesture / point out a direction, show a guest where to enter',
    'run': 'run, jog, run forward, go for a run, jog along, run at an easy pace, trot ahead'
    ' / run gently, go jogging / keep up a steady run, take a light jog',
    'walk': 'walk, walk forward, stroll, walk straight ahead, take steps forward, go for a walk, pace forwards'
    ' / amble along, step straight on / stride onward, move ahead on foot',
    'walk-back': 'walk backwards, back away, step back, walk backward, take steps back, move backwards, retreat'
    ' / back off, go backward on foot / walk in reverse, pace to the rear',
    'walk-left': 'walk sideways to the left, step to the left, sidestep left, move sideways to * left, walk to the'
    ' left side, shuffle leftwards / edge to the left, go left sideways / take side steps to the left, move'
    ' laterally to * left',
    'walk-turn-left': 'walk and turn left, turn left while walking, walk in a curve to the left, veer left, walk round'
    ' to the left, circle to * left / curve leftwards on foot, stroll and turn to the left / take a left turn on a'
    ' walk, follow a path that bends left',
    'raise-up-both-hands': 'raise both hands, lift both arms, put both hands up, raise * arms, reach up with two'
    ' hands, hold both arms high / throw * hands up, bring both arms overhead / stretch both arms to the sky, elevate'
    ' * two hands',
    'raise-up-left-hand': 'raise * left hand, lift * left arm, put * left hand up, raise * left arm, reach up with'
    ' * left hand, hold * left arm high / throw * left hand up, bring * left arm overhead / stretch * left arm to'
    ' the sky, elevate * left hand',
    'wave-both-hands': 'wave both hands, wave with both arms, wave * arms, wave two hands overhead, swing both hands'
    ' from side to side, keep waving both hands / flap both hands in the air, signal by waving * hands / give a wave'
    ' with both hands, sway both raised arms back and forth',
    'wave-left-hand': 'wave * left hand, wave with * left arm, wave * left arm, wave * left hand overhead, swing *'
    ' left hand from side to side, keep waving * left hand / flap * left hand in the air, signal by waving * left'
    ' hand / give a wave with * left hand, sway * raised left arm back and forth',
}
PHRASES |= {mirrored(action): mirrored(phrases) for action, phrases in PHRASES.items()}


def caption(clips: Path, out: Path) -> None:
    with (clips / 'index.csv').open() as file:
        rows = list(csv.DictReader(file))
    counts = Counter(row['content'] for row in rows)
    for row in (row for row in rows if counts[row['content']] > 1):
        split = next((name for name, styles in HELD_OUT.items() if row['style'] in styles), 'train')
        phrases = dict(zip(OWN_SUBJECTS, PHRASES[row['content']].split(' / '), strict=True))[split].split(', ')
        lines = [line for phrase in phrases for line in sentences(phrase, OWN_SUBJECTS[split], split == 'train')]
        (out / split).mkdir(parents=True, exist_ok=True)
        copy = Path(shutil.copyfile(clips / 'bvh' / row['file'], out / split / row['file']))
        copy.with_suffix('.txt').write_text('\n'.join(lines) + '\n')


def action_of(name: str) -> str:
    action = name.split('_')[1]
    return mirrored(action) if name.endswith('mirrored') else action


def summary(features: np.ndarray) -> np.ndarray:
    """What the classifier sees. The length is left out: a generated motion is told its real one's."""
    moves = features[:, :-CONTACTS]
    return np.hstack([moves.mean(0), moves.std(0), *np.percentile(moves, (5, 95), 0), np.diff(moves, axis=0).std(0)])


def steering(root: Path, model: Path, split: str) -> None:
    known = Motions(root, 'train', mirror=True).recordings
    classifier = ExtraTreesClassifier(500, random_state=0)
    classifier.fit([summary(clip.features) for clip in known], [action_of(clip.name) for clip in known])
    held_out, network = (
        HeldOutMotions(repeats=4, stickmen=False, root=root, split=split),
        load_motion_model(model).network,
    )
    wanted = np.array([action_of(clip.name) for clip in held_out.recordings] * held_out.repeats)
    motions: dict[str, list[np.ndarray]] = {'real': [], 'generated': []}
    generator = torch.Generator().manual_seed(0)
    for batch in torch.utils.data.DataLoader(held_out, 32):
        blank = torch.zeros(*batch['given'].shape, 6, 64, 2)
        made, _ = network(batch['caption'], blank, batch['given'], batch['length'], generator)
        for real, features, length in zip(batch['motion'].numpy(), made.numpy(), batch['length'], strict=True):
            joints = finished(features[:length], network.armature).joints
            motions['real'].append(real[:length]), motions['generated'].append(to_features(joints, network.armature))
    right = {name: classifier.predict([*map(summary, clips)]) == wanted for name, clips in motions.items()}
    for action in sorted(set(wanted)):
        print(f'{action:22}', *(f'{name} {hits[wanted == action].mean():4.0%}' for name, hits in right.items()))
    real, generated = (hits.mean() for hits in right.values())
    print(f'{len(held_out.recordings)} {split} clips: named right for {real:.1%} of the real ones, and for')
    print(f'{generated:.1%} of {len(wanted)} generated from text alone: {generated / real:.0%} as often')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('step', choices=('caption', 'steering'))
    parser.add_argument('folder', type=Path)
    parser.add_argument('--out', type=Path, default=Path('data/bandai'))
    parser.add_argument('--model', type=Path, default=Path('work_dirs/stickmotion_small'))
    parser.add_argument('--split', choices=HELD_OUT, default='test')
    args = parser.parse_args()
    caption(args.folder, args.out) if args.step == 'caption' else steering(args.folder, args.model, args.split)
