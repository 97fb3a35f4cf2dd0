"""The layered model as a `Renderer`."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from mmqscraft.compositing.layer import Layer
from mmqscraft.devices import pick_device
from mmqscraft.errors import UserError
from mmqscraft.models.layered.network import LayeredQSCraft
from mmqscraft.models.layered.painter import Painter
from mmqscraft.models.model_file import Model
from mmqscraft.models.renderer import ON_PHOTO, RenderOptions, Setting
from mmqscraft.poses.limbs import completed
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import poses_on_photo
from mmqscraft.tracking.portrait import Portrait


class LayeredRenderer:
    details: ClassVar[bool] = False
    cuts_out: ClassVar[bool] = True

    def __init__(self, portraits: Sequence[Portrait], model: Model[LayeredQSCraft], options: RenderOptions) -> None:
        if options.top_k != 1:
            raise UserError(f"top-k {options.top_k}: a layered model does not sample; only the paper's model does")
        self.portrait = portraits[0]
        self.hole = self.portrait.hole
        self.painter = Painter(model.network.to(pick_device(options.device)), portraits, options.precision)

    def frames(
        self, motion: Motion, retarget: bool, expression: bool = True, setting: Setting = ON_PHOTO
    ) -> Iterator[Layer]:
        poses = poses_on_photo(motion, self.portrait.image, self.portrait.keypoints, retarget)
        return self.painter.layers(poses, motion.times if motion.continuous else None, keep_still=not setting.alone)

    def joints(self, motion: Motion, retarget: bool) -> np.ndarray:
        return completed(poses_on_photo(motion, self.portrait.image, self.portrait.keypoints, retarget))[..., :2]
