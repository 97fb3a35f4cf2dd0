import io
import json
import struct

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from mmqscraft.poses.files.pose_file import write_pose_file
from mmqscraft.poses.skeleton import JOINT
from tests.acting import acted, filmed, joints_of, standing
from tests.helpers import mmqscraft, refusal
from tests.poses.test_mocap import positions_by_bvhio

RAISING = [standing(arms) for arms in np.linspace(0.2, 2.2, 12)]
TYPES = {5121: 'u1', 5125: 'u4', 5126: 'f4'}


class Glb:
    """A player, written from the glTF specification."""

    def __init__(self, path):
        data = path.read_bytes()
        magic, version, length, text_length = struct.unpack_from('<4s3I', data)
        assert (magic, version, length) == (b'glTF', 2, len(data))
        self.json = json.loads(data[20 : 20 + text_length])
        self.buffer = data[28 + text_length :]
        self.nodes = {node['name']: index for index, node in enumerate(self.json['nodes'])}
        self.primitive = self.json['meshes'][0]['primitives'][0]
        self.attributes = {name: self.array(index) for name, index in self.primitive['attributes'].items()}

    def view(self, index):
        view = self.json['bufferViews'][index]
        return self.buffer[view['byteOffset'] :][: view['byteLength']]

    def array(self, index):
        accessor = self.json['accessors'][index]
        flat = np.frombuffer(self.view(accessor['bufferView']), TYPES[accessor['componentType']])
        return flat.reshape(accessor['count'], -1)

    def matrices(self, frame):
        nodes = [{'translation': (0, 0, 0), 'rotation': (0, 0, 0, 1)} | node for node in self.json['nodes']]
        (animation,) = self.json['animations']
        for channel in animation['channels']:
            values = self.array(animation['samplers'][channel['sampler']]['output'])
            nodes[channel['target']['node']][channel['target']['path']] = values[frame].copy()
        world = np.tile(np.eye(4), (len(nodes), 1, 1))

        def place(index, parent):
            world[index, :3, :3] = Rotation.from_quat(nodes[index]['rotation']).as_matrix()
            world[index, :3, 3] = nodes[index]['translation']
            world[index] = parent @ world[index]
            for child in nodes[index].get('children', ()):
                place(child, world[index])

        for root in self.json['scenes'][0]['nodes']:
            place(root, np.eye(4))
        return world

    def vertices(self, frame):
        (skin,) = self.json['skins']
        bones = self.matrices(frame)[skin['joints']] @ self.array(skin['inverseBindMatrices']).reshape(-1, 4, 4).mT
        points = np.pad(self.attributes['POSITION'], [(0, 0), (0, 1)], constant_values=1)
        maps = bones[self.attributes['JOINTS_0']]
        return np.einsum('vk,vkij,vj->vi', self.attributes['WEIGHTS_0'], maps, points)[:, :3]


@pytest.fixture(scope='module')
def glb(avatar, dressed, tmp_path_factory):
    return Glb(avatar.animate(dressed, acted(RAISING), tmp_path_factory.mktemp('glb') / 'person.glb'))


def degrees_between(a, b):
    return np.degrees(np.arccos(a @ b / np.linalg.norm(a) / np.linalg.norm(b)))


@pytest.mark.parametrize('frame', [0, 11])
def test_a_glb_stands_on_the_floor_in_metres_and_moves_as_the_driver(glb, frame):
    vertices = glb.vertices(frame)
    assert vertices[:, 1].min() == pytest.approx(0, abs=0.04)
    assert vertices[np.abs(vertices[:, 0]) < 0.1, 1].max() == pytest.approx(1.75, abs=0.08)
    places = glb.matrices(frame)[:, :3, 3]
    truth = joints_of(RAISING)[frame] * (1, -1, 1)
    for side in ('left', 'right'):
        shoulder, hand = (places[glb.nodes[side.title() + bone]] for bone in ('Arm', 'Hand'))
        assert degrees_between(hand - shoulder, truth[JOINT[f'{side}_wrist']] - truth[JOINT[f'{side}_shoulder']]) < 15
        assert np.linalg.norm(vertices - hand, axis=1).min() < 0.05  # The skin goes with the bone.


def test_a_glb_has_its_lettering_the_right_way_round_on_its_front(glb):
    texture = np.array(Image.open(io.BytesIO(glb.view(glb.json['images'][0]['bufferView']))))
    triangles = glb.array(glb.primitive['indices']).reshape(-1, 3)
    x, y = (glb.attributes['TEXCOORD_0'][triangles].mean(1) * texture.shape[1::-1]).astype(int).T
    red, green, blue = texture[y, x].T
    middles = glb.vertices(0)[triangles].mean(1)
    in_front = (red > 200) & (blue < 60) & (middles[:, 2] > 0)
    assert -0.12 < middles[in_front & (green > 180), 0].mean() < 0 < middles[in_front & (green < 60), 0].mean() < 0.12


def test_a_glb_says_that_it_is_synthetic(glb):
    (packet,) = glb.json['extensions']['KHR_xmp_json_ld']['packets']
    assert packet['Iptc4xmpExt:DigitalSourceType'].endswith('TrainedAlgorithmicMedia')


def test_a_bvh_holds_the_drivers_motion_in_metres(tmp_path):
    joints = joints_of(RAISING)
    joints[:, :, 1] -= 0.1 * np.sin(np.linspace(0, np.pi, 12)).clip(0.3)[:, None]  # A jump of 7% of their height.
    write_pose_file(filmed(joints), tmp_path / 'poses.json')
    assert mmqscraft('pose', tmp_path / 'poses.json', '--out', tmp_path / 'out.bvh') == 0
    names = 'Head', 'LeftFoot', 'LeftArm', 'LeftHand'
    start, top, end = (np.array(positions_by_bvhio(tmp_path / 'out.bvh', names, frame)) for frame in (0, 6, 11))
    assert 1.4 < start[0, 1] < 1.7
    assert 0 < start[1, 1] < 0.15
    assert top[1, 1] - start[1, 1] == pytest.approx(0.07 * 1.75, abs=0.05)
    truth = joints[11, JOINT['left_wrist']] - joints[11, JOINT['left_shoulder']]
    assert degrees_between(end[3] - end[2], truth * (1, -1, 1)) < 15


@pytest.mark.parametrize(
    ('flags', 'cause'),
    [
        (['--model', 'layered'], 'only the avatar is 3D'),
        (['--background', 'blur'], 'no background'),
        (['--photo-person', 'all'], 'holds one person'),
    ],
)
def test_what_a_3d_file_cannot_hold_is_refused(tmp_path, capfd, flags, cause):
    assert cause in refusal(capfd, 'animate', 'photo.png', 'driver.mp4', '--out', tmp_path / 'out.glb', *flags)
    assert not any(tmp_path.iterdir())
