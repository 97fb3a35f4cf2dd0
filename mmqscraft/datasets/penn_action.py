"""Penn Action as it is distributed: `frames/0001/000001.jpg` and `labels/0001.mat`."""

from pathlib import Path

from mmqscraft.datasets.videos import RawClip
from mmqscraft.errors import UserError
from mmqscraft.files import listing
from mmqscraft.poses.files.penn_labels import read_penn_labels


def is_penn_action(root: Path) -> bool:
    return (root / 'labels').is_dir() and bool(listing(root / 'labels', ['.mat']))


def find_penn_clips(root: Path) -> list[RawClip]:
    clips = []
    for labels in listing(root / 'labels', ['.mat']):
        try:
            split = read_penn_labels(labels).split
        except UserError:  # Preparing the clip reports it, and the others go on.
            split = 'train'
        clips.append(RawClip(root / 'frames' / labels.stem, f'{split}/{labels.stem}', labels))
    return clips
