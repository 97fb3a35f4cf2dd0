"""Videos of drawn figures, written and read with PyAV alone, and `write_frames` for our own writers."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

from mmqscraft.media.writers import Output, Timeline
from mmqscraft.poses.skeleton import JOINT
from tests.figures import Figure

DANCER = Figure(look=1, dance=7)


def on_wall(picture, size, left=None):
    """The picture at the bottom of a larger one of (width, height), whose rest repeats its edges."""
    spare = size[0] - picture.shape[1]
    left = spare // 2 if left is None else left
    return np.pad(picture, [(size[1] - picture.shape[0], 0), (left, spare - left), (0, 0)], mode='edge')


@cache
def dance(frames=12, size=(320, 256)):
    return np.stack([on_wall(DANCER.draw(index / 12, min(size)), size) for index in range(frames)])


def true_poses(frames=12, size=(320, 256)):
    side = min(size)
    offset = (size[0] - side) // 2, size[1] - side, 0
    return np.stack([DANCER.keypoints(index / 12) * (side, side, 1) + offset for index in range(frames)])


def detailed(motion, unit=1):
    """With made-up depth, guesses, palms, hands and face, which follow its joints. `unit` scales them."""
    random = np.random.default_rng(0)

    def around(joints, count, radius):
        offsets = unit * random.uniform(-radius, radius, (len(joints), count, 3))
        points = (motion.keypoints[:, joints] * (1, 1, 0))[:, :, None] + offsets
        return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)

    wrists = [JOINT['left_wrist'], JOINT['right_wrist']]
    arrays = dict(
        depth=unit * random.uniform(-30, 30, len(JOINT)) * np.ones((len(motion), 1)),
        guesses=motion.keypoints[..., :2],
        palms=around(wrists, 3, 8),
        hands=around(wrists, 21, 12),
        face=around([JOINT['nose']], 468, 15)[:, 0],
    )
    return motion.with_arrays(arrays).copy()


def write_video(path, frames, codec='libx264', pixels='yuv420p', rate=25, times=None, **settings):
    """`settings`: rotation, flip, aspect, colorspace, sound (its start and samples at 44.1 kHz), muxing, options."""
    with av.open(str(path), 'w', options=settings.get('muxing', {})) as container:
        options = {'crf': '10'} if codec.startswith('lib') else {'b': '8M'}
        if codec == 'libx265':
            options['x265-params'] = 'log-level=none'
        stream = container.add_stream(codec, Fraction(rate), options | settings.get('options', {}))
        stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = *frames[0].shape[:2], pixels
        if 'rotation' in settings:
            stream.set_display_rotation(settings['rotation'], hflip=settings.get('flip', False))
        if 'aspect' in settings:
            stream.codec_context.sample_aspect_ratio = settings['aspect']
        if times is not None:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if colorspace := settings.get('colorspace'):
            stream.codec_context.colorspace = {'ITU709': 1}[colorspace]
        speaker = container.add_stream('aac', 44_100, layout='mono') if 'sound' in settings else None
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), 'rgb24')
            frame = frame.reformat(format=pixels, dst_colorspace=colorspace)
            frame.pts = index if times is None else round(times[index] * 1000)
            frame.time_base = 1 / Fraction(rate if times is None else 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if speaker:
            start, samples = settings['sound']
            sound = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), 'fltp', 'mono')
            sound.sample_rate, sound.pts, sound.time_base = 44_100, round(start * 44_100), Fraction(1, 44_100)
            container.mux(speaker.encode(sound))
            container.mux(speaker.encode(None))
    return path


def write_frames(path, frames, sound=None):
    """RGB or RGBA frames, 25 a second."""
    timeline = Timeline(np.arange(len(frames)) / 25, len(frames) / 25, sound)
    with Output.checked(path, [], alpha=frames[0].shape[2] == 4).writer(path, timeline) as write:
        for frame in frames:
            write(frame)
    return path


def read_video(path):
    """(T, H, W, 3) frames, and their times."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    return np.stack([frame.to_ndarray(format='rgb24') for frame in frames]), np.array([frame.time for frame in frames])


def beep(at, seconds):
    times = np.arange(round(seconds * 44_100)) / 44_100
    return 0.5 * np.sin(2 * np.pi * 880 * times) * (times >= at) * (times < at + 0.1)


def beep_time(path):
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            if len(loud := np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.1)):
                return frame.time + loud[0] / frame.sample_rate
    return None


def difference(a, b):
    """The mean difference in 8-bit levels."""
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b)).mean()


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.square(a.astype(float) - b).mean(), 1e-9))
