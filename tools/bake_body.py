"""Bakes anny's body into the avatar's small file: pip install anny && python tools/bake_body.py

anny's code is Apache-2.0, and its MakeHuman data is CC0.
"""

import re
from dataclasses import asdict, replace
from pathlib import Path

import anny
import numpy as np
import torch
from anny.face_segmentation import get_face_segmentation_mask
from PIL import Image
from safetensors.numpy import save_file
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import ARMS, BODY_FILE, FACE_SHAPES, FEET, HANDS, LEGS, Body, Part
from mmqscraft.models.avatar.marks import MARKS, STEADY_FACE
from mmqscraft.models.avatar.raster import interpolate, rasterise
from mmqscraft.models.avatar.skeleton import FINGERS, JOINT, SKELETON, below
from mmqscraft.poses.face_mesh import MOUTH, POINTS
from mmqscraft.poses.mocap.armature import SIDES, unit
from mmqscraft.poses.skeleton import BODY
from mmqscraft.tracking.detectors.face import FaceTracker

DATA = Path(anny.__file__).parent / 'data'
TO_PICTURE = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)  # anny has z up.
ADULT = {'age': 0.8}
PARTED_LIPS = {'jawOpen': 0.2}  # So that the detector tells the lips apart.
# Each of our joints lies at the first of anny's bones that it stands for.
BONES = {
    'pelvis': 'root|pelvis|spine05',
    'spine1': 'spine04|spine03',
    'spine2': 'spine02',
    'spine3': 'spine01|breast',
    'neck': 'neck',
    'head': 'head|eye',
    'hip': 'upperleg',
    'knee': 'lowerleg',
    'ankle': 'foot|toe',
    'collar': 'clavicle|shoulder',
    'shoulder': 'upperarm',
    'elbow': 'lowerarm01',
    'forearm': 'lowerarm02',
    'wrist': 'wrist|metacarpal',
} | {f'{finger}{n}': f'finger{number}-{n}' for number, finger in enumerate(FINGERS, 1) for n in (1, 2, 3)}
PLUMPER = 0.0016  # Metres on the fingers. A camera's blur makes real ones look thicker than anny's.
EYE_CORNERS = {1: (362, 263), -1: (33, 133)}
LIPS, NAILS, PALM, GUMS, TEETH = (
    (0.95, 0.68, 0.7),
    (1.12, 1.05, 1.08),
    (1.06, 1.0, 1.0),
    (0.3, 0.1, 0.11),
    (1.0, 0.96, 0.88),
)


class Source:
    """One of anny's topologies."""

    def __init__(self, topology: str) -> None:
        self.model = anny.Anny(topology=topology, facial_actions='all', skinning_method='lbs')
        rest = self.model(phenotype_kwargs=ADULT, facial_actions=PARTED_LIPS)
        self.vertices = rest['rest_vertices'][0].numpy() @ TO_PICTURE
        self.bone_heads = rest['rest_bone_heads'][0].numpy() @ TO_PICTURE
        self.faces = self.model.get_triangular_faces().numpy()

    def bones_of(self, joint: str) -> list[int]:
        side, _, part = joint.replace('root', 'pelvis').rpartition('_')
        pattern = f'({BONES[part]}).*' + (side and rf'\.{side[0].upper()}$')
        return [index for index, label in enumerate(self.model.bone_labels) if re.match(pattern, label)]

    def weights(self) -> np.ndarray:
        dense = np.zeros((len(self.vertices), len(self.bone_heads)))
        rows = np.arange(len(dense))[:, None]
        np.add.at(dense, (rows, self.model.vertex_bone_indices.numpy()), self.model.vertex_bone_weights.numpy())
        weights = np.column_stack([dense[:, self.bones_of(joint)].sum(1) for joint in SKELETON.joints])
        weights[:, JOINT['root']] = 0
        return weights

    def segment(self, *labels: str) -> np.ndarray:
        return np.isin(
            np.arange(len(self.vertices)), self.faces[get_face_segmentation_mask(self.model, labels).numpy()]
        )

    def painted(self, name: str) -> np.ndarray:
        """(V,) values of one of MakeHuman's masks."""
        mask = np.array(Image.open(DATA / f'mpfb2/textures/mpfb_{name}.jpg').convert('L'))[::-1] / 255
        corners = self.model.texture_coordinates[self.model.face_texture_coordinate_indices].numpy()
        x, y = np.moveaxis((corners * (len(mask) - 1)).round().astype(int), -1, 0)
        values = np.zeros(len(self.vertices))
        values[self.faces] = mask[y, x]
        return values

    def shape(self, action: str) -> np.ndarray:
        """(V, 3) moves of one of ARKit's face shapes."""
        actions = PARTED_LIPS | {action: PARTED_LIPS.get(action, 0) + 0.5}
        moved = self.model(phenotype_kwargs=ADULT, facial_actions=actions)['rest_vertices'][0].numpy() @ TO_PICTURE
        return 2 * (moved - self.vertices)

    def keypoints(self) -> dict[str, np.ndarray]:
        regressors = torch.load(DATA / 'keypoints/coco.pth', weights_only=True)
        shares = {name: weights[self.model.base_mesh_vertex_indices].numpy() for name, weights in regressors.items()}
        return {name: share @ self.vertices / share.sum() for name, share in shares.items() if share.any()}


