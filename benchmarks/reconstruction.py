"""Rebuilds each video from its first frame, as `animate --no-retarget` does, and scores the frames.

python benchmarks/reconstruction.py VIDEOS [--model NAME]... [--baselines] [--parts]
"""

# ruff: noqa: E402
import argparse
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from mmqscraft.compat import require_extra

require_extra()

from mmqscraft.apis import scene
from mmqscraft.apis.animate import Animator
from mmqscraft.apis.pose import find_poses
from mmqscraft.datasets.videos import find_videos
from mmqscraft.evaluation.formulas import change_ratio
from mmqscraft.evaluation.metric import table
from mmqscraft.evaluation.puppet import puppet_frames
from mmqscraft.evaluation.scorer import Scorer, pixel_boxes, summarise
from mmqscraft.media.video import open_video
from mmqscraft.models.layered import finishing, network, painter
from mmqscraft.tracking.portrait import Portrait

SHOWN = ('L1', 'LPIPS', 'AKD', 'MKR', 'person_L1', 'person_LPIPS', 'change', 'own_PSNR')
WITHOUT = {
    'the mirror view': patch.object(network, 'MIRROR_COST', 100),
    'the shifts': patch.object(network, 'MAX_SHIFT', 0),
    'rigid extremities': patch.object(finishing, 'GOOD_VIEW', 1e-9),
    'still limbs': patch.multiple(painter, STILL=-2, MOVED=-1),
    'the patch fill': patch.object(
        scene, 'filled', lambda photo, hole: cv2.inpaint(photo, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    ),
}


def read(path: Path) -> np.ndarray:
    return np.stack([image for _, image in open_video(path).frames()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('videos', type=Path, help='a folder of square videos')
    parser.add_argument('--model', action='append', help='avatar, layered or a file; default: layered')
    parser.add_argument('--baselines', action='store_true', help='add the repeated photo and the puppet')
    parser.add_argument(
        '--parts', action='store_true', help='add the first, a layered model, without each of its parts'
    )
    parser.add_argument('--frames', type=int, default=32, help='how many of each video to score')
    parser.add_argument('--sparse', action='store_true', help='make only those frames; quicker')
    parser.add_argument('--mp4', action='store_true', help='write and score an mp4, not a folder of frames')
    args = parser.parse_args()
    scorer = Scorer(['pixels', 'lpips', 'keypoints'], 'mediapipe', '')
    methods = {Path(name).stem: (Animator(name, scorer.detector), nullcontext()) for name in args.model or ['layered']}
    first = next(iter(methods.values()))[0]
    methods |= {f'without {part}': (first, change) for part, change in WITHOUT.items() if args.parts}
    scores = defaultdict(list)
    for clip in find_videos(args.videos):
        real, motion = read(clip.path), find_poses(clip.path, detector=scorer.detector)
        chosen = np.unique(np.linspace(0, len(real) - 1, args.frames).round().astype(int))
        keypoints, rows, extras = motion.keypoints / (len(real[0]), len(real[0]), 1), {}, defaultdict(dict)
        if args.baselines:
            photo = Portrait(real[0], scorer.detector.people(real[0])[0])
            rows = {'repeat': real[:1].repeat(len(chosen), 0), 'puppet': puppet_frames(photo, motion.keypoints[chosen])}
        for name, (animator, change) in methods.items():
            with change, tempfile.TemporaryDirectory() as scratch:
                if args.sparse:
                    arrays = {key: array[chosen] for key, array in motion.arrays.items()}
                    few = replace(motion.with_arrays(arrays), times=motion.times[chosen], cuts=())
                    rows[name] = np.stack(list(animator.scene(real[0], few, retarget=False).frames()))
                    continue
                out = Path(scratch, 'out.mp4' if args.mp4 else 'out')
                made = read(animator.animate(real[0], motion, out, retarget=False))
                (own,) = animator.scene(real[0], real[0], retarget=False).frames()
            rows[name] = made[chosen]
            extras[name]['change'] = np.array(change_ratio(real, made, pixel_boxes(keypoints, len(real[0]))))
            extras[name]['own_PSNR'] = np.array([min(cv2.PSNR(own, real[0]), 60)])
        for name, measured in scorer.score(real[chosen], keypoints[chosen], rows).items():
            measured.pop('change', None)  # It needs every frame.
            scores[name].append({key: value for key, value in (measured | extras[name]).items() if key in SHOWN})
        print(
            clip.name,
            table({name: summarise(clips[-1:], True) for name, clips in scores.items()}),
            sep='\n',
            flush=True,
        )
    print('Mean of the clips', table({name: summarise(clips, True) for name, clips in scores.items()}), sep='\n')


if __name__ == '__main__':
    main()
