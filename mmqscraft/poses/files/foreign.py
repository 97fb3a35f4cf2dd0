"""The JSON of other programs: OpenPose, mmpose and COCO's tools. Parsers raise ValueError, KeyError or TypeError."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mmqscraft.files import natural_key
from mmqscraft.poses.files.openpose import openpose_frame
from mmqscraft.poses.files.values import IS_3D, Snapshot, numbers, triples
from mmqscraft.poses.motion import Landmarks
from mmqscraft.poses.skeleton import COCO_17, convert, standard_names, thresholded

MMPOSE_THRESHOLD = 0.3  # Its own default for a joint worth drawing.
_UNNAMED_COUNTS = (17, 26, 133, 136)  # Halpe (26, 136) and COCO-WholeBody (133) start with COCO's joints.


def parse_foreign(content: Any, name: str) -> list[Snapshot]:
    first = content[0] if isinstance(content, list) and content and isinstance(content[0], dict) else {}
    keys = content if isinstance(content, dict) else {}
    if 'people' in keys:
        return [openpose_frame(content, name)]
    if 'people' in first:
        return [openpose_frame(frame, f'{name} {index}') for index, frame in enumerate(content)]
    if 'instance_info' in keys:
        names = content['meta_info']['keypoint_id2name']
        frames = content['instance_info']
        return _mmpose(frames, name, standard_names([names[str(index)] for index in range(len(names))])[0])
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


def _person(joints: np.ndarray, names: Sequence[str] | None, threshold: float) -> Landmarks:
    if not names:
        if len(joints) not in _UNNAMED_COUNTS:
            raise ValueError(
                f'its poses have {len(joints)} unnamed joints; we know {", ".join(map(str, _UNNAMED_COUNTS))}'
            )
        names = COCO_17
    elif len(names) != len(joints):
        raise ValueError(f'it names {len(names)} joints, but a pose has {len(joints)}')
    return {'keypoints': thresholded(convert(joints[: len(names)], names), threshold)}


def _mmpose(frames: list[dict[str, Any]], name: str, names: Sequence[str] | None) -> list[Snapshot]:
    def person(instance: Mapping[str, Any]) -> Landmarks:
        points = numbers(instance['keypoints'], 'keypoints')
        if points.shape[-1] == 3:
            raise ValueError(IS_3D)
        scores = numbers(instance['keypoint_scores'], 'keypoint_scores')
        return _person(np.column_stack([points, scores]), names, MMPOSE_THRESHOLD)

    if not frames or 'instances' not in frames[0]:  # The results for one picture are just its people.
        return [Snapshot(name, [person(instance) for instance in frames])]
    ordered = sorted(frames, key=lambda frame: frame['frame_id'])
    return [
        Snapshot(str(frame['frame_id']), [person(instance) for instance in frame['instances']]) for frame in ordered
    ]


def _coco(annotations: list[Any], images: list[Any], categories: list[Any], threshold: float) -> list[Snapshot]:
    names = {category['id']: standard_names(category.get('keypoints') or [])[0] for category in categories}
    people = defaultdict(list)
    for annotation in annotations:
        if annotation.get('keypoints') and not annotation.get('iscrowd'):
            joints = triples(annotation['keypoints'], 'keypoints').clip(max=(np.inf, np.inf, 1))
            people[annotation['image_id']].append(_person(joints, names.get(annotation.get('category_id')), threshold))
    snapshots = [
        Snapshot(str(image.get('file_name', image['id'])), people[image['id']], _size(image)) for image in images
    ]
    return sorted(snapshots, key=lambda snapshot: natural_key(snapshot.name))


def _size(image: Mapping[str, Any]) -> tuple[int, int] | None:
    size = int(image.get('width', 0)), int(image.get('height', 0))
    return size if min(size) > 0 else None
