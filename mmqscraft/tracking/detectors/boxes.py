"""Finding people's boxes for a top-down pose detector. Each gives (N, 4) x0, y0, x1, y1, the likeliest first."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import torch
lazy from mmdet.apis import inference_detector, init_detector
lazy from transformers import DetrForObjectDetection, DetrImageProcessor

from mmqscraft.compat import require_extra, require_transformers
from mmqscraft.devices import pick_device
from mmqscraft.files import PathLike
from mmqscraft.tracking.detectors.openmmlab import load_model, read_model_config, scope_of
from mmqscraft.weights import hub_error


class WholeFrame:
    """For footage that is cropped to one person already."""

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return np.array([[0, 0, image.shape[1], image.shape[0]]], np.float32)


class MMDetBoxes:
    """Any mmdet model whose class `label` is a person."""

    def __init__(
        self, config: PathLike, checkpoint: PathLike, threshold: float = 0.4, label: int = 0, device: str | None = None
    ) -> None:
        require_extra(mmpose=True)
        self.config = read_model_config(config)
        self.threshold = threshold
        self.label = label
        with scope_of(self.config, 'mmdet'), warnings.catch_warnings():
            warnings.filterwarnings('ignore', 'checkpoint is None')
            self.model = load_model(partial(init_detector, palette='random'), self.config, checkpoint, device)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        with scope_of(self.config, 'mmdet'):
            things = inference_detector(self.model, np.ascontiguousarray(image[..., ::-1])).pred_instances
        people = things[(things.labels == self.label) & (things.scores > self.threshold)]
        return people.bboxes[people.scores.argsort(descending=True)].cpu().numpy()


class DetrBoxes:
    """A DETR from Hugging Face, by its name or folder."""

    def __init__(
        self, model: str = 'facebook/detr-resnet-50', threshold: float = 0.9, device: str | None = None
    ) -> None:
        require_transformers(model)
        self.threshold = threshold
        self.device = pick_device(device)
        try:
            self.processor = DetrImageProcessor.from_pretrained(model)
            loaded: Any = DetrForObjectDetection.from_pretrained(model, use_safetensors=True, output_loading_info=True)
            self.model, report = loaded
            if report['missing_keys']:
                raise OSError(f'{report["missing_keys"][0]} is missing from them')
        except OSError as error:
            raise hub_error(model, error) from error
        self.model.to(self.device)

    @torch.no_grad()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        inputs = self.processor(image, return_tensors='pt', input_data_format='channels_last').to(self.device)
        outputs = self.model(**inputs)
        things = self.processor.post_process_object_detection(outputs, self.threshold, [image.shape[:2]])[0]
        people = things['labels'] == self.model.config.label2id['person']
        likeliest_first = things['scores'][people].argsort(descending=True)
        return things['boxes'][people][likeliest_first].cpu().numpy()
