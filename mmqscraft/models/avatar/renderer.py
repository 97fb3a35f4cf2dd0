"""The avatar as a `Renderer`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import count
from typing import ClassVar

import cv2
import numpy as np

from mmqscraft.compositing.layer import Layer
from mmqscraft.devices import keep_freed_memory
from mmqscraft.errors import UserError
from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.copies import on_build
from mmqscraft.models.avatar.drawing import Drawing
from mmqscraft.models.avatar.expression import Expression, Expressions
from mmqscraft.models.avatar.figure import Figure, fit_figure
from mmqscraft.models.avatar.in_frame import in_frame
from mmqscraft.models.avatar.likeness import views_like
from mmqscraft.models.avatar.look import Wardrobe
from mmqscraft.models.avatar.people_file import People
from mmqscraft.models.avatar.performance import Moment, Performance
from mmqscraft.models.avatar.posing import STRETCH, gaps_of
from mmqscraft.models.avatar.retarget import retargeted
from mmqscraft.models.avatar.skeleton import ACROSS
from mmqscraft.models.avatar.stand_in import stood_in
from mmqscraft.models.avatar.stillness import Stillness
from mmqscraft.models.avatar.views import ViewChooser
from mmqscraft.models.renderer import ON_PHOTO, RenderOptions, Setting
from mmqscraft.parallel import in_parallel, small_matrices
from mmqscraft.poses.motion import Motion
from mmqscraft.tracking.portrait import Portrait

HOLE_MARGIN = 0.012  # Metres around the matte, for its fringe.
EDGE_MARGIN = 3  # Pixels around the mesh, for its smoothed edges.
FINEST = 600  # Pixels a metre. A stand-in who is shown smaller is drawn at most so large, and shrunk.
ASIDE = 20  # Metres from the photo at which a stand-in is drawn, so that no part seems to have stayed still.


class Avatar:
    """A person, from figures of them. The first is the one in the photo that is animated."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        self.figure = figures[0]
        photo = self.figure.canvas.photo
        self.size = size_of(photo)
        self.scale = self.figure.canvas.photo_scale
        self.figures = [self.figure, *(on_build(other, self.figure.build) for other in figures[1:])]
        wardrobe = Wardrobe(self.figures)
        self.drawing = cache(lambda view: Drawing(wardrobe.look(view)))
        self.hole = _hole(self.figure)
        self.stillness = Stillness(photo, self.hole, self.drawing(0).own.points, self.scale)

    def frames(
        self, motion: Motion, retarget: bool, expression: bool = True, setting: Setting = ON_PHOTO
    ) -> Iterator[Layer]:
        keep_freed_memory()
        moments = self._moments(motion, self.postures(motion, retarget), expression)
        return in_parallel(partial(self.layer, setting=setting), moments)

    def stand_ins(self, motion: Motion, expression: bool = True) -> Iterator[Layer]:
        """In the motion's own frame, where its person is and as large."""
        assert motion.size is not None
        keep_freed_memory()
        with small_matrices():
            postures, shown_scale = stood_in(motion, self.figure)
        scale = max(shown_scale, min(self.scale, FINEST))
        left = round(ASIDE * scale)
        postures[:, 0, ACROSS] += left / scale
        width, height = np.ceil(np.multiply(motion.size, scale / shown_scale)).astype(int).tolist()
        setting = Setting((left, 0, left + width, height))
        return in_parallel(
            lambda moments: self.layer(moments, setting, scale).shifted(-left, 0).scaled(shown_scale / scale),
            self._moments(motion, np.array_split(postures, len(postures) // STRETCH + 1), expression),
        )

    def joints(self, motion: Motion, retarget: bool) -> np.ndarray:
        rig = self.figure.build.rig
        places = [rig.marks_in(rig.pose(postures), marks.JOINTS) for postures in self.postures(motion, retarget)]
        return np.concatenate(places)[..., :2] * self.scale

    def postures(self, motion: Motion, retarget: bool) -> Iterator[np.ndarray]:
        """(T, J, CHANNELS), a stretch of frames at a time."""
        figure = self.figure
        if not retarget:
            return in_frame(motion, figure)
        with small_matrices():
            postures = retargeted(motion, figure)
        return (postures[start : start + STRETCH] for start in range(0, len(postures), STRETCH))

    def _moments(
        self, motion: Motion, parts: Iterable[np.ndarray], expression: bool
    ) -> Iterator[list[tuple[Moment, float]]]:
        """For each frame, the views that it is drawn from, and their shares."""
        rig = self.figure.build.rig
        skinnings = (each for postures in parts for each in rig.skinning(rig.pose(postures)))
        expressions = cache(lambda view: Expressions(motion, self.figures[view]))
        show = Show(self, lambda view, frame: expressions(view)[frame] if expression else None)
        return map(show, skinnings, [np.inf, *gaps_of(motion)], strict=True)

    def layer(
        self, moments: list[tuple[Moment, float]], setting: Setting = ON_PHOTO, scale: float | None = None
    ) -> Layer:
        scale = scale or self.scale
        if setting.alone:
            moments = [(moment._replace(shadows=[]), share) for moment, share in moments]
        first = moments[0][0]
        shows_photo = first.drawing is self.drawing(0) and not setting.alone
        still = self.stillness.shares(first.shape.points) if shows_photo else None
        corners = np.vstack([moment.corners * scale for moment, _ in moments])
        if still is not None:
            corners = np.vstack([corners, self.stillness.corners])
        box = np.concatenate([corners.min(0) - EDGE_MARGIN, corners.max(0) + EDGE_MARGIN])
        view = setting.view or (0, 0, *self.size)
        left, top, right, bottom = box.clip(view[:2] * 2, view[2:] * 2).astype(int).tolist()
        if left == right or top == bottom:
            return Layer(np.zeros((0, 0, 4), np.uint8), 0, 0)
        pixels, total = first.drawn(scale, (left, top, right, bottom)), moments[0][1]
        for moment, share in moments[1:]:
            total += share
            other = moment.drawn(scale, (left, top, right, bottom))
            cv2.addWeighted(pixels, 1 - share / total, other, share / total, 0, pixels)
        if still is not None:
            self.stillness.restore(pixels, left, top, still)
        return Layer(pixels, left, top)


class Show:
    """An avatar's moments, one frame at a time. `expression` is given the numbers of a view and of a frame."""

    def __init__(self, avatar: Avatar, expression: Callable[[int, int], Expression | None]) -> None:
        self.choose = ViewChooser(avatar.figures)
        self.performance = cache(lambda view: Performance(avatar.drawing(view)))
        self.expression = expression
        self.frames = count()

    def __call__(self, skinning: np.ndarray, gap: float) -> list[tuple[Moment, float]]:
        frame = next(self.frames)
        return [
            (self.performance(view).moment(frame, skinning, gap, self.expression(view, frame)), share)
            for view, share in self.choose(skinning, gap).items()
        ]


class AvatarRenderer(Avatar):
    details: ClassVar[bool] = True
    cuts_out: ClassVar[bool] = True

    def __init__(self, portraits: Sequence[Portrait], model: People | None, options: RenderOptions) -> None:
        if options.top_k != 1:
            raise UserError(f"top-k {options.top_k}: the avatar does not sample; only the paper's model does")
        figures = [fit_figure(portrait) for portrait in portraits]
        super().__init__(figures if model is None else figures + views_like(figures[0], model))


def _hole(figure: Figure) -> np.ndarray:
    canvas = figure.canvas
    hole = np.zeros(canvas.photo.shape[:2], bool)
    distance = cv2.distanceTransform((figure.matte.opacity < 0.15).view(np.uint8), cv2.DIST_L2, 3)
    canvas.cropped(hole)[:] = distance <= max(HOLE_MARGIN * canvas.photo_scale, 2)
    return hole
