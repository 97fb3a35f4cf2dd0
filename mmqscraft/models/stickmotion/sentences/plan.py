"""What a sentence asks for."""

from dataclasses import dataclass

from mmqscraft.models.stickmotion.repertoire import SIDED, STANDING, Action


@dataclass(frozen=True)
class Step:
    """Args:
    count: Repetitions; or, of an action that travels, footsteps.
    speed: How much faster than usual it is played. Below zero, it is played backwards.
    degrees: How far the person turns to their left meanwhile.
    layers: What the upper body does at the same time.
    phase: How far into its cycle an action on the spot begins, as a share.
    """

    action: Action
    variant: str
    count: int | None = None
    seconds: float | None = None
    metres: float | None = None
    speed: float = 1.0
    degrees: float = 0.0
    layers: tuple[Step, ...] = ()
    phase: float = 0.0

    @property
    def caption(self) -> str:
        return self.action.caption(self.variant)

    def __str__(self) -> str:
        pace = 'quickly' if abs(self.speed) > 1 else 'slowly'
        curve = f'turning {SIDED[self.degrees > 0]} ' * self.action.travels
        manners = [
            (self.speed < 0, 'backward'),
            (self.degrees, f'{curve}by {abs(self.degrees):g} degrees'),
            (abs(self.speed) != 1 and pace != self.variant, pace),
            (self.count and self.action.travels, f'{self.count} step{"s" * (self.count != 1)}'),
            (self.count and self.count > 1 and not self.action.travels, f'{self.count} times'),
            (self.metres, f'for {self.metres or 0:g} m'),
            (self.seconds, f'for {self.seconds or 0:g} s'),
        ]
        own = ' '.join([self.caption, *(words for applies, words in manners if applies)])
        return ' + '.join([own, *map(str, self.layers)])


@dataclass(frozen=True)
class Plan:
    """Args:
    posture: The one that the person is in at first.
    ignored: The sentence's words that change nothing.
    """

    steps: tuple[Step, ...]
    posture: str = STANDING
    ignored: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ', then '.join(map(str, self.steps))
