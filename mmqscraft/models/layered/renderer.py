"""The layered model as a `Renderer`."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from mmqscraft.compositing.layer import Layer
from mmqscraft.devices import pick_device
from mmqscraft.errors import UserError
from mmqscraft.models.layered.network import LayeredQSCraft
from mmqscraft.models.layered.painter import Painter
from mmqscraft.models.model_file import Model
from mmqscraft.models.renderer import RenderOptions
from mmqscraft.poses.motion import Motion
from mmqscraft.poses.retarget import poses_on_photo
from mmqscraft.tracking.portrait import Portrait


class LayeredRenderer:
    details: ClassVar[bool] = False

    def __init__(self, portraits: Sequence[Portrait], model: Model[LayeredQSCraft], options: RenderOptions) -> None:
        if options.top_k != 1:
            raise UserError(f"top-k {options.top_k}: a layered model does not sample; only the paper's model does")
        self.portrait = portraits[0]
        self.hole = self.portrait.hole
        self.painter = Painter(model.network.to(pick_device(options.device)), portraits, options.precision)

    def frames(self, motion: Motion, retarget: bool) -> Iterator[Layer]:
        poses = poses_on_photo(motion, self.portrait.image, self.portrait.keypoints, retarget)
        return self.painter.layers(poses, motion.times if motion.continuous else None)