def joints_of(source: Source) -> np.ndarray:
    joints = np.stack([source.bone_heads[source.bones_of(joint)[0]] for joint in SKELETON.joints])
    for finger in FINGERS[1:]:  # anny's are at the web, a little beyond the knuckle.
        knuckles = SKELETON.both(f'{finger}1')
        joints[knuckles] += 0.1 * (joints[SKELETON.both('wrist')] - joints[knuckles])
    return joints


def skin_of(plain: Source, detailed: Source, joints: np.ndarray) -> Body:
    """The body without toes, which suits shoes, with the masks of the one that has texture coordinates."""
    weights = plain.weights()
    twins = KDTree(detailed.vertices).query(plain.vertices)[1]
    parts = np.full(len(weights), Part.TRUNK, np.uint8)
    parts[weights[:, below('neck')].sum(1) > 0.5] = Part.HEAD
    for joint, pair in (('shoulder', ARMS), ('wrist', HANDS), ('hip', LEGS), ('ankle', FEET)):
        for side, part in zip(SIDES, pair, strict=True):
            parts[weights[:, below(f'{side}_{joint}')].sum(1) > 0.55] = part
    parts[detailed.segment('mouth_cavity')[twins]] = Part.MOUTH
    body = Body(plain.vertices, plain.faces, weights, parts, np.ones((len(parts), 3)), *np.zeros((2, len(parts))))

    # The hairline runs from above the brow, down behind the ear, to the nape.
    _, down, back = (plain.vertices - joints[JOINT['head']]).T
    hairline = np.interp(back, (-0.085, -0.045, -0.01, 0.02, 0.06), (-0.11, -0.075, -0.055, 0.0, 0.03))
    scalp = mesh.ramp(hairline - down, -0.008, 0.008) * body.among(Part.HEAD)

    is_hand = body.among(*HANDS)[:, None]
    tints = 1 + is_hand * mesh.ramp(mesh.normals(body.vertices, body.faces)[:, 1:2], 0, 0.7) * np.subtract(PALM, 1)
    tints *= 1 + is_hand * creases(body)[:, None] * (0.7, 1, 1.1)
    for name, colour in (('fingernails', NAILS), ('lips', LIPS)):
        tints += detailed.painted(name)[twins, None] * (colour - tints)
    tints[parts == Part.MOUTH] = GUMS
    tints *= 1 - 0.6 * mesh.ramp(plain.vertices[:, 1:2] - joints[JOINT['left_ankle'], 1], 0.01, 0.04)  # Unseen shoes.
    return replace(
        body,
        vertices=clothed(body, detailed.painted('ears')[twins], detailed.painted('aureolae')[twins]),
        tints=tints,
        scalp=scalp,
    )


def creases(body: Body) -> np.ndarray:
    """Below 0 in hollows, and above it on knuckles."""
    hollows = mesh.blurred(body.vertices, body.average, 8) - body.vertices
    depth = (hollows * mesh.normals(body.vertices, body.faces)).sum(1)
    return (-55 * (depth - mesh.blurred(depth, body.average, 12))).clip(-0.2, 0.05)


