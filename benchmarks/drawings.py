"""How near the motion comes to drawn poses: python -m benchmarks.drawings FOLDER

It draws 30 poses in each style, and writes scenes for `excalidraw.mjs`. Run that on the folder, then this again, to
score Excalidraw's own files too. Angles are between the filmed limbs and those that the drawing was made from.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from mmqscraft.apis.motion import MotionMaker
from mmqscraft.errors import UserError
from mmqscraft.evaluation.motion_formulas import foot_sliding
from mmqscraft.poses.mocap.armature import HUMANML3D
from mmqscraft.poses.skeleton import JOINT
from mmqscraft.poses.sketches.resting import LIMB_JOINTS
from tests.sketching import SCORING, STYLES, Sketch, limb_errors

TARGET = 12
LIMBS = [[JOINT[name] for name in limb] for limb in LIMB_JOINTS]
SLOTS = 'start', 'middle', 'end'

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
maker = MotionMaker()
rows = defaultdict(list)
for number, pose in enumerate(SCORING.values()):
    drawings = {}
    for place, style in enumerate(STYLES):
        sketch = Sketch(pose, [1, number, place])
        drawings[style] = sketch.save(style, folder / f'{number}-{place}'), sketch.limbs
    sketch = Sketch(pose, [2, number])
    tool = 'freedraw' if number % 3 else 'line'
    (scene := folder / f'{number}.scene').write_text(json.dumps(sketch.scene(tool)))
    for suffix in ('.excalidraw', '.svg', '.png'):
        if scene.with_suffix(suffix).exists():
            drawings[f'Excalidraw, {tool}, {suffix}'] = scene.with_suffix(suffix), sketch.limbs
    for style, (path, truth) in drawings.items():
        slot = SLOTS[number // 3 % 3]
        try:
            made = maker.make(**{slot: path}, seed=number)
        except UserError:
            rows[style].append([np.nan] * 4)
            continue
        strike = made.strikes[slot]
        filmed = made.poses.keypoints[np.abs(made.poses.times - strike.time).argmin(), LIMBS, :2]
        joints = made.body.joints
        is_told = bool(strike.miss or strike.remarks)
        rows[style].append(
            [limb_errors(filmed, truth).mean(), is_told, foot_sliding(joints, HUMANML3D), joints[..., 1].min()]
        )

for style, own in rows.items():
    errors, told, sliding, lowest = np.transpose(own)
    missed = errors > TARGET
    print(
        f'{style}: {np.isfinite(errors).sum()} of {len(errors)} taken; {np.nanmean(errors):.1f} degrees; '
        f'{missed.sum()} over {TARGET}, {told[missed].sum():.0f} of them with a warning; '
        f'sliding {100 * np.nanmean(sliding):.1f} cm/s; lowest joint {100 * np.nanmin(lowest):.1f} cm'
    )
