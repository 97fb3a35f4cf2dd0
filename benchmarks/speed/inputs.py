"""What the benchmarks run on: rendered people, and the paper's model with random weights."""

import json
from functools import cache
from pathlib import Path

import av
import numpy as np
import torch
from PIL import Image

from mmqscraft.datasets.bodies.dance import Dance, rest_posture
from mmqscraft.datasets.bodies.render import Person
from mmqscraft.engine.recipe import Recipe
from mmqscraft.media.writers import Output, Timeline
from mmqscraft.models.assembly import build_network, describe
from mmqscraft.models.model_file import Model
from mmqscraft.models.qscraft.network import QSCraft

FPS, LOOP = 30, 100


@cache
def paper_model() -> Model[QSCraft]:
    torch.manual_seed(0)
    description = describe(Recipe('qscraft_taichi').stage('scrabble').model.network)
    network = build_network(description).eval().requires_grad_(False)
    return Model(network, json.dumps(description), 'mediapipe')


def _framed(image: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """The square picture as high as the frame, cut or widened to fit."""
    wide, half = np.pad(image, [(0, 0), (len(image),) * 2, (0, 0)], mode='edge'), len(image) * size[0] / size[1] / 2
    return Image.fromarray(wide).resize(size, box=(1.5 * len(image) - half, 0, 1.5 * len(image) + half, len(image)))


def photo(folder: Path, size: tuple[int, int]) -> Path:
    if not (path := folder / f'photo{size[0]}.jpg').exists():
        _framed(Person(14).shoot(rest_posture(arms=0.45), 768).image, size).save(path, quality=95)
    return path


@cache
def _dance() -> list[np.ndarray]:
    """There and back, so that the end meets the start."""
    person, dance = Person(3), Dance(11, turning=0.3)
    there = [person.shoot(dance.posture(frame / FPS), 256).image for frame in range(LOOP // 2)]
    return there + there[::-1]


def driver(folder: Path, size: tuple[int, int], frames: int) -> Path:
    if (path := folder / f'driver{size[0]}-{frames}.mp4').exists():
        return path
    if frames <= LOOP:
        with Output(path, '.mp4').writer(path, Timeline(np.arange(frames) / FPS, frames / FPS)) as write:
            for image in _dance()[:frames]:
                write(np.array(_framed(image, size)))
        return path
    with av.open(str(driver(folder, size, LOOP))) as source, av.open(str(path), 'w') as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for start in range(0, frames, LOOP):
            source.seek(0)
            for packet in (packet for packet in source.demux() if packet.size):
                packet.pts = packet.dts = packet.pts + round(start / FPS / packet.time_base)
                packet.stream = stream
                target.mux(packet)
    return path
