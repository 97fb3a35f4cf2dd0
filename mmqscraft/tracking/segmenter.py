"""Cutting things out of a photo with SAM 2.1, given a box around each and points on and off it."""

import logging
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
lazy import transformers

from mmqscraft.devices import autocast
from mmqscraft.errors import reason

logger = logging.getLogger(__name__)

SAM = 'facebook/sam2.1-hiera-tiny'
SIDE = 1024
MEAN, DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


@cache
def load_sam() -> Any | None:
    """None if it is neither on this computer nor to be had."""
    transformers.logging.set_verbosity_error()  # The file is the video model's, whose memory we leave out.
    transformers.logging.disable_progress_bar()
    for local_files_only in (True, False):
        try:
            return transformers.Sam2Model.from_pretrained(SAM, local_files_only=local_files_only, use_safetensors=True)
        except OSError as error:
            failure = reason(error)
    logger.warning('%s: cannot download it (%s), so the person is cut out more roughly', SAM, failure)
    return None


class Segmenter:
    """Looks at one picture once, for any number of prompts."""

    @torch.inference_mode()
    def __init__(self, sam: Any, image: np.ndarray) -> None:
        self.sam = sam
        self.size = image.shape[1], image.shape[0]
        pixels = (cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) - MEAN) / DEVIATION
        with autocast(sam.device, 'auto'):
            self.embeddings = sam.get_image_embeddings(torch.from_numpy(pixels)[None].permute(0, 3, 1, 2))

    @torch.inference_mode()
    def candidates(self, on: np.ndarray, off: np.ndarray, box: np.ndarray | None = None) -> list[np.ndarray]:
        """Three readings of the prompt, as (H, W) logits. Points are (N, 2), and the box is two corners."""
        scale = SIDE / np.array(self.size)
        prompt = {
            'input_points': torch.tensor(np.vstack([on, off]) * scale, dtype=torch.float32)[None, None],
            'input_labels': torch.tensor([1] * len(on) + [0] * len(off))[None, None],
        }
        if box is not None:
            prompt['input_boxes'] = torch.tensor(box * scale, dtype=torch.float32).view(1, 1, 4)
        with autocast(self.sam.device, 'auto'):
            logits = self.sam(image_embeddings=self.embeddings, **prompt).pred_masks[0, 0].float().numpy()
        return [
            cv2.resize(cv2.GaussianBlur(each, (3, 3), 0.6), self.size, interpolation=cv2.INTER_CUBIC) for each in logits
        ]
