"""The animations of a glTF character, as HumanML3D's joints. It reads the two game libraries of the default model."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from mmqscraft.poses.mocap.armature import HUMANML3D, SIDES
from mmqscraft.poses.mocap.captures import LEG, fleshed_out

_WORLD = -1  # The parent of a node that has none.
_WIDTHS = {'SCALAR': 1, 'VEC3': 3, 'VEC4': 4}
# Both libraries are rigged alike, under Rigify's names or under Unreal's.
_RIGIFY = {
    'spine': ('DEF-hips', 'DEF-spine.001', 'DEF-spine.002', 'DEF-spine.003', 'DEF-neck'),
    'head': 'DEF-head',
    'limbs': (
        'DEF-upper_arm.{L}',
        'DEF-forearm.{L}',
        'DEF-hand.{L}',
        'DEF-thigh.{L}',
        'DEF-shin.{L}',
        'DEF-foot.{L}',
        'DEF-toe.{L}',
    ),
}
_UNREAL = {
    'spine': ('pelvis', 'spine_01', 'spine_02', 'spine_03', 'neck_01'),
    'head': 'head',
    'limbs': ('upperarm_{l}', 'lowerarm_{l}', 'hand_{l}', 'thigh_{l}', 'calf_{l}', 'foot_{l}', 'ball_{l}'),
}
_LIMB_JOINTS = ('shoulder', 'elbow', 'wrist', 'hip', 'knee', 'ankle', 'toe')


class Character:
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        if path.suffix == '.glb':
            (size,) = struct.unpack_from('<I', content, 12)
            self.document = json.loads(content[20 : 20 + size])
            self.buffer = content[28 + size :]
        else:
            self.document = json.loads(content)
            self.buffer = path.with_suffix('.bin').read_bytes()
        self.nodes = self.document['nodes']
        self.animations = {animation['name']: animation for animation in self.document['animations']}
        self.parents = {child: index for index, node in enumerate(self.nodes) for child in node.get('children', ())}

    def joints(self, name: str) -> np.ndarray:
        """(T, HUMANML3D, 3) in metres, at its frame rate. Toes that stand on the floor are at y = 0."""
        animation = self.animations[name]
        tracks = {}
        for channel in animation['channels']:
            sampler = animation['samplers'][channel['sampler']]
            target = channel['target']
            tracks[target['node'], target['path']] = self._array(sampler['input'])[:, 0], self._array(sampler['output'])
        times = np.arange(0, max(keys[-1] for keys, _ in tracks.values()) + 1e-6, 1 / HUMANML3D.fps)
        rest = self._posed({}, times[:1])[0]
        leg = np.linalg.norm(HUMANML3D.bones(rest)[HUMANML3D.index('left_knee', 'left_ankle')], axis=-1).sum()
        return (self._posed(tracks, times) - (0, rest[:, 1].min(), 0)) * LEG / leg

    def _array(self, index: int) -> np.ndarray:
        accessor = self.document['accessors'][index]
        view = self.document['bufferViews'][accessor['bufferView']]
        start = view.get('byteOffset', 0) + accessor.get('byteOffset', 0)
        width = _WIDTHS[accessor['type']]
        return np.frombuffer(self.buffer, '<f4', accessor['count'] * width, start).reshape(-1, width).astype(float)

    def _posed(self, tracks: dict[tuple[int, str], Any], times: np.ndarray) -> np.ndarray:
        placed = {_WORLD: (np.zeros((len(times), 3)), Rotation.identity(len(times)))}

        def place(index: int) -> tuple[np.ndarray, Rotation]:
            if index not in placed:
                origin, frame = place(self.parents.get(index, _WORLD))
                node = self.nodes[index]
                keys, values = tracks.get((index, 'translation'), ([0], np.array([node.get('translation', (0, 0, 0))])))
                offset = np.column_stack([np.interp(times, keys, column) for column in values.T])
                keys, values = tracks.get((index, 'rotation'), ([0], np.array([node.get('rotation', (0, 0, 0, 1))])))
                turn = Rotation.from_quat(values)
                if len(keys) > 1:
                    turn = Slerp(keys, turn)(times.clip(keys[0], keys[-1]))
                placed[index] = origin + frame.apply(offset), frame * turn
            return placed[index]

        indices = {node.get('name'): index for index, node in enumerate(self.nodes)}
        rig = _RIGIFY if _RIGIFY['head'] in indices else _UNREAL
        points = {'head': place(indices[rig['head']])[0]}
        for side in SIDES:
            for joint, bone in zip(_LIMB_JOINTS, rig['limbs'], strict=True):
                points[f'{side}_{joint}'] = place(indices[bone.format(l=side[0], L=side[0].upper())])[0]
        return fleshed_out(points, np.stack([place(indices[bone])[0] for bone in rig['spine']], axis=1))
