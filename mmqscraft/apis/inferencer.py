"""`Animator` in the conventions of mmagic's inferencers."""

# ruff: noqa: E402
from mmqscraft.compat import require_extra

require_extra()

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from mmagic.apis.inferencers.base_mmagic_inferencer import BaseMMagicInferencer

from mmqscraft.apis.animate import Animator
from mmqscraft.apis.pose import Driver
from mmqscraft.apis.scene import Scene
from mmqscraft.devices import pick_device
from mmqscraft.files import PathLike
from mmqscraft.media.photo import Picture
from mmqscraft.media.writers import Output
from mmqscraft.tracking.detectors import DetectorChoice


class Job(NamedTuple):
    scene: Scene
    outputs: list[Output]


class QSCraftInferencer(BaseMMagicInferencer):
    """Call it as `inferencer(img=photo, video=driver, result_out_dir='out.mp4')`.

    It returns `{'infer_results': ...}`: the path written or, without `result_out_dir`, (T, H, W, 3) RGB frames.
    A model file holds its own config, so none is passed. Without `ckpt`, it is the avatar.
    """

    # The outputs go to `preprocess`, so that a bad one is refused before the slow work.
    func_kwargs: ClassVar = {
        'preprocess': [
            'img',
            'video',
            'result_out_dir',
            'comparison',
            'retarget',
            'person',
            'size',
            'fps',
            'photo_pose',
            'more_photos',
            'sound',
            'photo_person',
            'start',
            'end',
            'expression',
            'background',
            'frame',
        ],
        'forward': [],
        'visualize': [],
        'postprocess': [],
    }

    def __init__(
        self,
        ckpt: PathLike | None = None,
        device: str | None = None,
        extra_parameters: dict[str, Any] | None = None,
        seed: int = 0,
        detector: DetectorChoice | None = None,
        **kwargs: Any,
    ) -> None:
        self.animator = Animator(ckpt, detector, device, seed=seed)
        self.model = self.animator.model
        self.device = pick_device(device)
        self.extra_parameters: dict[str, Any] = {'top_k': 1, 'precision': 'auto', 'progress': False}
        self._init_extra_parameters(extra_parameters)
        self.base_params = self._dispatch_kwargs(**kwargs)

    def __call__(self, **kwargs: Any) -> dict[str, Any]:
        if unknown := kwargs.keys() - {*self.func_kwargs['preprocess'], 'extra_parameters'}:
            raise TypeError(f'unexpected argument {unknown.pop()!r}')  # mmagic would drop it without a word.
        return super().__call__(**kwargs)

    def preprocess(
        self,
        img: Picture,
        video: Driver,
        result_out_dir: PathLike | None = None,
        comparison: PathLike | None = None,
        **arguments: Any,
    ) -> Job:
        extra = self.extra_parameters
        options = replace(self.animator.options, top_k=extra['top_k'], precision=extra['precision'])
        outputs = self.animator.outputs(result_out_dir, comparison, [img, video], **arguments) if result_out_dir else []
        scene = self.animator.scene(
            img, video, outputs=outputs, options=options, progress=extra['progress'], **arguments
        )
        return Job(scene, outputs)

    def forward(self, inputs: Job) -> tuple[Job, Iterator[np.ndarray]]:
        """The frames are made as `visualize` takes them."""
        return inputs, inputs.scene.frames(self.extra_parameters['progress'])

    def visualize(self, preds: tuple[Job, Iterator[np.ndarray]]) -> Path | np.ndarray:
        job, frames = preds
        if not job.outputs:
            return np.stack(list(frames))
        job.scene.write(frames, job.outputs)
        return job.outputs[0].path

    def postprocess(self, preds: object, imgs: Path | np.ndarray) -> dict[str, Any]:
        return self._pred2dict(imgs)
