from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from mmqscraft.media.sound import has_usable_sound
from mmqscraft.media.video import open_video
from mmqscraft.media.writers import Output, Timeline
from tests.footage import beep, beep_time, dance, difference, read_video, write_video

UNEVEN = np.cumsum([0, 40, 20, 100, 30, 30, 250, 40, 20, 60, 40, 40]) / 1000


def copy(source, out):
    video = open_video(source)
    times, frames = zip(*video.frames(), strict=True)
    timeline = Timeline(np.array(times), video.duration, video if has_usable_sound(video) else None)
    with Output.checked(out, []).writer(out, timeline) as write:
        for frame in frames:
            write(frame)
    return out


@pytest.mark.parametrize('kind', ['mp4', 'mov', 'mkv', 'webm', 'gif', 'webp'])
def test_uneven_times_and_pixels_survive(tmp_path, kind):
    source = write_video(tmp_path / 'in.mp4', dance(), times=UNEVEN)
    frames, times = read_video(copy(source, tmp_path / f'out.{kind}'))
    np.testing.assert_allclose(times, UNEVEN, atol=1e-3)
    assert difference(frames, dance()) < 3


def test_ntsc_stays_ntsc(tmp_path):
    source = write_video(tmp_path / 'in.mp4', dance(), rate=Fraction(30000, 1001))
    with av.open(str(copy(source, tmp_path / 'out.mp4'))) as container:
        stream = container.streams.video[0]
        assert stream.average_rate == Fraction(30000, 1001)
        assert stream.duration * stream.time_base == Fraction(12 * 1001, 30000)


def test_an_mp4_is_what_browsers_play_with_its_colours_tagged(tmp_path):
    colours = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [200, 150, 120], [0, 0, 0], [255, 255, 255]], np.uint8)
    with Output.checked(out := tmp_path / 'out.mp4', []).writer(out, Timeline(np.arange(6) / 25, 0.24)) as write:
        for colour in colours:
            write(np.full((33, 35, 3), colour))
    assert out.read_bytes().index(b'moov') < out.read_bytes().index(b'mdat')
    with av.open(str(out)) as container:
        context = container.streams.video[0].codec_context
        assert (context.name, context.pix_fmt, context.width, context.height) == ('h264', 'yuv420p', 34, 32)
        assert (context.colorspace, context.color_primaries, context.color_range) == (1, 1, 1)
        stored = np.array([[bytes(plane)[0] for plane in frame.planes] for frame in container.decode()])
    luma = colours @ [0.2126, 0.7152, 0.0722] / 255  # BT.709, limited range.
    blue, red = (colours[:, 2] / 255 - luma) / 1.8556, (colours[:, 0] / 255 - luma) / 1.5748
    np.testing.assert_allclose(stored, np.stack([16 + 219 * luma, 128 + 224 * blue, 128 + 224 * red], 1), atol=2.5)


@pytest.mark.parametrize('kind', ['mp4', 'webm'])
@pytest.mark.parametrize(('video_start', 'sound_start', 'seconds'), [(0, 0, 0.48), (0, 0.1, 0.3), (0.1, 0, 3)])
def test_sound_stays_in_step_and_ends_with_the_picture(tmp_path, kind, video_start, sound_start, seconds):
    sound = sound_start, beep(0.25 - sound_start, seconds)
    source = write_video(tmp_path / 'in.mov', dance(), times=video_start + np.arange(12) / 25, sound=sound)
    out = copy(source, tmp_path / f'out.{kind}')
    expected = beep_time(source) - read_video(source)[1][0]
    assert beep_time(out) - read_video(out)[1][0] == pytest.approx(expected, abs=0.01)
    with av.open(str(out)) as container:
        assert container.duration / av.time_base == pytest.approx(0.48, abs=0.06)


def with_sound(path, parts, damaged=()):
    """A second of video with AC-3 sound, whose (layout, rate) `parts` take turns. It beeps at 0.8 s."""
    with av.open(str(path), 'w') as container:
        video = container.add_stream('mpeg4', 25)
        sound = container.add_stream('ac3', parts[0][1], layout=parts[0][0])
        for _ in range(25):
            container.mux(video.encode(av.VideoFrame(640, 480, 'yuv420p')))
        container.mux(video.encode(None))
        time = count = 0
        for number, (layout, rate) in enumerate(parts, 1):
            encoder = av.CodecContext.create('ac3', 'w')
            encoder.format, encoder.layout, encoder.sample_rate = 'fltp', layout, rate
            while time < number / len(parts):
                times = float(time) + np.arange(1536) / rate
                wave = (0.5 * np.sin(2 * np.pi * 880 * times) * (times >= 0.8)).astype(np.float32)
                frame = av.AudioFrame.from_ndarray(np.tile(wave, (encoder.layout.nb_channels, 1)), 'fltp', layout)
                frame.sample_rate = rate
                (encoded,) = encoder.encode(frame)
                packet = av.Packet(bytes(encoded.size) if count in damaged else bytes(encoded))
                packet.stream, packet.time_base = sound, Fraction(1, rate)
                packet.pts = packet.dts = round(time * rate)
                container.mux(packet)
                time += Fraction(1536, rate)
                count += 1
    return path


