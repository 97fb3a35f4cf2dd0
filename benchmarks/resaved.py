"""How much the person's size changes when the same driver is saved another way.

    python benchmarks/resaved.py PHOTO VIDEO_FOLDER

Takes every other frame of the first 60 of each video. The size is the mean height of the joints that are always seen:
as tracked, on the avatar, and on the layered model's flat skeleton.
"""

import argparse
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from mmqscraft.media.photo import read_photo, resize, size_of
from mmqscraft.media.video import open_video
from mmqscraft.models.avatar.figure import fit_figure
from mmqscraft.models.avatar.marks import JOINTS
from mmqscraft.models.avatar.retarget import retargeted
from mmqscraft.poses.cleaning import clean_motion
from mmqscraft.poses.retarget import retarget
from mmqscraft.poses.skeleton import found
from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector
from mmqscraft.tracking.photo import find_portrait
from mmqscraft.tracking.video import track_video

CODECS = {
    'libx264': {'preset': 'veryfast'},
    'libvpx-vp9': {'deadline': 'realtime', 'cpu-used': '8', 'crf': '32', 'b': '0'},
}


def write(path: Path, frames: list[np.ndarray], rotation: int = 0, aspect: Fraction = Fraction(1)) -> Path:
    codec = 'libvpx-vp9' if path.suffix == '.webm' else 'libx264'
    with av.open(path, 'w') as container:
        stream = container.add_stream(codec, 15, CODECS[codec])
        stream.cctx.width, stream.cctx.height = size_of(frames[0])
        stream.cctx.sample_aspect_ratio = aspect
        stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), 'rgb24')))
        container.mux(stream.encode(None))
    return path


def copies(frames: list[np.ndarray], folder: Path) -> list[Path]:
    width, height = size_of(frames[0])
    narrow = width * 3 // 8 * 2
    return [
        write(folder / 'plain.mp4', frames),
        write(folder / 'turned.mov', [np.rot90(frame, -1) for frame in frames], rotation=90),
        write(folder / 'narrow.mp4', [resize(f, (narrow, height)) for f in frames], aspect=Fraction(width, narrow)),
        write(folder / 'other.webm', frames),
    ]


def largest_change(versions: list[np.ndarray], joints: np.ndarray) -> float:
    """In percent of the first version's size."""
    plain, *others = [np.ptp(poses[:, joints, 1], axis=1).mean() for poses in versions]
    return 100 * np.abs(np.divide(others, plain) - 1).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('photo', type=Path)
    parser.add_argument('videos', type=Path)
    arguments = parser.parse_args()
    detector = MediaPipeDetector()
    portrait = find_portrait(read_photo(arguments.photo), detector)
    figure = fit_figure(portrait)
    rig = figure.build.rig
    for path in sorted(arguments.videos.glob('*.mp4')):
        frames = [image for _, image in open_video(path).frames(only=range(0, 60, 2))]
        with tempfile.TemporaryDirectory() as folder:
            videos = map(open_video, copies(frames, Path(folder)))
            motions = [clean_motion(track_video(video, detector, 0, details=True)) for video in videos]
        joints = np.all([found(motion.keypoints) for motion in motions], axis=(0, 1))
        tracked = largest_change([motion.keypoints for motion in motions], joints)
        flat = largest_change([retarget(motion, portrait.keypoints) for motion in motions], joints)
        avatar = largest_change(
            [rig.marks_in(rig.pose(retargeted(motion, figure)), JOINTS) for motion in motions], joints
        )
        print(f'{path.stem}: landmarks {tracked:.1f}%, avatar {avatar:.1f}%, layered {flat:.1f}%', flush=True)


if __name__ == '__main__':
    main()
