"""Peak memory of `mmqscraft animate` on a 1-minute and a 10-minute 1080p driver. Linux only.

Usage: python benchmarks/memory.py MODEL
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image

from mmqscraft.datasets.figures import Figure
from mmqscraft.media.writers import Output, Timeline

FPS, LOOP_SECONDS = 30, 6


def write_loop(path: Path) -> None:
    """A figure that dances forth and back, so that the end meets the start."""
    times, figure = np.arange(FPS * LOOP_SECONDS) / FPS, Figure(look=5, dance=101)
    with Output(path, '.mp4').writer(path, Timeline(times, LOOP_SECONDS)) as write:
        for moment in np.minimum(times, LOOP_SECONDS - times):
            write(np.pad(figure.draw(moment, 1080), [(0, 0), (420, 420), (0, 0)], mode='edge'))


def repeat(loop: Path, out: Path, seconds: int) -> None:
    with av.open(str(loop)) as source, av.open(str(out), 'w') as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for start in range(0, seconds, LOOP_SECONDS):
            source.seek(0)
            for packet in source.demux():
                if packet.size:
                    packet.pts = packet.dts = packet.pts + round(start / packet.time_base)
                    packet.stream = stream
                    target.mux(packet)


def peak_megabytes(*arguments: object) -> float:
    process = subprocess.Popen([sys.executable, '-m', 'mmqscraft', *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit('the command failed')
    if usage.ru_maxrss <= resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:  # Linux starts a child's peak at ours.
        sys.exit("the command's peak is hidden under this script's own")
    return usage.ru_maxrss * 1024 / 1e6


def main(model: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        photo, loop, driver, out = (Path(name, file) for file in ('photo.png', 'loop.mp4', 'driver.mp4', 'out.mp4'))
        Image.fromarray(Figure(look=0, dance=100).draw(0, 512)).save(photo)
        write_loop(loop)
        peaks = []
        for minutes in (1, 10):
            repeat(loop, driver, 60 * minutes)
            start = time.monotonic()
            peaks.append(peak_megabytes('animate', photo, driver, '--out', out, '--model', model))
            print(f'{minutes} min: {peaks[-1]:.0f} MB at the peak, in {time.monotonic() - start:.0f} s', flush=True)
        print(f'ratio: {peaks[1] / peaks[0]:.2f}')


if __name__ == '__main__':
    main(*sys.argv[1:])
