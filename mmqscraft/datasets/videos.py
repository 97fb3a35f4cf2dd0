"""Finding the clips in a folder of videos, Tai-Chi-HD's two layouts among them."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mmqscraft.files import natural_key
from mmqscraft.media.photo import PHOTO_SUFFIXES
from mmqscraft.media.video import is_video_path


@dataclass(frozen=True)
class RawClip:
    """A video file or a folder of frames. `name` is its place among the prepared clips, such as `train/abc`."""

    path: Path
    name: str
    labels: Path | None = None

    def origin(self) -> str:
        """Changes when the clip does, but not when it is moved or copied."""
        files = [*self.path.iterdir()] if self.path.is_dir() else [self.path]
        return f'{len(files)} files, {sum(file.stat().st_size for file in files)} bytes'


def find_videos(root: Path) -> list[RawClip]:
    """Every video file and frame folder under `root`, named by its path from there."""
    if root.is_file():
        return [RawClip(root, root.stem)]
    paths = []
    for place, folders, files in os.walk(root, followlinks=True):
        folder = Path(place)
        folders[:] = [name for name in folders if name[0] != '.']
        videos = [folder / name for name in files if is_video_path(name) and name[0] != '.']
        pictures = sum(name.lower().endswith(PHOTO_SUFFIXES) for name in files)
        # In Tai-Chi-HD's PNG layout, a clip is a folder named like a video; one that failed to download is empty.
        is_clip = not videos and not folders and (pictures > 1 or (is_video_path(folder) and folder != root))
        paths += [folder] if is_clip else videos
    paths.sort(key=natural_key)
    full = [path.relative_to(root) if path != root else Path(root.resolve().name) for path in paths]
    short = [name.with_suffix('') if is_video_path(name) else name for name in full]
    uses = Counter(short)
    return [RawClip(path, str(a if uses[a] == 1 else b)) for path, a, b in zip(paths, short, full, strict=True)]
