"""Cutting things out of a photo with SAM 2.1, given a box around each and points on and off it."""

import logging
from functools import cache

import cv2
import numpy as np
import torch

from mmqscraft.devices import uses_bf16
from mmqscraft.errors import UserError, reason
from mmqscraft.tracking.sam.network import SAM, SIDE, Sam
from mmqscraft.tracking.sam.prompts import Label

logger = logging.getLogger(__name__)

MEAN, DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


@cache
def load_sam() -> Sam | None:
    """None if it is neither on this computer nor to be had."""
    try:
        return Sam.pretrained(torch.bfloat16 if uses_bf16(torch.device('cpu'), 'auto') else torch.float32)
    except UserError as error:
        failure = reason(error.__cause__ or error)
    logger.warning('%s: cannot download it (%s), so the person is cut out more roughly', SAM, failure)
    return None


class Segmenter:
    """Looks at one picture once, for any number of prompts."""

    @torch.inference_mode()
    def __init__(self, sam: Sam, image: np.ndarray) -> None:
        self.sam = sam
        self.size = image.shape[1], image.shape[0]
        pixels = (cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) - MEAN) / DEVIATION
        self.embedding = sam.embed(torch.from_numpy(pixels))

    @torch.inference_mode()
    def candidates(self, on: np.ndarray, off: np.ndarray, box: np.ndarray | None = None) -> list[np.ndarray]:
        """Three readings of the prompt, as (H, W) logits. Points are (N, 2), and the box is two corners."""
        points = [on, off]
        labels = [Label.ON] * len(on) + [Label.OFF] * len(off)
        if box is not None:
            points.append(box)
            labels += [Label.TOP_LEFT, Label.BOTTOM_RIGHT]
        scaled = torch.tensor(np.vstack(points) * SIDE / self.size, dtype=torch.float32)
        logits = self.sam(self.embedding, scaled, torch.tensor(labels)).float().contiguous().numpy()
        return [
            cv2.resize(cv2.GaussianBlur(each, (3, 3), 0.6), self.size, interpolation=cv2.INTER_CUBIC) for each in logits
        ]
