"""Opens our GLB and BVH files in Blender, and compares its frames with ours.

    python -m benchmarks.blender PHOTO DRIVER --out DIR

It needs `blender` on the PATH. `DIR/sheet.png` has a row for each frame: ours, then Blender's from three sides.
"""

import argparse
import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.export import write_bvh
from mmqscraft.apis.motion import MotionMaker
from mmqscraft.files import write_bytes
from mmqscraft.models.avatar.glb import glb_of
from mmqscraft.models.avatar.humanoid import FOLLOWED, HUMANOID, Humanoid
from mmqscraft.models.avatar.renderer import Avatar
from mmqscraft.models.renderer import Setting
from mmqscraft.poses.motion import Motion

SIDE = 640
SHOTS = {'Hips': 2.2, 'Head': 0.5}  # The bone in the middle, and the metres across.
AZIMUTHS = 0, 50, 180


def our_frames(avatar: Avatar, motion: Motion, frames: list[int], bone: str) -> list[np.ndarray]:
    """Straight RGBA, framed as Blender's camera frames the bone."""
    joint = FOLLOWED[HUMANOID.index(bone)[0]]
    humanoid = Humanoid(avatar.figure.build)
    pose = humanoid.rig.pose(np.concatenate(list(avatar.postures(motion, True))))
    pictures = []
    for frame, layer in enumerate(
        avatar.frames(motion, True, setting=Setting(alone=True, view=(-4000, -4000, 8000, 8000)))
    ):
        if frame in frames:
            zoom = SIDE / SHOTS[bone] / avatar.scale * humanoid.rest.sizes[0, joint] / pose.sizes[frame, joint]
            middle = pose.places[frame, joint, :2] * avatar.scale - (layer.left, layer.top)
            matrix = np.column_stack([zoom * np.eye(2), SIDE / 2 - 0.5 - zoom * (middle - 0.5)])
            pictures.append(cv2.cvtColor(cv2.warpAffine(layer.pixels, matrix, (SIDE, SIDE)), cv2.COLOR_mRGBA2RGBA))
    return pictures


def compare(avatar: Avatar, motion: Motion, folder: Path, count: int, bone: str, more_bvh: list[Path]) -> None:
    write_bytes(glb := folder / 'person.glb', glb_of(avatar, motion, retarget=True, expression=True))
    bvh = [write_bvh(motion, folder / 'driver.bvh'), *more_bvh]
    frames = np.linspace(0, len(motion) - 1, count).round().astype(int).tolist()
    views = [
        {
            'frame': frame,
            'azimuth': azimuth,
            'bone': bone,
            'metres': SHOTS[bone],
            'out': str(folder / f'{frame}-{azimuth}.png'),
        }
        for frame in frames
        for azimuth in AZIMUTHS
    ]
    job = {
        'glb': str(glb),
        'bvh': list(map(str, bvh)),
        'fps': len(motion) / motion.duration,
        'side': SIDE,
        'views': views,
    }
    (job_file := folder / 'job.json').write_text(json.dumps(job))
    script = Path(__file__).with_name('blender_side.py')
    command = ['blender', '--background', '--python-exit-code', '1', '--python', script, '--', job_file]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    for name, value in json.loads(job_file.read_text()).items():
        print(f'{name}: {np.round(value, 2)}')

    rows = []
    for frame, ours in zip(frames, our_frames(avatar, motion, frames, bone), strict=True):
        theirs = [np.array(Image.open(folder / f'{frame}-{azimuth}.png')) for azimuth in AZIMUTHS]
        masks = np.array([ours[..., 3], theirs[0][..., 3]]) > 127
        error = np.abs(ours.astype(int) - theirs[0])[masks.all(0), :3].mean()
        print(f'Frame {frame}: IoU {masks.all(0).sum() / masks.any(0).sum():.3f}, colours {error:.1f} levels apart')
        rows.append(np.hstack([ours, *theirs]))
    sheet = Image.fromarray(np.vstack(rows))
    Image.alpha_composite(Image.new('RGBA', sheet.size, 'lightsteelblue'), sheet).save(folder / 'sheet.png')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('photo')
    parser.add_argument('driver')
    parser.add_argument('--out', type=Path, required=True)
    parser.add_argument('--end', type=float, default=7, help='seconds of the driver')
    parser.add_argument('--frames', type=int, default=4)
    parser.add_argument('--bone', choices=SHOTS, default='Hips', help='what the camera looks at')
    arguments = parser.parse_args()
    animator = Animator()
    avatar = animator.prepare_photo(arguments.photo, size=1024).renderer
    motion = animator.prepare_driver(arguments.driver, end=arguments.end).motion
    folder = arguments.out.resolve()
    MotionMaker().make('a person walks', out=folder / 'made.bvh')
    compare(avatar, motion, folder, arguments.frames, arguments.bone, [folder / 'made.bvh'])


if __name__ == '__main__':
    main()
