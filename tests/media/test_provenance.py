import io
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image

from mmqscraft.apis.previews import to_jpeg
from mmqscraft.media.photo import read_photo
from mmqscraft.media.video import open_video
from tests.footage import beep, dance, write_frames, write_video

SOURCE_TYPE = 'http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia'
PLACE = '+48.8584+002.2945/'
FRAMES = dance(2)[:, :32, :32]


def source_type(xmp):
    return ElementTree.fromstring(xmp).findtext('.//{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType')


@pytest.fixture(scope='module')
def tagged(tmp_path_factory):
    """A video with a place, a title and a date, and a name on each stream."""
    folder = tmp_path_factory.mktemp('tagged')
    plain = write_video(folder / 'plain.mp4', FRAMES, sound=(0, beep(0, 0.08)))
    with av.open(str(plain)) as source, av.open(str(folder / 'in.mkv'), 'w') as target:
        target.metadata.update(location=PLACE, title='private title', creation_time='2019-03-04T05:06:07Z')
        streams = [target.add_stream_from_template(stream) for stream in source.streams]
        for stream in streams:
            stream.metadata.update(title='private stream', handler_name='private phone', language='fin')
        for packet in source.demux():
            if packet.size:
                packet.stream = streams[packet.stream_index]
                target.mux(packet)
    assert PLACE.encode() in (folder / 'in.mkv').read_bytes()
    return open_video(folder / 'in.mkv')


@pytest.mark.parametrize('kind', ['mp4', 'mov', 'mkv', 'webm'])
def test_a_video_says_that_it_is_synthetic_and_nothing_of_its_driver(tmp_path, tagged, kind):
    out = write_frames(tmp_path / f'out.{kind}', FRAMES, tagged)
    with av.open(str(out), options={'export_xmp': '1'}) as container:
        tags = {key.lower(): value for key, value in container.metadata.items()}
        of_streams = [stream.metadata for stream in container.streams]
    assert len(of_streams) == 2
    assert 'Synthetic' in tags['comment']
    assert (source_type(tags['xmp']) if kind in ('mp4', 'mov') else tags['digital_source_type']) == SOURCE_TYPE
    for private in ('48.8584', 'private', '2019', "'fin'"):
        assert private not in str([tags, of_streams])
    assert b'private' not in out.read_bytes()


@pytest.mark.parametrize(('kind', 'count'), [('png', 1), ('jpg', 1), ('webp', 1), ('webp', 2), ('gif', 2)])
def test_a_picture_says_that_it_is_synthetic_and_nothing_of_its_photo(tmp_path, kind, count):
    exif = Image.Exif()
    exif[0x013B] = 'private artist'
    exif.get_ifd(0x8825)[2] = 48.0, 51.0, 30.0  # The latitude.
    Image.fromarray(FRAMES[0]).save(tmp_path / 'in.jpg', exif=exif, comment='private comment')
    out = write_frames(tmp_path / f'out.{kind}', np.array([read_photo(tmp_path / 'in.jpg')] * count))
    data = out.read_bytes()
    with Image.open(out) as picture:
        assert not picture.getexif()
        # Pillow skips a GIF's XMP.
        xmp = data.partition(b'XMP DataXMP')[2].partition(b'\x01\xff\xfe')[0] if kind == 'gif' else picture.info['xmp']
    assert source_type(xmp) == SOURCE_TYPE
    assert b'private' not in data


def test_the_pages_poster_says_that_it_is_synthetic():
    assert source_type(Image.open(io.BytesIO(to_jpeg(FRAMES[0]))).info['xmp']) == SOURCE_TYPE
