"""One look, frame after frame: all that depends on the frame before."""

from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar.blur import streaked
from mmqscraft.models.avatar.drawing import Box, Drawing, Shape
from mmqscraft.models.avatar.expression import Expression
from mmqscraft.models.avatar.shadows import FLOOR_MARGIN, Shadow, cast_on_floor, floor_shadows
from mmqscraft.models.avatar.swing import LONGEST_PAUSE, Swing

FLOOR_SPEED = 0.4  # Metres a second at which the floor may rise in the picture, as someone walks away.
SPARSE = slice(None, None, 3)  # Enough of the vertices to tell the speed of each place.


class Moment(NamedTuple):
    """A frame that is ready to be drawn, in metres."""

    drawing: Drawing
    shape: Shape
    velocities: np.ndarray
    shadows: list[Shadow]

    @property
    def corners(self) -> np.ndarray:
        """(N, 2) points whose box holds it."""
        x, y, _ = np.vstack([self.shape.points, self.shape.veil]).T
        around_feet = (shadow.middle + sign * FLOOR_MARGIN for shadow in self.shadows for sign in (-1, 1))
        return np.array([(x.min(), y.min()), (x.max(), y.max()), *around_feet])

    def drawn(self, scale: float, box: Box) -> np.ndarray:
        pixels = self.drawing.draw(self.shape, scale, box)
        pixels = streaked(pixels, self.shape.points[SPARSE, :2] * scale - box[:2], self.velocities, scale)
        for shadow in self.shadows:
            cast_on_floor(pixels, shadow.middle * scale - box[:2], shadow.darkness, scale)
        return pixels


class Performance:
    def __init__(self, drawing: Drawing) -> None:
        look = drawing.look
        self.drawing = drawing
        self.body_swing = Swing(look.body.looseness)
        self.veil_swing = Swing(look.veil.looseness)
        self.frame = -2
        self.points = drawing.own.points
        self.floor = -np.inf

    def moment(self, frame: int, skinning: np.ndarray, gap: float, expression: Expression | None) -> Moment:
        """`gap` is the seconds since the frame before."""
        if frame != self.frame + 1 or gap > LONGEST_PAUSE:
            gap = np.inf
        shape = self.drawing.shape(skinning, expression)
        self.body_swing(shape.points, gap)
        self.veil_swing(shape.veil, gap)
        velocities = (shape.points[SPARSE, :2] - self.points[SPARSE, :2]) / gap
        soles = shape.points[self.drawing.soles]
        self.floor = max(soles[..., 1].max(), self.floor - FLOOR_SPEED * gap)
        self.frame = frame
        self.points = shape.points
        return Moment(
            self.drawing,
            shape,
            velocities,
            floor_shadows(soles, self.drawing.own.points[self.drawing.soles], self.floor),
        )
