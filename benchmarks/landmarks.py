"""Our landmarks beside those of mediapipe 0.10.21, on a folder of videos: agreement, finds and speed.

    python benchmarks/landmarks.py OTHER_PYTHON VIDEO_FOLDER

The other environment has Python 3.11 and mmqscraft at ef0fa65, which brings mediapipe 0.10.21. Times include decoding,
and leave out loading the networks.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from mmqscraft.media.video import Video, open_video
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.proportions import heights, visible_lengths, with_spine
from mmqscraft.poses.skeleton import BLAZEPOSE_33, convert, found, is_person, thresholded
from mmqscraft.tracking.detectors.blazepose import MediaPipeDetector
from mmqscraft.tracking.video import track_video

REFERENCE = Path(__file__).with_name('landmarks_reference.py').resolve()
RUNS = ('body', 'old body', 'all', 'Holistic')


def reference(python: str, kind: str, path: Path) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, 'out.npz')
        subprocess.run([python, '-I', REFERENCE, kind, path, out], check=True, capture_output=True)
        return dict(np.load(out))


def timed(video: Video, details: bool) -> tuple[Motion, np.ndarray]:
    """The motion, and the seconds that it took on the clock and on all cores."""
    start = np.array([time.perf_counter(), time.process_time()])
    motion = track_video(video, MediaPipeDetector(), person=0, details=details)
    return motion, np.array([time.perf_counter(), time.process_time()]) - start


def distance(ours: np.ndarray, theirs: np.ndarray, height: float) -> float:
    """The mean over the points that both found, in percent of the person's height."""
    shared = (ours[..., -1] > 0) & np.isfinite(theirs[..., 0])
    return 100 * np.hypot(*(ours[..., :2] - theirs[..., :2])[shared].T).mean() / height if shared.any() else np.nan


def compare(python: str, path: Path) -> dict[str, float]:
    video = open_video(path)
    holistic = reference(python, 'holistic', path)
    old = reference(python, 'body', path)
    _, body_seconds = timed(video, details=False)
    ours, all_seconds = timed(video, details=True)
    body = thresholded(convert(holistic['pose_landmarks'], BLAZEPOSE_33), 0.5)
    height = float(np.median(heights(visible_lengths(with_spine(body[is_person(body)])))))
    hands = np.stack([holistic['left_hand_landmarks'], holistic['right_hand_landmarks']], axis=1)
    row = {
        'frames': len(ours),
        'body %': distance(ours.keypoints, np.where(found(body)[..., None], body, np.nan), height),
        'old body %': distance(
            ours.keypoints, np.where(found(old['keypoints'])[..., None], old['keypoints'], np.nan), height
        ),
        'hand %': distance(ours.hands, hands, height),
        'face %': distance(ours.face, holistic['face_landmarks'], height),
        'hands': (ours.hands[:, :, 0, 3] > 0).sum(),
        'its hands': np.isfinite(hands[:, :, 0, 0]).sum(),
        'faces': (ours.face[:, 0, 3] > 0).sum(),
        'its faces': np.isfinite(holistic['face_landmarks'][:, 0, 0]).sum(),
    }
    for run, seconds in zip(RUNS, (body_seconds, old['seconds'], all_seconds, holistic['seconds']), strict=True):
        row[f'{run} s'], row[f'{run} CPU s'] = seconds
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('python')
    parser.add_argument('videos', type=Path)
    arguments = parser.parse_args()
    paths = sorted(arguments.videos.glob('*.mp4'))
    timed(open_video(paths[0]), details=True)  # Loads the networks.
    rows = []
    for path in paths:
        rows.append(row := compare(arguments.python, path))
        if len(rows) == 1:
            print('clip', *row, sep=' | ')
        print(path.stem, *(f'{round(value, 2):g}' for value in row.values()), sep=' | ', flush=True)
    total = {key: (np.nanmean if '%' in key else np.sum)([row[key] for row in rows]) for key in rows[0]}
    print('all', *(f'{round(value, 2):g}' for value in total.values()), sep=' | ')
    for run in RUNS:
        clock, cores = (1000 * total[key] / total['frames'] for key in (f'{run} s', f'{run} CPU s'))
        print(f'{run}: {clock:.1f} ms a frame, {cores:.1f} ms of CPU')


if __name__ == '__main__':
    main()
