"""The three operations of MediaPipe's own by which its face network looks again at the lips and at each eye.

Each is given to OpenVINO as a few of its standard ones. Their matrices are 4x4, and take a crop's pixels to its source.
"""

import numpy as np
import openvino as ov
import openvino.opset13 as ops
from openvino.frontend import ConversionExtension, NodeContext

from mmqscraft.poses.face_mesh import AROUND_EYES, LIPS

# By the point on their left. The network's file lists them too, in a form that OpenVINO cannot pass on.
_REFINED = {61: LIPS, 33: AROUND_EYES[0], 362: AROUND_EYES[1]}
_QUARTER_TURN = np.array([[0, 1], [-1, 0]], np.float32)


def _crop_around(node: NodeContext) -> list[ov.Output]:
    """The box around some of the (1, N, 3) points, turned so that two of them lie level."""
    points = _corner(ops.squeeze(node.get_input(0), 0), None, 2)
    left, right = (ops.gather(points, [node.get_attribute(f'{side}_rotation_idx')], 0) for side in ('left', 'right'))
    across = ops.normalize_l2(right - left, 1, 1e-12, 'max')
    axes = ops.concat([across, ops.matmul(across, _QUARTER_TURN, False, False)], 0)
    turned = ops.matmul(ops.gather(points, _REFINED[node.get_attribute('left_rotation_idx')], 0), axes, False, True)
    low = ops.reduce_min(turned, 0, True)
    high = ops.reduce_max(turned, 0, True)
    sides = (high - low) * ops.constant(_pair(node, 'scale_x', 'scale_y'))
    start = ops.matmul((low + high - sides) * ops.constant(np.float32(0.5)), axes, False, False)
    steps = ops.transpose(axes, [1, 0]) * sides / ops.constant(_pair(node, 'output_width', 'output_height'))
    rows = ops.concat([steps, np.zeros((2, 1), np.float32), ops.transpose(start, [1, 0])], 1)
    return ops.unsqueeze(ops.concat([rows, np.eye(4, dtype=np.float32)[2:]], 0), 0).outputs()


def _cropped(node: NodeContext) -> list[ov.Output]:
    """(1, h, w, C) features from (1, H, W, C), and 0 beyond their edges."""
    features = node.get_input(0)
    width, height = _pair(node, 'output_width', 'output_height').astype(int)
    pixels = np.stack(np.meshgrid(range(width), range(height)), -1).astype(np.float32) + 0.5
    size = np.array(list(features.shape)[2:0:-1], np.float32)
    grid = _mapped(ops.constant(pixels[None]), node.get_input(1)) * ops.constant(2 / size) - ops.constant(np.float32(1))
    crop = ops.grid_sample(ops.transpose(features, [0, 3, 1, 2]), grid, {'align_corners': False})
    return ops.transpose(crop, [0, 2, 3, 1]).outputs()


def _uncropped(node: NodeContext) -> list[ov.Output]:
    return _mapped(node.get_input(0), node.get_input(1)).outputs()


def _mapped(points: ov.Node | ov.Output, matrix: ov.Output) -> ov.Node:
    rows = _corner(ops.squeeze(matrix, 0), 2, 4)
    return ops.matmul(points, _corner(rows, 2, 2), False, True) + ops.gather(rows, 3, 1)


def _corner(matrix: ov.Node, rows: int | None, columns: int) -> ov.Node:
    return ops.slice(matrix, [0, 0], [rows or matrix.shape[0], columns], [1, 1])


def _pair(node: NodeContext, *names: str) -> np.ndarray:
    return np.array([node.get_attribute(name) for name in names], np.float32)


EXTENSIONS = [
    ConversionExtension('Landmarks2TransformMatrix', _crop_around),
    ConversionExtension('TransformTensorBilinear', _cropped),
    ConversionExtension('TransformLandmarks', _uncropped),
]
