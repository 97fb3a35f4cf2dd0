"""Reading and writing BVH, the text format of motion capture."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mmqscraft.poses.mocap.armature import Armature

MAX_JOINTS = 2000
MAX_NUMBER = 1e12
_MOTION = re.compile(r'\bMOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)', re.IGNORECASE)
_CHANNEL = re.compile(r'[xyz](position|rotation)')


class Node(NamedTuple):
    name: str  # Empty for an End Site.
    parent: int  # -1 for a root.
    offset: list[float]
    channels: list[str]


class Capture(NamedTuple):
    """A BVH file's content. `values` is (frames, channels)."""

    nodes: list[Node]
    values: np.ndarray
    frame_time: float

    def lineage(self, node: int) -> list[int]:
        """The node and all above it, upwards."""
        line = []
        while node >= 0:
            line.append(node)
            node = self.nodes[node].parent
        return line

    def positions(self, wanted: list[int]) -> np.ndarray:
        """(frames, len(wanted), 3). A position channel takes the place of the offset, as in Blender."""
        starts = np.cumsum([0, *(len(node.channels) for node in self.nodes)])
        places = {-1: np.zeros(3)}
        turns = {-1: Rotation.identity()}
        for index in sorted({above for node in wanted for above in self.lineage(node)}):
            node = self.nodes[index]
            offset = np.tile(node.offset, (len(self.values), 1))
            turn = turns[node.parent]
            for channel, values in zip(node.channels, self.values.T[starts[index] :], strict=False):
                if channel.endswith('position'):
                    offset[:, 'xyz'.index(channel[0])] = values
                else:
                    turn = turn * Rotation.from_euler(channel[0], values[:, None], degrees=True)
            places[index] = places[node.parent] + turns[node.parent].apply(offset)
            turns[index] = turn
        return np.stack([places[node] for node in wanted], axis=1)


def parse_bvh(text: str) -> Capture:
    """Raises ValueError for anything but a whole BVH file."""
    if not text.lstrip().upper().startswith('HIERARCHY') or not (motion := _MOTION.search(text)):
        raise ValueError('it needs a HIERARCHY, then MOTION with Frames and Frame Time')
    nodes = _hierarchy(text[: motion.start()])
    frames = int(motion[1])
    frame_time = float(motion[2])
    channels = sum(len(node.channels) for node in nodes)
    if not 1e-4 <= frame_time <= 10:
        raise ValueError(f'a Frame Time of {motion[2]} seconds is not between 0.0001 and 10')
    if not text[motion.end() :].strip():
        raise ValueError('it has no frames')
    try:
        values = np.loadtxt(text[motion.end() :].splitlines(), ndmin=2)
    except ValueError as error:
        raise ValueError(f'its frames are cut short or damaged ({str(error).partition(";")[0]})') from error
    # Some exporters count from 0, or leave a calibration frame out of the count.
    if abs(len(values) - frames) > 1 or values.shape[1] != channels:
        raise ValueError(
            f'it declares {frames} frames of {channels} numbers, but has {len(values)} of {values.shape[1]}'
        )
    offsets = [node.offset for node in nodes]
    if not ((np.abs(values) < MAX_NUMBER).all() and (np.abs(offsets) < MAX_NUMBER).all()):
        raise ValueError('some of its numbers are not finite, or are far too large')
    return Capture(nodes, values, frame_time)


def _hierarchy(text: str) -> list[Node]:
    nodes: list[Node] = []
    inside = [-1]
    for line in re.sub('([{}])', r'\n\1\n', text).splitlines():
        keyword, *words = line.split() or ['']
        match keyword.upper():
            case 'ROOT' | 'JOINT' | 'END':
                if len(nodes) == MAX_JOINTS:
                    raise ValueError(f'it has more joints than the limit of {MAX_JOINTS}')
                nodes.append(Node('' if keyword.upper() == 'END' else ' '.join(words), inside[-1], [0.0] * 3, []))
            case '{' if nodes:
                inside.append(len(nodes) - 1)
            case '}' if len(inside) > 1:
                inside.pop()
            case 'OFFSET' if len(inside) > 1 and len(words) == 3:
                nodes[inside[-1]].offset[:] = map(float, words)
            case 'CHANNELS' if len(inside) > 1 and all(_CHANNEL.fullmatch(word.lower()) for word in words[1:]):
                nodes[inside[-1]].channels[:] = (word.lower() for word in words[1:])
            case other if other not in ('', 'HIERARCHY'):
                raise ValueError(f'cannot read the line {line.strip()[:60]!r}')
    if len(inside) > 1 or not nodes:
        raise ValueError('its HIERARCHY is incomplete')
    return nodes


def bvh_text(armature: Armature, offsets: np.ndarray, path: np.ndarray, turns: list[Rotation]) -> str:
    """(J, 3) rest offsets and the pelvis's (T, 3) path in metres, with each joint's turns against its parent.

    BVH names no unit. It is written in metres, which is how Blender takes it.
    """
    columns = [path]

    def numbers(vector: np.ndarray) -> str:
        return ' '.join(f'{value:.6f}' for value in vector)

    def lines(joint: int) -> Iterator[str]:
        columns.append(np.unwrap(turns[joint].as_euler('ZXY', degrees=True), period=360, axis=0))
        channels = '3' if joint else '6 Xposition Yposition Zposition'
        inner = [f'OFFSET {numbers(offsets[joint])}', f'CHANNELS {channels} Zrotation Xrotation Yrotation']
        below = [line for child in armature.children(joint) for line in lines(child)]
        inner += below or ['End Site', '{', f'\tOFFSET {numbers(0.4 * offsets[joint])}', '}']
        yield f'{"JOINT" if joint else "ROOT"} {armature.joints[joint]}'
        yield from ('{', *(f'\t{line}' for line in inner), '}')

    head = ['HIERARCHY', *lines(0), 'MOTION', f'Frames: {len(path)}', f'Frame Time: {1 / armature.fps:.6f}']
    text = io.StringIO()
    np.savetxt(text, np.hstack(columns), '%.6f', header='\n'.join(head), comments='')
    return text.getvalue()