@pytest.mark.parametrize(
    ('parts', 'damaged', 'message'),
    [
        ([('stereo', 48_000), ('5.1(side)', 48_000)], (), ''),
        ([('mono', 44_100), ('stereo', 32_000), ('mono', 44_100)], (), ''),
        ([('stereo', 48_000)], (10,), 'in.mkv: its sound is damaged in 1 of its packets'),
    ],
)
def test_sound_that_changes_or_is_damaged_stays_in_step(tmp_path, caplog, parts, damaged, message):
    out = copy(with_sound(tmp_path / 'in.mkv', parts, damaged), tmp_path / 'out.mp4')
    assert beep_time(out) == pytest.approx(0.8, abs=0.012)
    assert len(caplog.messages) == bool(message)
    assert message in caplog.text


def test_sound_that_cannot_be_read_is_left_out_with_a_message(tmp_path, caplog):
    out = copy(with_sound(tmp_path / 'in.mkv', [('stereo', 48_000)], range(100)), tmp_path / 'out.mp4')
    with av.open(str(out)) as container:
        assert not container.streams.audio
    assert 'in.mkv: its sound cannot be read' in caplog.text


@pytest.mark.parametrize(
    ('codecs', 'layout', 'wild'),
    [(['ac3', 'pcm_f32le'], 'stereo', 0), (['pcm_f32le'], '10 channels', 0), (['pcm_f32le'], 'stereo', np.nan)],
    ids=['first track without a decoder', 'channels without names', 'a sample that is no number'],
)
def test_unusual_sound_is_kept(tmp_path, caplog, codecs, layout, wild):
    samples = np.repeat(beep(0.25, 0.48)[:, None], av.AudioLayout(layout).nb_channels, 1).astype(np.float32)
    samples[100] = wild
    with av.open(str(source := tmp_path / 'in.mkv'), 'w') as container:
        video = container.add_stream('mpeg4', 25)
        tracks = [container.add_stream(codec, 44_100, layout=layout) for codec in codecs]
        for frame in [*(av.VideoFrame(640, 480, 'yuv420p') for _ in range(12)), None]:
            container.mux(video.encode(frame))
        for track in tracks:
            sound = av.AudioFrame.from_ndarray(samples.reshape(1, -1), 'flt', layout)
            sound.sample_rate = 44_100
            sound.pts = 0
            container.mux([*track.encode(sound), *track.encode(None)])
    source.write_bytes(source.read_bytes().replace(b'A_AC3', b'A_NEW'))
    assert beep_time(copy(source, tmp_path / 'out.mp4')) == pytest.approx(0.25, abs=0.01)
    assert not caplog.messages


def test_a_gif_follows_a_change_of_colours(tmp_path):
    frames = np.concatenate([dance(3), 255 - dance(3), dance(3)])
    with Image.open(copy(write_video(tmp_path / 'in.mp4', frames), tmp_path / 'out.gif')) as gif:
        assert difference([np.array(frame.convert('RGB')) for frame in ImageSequence.Iterator(gif)], frames) < 3


@pytest.mark.parametrize('before', [0, 10])
def test_an_error_in_the_writing_thread_reaches_the_caller(tmp_path, before):
    def write_all():
        with Output(tmp_path / 'frames', '').writer(tmp_path / 'frames', Timeline(np.arange(11), 11)) as write:
            for index in range(11):
                write(np.zeros((4, 4, 7 if index == before else 3), np.uint8))

    with pytest.raises(TypeError, match='Cannot handle this data type'):
        write_all()


def test_a_fast_gif_drops_frames_and_keeps_its_length(tmp_path):
    source = write_video(tmp_path / 'in.mp4', dance(), rate=120)
    with Image.open(copy(source, tmp_path / 'out.gif')) as gif:
        delays = [frame.info['duration'] for frame in ImageSequence.Iterator(gif)]
    assert min(delays) >= 20
    assert sum(delays) == 100


def test_a_trimmed_video_has_only_the_frames_that_players_show(tmp_path):
    source = write_video(tmp_path / 'in.mov', dance(), times=(np.arange(12) - 3) / 25)  # Makes an edit list.
    video = open_video(source)
    assert video.length == 9
    assert difference([frame for _, frame in video.frames()], dance()[3:]) < 2
