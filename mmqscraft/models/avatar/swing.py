"""Hems and hair that trail behind the body, each point on a damped spring."""

import numpy as np

FREQUENCY = 2 * np.pi * 2.2  # Radians a second.
DAMPING = 0.55
LONGEST_LAG = 0.22  # As a share of the length that hangs.
LONGEST_PAUSE = 0.3  # Seconds between frames, beyond which nothing swings on.


class Swing:
    """`looseness` is how far each point hangs from where it is held, in metres."""

    def __init__(self, looseness: np.ndarray) -> None:
        self.loose = np.flatnonzero(looseness > 0)
        self.reach = LONGEST_LAG * looseness[self.loose]
        self.held = self.lag = self.speed = np.zeros(len(self.loose))

    def __call__(self, points: np.ndarray, seconds: float) -> None:
        """Moves the (N, 3) points sideways, in place. `seconds` have passed since the last call."""
        held = points[self.loose, 0]
        if seconds > LONGEST_PAUSE:
            self.lag = self.speed = np.zeros_like(self.lag)
        else:  # An implicit step, which is stable at any frame rate.
            lag = self.lag - (held - self.held)
            drag = 2 * DAMPING * FREQUENCY * seconds
            pull = self.speed - FREQUENCY**2 * seconds * lag + drag * (held - self.held) / seconds
            self.speed = pull / (1 + drag + (FREQUENCY * seconds) ** 2)
            self.lag = lag + self.speed * seconds
        self.held = held
        points[self.loose, 0] += self.reach * np.tanh(self.lag / 0.06)
