"""The JSON that OpenPose, mmpose and COCO's tools write. Parsers raise ValueError, KeyError or TypeError."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmqscraft.files import natural_key
from mmqscraft.poses.skeleton import BODY_25, COCO_17, OPENPOSE_18, convert, thresholded

# Each tool's own default for a joint worth drawing.
OPENPOSE_THRESHOLD, MMPOSE_THRESHOLD = 0.05, 0.3
# Halpe (26, 136) and COCO-WholeBody (133) start with COCO's joints.
_UNNAMED_LAYOUTS = dict.fromkeys((17, 26, 133, 136), COCO_17)
_OPENPOSE_LAYOUTS = {18: OPENPOSE_18, 25: BODY_25}
_IS_3D = 'it holds 3D keypoints; give 2D ones, in pixels'


class Picture(NamedTuple):
    """Everyone's pose in one frame. `name` is the frame's file name or number."""

    name: str
    people: list[np.ndarray]
    size: tuple[int, int] | None = None


def parse_foreign(content: Any, name: str) -> list[Picture]:
    first = content[0] if isinstance(content, list) and content and isinstance(content[0], dict) else {}
    keys = content if isinstance(content, dict) else {}
    if 'people' in keys:
        return [Picture(name, [_openpose_person(person) for person in content['people']])]
    if 'instance_info' in keys:
        names = content['meta_info']['keypoint_id2name']
        frames = content['instance_info']
        return _mmpose(frames, name, [names[str(index)] for index in range(len(names))])
    if 'instances' in first or 'keypoint_scores' in first or content == []:
        return _mmpose(content, name, None)
    if 'annotations' in keys:
        return _coco(content['annotations'], content['images'], content.get('categories', []), 0)
    if 'image_id' in first:
        if 'keypoints' not in first:
            raise ValueError('it holds COCO boxes, without keypoints')
        images = [{'id': image} for image in dict.fromkeys(result['image_id'] for result in content)]
        return _coco([result for result in content if result.get('score', 1) > 0.2], images, [], MMPOSE_THRESHOLD)
    raise ValueError("it is none of `mmqscraft pose`'s, OpenPose's, mmpose's or COCO's keypoint files")


def _pose(
    joints: np.ndarray, names: Sequence[str] | None, layouts: Mapping[int, Sequence[str]], threshold: float
) -> np.ndarray:
    if not names:
        if len(joints) not in layouts:
            raise ValueError(f'its poses have {len(joints)} unnamed joints; we know {", ".join(map(str, layouts))}')
        names = layouts[len(joints)]
    elif len(names) != len(joints):
        raise ValueError(f'it names {len(names)} joints, but a pose has {len(joints)}')
    return thresholded(convert(joints[: len(names)], names), threshold)


def _triples(numbers: Sequence[float]) -> np.ndarray:
    return np.array(numbers, float).reshape(-1, 3)


def _openpose_person(person: Mapping[str, Any]) -> np.ndarray:
    numbers = person.get('pose_keypoints_2d') or person.get('pose_keypoints')
    if not numbers:
        raise ValueError(_IS_3D if person.get('pose_keypoints_3d') else 'a person in it has no body keypoints')
    return _pose(_triples(numbers), None, _OPENPOSE_LAYOUTS, OPENPOSE_THRESHOLD)


def _mmpose(frames: list[dict[str, Any]], name: str, names: Sequence[str] | None) -> list[Picture]:
    def person(instance: Mapping[str, Any]) -> np.ndarray:
        points = np.array(instance['keypoints'], float)
        if points.shape[-1] == 3:
            raise ValueError(_IS_3D)
        return _pose(np.column_stack([points, instance['keypoint_scores']]), names, _UNNAMED_LAYOUTS, MMPOSE_THRESHOLD)

    if not frames or 'instances' not in frames[0]:  # The results for one picture are just its people.
        return [Picture(name, [person(instance) for instance in frames])]
    ordered = sorted(frames, key=lambda frame: frame['frame_id'])
    return [Picture(str(frame['frame_id']), [person(instance) for instance in frame['instances']]) for frame in ordered]


def _coco(annotations: list[Any], images: list[Any], categories: list[Any], threshold: float) -> list[Picture]:
    names = {category['id']: category.get('keypoints') for category in categories}
    people = defaultdict(list)
    for annotation in annotations:
        if annotation.get('keypoints') and not annotation.get('iscrowd'):
            joints = _triples(annotation['keypoints'])
            pose = _pose(joints, names.get(annotation.get('category_id')), _UNNAMED_LAYOUTS, threshold)
            people[annotation['image_id']].append(pose.clip(max=(np.inf, np.inf, 1)))
    pictures = [
        Picture(str(image.get('file_name', image['id'])), people[image['id']], _size(image)) for image in images
    ]
    return sorted(pictures, key=lambda picture: natural_key(picture.name))


def _size(image: Mapping[str, Any]) -> tuple[int, int] | None:
    size = int(image.get('width', 0)), int(image.get('height', 0))
    return size if min(size) > 0 else None
