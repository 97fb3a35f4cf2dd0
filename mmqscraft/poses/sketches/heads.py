"""The ovals in a drawing, one of which is the head."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from mmqscraft.poses.sketches.ink import Ink, dot, heading

RADII = np.geomspace(0.03, 0.27, 12)  # As shares of the drawing's size.
SECTORS = 20
LEAST_CLOSED = 0.7  # The share of the sectors that must have ink.
MOST_OVAL = 0.35


class Oval(NamedTuple):
    centre: complex
    radius: float
    stretch: complex  # The distance in the direction u is radius * (1 + dot(u * u, stretch)).
    closed: float

    def reach(self, directions: np.ndarray) -> np.ndarray:
        return self.radius * (1 + dot(directions**2, np.asarray(self.stretch)))

    def outline(self, count: int) -> np.ndarray:
        directions = np.exp(1j * np.linspace(0, 2 * np.pi, count))
        return self.centre + directions * self.reach(directions)

    def outside(self, points: np.ndarray) -> np.ndarray:
        """How far; negative inside."""
        return np.abs(points - self.centre) - self.reach(heading(points - self.centre))

    def follows(self, ink: Ink, slack: float = 1.0) -> np.ndarray:
        """Which of the dots lie along the outline."""
        directions = heading(ink.dots - self.centre)
        normals = heading(
            directions * (self.reach(directions) + 2j * self.radius * (directions**2 * np.conj(self.stretch)).imag)
        )
        near = np.abs(self.outside(ink.dots)) < slack * (0.1 * self.radius + 0.004)
        return near & (np.abs(dot(ink.tangents, normals)) < slack * 0.35)


def ovals(ink: Ink) -> list[Oval]:
    """The most complete first, and none inside another, as an eye is."""
    fitted = (_fitted(ink, Oval(centre, radius, 0, 0)) for radius in RADII for centre in _centres(ink, radius))
    found: list[Oval] = []
    for oval in sorted(fitted, key=lambda oval: oval.closed + oval.radius, reverse=True):
        is_new = all(
            abs(oval.centre - other.centre) + abs(oval.radius - other.radius) > 0.6 * other.radius for other in found
        )
        if oval.closed >= LEAST_CLOSED and is_new:
            found.append(oval)
    return found


def _centres(ink: Ink, radius: float) -> list[complex]:
    """Hough's transform: each dot votes for the two points at that distance along its normal."""
    cell = radius / 4
    votes = (ink.dots + radius * 1j * ink.tangents * np.array([[1], [-1]])).ravel()
    edges = np.arange(0, 1 + cell, cell)
    tally = gaussian_filter(
        np.histogram2d(votes.real, votes.imag, (edges, edges), weights=np.tile(ink.lengths, 2))[0], 1
    )
    centres = []
    for _ in range(2):
        x, y = np.unravel_index(tally.argmax(), tally.shape)
        centres.append(cell * complex(x + 0.5, y + 0.5))
        tally[max(x - 3, 0) : x + 4, max(y - 3, 0) : y + 4] = 0
    return centres


def _fitted(ink: Ink, oval: Oval) -> Oval:
    for slack in (2.5, 2, 1.5, 1):
        spokes = ink.dots[oval.follows(ink, slack)] - oval.centre
        if len(spokes) < SECTORS / 2:
            return oval
        u = heading(spokes)
        waves = np.column_stack([np.ones(len(u)), u.real, u.imag, (u**2).real, (u**2).imag])
        radius, x, y, along, across = np.linalg.lstsq(waves, np.abs(spokes))[0]
        if not RADII[0] * 0.8 < radius < RADII[-1] * 1.2 or np.hypot(along, across) > MOST_OVAL * radius:
            return oval
        oval = Oval(oval.centre + complex(x, y), radius, complex(along, across) / radius, 0)
    sectors = min(SECTORS, int(oval.radius * 350))  # A small oval has few dots.
    angles = np.angle(ink.dots[oval.follows(ink)] - oval.centre)
    return oval._replace(closed=len(np.unique(np.floor(angles / (2 * np.pi) * sectors) % sectors)) / sectors)
