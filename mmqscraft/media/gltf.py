"""The container of binary glTF 2.0: a JSON document, and the arrays and pictures that it points at."""

import io
import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np

from mmqscraft.media.provenance import GENERATOR, NAMESPACES, SOURCE_TYPE, STATEMENT
from mmqscraft.media.writers import save_picture

VERTICES = 34962
INDICES = 34963
_COMPONENTS = {'uint8': 5121, 'uint16': 5123, 'uint32': 5125, 'float32': 5126}
_TYPES = {(): 'SCALAR', (2,): 'VEC2', (3,): 'VEC3', (4,): 'VEC4', (4, 4): 'MAT4'}
_CLAMP = 33071
_XMP = 'KHR_xmp_json_ld'


class Gltf:
    """Each method that adds something gives its index."""

    def __init__(self) -> None:
        self.lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.buffer = bytearray()

    def add(self, kind: str, /, **fields: Any) -> int:
        self.lists[kind].append(fields)
        return len(self.lists[kind]) - 1

    def accessor(self, array: np.ndarray, target: int | None = None) -> int:
        """Floats are stored in 32 bits."""
        array = array.astype(np.float32) if array.dtype.kind == 'f' else array
        return self.add('accessors', **_described(array), bufferView=self._view(array.tobytes(), target))

    def sparse_accessor(self, array: np.ndarray) -> int:
        """For (N, 3) floats whose rows are mostly 0."""
        array = array.astype(np.float32)
        rows = np.union1d(0, np.flatnonzero(array.any(1))).astype(np.uint32)  # It may not be empty.
        indices = {'bufferView': self._view(rows.tobytes()), 'componentType': _COMPONENTS['uint32']}
        values = {'bufferView': self._view(array[rows].tobytes())}
        sparse = {'count': len(rows), 'indices': indices, 'values': values}
        return self.add('accessors', **_described(array), sparse=sparse)

    def texture(self, pixels: np.ndarray, name: str) -> int:
        save_picture(pixels, file := io.BytesIO(), 'JPEG')
        image = self.add('images', name=name, mimeType='image/jpeg', bufferView=self._view(file.getvalue()))
        return self.add('textures', source=image, sampler=self.add('samplers', wrapS=_CLAMP, wrapT=_CLAMP))

    def __bytes__(self) -> bytes:
        packet = {
            '@context': NAMESPACES,
            'Iptc4xmpExt:DigitalSourceType': SOURCE_TYPE,
            'xmp:CreatorTool': GENERATOR,
            'dc:description': {'@type': 'rdf:Alt', 'rdf:_1': {'@language': 'en', '@value': STATEMENT}},
        }
        document = {
            'asset': {'version': '2.0', 'generator': GENERATOR, 'extensions': {_XMP: {'packet': 0}}},
            'extensionsUsed': [_XMP],
            'extensions': {_XMP: {'packets': [packet]}},
            'scene': 0,
            'buffers': [{'byteLength': len(self.buffer)}],
            **self.lists,
        }
        text = json.dumps(document, separators=(',', ':'), allow_nan=False).encode()
        text += b' ' * (-len(text) % 4)
        chunks = struct.pack('<I4s', len(text), b'JSON') + text + struct.pack('<I4s', len(self.buffer), b'BIN')
        return struct.pack('<4s2I', b'glTF', 2, 12 + len(chunks) + len(self.buffer)) + chunks + self.buffer

    def _view(self, data: bytes, target: int | None = None) -> int:
        fields = {} if target is None else {'target': target}
        view = self.add('bufferViews', buffer=0, byteOffset=len(self.buffer), byteLength=len(data), **fields)
        self.buffer += data + bytes(-len(data) % 4)
        return view


def _described(array: np.ndarray) -> dict[str, Any]:
    rows = array.reshape(len(array), -1)
    return {
        'componentType': _COMPONENTS[array.dtype.name],
        'type': _TYPES[array.shape[1:]],
        'count': len(array),
        'min': rows.min(0).tolist(),
        'max': rows.max(0).tolist(),
    }
