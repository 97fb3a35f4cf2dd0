"""GIF and animated WebP, a frame at a time. Pillow's own writers and libwebp's keep every frame until the end.

Each takes RGB or RGBA frames, and stores only what has changed.
"""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO, ClassVar, Protocol

import cv2
import numpy as np
from PIL import GifImagePlugin, Image

from mmqscraft.media.photo import size_of
from mmqscraft.media.provenance import GIF_EXTENSION, XMP

type Box = tuple[slice, slice]


class Encoder(Protocol):
    """Delays are in `ticks` a second. Browsers slow down a frame that is shorter than `shortest` of them."""

    ticks: ClassVar[int]
    shortest: ClassVar[int]

    def __init__(self, file: BinaryIO) -> None: ...

    def add(self, image: np.ndarray, delay: int) -> None: ...

    def finish(self) -> None: ...


class Gif:
    """Each frame has a palette of its own, made for the pixels that it draws. The others stay, and do not flicker."""

    ticks: ClassVar[int] = 100
    shortest: ClassVar[int] = 2
    CLEAR = 255  # The palette's last entry.
    KEEP = 1  # What becomes of a frame when its time is up.
    ERASE = 2
    UNNOTICED = 2  # A change of this many 8-bit levels.
    SAMPLES = 20_000

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.shown: np.ndarray | None = None

    def add(self, image: np.ndarray, delay: int) -> None:
        if self.file.tell() == 0:
            self.file.write(b'GIF89a' + struct.pack('<2H3B', *size_of(image), 0x70, 0, 0))
            self.file.write(b'!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00' + GIF_EXTENSION)  # Loops for ever.
        has_alpha = image.shape[2] == 4
        drawn = image[..., 3] >= 128 if has_alpha else self._changed(image)
        rows, columns = _box(drawn)
        blocks = GifImagePlugin.getdata(
            self._indexed(image[rows, columns, :3], drawn[rows, columns]),
            (columns.start, rows.start),
            duration=10 * min(delay, 0xFFFF),
            disposal=self.ERASE if has_alpha else self.KEEP,
            transparency=self.CLEAR,
            include_color_table=True,
        )
        self.file.writelines(blocks)
        blocks.clear()  # Pillow keeps the list in a class, which lives until the next collection.

    def finish(self) -> None:
        self.file.write(b';')

    def _changed(self, image: np.ndarray) -> np.ndarray:
        if self.shown is None:
            self.shown = image.copy()
            return np.ones(image.shape[:2], bool)
        changed = _differs(image, self.shown, self.UNNOTICED)
        cv2.copyTo(image, changed.view(np.uint8), self.shown)
        return changed

    def _indexed(self, image: np.ndarray, drawn: np.ndarray) -> Image.Image:
        places = np.flatnonzero(drawn) if drawn.any() else np.zeros(1, int)
        rows, columns = np.divmod(places[:: len(places) // self.SAMPLES + 1], drawn.shape[1])
        palette = Image.fromarray(image[None, rows, columns]).quantize(self.CLEAR)
        indices = Image.fromarray(image).quantize(palette=palette, dither=Image.Dither.NONE)
        indexed = Image.fromarray(np.where(drawn, np.array(indices), self.CLEAR))
        indexed.putpalette(bytes(palette.getpalette() or []).ljust(3 * 256, b'\0'))
        return indexed


class Webp:
    ticks: ClassVar[int] = 1000
    shortest: ClassVar[int] = 11
    ANIMATED = 0x02
    HAS_XMP = 0x04
    HAS_ALPHA = 0x10
    REPLACE = b'\x02'  # A frame takes the place of what is under it, without blending.

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.shown: np.ndarray | None = None

    def add(self, image: np.ndarray, delay: int) -> None:
        if self.shown is None:
            self._begin(image)
            changed = np.ones(image.shape[:2], bool)
        else:
            changed = _differs(image, self.shown, 0)
        self.shown = image
        rows, columns = _box(changed)
        top = rows.start // 2  # WebP places a frame in steps of two pixels.
        left = columns.start // 2
        part = Image.fromarray(image[2 * top : rows.stop, 2 * left : columns.stop])
        part.save(still := io.BytesIO(), 'WEBP', quality=90, method=2)
        place = _three_bytes(left, top, part.width - 1, part.height - 1, min(delay, 0xFFFFFF))
        self.file.write(_chunk(b'ANMF', place + self.REPLACE + b''.join(_picture_chunks(still.getvalue()))))

    def finish(self) -> None:
        self.file.write(_chunk(b'XMP ', XMP))
        length = self.file.tell() - 8
        self.file.seek(4)
        self.file.write(struct.pack('<I', length))

    def _begin(self, image: np.ndarray) -> None:
        width, height = size_of(image)
        flags = self.ANIMATED | self.HAS_XMP | (self.HAS_ALPHA if image.shape[2] == 4 else 0)
        self.file.write(b'RIFF\0\0\0\0WEBP')
        self.file.write(_chunk(b'VP8X', struct.pack('<I', flags) + _three_bytes(width - 1, height - 1)))
        self.file.write(_chunk(b'ANIM', bytes(6)))  # A clear background, and a loop for ever.


def _differs(image: np.ndarray, other: np.ndarray, allowed: int) -> np.ndarray:
    channels = image.shape[2]
    return cv2.inRange(cv2.absdiff(image, other), (0,) * channels, (allowed,) * channels) == 0


def _box(mask: np.ndarray) -> Box:
    """The rows and columns around the mask. A frame needs at least one pixel."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(top, top + max(height, 1)), slice(left, left + max(width, 1))


def _three_bytes(*values: int) -> bytes:
    return b''.join(value.to_bytes(3, 'little') for value in values)


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + struct.pack('<I', len(data)) + data + bytes(len(data) % 2)


def _picture_chunks(still: bytes) -> Iterator[bytes]:
    """The colour and alpha of a WebP file."""
    start = 12
    while start < len(still):
        name, length = struct.unpack_from('<4sI', still, start)
        stop = start + 8 + length + length % 2
        if name != b'VP8X':
            yield still[start:stop]
        start = stop
