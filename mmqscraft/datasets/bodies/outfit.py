"""The colours of skin, face, hair and clothes, at any place on a body."""

import colorsys

import numpy as np

from mmqscraft.datasets.bodies.surface import Cut


def any_colour(random: np.random.Generator) -> np.ndarray:
    """Clothes are often white, black or grey."""
    kind = random.choice(3, p=[0.55, 0.25, 0.2])
    low, high = [((0.15, 0.25), (1, 1)), ((0, 0.7), (0.15, 1)), ((0, 0.06), (0.4, 0.25))][kind]
    return np.array(colorsys.hsv_to_rgb(random.random(), *random.uniform(low, high)))


def over(base: np.ndarray, colour: np.ndarray, where: np.ndarray) -> np.ndarray:
    return base + (colour - base) * where[:, None]


class Waves:
    """Smooth noise in space, of about unit size. `frequency` is in radians a standing height."""

    def __init__(self, random: np.random.Generator, frequency: float, count: int = 8) -> None:
        self.directions = random.normal(0, frequency, (3, count))
        self.phases = random.uniform(0, 7, count)
        self.rates = random.normal(0, 1.5, count)

    def __call__(self, places: np.ndarray, time: float = 0.0) -> np.ndarray:
        angles = (places @ self.directions + self.phases + self.rates * time).astype(np.float32)
        return np.sin(angles).sum(-1) * (2 / len(self.phases)) ** 0.5


class Fabric:
    def __init__(self, random: np.random.Generator) -> None:
        self.colour = any_colour(random)
        self.ink = any_colour(random)
        self.pattern = str(random.choice(['plain', 'stripes', 'checks', 'print'], p=[0.6, 0.12, 0.08, 0.2]))
        self.frequency = random.uniform(50, 220)
        self.axis = random.integers(2)
        self.blots = Waves(random, self.frequency / 2)
        self.sparseness = random.uniform(0, 1.2)

    def __call__(self, places: np.ndarray) -> np.ndarray:
        lines = np.sin(self.frequency * places[:, :2]) > 0.2
        if self.pattern == 'print':
            return over(self.colour, self.ink, self.blots(places) > self.sparseness)
        inked = {'plain': np.zeros(len(places)), 'stripes': lines[:, self.axis], 'checks': lines.mean(-1)}
        return over(self.colour, self.ink, inked[self.pattern])


class Outfit:
    def __init__(self, random: np.random.Generator, cut: Cut) -> None:
        uniform = random.uniform
        self.cut = cut
        self.top = Fabric(random)
        self.bottom = self.top if random.random() < 0.45 else Fabric(random)
        self.skirt = self.bottom if cut.hem > 0.25 and random.random() < 0.4 else self.top
        self.sleeve = self.top if random.random() < 0.9 else Fabric(random)
        tone = random.beta(2.2, 1.3)
        self.skin = np.array([0.3, 0.18, 0.12]) + tone * np.array([0.62, 0.55, 0.5]) + random.normal(0, 0.02, 3)
        fair = np.array([0.7, 0.55, 0.35]) if random.random() < 0.8 else np.full(3, 0.7)
        self.hair = 0.04 + fair * random.random() ** 4
        self.bald = random.random() < 0.08
        self.beard = random.random() < 0.1
        self.fringe = uniform(-0.6, -0.3)
        self.shoes = self.skin if random.random() < 0.15 else any_colour(random) * random.choice([0.2, 1])
        self.socks = self.skin if random.random() < 0.75 else any_colour(random)
        self.trim = any_colour(random)
        self.neckline = uniform(0, 0.05) if cut.sleeves > 0 else uniform(0.04, 0.1)
        self.placket, self.belt, self.badge, self.cuff = uniform(0.4, 1, 4) * (random.random(4) < 0.25)
        self.badge_place = uniform((-0.04, 0.08), (0.04, 0.16))
        self.emblem = Waves(random, 90)

    def colours(self, part: str, along: np.ndarray, places: np.ndarray) -> np.ndarray:
        """(N, 3) albedo. `places` are on the body at rest, from the head's centre for the head, or else the neck."""
        plain = np.ones((len(places), 1))
        if part == 'head':
            return self._head(places / self.cut.head)
        if part == 'torso':
            return self._torso(places)
        if part == 'arm':
            sleeve = over(self.sleeve(places), self.trim, along > self.cut.sleeves - 0.08 * self.cuff)
            return over(sleeve, self.skin, along > self.cut.sleeves)
        if part == 'leg':
            return over(self.bottom(places), self.socks, along > self.cut.trousers)
        if part == 'skirt':
            return self.skirt(places)
        return plain * {'neck': 0.85 * self.skin, 'hand': self.skin, 'foot': self.shoes, 'hair': self.hair}[part]

    def _torso(self, places: np.ndarray) -> np.ndarray:
        x, y, z = places.T
        cloth = over(self.top(places), (self.skirt if self.cut.hem else self.bottom)(places), y > 0.24)
        badge = np.hypot(x - self.badge_place[0], y - self.badge_place[1]) < 0.05 * self.badge
        trimmed = (z > 0) & ((abs(x) < 0.012 * self.placket) | (badge & (self.emblem(places) > 0)))
        cloth = over(cloth, self.trim, trimmed | (abs(y - 0.22) < 0.018 * self.belt))
        return over(cloth, self.skin, np.hypot(x, (y + 0.045) * np.where(z > 0, 0.8, 1.3)) < self.neckline)

    def _head(self, places: np.ndarray) -> np.ndarray:
        x, y, z = (places / (0.045, 0.067, 0.054)).T

        def spot(across: float, down: float, width: float, height: float) -> np.ndarray:
            return np.exp(-((((abs(x) - across) / width) ** 2 + ((y - down) / height) ** 2) ** 2)) * (z > 0)

        face = over(self.skin, 0.7 * self.skin, spot(0.42, -0.05, 0.3, 0.14) + spot(0, 0.33, 0.22, 0.05))
        face = over(face, self.hair, self.beard * ((y > 0.42) & (z > 0)) + spot(0.43, -0.2, 0.27, 0.04))
        face = over(face, np.full(3, 0.8), spot(0.42, -0.03, 0.2, 0.045))
        face = over(face, np.full(3, 0.05), spot(0.42, -0.03, 0.11, 0.06))
        face = over(face, self.skin * (0.75, 0.45, 0.45), spot(0, 0.54, 0.33, 0.06))
        nape = 1.2 if self.cut.hair_length else 0.6
        hairline = np.interp(z, (-0.5, -0.15, 0.05, 0.4, 0.7), (nape, 0.6 * nape, -0.1, -0.2, self.fringe))
        return over(face, self.hair, (y < hairline) & (not self.bald or self.cut.hair_length > 0))