def clothed(body: Body, ears: np.ndarray, nipples: np.ndarray) -> np.ndarray:
    """As cloth and shoes lie: across the hollows. Ears lie flatter, as most are under hair."""
    vertices = body.vertices
    covered = mesh.blurred(body.among(Part.TRUNK, *LEGS, *FEET).astype(float), body.average, 4)[:, None] ** 3
    vertices = vertices + covered * body.among(Part.TRUNK)[:, None] * (
        mesh.blurred(vertices, body.average, 4) - vertices
    )
    bust = mesh.ramp(KDTree(vertices[nipples > 0.5]).query(vertices)[0], 0.06, 0.0)[:, None]
    for _ in range(150):
        vertices = vertices + bust * (body.average @ vertices - vertices)
    for _ in range(25):
        outwards = unit(mesh.blurred(mesh.normals(vertices, body.faces), body.average, 1))
        hollow = ((body.average @ vertices - vertices) * outwards).sum(1, keepdims=True)
        vertices = vertices + covered * hollow.clip(0) * outwards
    fingers = mesh.blurred(body.among(*HANDS) * 1.0, body.average, 3)[:, None]
    vertices = vertices + PLUMPER * fingers * unit(mesh.blurred(mesh.normals(vertices, body.faces), body.average, 2))
    soft_ears = mesh.blurred(ears, body.average, 4)[:, None]
    return vertices + 0.3 * soft_ears * (mesh.blurred(vertices, body.average, 300) - vertices)


def piece(vertices: np.ndarray, faces: np.ndarray, part: Part, tint: np.ndarray | tuple[float, ...]) -> Body:
    """Something rigid inside the head."""
    weights = np.zeros((len(vertices), len(SKELETON)))
    weights[:, JOINT['head']] = 1
    parts = np.full(len(vertices), part, np.uint8)
    return Body(vertices, faces, weights, parts, np.broadcast_to(tint, vertices.shape), *np.zeros((2, len(vertices))))


def eyes_of(detailed: Source) -> Body:
    _, islands = connected_components(mesh.averaging(detailed.faces, len(detailed.vertices)))
    chosen = np.isin(islands, islands[detailed.segment('eye_front.L', 'eye_front.R')])
    faces = (np.cumsum(chosen) - 1)[detailed.faces[chosen[detailed.faces].all(1)]]
    return piece(detailed.vertices[chosen] + (0, 0, 0.002), faces, Part.EYES, (1.0, 1.0, 1.0))


def teeth_at(lip: np.ndarray, top: float, bottom: float, light: float) -> Body:
    """A curved band behind a lip, which darkens towards the back and between the teeth."""
    angles = np.linspace(-1.3, 1.3, 41)
    arc = np.column_stack([0.025 * np.sin(angles), 0 * angles, 0.008 + 0.028 * (1 - np.cos(angles))])
    vertices = np.concatenate([lip + arc + (0, down, 0) for down in (top, bottom)])
    shade = light * np.cos(angles) ** 0.6 * np.where(np.arange(len(angles)) % 4, 1, 0.85)
    return piece(vertices, mesh.grid_faces(2, len(angles)), Part.MOUTH, np.tile(shade[:, None] * TEETH, (2, 1)))


