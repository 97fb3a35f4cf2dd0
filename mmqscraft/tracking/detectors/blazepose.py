"""MediaPipe's BlazePose, whose weights come with the package.

MediaPipe's own pipeline keeps to one person. Running its two networks separately finds several, and leaves no
state between calls.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from google.protobuf import text_format
from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
from mediapipe.framework.formats.rect_pb2 import NormalizedRect
from mediapipe.python.solution_base import SolutionBase

from mmqscraft.compat import native_logs_silenced
from mmqscraft.media.photo import size_of
from mmqscraft.poses.proportions import NECK, PELVIS, standing_height, with_spine
from mmqscraft.poses.skeleton import BLAZEPOSE_33, convert, found, found_points, person_box, pose_distance, thresholded
from mmqscraft.tracking.detectors.base import MAX_PEOPLE, PoseDetector, Sighting, distinct

_FINDER = """
input_stream: "image" output_stream: "detections"
node { calculator: "PoseDetectionCpu" input_stream: "IMAGE:image" output_stream: "DETECTIONS:detections" }
"""
_LANDMARKER = """
input_stream: "image" input_stream: "roi"
output_stream: "landmarks" output_stream: "region" output_stream: "mask"
node {
  calculator: "PoseLandmarkByRoiCpu"
  input_side_packet: "MODEL_COMPLEXITY:complexity" input_side_packet: "ENABLE_SEGMENTATION:segment"
  input_stream: "IMAGE:image" input_stream: "ROI:roi"
  output_stream: "LANDMARKS:landmarks" output_stream: "AUXILIARY_LANDMARKS:region"
  output_stream: "SEGMENTATION_MASK:mask"
}
"""
_BLANK = np.zeros((8, 8, 3), np.uint8)  # The graphs load, and talk, when they first run.
_ROOM = 1.25  # MediaPipe's own margin around the body's circle.
_LEAST_BODY_JOINTS = 12  # Any round thing can pass for a head, so a second look counts only if it finds a body.


class MediaPipeDetector(PoseDetector):
    """A region is two points: the middle of the hips, and the top of the circle around the body.

    Args:
        segment: Also give each person's mask.
    """

    name = 'mediapipe'

    def __init__(self, threshold: float = 0.5, segment: bool = False) -> None:
        self.threshold, self.segment = threshold, segment
        self.warmed_up = False
        with native_logs_silenced():
            self.landmarker = _graph(_LANDMARKER, complexity=1, segment=segment)
            self.estimate(_BLANK, [np.array([[4.0, 4.0], [4.0, 0.0]])])

    def search(self, image: np.ndarray, known: Sequence[Sighting]) -> list[Sighting]:
        people = list(known)
        for window in _windows(size_of(image)):
            while len(people) < MAX_PEOPLE and (person := self._another(image, window, people)):
                people.append(person)
        return people[len(known) :] if people else self._guess(image)

    def first_person(self, image: np.ndarray) -> np.ndarray | None:
        """The pose that MediaPipe's own pipeline gives for a still picture."""
        people = self.estimate(image, self._find(image))
        return people[0].pose if people else None

    def estimate(self, image: np.ndarray, regions: Sequence[np.ndarray]) -> list[Sighting]:
        size = np.array(size_of(image))
        people = []
        for centre, top in regions:
            (x, y), (dx, dy) = centre / size, top - centre
            width, height = 2 * _ROOM * np.hypot(dx, dy) / size
            roi = NormalizedRect(x_center=x, y_center=y, width=width, height=height, rotation=np.arctan2(dx, -dy))
            with nullcontext() if self.warmed_up else native_logs_silenced():
                result = self.landmarker.process({'image': image, 'roi': roi})
            if result.landmarks:
                self.warmed_up = True
                joints = np.array([(p.x, p.y, p.visibility) for p in result.landmarks.landmark]) * (*size, 1)
                region = np.array([(p.x, p.y) for p in result.region.landmark]) * size
                pose = thresholded(convert(joints, BLAZEPOSE_33), self.threshold)
                people.append(Sighting(pose, region, None if result.mask is None else result.mask.copy()))
        return people

    def estimate_each(self, images: Sequence[np.ndarray], regions: Sequence[np.ndarray]) -> list[list[Sighting]]:
        """A graph keeps to one core, so the second picture goes to a twin."""
        # A graph that is not warmed up redirects standard error, which two threads must not do at once.
        if len(images) == 1 or not (self.warmed_up and self._twin.warmed_up):
            detectors = (self, self._twin) if len(images) > 1 else (self,)
            return [detector.estimate(image, regions) for detector, image in zip(detectors, images, strict=True)]
        with ThreadPoolExecutor(1) as pool:
            second = pool.submit(self._twin.estimate, images[1], regions)
            return [self.estimate(images[0], regions), second.result()]

    @cached_property
    def _twin(self) -> 'MediaPipeDetector':
        return MediaPipeDetector(self.threshold, self.segment)

    def look_at(self, image: np.ndarray, pose: np.ndarray) -> Sighting | None:
        """MediaPipe's view of the person who is known to have this pose."""
        neck, pelvis = with_spine(pose)[[NECK, PELVIS]]
        height = standing_height(pose)
        centre = pelvis[:2] if found(pelvis) else neck[:2] + np.array([0, 0.3 * height])
        up = (neck[:2] - centre) / max(np.linalg.norm(neck[:2] - centre), 1e-6)
        radius = max(np.linalg.norm(found_points(pose) - centre, axis=-1).max() + 0.08 * height, 0.5 * height)
        return next(iter(self.estimate(image, [np.array([centre, centre + radius * up])])), None)

    @cached_property
    def _finder(self) -> SolutionBase:
        with native_logs_silenced():
            finder = _graph(_FINDER)
            finder.process({'image': _BLANK})
        return finder

    def _find(self, image: np.ndarray) -> list[np.ndarray]:
        """The region of the likeliest person, if there is one."""
        detections = self._finder.process({'image': np.ascontiguousarray(image)}).detections or []
        points = [detection.location_data.relative_keypoints[:2] for detection in detections]
        return [np.array([(p.x, p.y) for p in pair]) * size_of(image) for pair in points]

    def _guess(self, image: np.ndarray) -> list[Sighting]:
        """The finder needs a clear face. Without one, try someone upright who fills the picture or a part of it."""
        for rows, columns in _windows(size_of(image)):
            x, height = (columns.start + columns.stop) / 2, rows.stop - rows.start
            upright = np.array([[x, rows.start + 0.55 * height], [x, rows.start + 0.08 * height]])
            if (people := self._settled(image, [upright], 0.02)) and found(people[0].pose).sum() >= _LEAST_BODY_JOINTS:
                return people
        return []

    def _settled(self, image: np.ndarray, regions: Sequence[np.ndarray], tolerance: float) -> list[Sighting]:
        """Estimates again from each estimate. Those of a person settle; those of foliage or furniture wander."""
        people = self.estimate(image, regions)
        for _ in range(2):
            before, people = people, self.estimate(image, [person.region for person in people])
        return people[:1] if people and pose_distance(before[0].pose, people[0].pose) < tolerance else []

    def _another(self, image: np.ndarray, window: tuple[slice, slice], people: list[Sighting]) -> Sighting | None:
        """Someone in the window who is not among `people`, found by painting those over."""
        rest = image.copy()
        for person in people:
            x0, y0, x1, y1 = person_box(person.pose).clip(0).astype(int)
            rest[y0:y1, x0:x1] = 127
        regions = [region + np.array([window[1].start, window[0].start]) for region in self._find(rest[window])]
        again = self._settled(image, [person.region for person in self.estimate(rest, regions)], 0.05)
        new = distinct([*people, *again])[len(people) :]
        least = 0 if rest[window].shape == image.shape else _LEAST_BODY_JOINTS
        return new[0] if new and found(new[0].pose).sum() >= least else None


def _graph(text: str, **side_inputs: Any) -> SolutionBase:
    return SolutionBase(graph_config=text_format.Parse(text, CalculatorGraphConfig()), side_inputs=side_inputs)


def _windows(size: tuple[int, int]) -> list[tuple[slice, slice]]:
    """The whole picture, then overlapping parts: the finder sees 224 pixels and misses small people."""
    width, height = size
    windows = [(slice(0, height), slice(0, width))]
    for side in (min(size), min(size) // 2):
        if side >= 224 and max(size) > 1.2 * side:
            tops, lefts = (
                np.linspace(0, n - side, min(5, int(np.ceil(1.5 * (n - side) / side)) + 1), dtype=int)
                for n in (height, width)
            )
            windows += [(slice(top, top + side), slice(left, left + side)) for top in tops for left in lefts]
    return windows