def portrait_of(body: Body, centre: np.ndarray, scale: float, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A lit picture of the head, with eyes, brows and hair for the detector to go by; and the depth of each pixel."""
    points = (body.vertices - centre) * scale + (side / 2, side / 2, 0)
    raster = rasterise(points, body.faces, (side, side))
    light = 0.35 + 0.65 * (mesh.normals(body.vertices, body.faces) @ unit(np.array([0, -0.4, -1]))).clip(0)
    colours = body.tints * np.where(body.among(Part.EYES)[:, None], 235, (225, 175, 150)) * light[:, None]
    picture = interpolate(raster, points, body.faces, colours * (1 - 0.8 * body.scalp[:, None]))
    x, y = np.moveaxis(interpolate(raster, points, body.faces, body.vertices[:, :2]), -1, 0)
    eye = np.abs(body.vertices[body.among(Part.EYES), :2] * (1, -1)).mean(0) * (1, -1)
    iris = (np.hypot(np.abs(x) - eye[0], y - eye[1]) < 0.006) & (body.face_parts[raster.faces] == Part.EYES)
    brow = (
        np.hypot((np.abs(x) - eye[0] - 0.002) / 0.024, (y - eye[1] + 0.02 - 10 * (np.abs(x) - eye[0]) ** 2) / 0.004) < 1
    )
    picture[iris | brow] = (60, 40, 30)
    picture[~raster.covered] = 150
    return picture.clip(0, 255).astype(np.uint8), raster.depth


def face_of(body: Body, head: dict[str, np.ndarray], centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The face's mesh as the detector finds it on this head, and the vertex under each of its points."""
    scale, side = 1400, 768
    picture, depth = portrait_of(body, centre, scale, side)
    keypoints = np.zeros((len(BODY), 3))
    keypoints[:5] = [(*(head[name] - centre)[:2] * scale + side / 2, 1) for name in BODY[:5]]
    found = FaceTracker()(picture, {'keypoints': keypoints})[:POINTS, :3]
    points = (found - (side / 2, side / 2, 0)) / scale + centre
    x, y = ((body.vertices - centre)[:, :2] * scale + side / 2).clip(0, side - 1).astype(int).T
    showing = body.among(Part.HEAD) & (body.vertices[:, 2] < depth[y, x] / scale + centre[2] + 0.002)
    candidates = np.flatnonzero(showing)
    under = candidates[KDTree(body.vertices[candidates, :2]).query(points[:, :2])[1]]
    points[:, 2] += np.median(body.vertices[under, 2] - points[:, 2])
    # The detector puts the lips' inner points a little short of the opening, which then could never shut.
    lips = body.faces[body.face_parts == Part.HEAD]
    opening = rasterise((body.vertices - centre) * scale + (side / 2, side / 2, 0), lips, (side, side)).depth
    for point in np.unique(MOUTH):
        column, row = found[point, :2].astype(int)
        behind = opening[:, column] > opening[int(found[0, 1]), column] + 0.022 * scale
        if len(rows := np.flatnonzero(behind & (np.abs(np.arange(side) - row) < 0.012 * scale))):
            edge = rows[0] if point in MOUTH[0] else rows[-1] + 1
            points[point, 1] = (edge - side / 2) / scale + centre[1]
    # At the face's edge, depth tells the jaw from the neck and the ears.
    flattened = (1, 1, 0.3)
    return points, candidates[KDTree(body.vertices[candidates] * flattened).query(points * flattened)[1]]


def marks_of(body: Body, joints: np.ndarray, keypoints: dict[str, np.ndarray], face: np.ndarray) -> np.ndarray:
    at = keypoints | {name: joints[joint] for name, joint in JOINT.items()}
    at |= {f'face_{point}': face[point] for point in STEADY_FACE}
    for side in SIDES:
        at[f'{side}_palm'] = at[f'{side}_wrist']
        for finger in FINGERS:
            last, before = at[f'{side}_{finger}3'], at[f'{side}_{finger}2']
            reach = ((body.vertices[body.share(f'{side}_{finger}3') > 0.5] - last) @ unit(last - before)).max()
            at[f'{side}_{finger}4'] = last + unit(last - before) * (reach - 0.003)
            at[f'{side}_rough_{finger}'] = at[f'{side}_{finger}{2 if finger == "thumb" else 1}']
    return np.stack([at[name] for name in MARKS])


def bake(out: Path) -> None:
    plain, detailed = Source('notoes'), Source('anny')
    joints = joints_of(plain)
    body = skin_of(plain, detailed, joints).joined(eyes_of(detailed))
    face, under = face_of(body, detailed.keypoints(), joints[JOINT['head']])
    anchors = list(zip(under, range(len(face)), strict=True))
    for sign, corners in EYE_CORNERS.items():
        eyeball = np.flatnonzero(body.among(Part.EYES) & (np.sign(body.vertices[:, 0]) == sign))
        anchors += [(vertex, corner) for vertex in eyeball for corner in corners]
    # The upper teeth stay with the base of the nose, and the lower go with the chin.
    for lip, top, bottom, light, leaders in ((13, -0.007, 0.0045, 1.0, (164, 0)), (14, 0.001, 0.012, 0.6, (200, 17))):
        teeth = teeth_at(body.vertices[under[lip]] * (0, 1, 1), top, bottom, light)
        anchors += [(len(body.vertices) + vertex, point) for vertex in range(len(teeth.vertices)) for point in leaders]
        body = body.joined(teeth)
    floats = asdict(body) | {'joints': joints, 'face_points': face}
    floats['marks'] = marks_of(body, joints, detailed.keypoints(), face)
    stored = {name: np.ascontiguousarray(values, np.float32) for name, values in floats.items()}
    stored['weights'] = (255 * body.weights).round().astype(np.uint8)
    stored |= {'parts': body.parts, 'faces': body.faces.astype(np.int32), 'face_anchors': np.array(anchors, np.int32)}
    stored['face_shapes'] = np.array([plain.shape(action)[under] for action in FACE_SHAPES], np.float16)
    save_file(stored, out)
    print(f'Wrote {out}: {len(body.vertices)} vertices, {len(body.faces)} triangles')


if __name__ == '__main__':
    bake(BODY_FILE)
